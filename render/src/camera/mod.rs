//! Draws what the camera sees.

mod raster;
mod rays;
mod surface;
mod targets;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use vsm::{Camera, Gpu, MeshId, Recorder, Result};
use vsm_scenes::Surface;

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
    /// By rays in a scene of very many instanced triangles, and else by rasterising.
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
    surfaces: HashMap<MeshId, GpuSurface>,
}

impl CameraPass {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            raster: RasterPass::new(gpu)?,
            rays: None,
            textures: TextureCache::new(),
            surfaces: HashMap::new(),
        })
    }

    pub fn add_surface(&mut self, id: MeshId, number: u32, surface: &Surface) -> Result<()> {
        self.surfaces.insert(id, GpuSurface::new(&self.gpu, surface, number, &mut self.textures)?);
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
        for (&id, surface) in &self.surfaces {
            scene.mesh(id).inspect(|mesh| surface.set_pose(&self.gpu, &mesh.pose));
        }
        let size = scene.size();
        let is_vast = size.triangles > MANY_TRIANGLES.max(MANY_COPIES * size.distinct_triangles);
        if mode == CameraMode::Rays || (mode == CameraMode::Auto && is_vast) {
            let rays = self.rays.take().map_or_else(|| RayPass::new(&self.gpu), Ok)?;
            self.rays.insert(rays).record(recorder, scene, &mut self.surfaces, camera, targets)
        } else {
            self.raster.record(recorder.encoder, scene, &mut self.surfaces, camera, targets)
        }
    }
}
