//! Virtual shadow maps on wgpu.
//!
//! Put meshes and instances into a [`Scene`]. Each frame, once the camera's depth is drawn,
//! [commit](Scene::commit) the scene and let a [`ShadowMethod`] such as [`VirtualShadowMap`] write
//! the light's visibility into a mask.
//!
//! ```no_run
//! # fn main() -> vsm::Result<()> {
//! # let (device, queue, mut encoder, depth, normals, mask, mesh, camera) = unimplemented!();
//! use vsm::{Frame, Gpu, Instance, PreparedMesh, Recorder, Scene, ShadowMethod, Sun, VirtualShadowMap};
//! use vsm::glam::{DAffine3, dvec3};
//! # let mesh: vsm::Mesh = mesh;
//!
//! let gpu = Gpu::new(device, queue)?;
//! let mut scene = Scene::new(&gpu)?;
//! let mesh = scene.add_mesh(PreparedMesh::new(mesh)?)?;
//! scene.add_instance(Instance::new(mesh, DAffine3::IDENTITY))?;
//! let mut shadows = VirtualShadowMap::new(&gpu, Default::default(), Default::default())?;
//! let mut lamps = vsm::LampMasks::new(&gpu)?;
//!
//! // Each frame:
//! let mut recorder = Recorder::new(&mut encoder, None);
//! scene.commit(&mut recorder)?;
//! lamps.update(&mut recorder, &[], &camera, &depth, &normals)?;
//! let sun = Some(Sun::new(dvec3(1.0, 2.0, 1.0), 0.0)?);
//! let (scene, lamps, depth, normals, mask) = (&scene, &lamps, &depth, &normals, &mask);
//! let frame = Frame { scene, camera, sun, lamps, depth, normals, mask, number: 0, noise_seed: 0, ground: None };
//! shadows.record(&mut recorder, &frame)?;
//! # Ok(()) }
//! ```

#[cfg(feature = "baselines")]
pub mod baselines;
mod contact;
mod inputs;
mod lamps;
mod levels;
mod light;
mod lookup;
mod maps;
mod method;
mod noise;
mod normals;
mod pages;
mod rays;
mod settings;
mod temporal;
mod textures;
mod virtual_map;
mod windows;

pub use contact::{ContactSettings, ContactShadows, ContactSoftness};
pub use glam;
pub use lamps::{LampMasks, LampTable};
pub use light::{Lamp, LocalLight, Spot, Sun};
pub use lookup::Lookup;
pub use maps::{
    DebugView, Filter, Inspect, MapOptions, PageState, PcssSettings, Probe, Raster, ShadowMap,
    SmrtSettings,
};
pub use method::{
    Decal, Frame, MASK_FORMAT, OVERLAY_FORMAT, PageStats, Plane, ShadowMethod, Stats,
};
pub use normals::DepthNormals;
pub use pages::{Page, PageMap, ResidentPage};
pub use rays::{RaySettings, RayShadows};
pub use settings::{Layout, VsmSettings};
pub use temporal::{Temporal, TemporalSettings};
pub use virtual_map::VirtualShadowMap;
pub use vsm_compute::{
    Error, Result,
    geometry::{
        AlphaMap, Bounds, Camera, Cutout, DepthOrder, Influences, Lens, Mesh, Pose, PreparedMesh,
        Rig, TextureFilter, Wrap,
    },
    gpu::{Gpu, Profiler, Recorder, Timing},
    raster::Shortcuts,
    scene::{
        ALL_CHANNELS, HostVertices, Instance, InstanceId, MeshId, REST_FRAMES, Revision, Scene,
        SceneMesh,
    },
};
pub use wgpu;
