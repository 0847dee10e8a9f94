//! A box around a changing scene. It grows at once, and shrinks when a sweep through all the
//! instances ends. Edits pay for that sweep bit by bit, so that no commit looks at them all.

use super::InstanceId;
use crate::geometry::Bounds;

/// The most instances that one commit sweeps past.
const MOST_SWEPT: usize = 1 << 12;

pub(super) struct Extent {
    pub bounds: Bounds,
    /// This commit's edits that may have left it too large.
    pub loosening_edits: usize,
    /// The instance that each slot was last given to.
    owners: Vec<InstanceId>,
    next_slot: usize,
    /// Around the slots before that one, and all that was placed meanwhile.
    swept: Bounds,
}

impl Extent {
    pub fn new() -> Self {
        Self {
            bounds: Bounds::EMPTY,
            loosening_edits: 0,
            owners: Vec::new(),
            next_slot: 0,
            swept: Bounds::EMPTY,
        }
    }

    pub fn give_slot(&mut self, slot: u32, id: InstanceId) {
        self.owners.resize(self.owners.len().max(slot as usize + 1), id);
        self.owners[slot as usize] = id;
    }

    pub fn include(&mut self, bounds: Bounds) {
        self.bounds = self.bounds.union(bounds);
        self.swept = self.swept.union(bounds);
    }

    /// `box_of` has none for an instance that is hidden or gone.
    pub fn sweep(&mut self, box_of: impl Fn(InstanceId) -> Option<Bounds>) {
        if self.next_slot == 0 {
            self.swept = Bounds::EMPTY;
        }
        let left = &self.owners[self.next_slot..];
        let count = std::mem::take(&mut self.loosening_edits).min(MOST_SWEPT).min(left.len());
        self.swept =
            left[..count].iter().filter_map(|&id| box_of(id)).fold(self.swept, Bounds::union);
        self.next_slot += count;
        if self.next_slot == self.owners.len() {
            (self.bounds, self.next_slot) = (self.swept, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;
    use slotmap::SlotMap;

    use super::*;

    #[test]
    fn it_always_holds_every_box_and_in_time_no_more() {
        let (mut boxes, mut extent) = (SlotMap::<InstanceId, Bounds>::with_key(), Extent::new());
        let at = |x: u32| Bounds::centered(DVec3::X * f64::from(x), DVec3::ONE);
        let ids: Vec<_> = (0..10).map(|slot| boxes.insert(at(slot))).collect();
        for (slot, &id) in (0..).zip(&ids) {
            extent.give_slot(slot, id);
            extent.include(boxes[id]);
        }
        // The first goes out and back, mostly behind the sweep.
        for x in (0..30).chain((0..30).rev()).chain([0; 20]) {
            boxes[ids[0]] = at(x);
            extent.include(at(x));
            extent.loosening_edits += 1;
            extent.sweep(|id| boxes.get(id).copied());
            assert_eq!(boxes.values().copied().fold(extent.bounds, Bounds::union), extent.bounds);
        }
        assert_eq!(extent.bounds, at(0).union(at(9)));
    }
}
