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
//! let mut shadows = VirtualShadowMap::new(&gpu, Default::default())?;
//!
//! // Each frame:
//! let mut recorder = Recorder::new(&mut encoder, None);
//! scene.commit(&mut recorder)?;
//! let sun = Sun::new(dvec3(1.0, 2.0, 1.0), 0.0)?;
//! let frame = Frame { scene: &scene, camera, sun, depth: &depth, normals: &normals, mask: &mask, number: 0 };
//! shadows.record(&mut recorder, &frame)?;
//! # Ok(()) }
//! ```

mod levels;
mod light;
mod method;
mod pages;
mod settings;
mod virtual_map;

pub use glam;
pub use light::Sun;
pub use method::{Frame, MASK_FORMAT, PageStats, ShadowMethod, Stats};
pub use pages::{Page, PageMap, ResidentPage};
pub use settings::{Layout, VsmSettings};
pub use virtual_map::VirtualShadowMap;
pub use vsm_compute::{
    Error, Result,
    geometry::{AlphaMap, Bounds, Camera, Cutout, Influences, Mesh, Pose, PreparedMesh, Rig, Wrap},
    gpu::{Gpu, Profiler, Recorder, Timing},
    scene::{Instance, InstanceId, MeshId, REST_FRAMES, Scene, SceneMesh},
};
pub use wgpu;
