//! Rays through a hierarchy of boxes.

use glam::DVec3;
use vsm::Bounds;
use vsm_compute::geometry::hierarchy::Hierarchy;

/// The share by which a few chained `f64` operations may be off.
pub const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// The points `origin + t × direction` for `t` from `start` to `end`.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
    pub start: f64,
    pub end: f64,
    /// How far the origin may be off along each axis, through rounding.
    pub origin_error: DVec3,
}

/// Whether any hit will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Nearest,
    Any,
}

impl Ray {
    /// `test` takes a box's index and the ray as far as it still matters, and returns a hit on it.
    /// It may be offered too many boxes, and never too few.
    pub fn trace<H>(
        self,
        boxes: &Hierarchy,
        search: Search,
        mut test: impl FnMut(usize, Self) -> Option<(f64, H)>,
    ) -> Option<(f64, H)> {
        let speeds = self.direction.abs();
        let slowness = self.direction.signum() / (speeds + 1e-100 * speeds.max_element());
        let (low, high) = (self.origin - self.origin_error, self.origin + self.origin_error);
        let entry = |bounds: &Bounds| {
            let (a, b) = ((bounds.min - high) * slowness, (bounds.max - low) * slowness);
            let enter = (a.min(b).max_element() * (1.0 - ROUNDING)).max(self.start);
            if enter <= a.max(b).min_element() * (1.0 + ROUNDING) { enter } else { f64::INFINITY }
        };
        let mut found: Option<(f64, H)> = None;
        boxes.search(self.end, entry, |index| {
            let end = found.as_ref().map_or(self.end, |(t, _)| *t);
            let (t, _) = found.insert(test(index, Self { end, ..self })?);
            Some(if search == Search::Any { f64::NEG_INFINITY } else { *t })
        });
        found
    }
}
