//! Counts where an outline crosses itself, by a sweep (Shamos and Hoey 1976).

use std::{
    collections::BTreeSet,
    ops::Bound::{Excluded, Unbounded},
};

use glam::DVec2;

use super::edge::{Edge, sweep_order};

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
