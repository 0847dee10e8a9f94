//! Settings of cascaded and baked shadow maps.

use vsm_compute::{Error, Result, geometry::Bounds};
use vsm_shaders::constants::MAX_CASCADES;

/// When cascades are redrawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum CascadeCache {
    /// All of them in every frame.
    #[default]
    Off,
    /// The first in every frame, and one of the others in turn. Also as under `Moved`.
    Turns,
    /// Each when its part of the view has left it.
    Moved,
}

/// Settings of a [`CascadedShadowMap`](super::CascadedShadowMap).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct CsmSettings {
    /// How many cascades there are, from 1 to 8.
    pub cascades: u32,
    /// Texels along a cascade's side.
    pub resolution: u32,
    /// The same for the maps of point and spot lights. By default 2048, or less if they would take
    /// over 512 MiB.
    pub local_resolution: Option<u32>,
    /// Whether the splits follow the range of depths in view. If not, they divide `distance`.
    pub fit: bool,
    /// The depth at which the last cascade ends. By default, the cascades reach all of the scene.
    pub distance: Option<f64>,
    /// The depth at which each cascade ends. Takes the place of `cascades`, `fit` and `distance`.
    pub splits: Vec<f64>,
    /// From 0 for even splits to 1 for logarithmic ones.
    pub lambda: f64,
    /// The share of a cascade's radius over which it fades into the next.
    pub blend: f64,
    /// How far casters are pushed away from the light, in texels.
    pub depth_bias: f64,
    /// How far their triangles' planes are pushed along their normals, in texels.
    pub normal_offset: f64,
    /// When cascades are redrawn.
    pub cache: CascadeCache,
    /// How much larger a cached cascade is than it need be, as a share of its radius.
    pub cache_slack: f64,
    /// Cached cascades that start within this depth get their moving casters in every frame. By
    /// default, all do.
    pub mover_distance: Option<f64>,
    /// Whether a baked map takes over past the last cascade.
    pub baked: bool,
}

impl Default for CsmSettings {
    fn default() -> Self {
        Self {
            cascades: 4,
            resolution: 4096,
            local_resolution: None,
            fit: true,
            distance: None,
            splits: Vec::new(),
            lambda: 1.0,
            blend: 0.0,
            depth_bias: 0.0,
            normal_offset: 0.0,
            cache: CascadeCache::Off,
            cache_slack: 0.25,
            mover_distance: None,
            baked: false,
        }
    }
}

fn check_resolution(key: &str, resolution: u32) -> Result<()> {
    Error::require((64..=16384).contains(&resolution), &format!("{key} must be from 64 to 16384"))
}

impl CsmSettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        Error::require(
            (1..=MAX_CASCADES).contains(&self.count()),
            "csm.cascades must be from 1 to 8, and csm.splits no longer",
        )?;
        check_resolution("csm.resolution", self.resolution)?;
        self.local_resolution
            .map_or(Ok(()), |resolution| check_resolution("csm.local_resolution", resolution))?;
        let is_depth = |depth: &f64| *depth > 0.0 && depth.is_finite();
        Error::require(
            self.splits.iter().all(is_depth) && self.splits.is_sorted_by(|a, b| a < b),
            "csm.splits must be finite, above 0, and rise",
        )?;
        Error::require(
            self.distance.iter().all(is_depth),
            "csm.distance must be finite and above 0",
        )?;
        Error::require(
            self.mover_distance.is_none_or(|distance| distance >= 0.0),
            "csm.mover_distance must not be negative",
        )?;
        let ranges = [
            ("lambda", self.lambda, 1.0),
            ("blend", self.blend, 0.5),
            ("depth_bias", self.depth_bias, 1000.0),
            ("normal_offset", self.normal_offset, 1000.0),
            ("cache_slack", self.cache_slack, 4.0),
        ];
        ranges.into_iter().try_for_each(|(name, value, most)| {
            Error::require(
                (0.0..=most).contains(&value),
                &format!("csm.{name} must be from 0 to {most}"),
            )
        })
    }

    pub(super) fn count(&self) -> u32 {
        if self.splits.is_empty() { self.cascades } else { self.splits.len() as u32 }
    }
}

/// Settings of a baked map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BakedSettings {
    /// Texels along its side.
    pub resolution: u32,
    /// The box in which it shadows. By default, the whole scene.
    pub bounds: Option<Bounds>,
}

impl BakedSettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        check_resolution("baked.resolution", self.resolution)?;
        let is_box = |bounds: Bounds| {
            !bounds.is_empty() && bounds.diagonal() > 0.0 && bounds.diagonal().is_finite()
        };
        Error::require(
            self.bounds.is_none_or(is_box),
            "baked.bounds must go from a least corner to a greater one, a finite way off",
        )
    }
}
