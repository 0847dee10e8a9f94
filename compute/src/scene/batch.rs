//! What one commit tells the GPU of the instances.

use glam::{DVec3, Vec3, Vec4};
use vsm_shaders::{
    constants::{GROUP_SIZE, MOVING_CHANGED, NO_MODEL, SLOT_IS_NEW, STATIC_CHANGED},
    types::Placement,
};

use crate::geometry::Bounds;

pub(super) const VACANT: Placement = Placement {
    x: Vec4::ZERO,
    y: Vec4::ZERO,
    z: Vec4::ZERO,
    low: Vec3::ZERO,
    model_layer: NO_MODEL << 1,
};

pub(super) fn is_moving(placement: Placement) -> bool {
    placement.model_layer & 1 != 0
}

/// Slots, with their new placements.
#[derive(Default)]
pub(super) struct Placings {
    pub slots: Vec<u32>,
    pub placements: Vec<Placement>,
}

/// Its memory serves commit after commit: fresh pages would cost more than filling them does.
#[derive(Default)]
pub(super) struct Batch {
    pub resting: Placings,
    pub moving: Placings,
    /// The slots of the movers that have no new placement.
    pub kept_movers: Vec<u32>,
    /// Changes that the host told of by hand.
    pub regions: Vec<Placement>,
    pub changes_static: bool,
    /// The group boxes that no longer fit. They wait until the scene is large enough to use them.
    pub stale: Vec<u32>,
    is_stale: Vec<bool>,
}

impl Batch {
    /// `old` is none if the slot is new to its instance.
    pub fn place(&mut self, slot: u32, old: Option<Placement>, new: Placement) {
        let list = if is_moving(new) { &mut self.moving } else { &mut self.resting };
        list.slots.push(slot | old.map_or(SLOT_IS_NEW, |_| 0));
        list.placements.push(new);
        self.spoil_box(slot, old.is_some_and(is_moving));
        self.spoil_box(slot, old.is_none() || is_moving(new));
        let is_static = |placement: Placement| placement != VACANT && !is_moving(placement);
        self.changes_static |= is_static(new) || old.is_some_and(is_static);
    }

    pub fn keep_mover(&mut self, slot: u32, is_posed: bool) {
        self.kept_movers.push(slot);
        if is_posed {
            self.spoil_box(slot, true);
        }
    }

    /// `region` is in the mesh's space.
    pub fn change_region(&mut self, slot: u32, placement: Placement, region: Bounds) {
        let rows = [placement.x, placement.y, placement.z];
        let rounding = 1e-6 * region.farthest_from(DVec3::ZERO);
        let [x, y, z] = rows.map(|row| row * (region.half_size() + rounding).as_vec3().extend(1.0));
        let center = Vec3::from(rows.map(|row| row.truncate().dot(region.center().as_vec3())));
        let model_layer = if is_moving(placement) { MOVING_CHANGED } else { STATIC_CHANGED };
        self.regions.push(Placement { x, y, z, low: placement.low + center, model_layer });
        self.spoil_box(slot, is_moving(placement));
        self.changes_static |= !is_moving(placement);
    }

    fn spoil_box(&mut self, slot: u32, of_movers: bool) {
        let number = slot / GROUP_SIZE * 2 + u32::from(of_movers);
        self.is_stale.resize(self.is_stale.len().max(number as usize + 1), false);
        if !std::mem::replace(&mut self.is_stale[number as usize], true) {
            self.stale.push(number);
        }
    }

    /// Readies it for the next commit.
    pub fn clear(&mut self, boxes_are_fitted: bool) {
        for list in [&mut self.resting, &mut self.moving] {
            list.slots.clear();
            list.placements.clear();
        }
        self.kept_movers.clear();
        self.regions.clear();
        self.changes_static = false;
        if boxes_are_fitted {
            self.stale.drain(..).for_each(|number| self.is_stale[number as usize] = false);
        }
    }
}
