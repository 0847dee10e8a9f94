//! One map of the static casters, drawn once for each direction of the light.

use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec2};
use vsm_compute::{Error, Result, scene::Revision};
use vsm_shaders::{
    constants::{DRAWS_STATIC, WAS_LOADED},
    types::View,
};

use super::{BakedSettings, cascades::Grid};
use crate::{
    Frame,
    levels::{Projection, fitted},
};

/// A baked map's content, to be kept and given back later.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BakedMap {
    /// The unit direction toward the sun that it was drawn under.
    pub to_sun: [f64; 3],
    /// Texels along its side.
    pub resolution: u32,
    /// A texel's side, in world units.
    pub texel: f64,
    /// Its centre in the light's frame, in texels.
    pub anchor: [f64; 3],
    /// Its pages of 128² texels one after another, in the pool's own form.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub texels: Vec<u32>,
}

impl BakedMap {
    /// Whether it was drawn under a sun in this unit direction.
    pub fn is_for(&self, to_sun: DVec3) -> bool {
        to_sun.abs_diff_eq(self.to_sun.into(), 1e-9)
    }

    pub(super) fn validate(&self, settings: &BakedSettings) -> Result<()> {
        let fits = self.resolution == settings.resolution
            && self.texels.len() == Grid::new(self.resolution).texels();
        Error::require(fits, "the baked map's size is not that of baked.resolution")?;
        Error::require(
            self.texel > 0.0 && (DVec3::from(self.anchor) * self.texel).is_finite(),
            "the baked map has no valid place",
        )
    }
}

pub(super) struct Baking {
    settings: BakedSettings,
    /// Serves in place of a drawn map until the light or the static casters change.
    pub loaded: Option<Arc<BakedMap>>,
    pub drawn: Option<(Projection, Revision)>,
    is_flushed: bool,
}

impl Baking {
    pub fn new(settings: BakedSettings, loaded: Option<Arc<BakedMap>>) -> Self {
        Self { settings, loaded, drawn: None, is_flushed: false }
    }

    pub fn flush(&mut self) {
        self.is_flushed = true;
    }

    /// The map's view, without its table, and what is to be done with it in this frame.
    pub fn update(&mut self, frame: &Frame, is_frozen: bool) -> (View, u32) {
        let (light_from_world, changes) =
            (frame.first_sun().light_from_world(), frame.scene.changes());
        let holds = |&(projection, seen): &(Projection, Revision)| {
            is_frozen
                || (projection.light_from_world == light_from_world
                    && changes.are_none_static_since(seen))
        };
        let is_outdated = self.drawn.take_if(|drawn| !holds(drawn)).is_some();
        self.loaded.take_if(|map| is_outdated || !map.is_for(frame.first_sun().direction()));
        let needs_content =
            self.drawn.is_none() || (!is_frozen && std::mem::take(&mut self.is_flushed));
        self.is_flushed &= !needs_content;

        let (projection, _) = self.drawn.get_or_insert_with(|| {
            let bounds = self.settings.bounds.unwrap_or(frame.scene.bounds().or_unit());
            let around = fitted(
                light_from_world,
                bounds.transformed(DAffine3::from_mat3(light_from_world)),
                self.settings.resolution,
                1,
            );
            let of_map = |map: &Arc<BakedMap>| Projection {
                texel: map.texel,
                anchor: map.anchor.into(),
                ..around
            };
            (self.loaded.as_ref().map_or(around, of_map), changes.revision)
        });
        let grid = Grid::new(self.settings.resolution);
        let view = View {
            shift: grid.table_shift(),
            window_size: grid.side as i32,
            window_origin: IVec2::splat(-(grid.side as i32) / 2),
            ..projection.to_view()
        };
        let work = if self.loaded.is_some() { WAS_LOADED } else { DRAWS_STATIC };
        (view, if needs_content { work } else { 0 })
    }
}
