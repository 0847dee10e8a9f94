// Writes the placements that changed into their slots, and lists where each was and is. So the
// upload follows the edits, at one placement for each.

import package::geometry::{
    commit::{MOVING_CHANGED, MOVING_PRESENT, STATIC_CHANGED, commit_counts},
    grid::group_number,
    scene::{NO_MODEL, Placement, model_of, models},
};
import package::raster::view::ROUNDING;

const UPDATE_GROUP: u32 = 64;
// In a listed slot: it has held nothing until now.
const SLOT_IS_NEW: u32 = 1u << 31;

var<storage> listed_slots: array<u32>;
var<storage> new_placements: array<Placement>;
var<storage, read_write> placements: array<Placement>;
var<storage, read_write> changes: array<Placement>;

fn outline(placement: Placement, center: vec3f, half_size: vec3f, flags: u32) -> Placement {
    let rows = mat3x3f(placement.x.xyz, placement.y.xyz, placement.z.xyz);
    // The box grows by the rounding of a vertex as far from the mesh's origin as its corners are.
    let grown = vec4f(half_size + 4 * ROUNDING * length(abs(center) + half_size), 1);
    return Placement(placement.x * grown, placement.y * grown, placement.z * grown, placement.low + center * rows, flags);
}

fn change_flag(placement: Placement) -> u32 {
    return select(STATIC_CHANGED, MOVING_CHANGED, (placement.model_layer & 1) != 0);
}

@compute @workgroup_size(UPDATE_GROUP)
fn update(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group_number(group) * UPDATE_GROUP + lane;
    if index >= commit_counts.listed {
        return;
    }
    let slot = listed_slots[index] & ~SLOT_IS_NEW;
    let old = placements[slot];
    var now = old;
    let is_placed = index < commit_counts.placed;
    if is_placed {
        now = new_placements[index];
        placements[slot] = now;
    }
    if index < commit_counts.untold {
        return;
    }

    var was: Placement;
    if model_of(old) != NO_MODEL && slot == listed_slots[index] {
        let model = models[model_of(old)];
        if model.posed_in == commit_counts.commit {
            was = outline(old, model.earlier_center, model.earlier_half_size, change_flag(old));
        } else if is_placed {
            was = outline(old, model.center, model.half_size, change_flag(old));
        }
    }
    var is: Placement;
    if model_of(now) != NO_MODEL {
        let model = models[model_of(now)];
        let flags = select(0, change_flag(now), is_placed || was.model_layer != 0) | ((now.model_layer & 1) * MOVING_PRESENT);
        is = outline(now, model.center, model.half_size, flags);
    }
    changes[2 * (index - commit_counts.untold)] = was;
    changes[2 * (index - commit_counts.untold) + 1] = is;
}
