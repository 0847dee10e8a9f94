//! An outline's edges, as a sweep from left to right meets them.

use std::cmp::Ordering;

use glam::DVec2;

/// The sweep meets its start before its end. Edges that it is within are ordered from the bottom up.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Edge {
    pub start: DVec2,
    pub end: DVec2,
    pub number: usize,
}

pub(super) fn sweep_order(a: DVec2, b: DVec2) -> Ordering {
    a.to_array().partial_cmp(&b.to_array()).unwrap_or(Ordering::Equal)
}

impl Edge {
    /// How a point lies to its line: `Greater` is above.
    fn side_of(&self, point: DVec2) -> Ordering {
        let area = (self.end - self.start).perp_dot(point - self.start);
        area.partial_cmp(&0.0).unwrap_or(Ordering::Equal)
    }

    /// Touching is not crossing: an outline reaches a hole along an edge that it takes twice.
    pub fn crosses(&self, other: &Self) -> bool {
        let parts = |a: &Self, b: &Self| a.side_of(b.start) as i8 * (a.side_of(b.end) as i8) < 0;
        parts(self, other) && parts(other, self)
    }
}

impl Ord for Edge {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_number = self.number.cmp(&other.number);
        if sweep_order(self.start, other.start).then(by_number).is_lt() {
            return other.cmp(self).reverse();
        }
        other.side_of(self.start).then(other.side_of(self.end)).then(by_number)
    }
}

impl PartialOrd for Edge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Edge {}
