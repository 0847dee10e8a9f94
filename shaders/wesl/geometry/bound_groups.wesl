// Fits a box to one layer of one group of slots in each workgroup.

import package::geometry::{
    commit::commit_counts,
    enclose::enclose,
    grid::group_number,
    scene::{GROUP_SIZE, GroupBox, NO_MODEL, model_of, models, placements},
};
import package::raster::view::ROUNDING;

const FAR: f32 = 1e38;

// Numbers of boxes: a group above the lowest bit, which is the layer.
var<storage> stale_groups: array<u32>;
var<storage, read_write> group_boxes: array<GroupBox>;

@compute @workgroup_size(GROUP_SIZE)
fn bound_groups(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group) >= commit_counts.stale_groups {
        return;
    }
    let number = stale_groups[group_number(group)];
    let slot = (number >> 1) * GROUP_SIZE + lane;
    let placement = placements[slot];
    var low = vec3f(FAR);
    var high = vec3f(-FAR);
    if slot < commit_counts.slot_count && model_of(placement) != NO_MODEL && ((placement.model_layer ^ number) & 1) == 0 {
        let model = models[model_of(placement)];
        let sizes = mat3x4f(abs(placement.x), abs(placement.y), abs(placement.z));
        let middle = vec4f(model.center, 1) * mat3x4f(placement.x, placement.y, placement.z);
        let reach = vec4f(model.half_size, 0) * sizes + 4 * ROUNDING * (vec4f(abs(model.center) + model.half_size, 1) * sizes);
        low = middle - reach;
        high = middle + reach;
    }
    let box = enclose(lane, GROUP_SIZE, low, high);
    if lane == 0 {
        group_boxes[number] = box;
    }
}
