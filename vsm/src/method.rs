//! What every shadow method takes and gives.

use glam::{DVec3, UVec2, Vec3};
use vsm_compute::{Error, Result, geometry::Camera, gpu::Recorder, scene::Scene};
use vsm_shaders::types;

use crate::{
    Inspect, Lamp, LampMasks, Sun,
    textures::{check_depth, check_mask, check_normals, image_size, size_of_view},
};

/// The format of [`Frame::mask`].
pub const MASK_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

/// The format of a debug view.
pub const OVERLAY_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// A way to find out how much of each light each pixel sees.
pub trait ShadowMethod {
    /// Records the work that fills `frame.mask` and `frame.lamps`. Submit it before the next call.
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()>;

    /// Forgets whatever is kept from frame to frame.
    fn flush(&mut self) {}

    /// The counters of the newest frame that the GPU has finished. Never waits.
    fn stats(&mut self) -> Stats {
        Stats::default()
    }

    /// The GPU memory that the method holds, without the scene's and the frame's.
    fn gpu_bytes(&self) -> u64;

    /// Its shadow maps, if it has any, to be looked at.
    fn maps(&mut self) -> Option<&mut dyn Inspect> {
        None
    }

    /// The looks of its shadows in the last frame, if they have their own.
    fn decal(&self) -> Option<Decal<'_>> {
        None
    }
}

/// Shadows with a colour and an opacity of their own, which a mask does not hold.
#[derive(Clone, Copy, Debug)]
pub struct Decal<'a> {
    /// Red is 1 where the decal stands in for the mask, and green is its opacity there.
    pub coverage: &'a wgpu::TextureView,
    /// What the light is multiplied by at full opacity.
    pub color: Vec3,
}

/// An endless, two-sided plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Any point on it.
    pub point: DVec3,
    /// Of any length but zero.
    pub normal: DVec3,
}

/// One frame's input and output.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// The casters, committed.
    pub scene: &'a Scene,
    /// The camera that drew `depth`.
    pub camera: Camera,
    /// The first sun, whose visibility goes into `mask`.
    pub sun: Option<Sun>,
    /// All other lights, updated for this frame. Their visibility goes into it too.
    pub lamps: &'a LampMasks,
    /// The camera's depth, cleared to its far end. Of a format with stencil, a view of depth alone.
    pub depth: &'a wgpu::TextureView,
    /// The geometric normals in world space, in a signed float format. Either sign will do.
    /// [`DepthNormals`](crate::DepthNormals) works them out if you have none.
    pub normals: &'a wgpu::TextureView,
    /// Receives visibility from 0 to 1: [`MASK_FORMAT`], with storage and copy-destination usage.
    /// The sky gets 1, and a surface that faces away from the light gets 0.
    pub mask: &'a wgpu::TextureView,
    /// Counts the frames.
    pub number: u64,
    /// Seeds any noise. A renderer that averages frames passes [`Self::number`]. With a constant,
    /// a still picture stands still.
    pub noise_seed: u64,
    /// What planar shadows fall on. By default, the scene's largest level surface.
    pub ground: Option<Plane>,
}

impl Frame<'_> {
    /// The size of the image.
    pub fn size(&self) -> UVec2 {
        image_size(&self.camera, self.mask)
    }

    /// Fails if the parts do not fit together.
    pub fn validate(&self) -> Result<()> {
        let sizes_agree = [self.depth, self.normals].map(size_of_view) == [self.size(); 2];
        Error::require(
            sizes_agree || self.camera.viewport.is_some(),
            "the depth, the normals and the mask must have one size",
        )?;
        check_depth(self.depth, &self.camera)?;
        check_normals(self.normals, self.size())?;
        check_mask(self.mask, self.size())?;
        Error::require(self.scene.is_committed(), "the scene has edits that are not committed")?;
        Error::require(
            !self.has_lamps() || self.lamps.size() == self.size(),
            "the lamps were not updated for this frame",
        )
    }

    pub(crate) fn has_lamps(&self) -> bool {
        !self.lamps.lamps().is_empty()
    }

    /// The sun whose axes the shaders work in.
    pub(crate) fn first_sun(&self) -> Sun {
        self.sun.unwrap_or(Sun::OVERHEAD)
    }

    /// Whether any light has a size.
    pub(crate) fn is_soft(&self) -> bool {
        self.first_sun().angle() > 0.0 || self.lamps.lamps().iter().any(Lamp::is_soft)
    }
}

/// What a frame did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Stats {
    /// The [`Frame::number`] that these are of.
    pub frame: u64,
    /// All zero for a method without pages.
    pub pages: PageStats,
    /// The percentage of the image's pixels that were left to rays, summed over the lights.
    pub traced_percent: f64,
}

/// Counts of pages in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct PageStats {
    /// Pages that the pixels asked for, whether or not they fit.
    pub requested: u32,
    /// Virtual pages in the pool.
    pub resident: u32,
    /// Pages drawn, in whole or only their moving casters.
    pub rendered: u32,
    /// Valid pages that gave up their place to others.
    pub evicted: u32,
    /// Requested pages for which a coarser one stood in.
    pub overflow: u32,
    /// Resident pages that hold a second physical page for moving casters.
    pub moving: u32,
    /// Those of `rendered` that kept their static casters.
    pub rendered_moving_only: u32,
}

impl From<types::PageCounters> for PageStats {
    fn from(counters: types::PageCounters) -> Self {
        Self {
            requested: counters.requested,
            resident: counters.resident,
            rendered: counters.rendered,
            evicted: counters.evicted,
            overflow: counters.overflow,
            moving: counters.moving,
            rendered_moving_only: counters.rendered_moving_only,
        }
    }
}
