//! How shadow maps are drawn and filtered, whatever their source.

use vsm_compute::{Error, Result, raster::Shortcuts};
use vsm_shaders::constants::{
    FILTER_DISC, FILTER_HARD, FILTER_PCF4, FILTER_PCSS, FILTER_SMRT, FILTER_TENT,
};

use crate::RaySettings;

/// A rasteriser for shadow maps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum Raster {
    /// The faster for the adapter.
    #[default]
    Auto,
    /// Compute shaders.
    Compute,
    /// The fixed-function rasteriser.
    Hardware,
}

/// A way to read a shadow map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// One bilinear comparison.
    Hard,
    /// Four of them, half a texel from the centre.
    Pcf4,
    /// A 5×5 tent, from nine.
    Tent,
    /// A blocker search, then a disc as wide as the penumbra.
    Pcss,
    /// Rays marched through the map.
    Smrt,
    /// Real rays through the scene, from the pixels that the map is unsure of.
    Exact,
}

/// Settings of [`Filter::Pcss`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct PcssSettings {
    /// Taps that look for blockers.
    pub search_taps: u32,
    /// Taps of the filter.
    pub filter_taps: u32,
}

impl Default for PcssSettings {
    fn default() -> Self {
        Self { search_taps: 16, filter_taps: 32 }
    }
}

/// Settings of [`Filter::Smrt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct SmrtSettings {
    /// Marches from each pixel. Each carries 32 rays.
    pub marches: u32,
    /// The most taps along a march, after its first.
    pub steps: u32,
}

impl Default for SmrtSettings {
    fn default() -> Self {
        Self { marches: 8, steps: 8 }
    }
}

/// What all shadow maps have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MapOptions {
    /// The rasteriser.
    pub raster: Raster,
    /// The work that it leaves out.
    pub shortcuts: Shortcuts,
    /// By default, [`Filter::Hard`] for a light of no size, else [`Filter::Smrt`].
    pub filter: Option<Filter>,
    /// Settings of [`Filter::Pcss`].
    pub pcss: PcssSettings,
    /// Settings of [`Filter::Smrt`].
    pub smrt: SmrtSettings,
    /// Settings of [`Filter::Exact`].
    pub rays: RaySettings,
    /// Cuts the filter down to this many taps, marches or rays, for a mask that is averaged over frames.
    pub taps_per_frame: Option<u32>,
}

/// A filter as its kernel is compiled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// How far it reads, in texels, apart from any penumbra.
    pub reach: f32,
    /// Whether it follows the light's size, and so needs the pages' depth bounds.
    pub has_penumbra: bool,
    /// If the pixels that the map is unsure of are traced, how.
    pub rays: Option<RaySettings>,
    pub overrides: [(&'static str, f64); 8],
}

impl MapOptions {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        let counts = [
            ("pcss.search_taps", self.pcss.search_taps),
            ("pcss.filter_taps", self.pcss.filter_taps),
            ("smrt.marches", self.smrt.marches),
            ("smrt.steps", self.smrt.steps),
            ("temporal.taps", self.taps_per_frame.unwrap_or(1)),
        ];
        self.rays.validate()?;
        self.shortcuts.validate()?;
        counts.into_iter().try_for_each(|(name, count)| {
            Error::require((1..=64).contains(&count), &format!("{name} must be from 1 to 64"))
        })
    }

    pub(crate) fn sampling(&self, is_soft: bool) -> Sampling {
        let is_hard = !is_soft;
        let is_sparse = self.taps_per_frame.is_some();
        let is_exact = self.filter == Some(Filter::Exact);
        // A disc stands in for a fixed filter at the radius that gives it the same variance.
        let (kernel, radius) = match self.filter.unwrap_or(Filter::Smrt) {
            Filter::Hard => (FILTER_HARD, 0.0),
            Filter::Pcss | Filter::Smrt if is_hard => (FILTER_HARD, 0.0),
            Filter::Pcf4 if is_sparse => (FILTER_DISC, 1.0),
            Filter::Tent if is_sparse => (FILTER_DISC, 2.31),
            Filter::Pcf4 => (FILTER_PCF4, 0.5),
            Filter::Tent => (FILTER_TENT, 2.0),
            Filter::Pcss => (FILTER_PCSS, 0.5),
            Filter::Smrt => (FILTER_SMRT, 0.5),
            Filter::Exact => (FILTER_HARD, 0.5),
        };
        let has_penumbra = [FILTER_PCSS, FILTER_SMRT].contains(&kernel) || (is_exact && is_soft);
        Sampling {
            // Half a texel for the bilinear comparison, and some for rounding.
            reach: radius + 0.75,
            has_penumbra,
            rays: is_exact.then_some(RaySettings {
                samples: self.taps_per_frame.unwrap_or(self.rays.samples),
            }),
            overrides: [
                ("FILTER", kernel.into()),
                ("DISC_RADIUS", radius.into()),
                ("SEARCH_TAPS", self.pcss.search_taps.into()),
                ("FILTER_TAPS", self.taps_per_frame.unwrap_or(self.pcss.filter_taps).into()),
                ("MARCHES", self.taps_per_frame.unwrap_or(self.smrt.marches).into()),
                ("STEPS", self.smrt.steps.into()),
                ("CLASSIFIES", is_exact.into()),
                ("HAS_PENUMBRA", has_penumbra.into()),
            ],
        }
    }
}
