//! Settings of the virtual shadow map.

use glam::UVec2;
use vsm_compute::{Error, Result, gpu::Gpu, raster::PoolLayout};
use vsm_shaders::constants::COARSE_LEVELS;

use crate::Lamp;

/// How virtual maps cover the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum Layout {
    /// A map for each power of two of texel size, following the camera.
    #[default]
    Clipmap,
    /// One map fitted to the scene, with mips.
    Single,
}

/// Settings of a [`VirtualShadowMap`](crate::VirtualShadowMap).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct VsmSettings {
    /// How the maps cover the scene.
    pub layout: Layout,
    /// Texels along a map's side: a power of two, from 8 to 256 pages, and at most 32768.
    pub virtual_size: u32,
    /// Texels along a page's side: a power of two from 16 to 512.
    pub page_size: u32,
    /// Physical pages. By default their number follows the image's size.
    pub pool_pages: Option<u32>,
    /// The most bytes that the maps may hold. The pool and the work lists shrink to fit.
    pub memory_budget: Option<u64>,
    /// Keeps the pages up to so many from the camera in each of the sun's coarser levels, whatever
    /// is in view, so that any point can be looked up. A [`Lookup`](crate::Lookup) needs at least 1.
    pub coarse_radius: u32,
    /// Each unit doubles the size of a texel. At zero, a texel is no larger than a pixel.
    pub lod_bias: f64,
    /// Added to `lod_bias` for point and spot lights.
    pub local_lod_bias: f64,
    /// Added to that in turn, as a pixel's distance from the camera goes from its light's range to
    /// four times as much. By default 0 for up to 16 lamps, and 0.3 more for each doubling.
    pub distant_lod_bias: Option<f64>,
    /// Whether pages are kept from frame to frame.
    pub cache: bool,
    /// Whether moving casters are cached apart from static ones.
    pub moving_layer: bool,
    /// The most pages whose static casters are drawn in one frame. The rest come in later frames,
    /// and coarser pages stand in meanwhile.
    pub max_pages_per_frame: Option<u32>,
    /// Fixes the length of the rasteriser's work lists, which otherwise follows demand. Lists that
    /// are too short cost time.
    pub list_capacity: Option<u32>,
}

impl Default for VsmSettings {
    fn default() -> Self {
        Self {
            layout: Layout::Clipmap,
            virtual_size: 16384,
            page_size: 128,
            pool_pages: None,
            memory_budget: None,
            coarse_radius: 0,
            lod_bias: 0.0,
            local_lod_bias: 0.0,
            distant_lod_bias: None,
            cache: true,
            moving_layer: true,
            max_pages_per_frame: None,
            list_capacity: None,
        }
    }
}

impl VsmSettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        let Self { page_size, virtual_size, .. } = *self;
        Error::require(
            page_size.is_power_of_two() && (16..=512).contains(&page_size),
            "vsm.page_size must be a power of two from 16 to 512",
        )?;
        Error::require(
            virtual_size.is_power_of_two()
                && (8..=256).contains(&self.table_size())
                && virtual_size <= 32768,
            "vsm.virtual_size must be a power of two, 8 to 256 times vsm.page_size, and at most 32768",
        )?;
        Error::require(
            [self.lod_bias, self.local_lod_bias].iter().all(|bias| (-8.0..=16.0).contains(bias)),
            "vsm.lod_bias and vsm.local_lod_bias must be from -8 to 16",
        )?;
        Error::require(
            self.max_pages_per_frame != Some(0),
            "vsm.max_pages_per_frame must be at least 1",
        )?;
        Error::require(
            self.distant_lod_bias.is_none_or(|bias| (0.0..=8.0).contains(&bias)),
            "vsm.distant_lod_bias must be from 0 to 8",
        )?;
        Error::require(self.coarse_radius <= 8, "vsm.coarse_radius must be at most 8")?;
        Error::require(self.list_capacity != Some(0), "vsm.list_capacity must be at least 1")
    }

    /// Pages along a map's side.
    pub(crate) fn table_size(&self) -> u32 {
        self.virtual_size / self.page_size
    }

    /// The size of the pool for images of `size` under these lights: [`Self::pool_pages`], or else
    /// its default.
    pub fn pool_pages_for(&self, gpu: &Gpu, size: UVec2, has_sun: bool, lamps: &[Lamp]) -> u32 {
        let locals = lamps.iter().filter(|lamp| matches!(lamp, Lamp::Local(_))).count() as f64;
        let suns = f64::from(has_sun) + lamps.len() as f64 - locals;
        let page_size = f64::from(self.page_size);
        let pages_for = |texels_a_pixel: f64, bias: f64| {
            texels_a_pixel * size.as_dvec2().element_product() * (-2.0 * bias.min(0.0)).exp2()
                / (page_size * page_size)
        };
        // A sun needs about six texels a pixel. This allows nearly twice that, for the cache and for movers.
        // The constant part is for the partly used pages at each level's rim.
        let for_suns = suns * (pages_for(11.0, self.lod_bias) + 65536.0 / page_size);
        let coarse =
            self.coarse_radius.min(1) * COARSE_LEVELS * (2 * self.coarse_radius + 1).pow(2);
        // The more local lights there are, the less of the image each is likely to reach.
        let for_locals = pages_for(12.0 * locals.powf(0.14), self.lod_bias + self.local_lod_bias)
            + 12288.0 * locals.sqrt() / page_size;
        let most =
            PoolLayout::max_pages(gpu, self.page_size).saturating_sub(Self::fallback_pages(lamps));
        self.pool_pages.unwrap_or(((for_suns + for_locals) as u32).saturating_add(coarse).min(most))
    }

    /// Among many lamps, the distant ones would take most of the pages and serve few of the pixels.
    pub(crate) fn distant_lod_bias_for(&self, lamps: &[Lamp]) -> f64 {
        self.distant_lod_bias
            .unwrap_or(0.3 * f64::from(lamps.len().next_power_of_two().ilog2().saturating_sub(4)))
    }

    /// The first sun has one, and so has each lamp that there is room for.
    pub(crate) fn fallback_pages(lamps: &[Lamp]) -> u32 {
        1 + if lamps.is_empty() { 0 } else { lamps.len().next_power_of_two().max(8) as u32 }
    }
}
