//! Counts where an outline crosses itself, by a sweep (Shamos and Hoey 1976).

use std::{
    cmp::Ordering,
    collections::BTreeSet,
    ops::Bound::{Excluded, Unbounded},
};

use glam::DVec2;

/// The sweep meets its start before its end. Edges that it is within are ordered from the bottom up.
#[derive(Clone, Copy, PartialEq)]
struct Edge {
    start: DVec2,
    end: DVec2,
    number: usize,
}

fn sweep_order(a: DVec2, b: DVec2) -> Ordering {
    a.to_array().partial_cmp(&b.to_array()).unwrap_or(Ordering::Equal)
}

impl Edge {
    /// How a point lies to its line: `Greater` is above.
    fn side_of(&self, point: DVec2) -> Ordering {
        let area = (self.end - self.start).perp_dot(point - self.start);
        area.partial_cmp(&0.0).unwrap_or(Ordering::Equal)
    }

    /// Touching is not crossing: an outline reaches a hole along an edge that it takes twice.
    fn crosses(&self, other: &Self) -> bool {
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

/// At least the number of edges that must go for the rest not to cross, and zero if none cross.
pub(super) fn count(outline: &[DVec2]) -> usize {
    let mut events = Vec::with_capacity(2 * outline.len());
    for (number, &a) in outline.iter().enumerate() {
        let b = outline[(number + 1) % outline.len()];
        let (start, end) = if sweep_order(a, b).is_lt() { (a, b) } else { (b, a) };
        if a != b {
            let edge = Edge { start, end, number };
            events.extend([(start, true, edge), (end, false, edge)]);
        }
    }
    events.sort_unstable_by(|a, b| sweep_order(a.0, b.0).then(a.1.cmp(&b.1)));

    let (mut open, mut dropped) = (BTreeSet::new(), 0);
    let around = |open: &BTreeSet<Edge>, edge: Edge| {
        let above = open.range((Excluded(edge), Unbounded)).next();
        [open.range(..edge).next_back().copied(), above.copied()]
    };
    for (_, starts, edge) in events {
        if starts && around(&open, edge).iter().flatten().any(|other| other.crosses(&edge)) {
            dropped += 1;
        } else if starts {
            open.insert(edge);
        } else if open.remove(&edge) {
            while let [Some(below), Some(above)] = around(&open, edge)
                && below.crosses(&above)
                && open.remove(&above)
            {
                dropped += 1;
            }
        }
    }
    // An edge that was not found at its end has crossed another at a corner.
    dropped + open.len()
}
