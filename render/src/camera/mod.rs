//! Draws what the camera sees.

mod raster;
mod rays;
mod rounding;
mod surface;
mod targets;

use glam::UVec2;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use vsm::{Camera, Gpu, Instance, MeshId, Recorder, Result};
use vsm_compute::gpu::{List, SharedBuffers, Uploader};
use vsm_scenes::Surface;
use vsm_shaders::types::RayTriangle;

pub(crate) use self::targets::SurfaceTargets;
use self::{
    raster::RasterPass,
    rays::RayPass,
    surface::{GpuSurface, TextureCache},
};

/// Rays are the faster past so many triangles, if instances share their hierarchies so many times.
const MANY_TRIANGLES: u64 = 1 << 25;
const MANY_COPIES: u64 = 8;

/// How the camera finds the surface that each pixel shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CameraMode {
    /// By rays in a scene of very many instanced triangles, or of triangles too large for the
    /// rasteriser to place, and else by rasterising.
    #[default]
    Auto,
    /// With the hardware rasteriser.
    Raster,
    /// By a ray through each pixel, in compute shaders.
    Rays,
}

pub(crate) struct CameraPass {
    gpu: Gpu,
    raster: RasterPass,
    rays: Option<RayPass>,
    textures: TextureCache,
    buffers: SharedBuffers,
    uploader: Uploader,
    surfaces: HashMap<MeshId, GpuSurface>,
}

impl CameraPass {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            raster: RasterPass::new(gpu)?,
            rays: None,
            textures: TextureCache::new(),
            buffers: SharedBuffers::new(gpu)?,
            uploader: Uploader::new(gpu),
            surfaces: HashMap::new(),
        })
    }

    pub fn add_surface(&mut self, id: MeshId, number: u32, surface: &Surface) -> Result<()> {
        let (textures, buffers) = (&mut self.textures, &mut self.buffers);
        self.surfaces.insert(id, GpuSurface::new(&self.gpu, surface, number, textures, buffers)?);
        Ok(())
    }

    pub fn remove_surface(&mut self, id: MeshId) {
        self.surfaces.remove(&id);
    }

    /// The scene is committed, but what the commit recorded runs after this.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        scene: &mut vsm::Scene,
        (camera, mode): (&Camera, CameraMode),
        targets: &SurfaceTargets,
    ) -> Result<()> {
        self.buffers.flush();
        self.textures.flush(&self.gpu);
        for (&id, surface) in &mut self.surfaces {
            if let Some(mesh) = scene.mesh(id) {
                surface.set_pose(&mut self.uploader, recorder.encoder, &mesh.pose);
            }
        }
        self.uploader.finish(recorder.encoder);
        if mode == CameraMode::Rays
            || (mode == CameraMode::Auto && self.prefers_rays(scene, camera, targets.size))
        {
            let rays = self.rays.take().map_or_else(|| RayPass::new(&self.gpu), Ok)?;
            self.rays.insert(rays).record(recorder, scene, &mut self.surfaces, camera, targets)
        } else {
            self.raster.record(recorder.encoder, scene, &mut self.surfaces, camera, targets)
        }
    }

    fn prefers_rays(&self, scene: &vsm::Scene, camera: &Camera, size: UVec2) -> bool {
        let (all, distinct) = (scene.size().triangles, scene.size().distinct_triangles);
        // Splitting long triangles adds to their number.
        let fits = 2 * distinct <= List::<RayTriangle>::max_capacity(&self.gpu).into();
        let edges_of = |instance: &Instance| {
            self.surfaces.get(&instance.mesh).map(|surface| surface.edges).unwrap_or_default()
        };
        all > MANY_TRIANGLES.max(MANY_COPIES * distinct)
            || (fits && rounding::exceeds_a_pixel(scene, edges_of, camera, size))
    }
}
