// Tests every part against every view that has dirty pages.

import package::geometry::{grid::{group_number, rows_after_append}, scene::parts};
import package::raster::{
    dirty::dirty_views,
    queues::{CULL_GROUP, VisiblePart, part_queue, raster_setup, request_spill},
    visible::part_is_visible,
};

var<storage, read_write> visible_parts: array<VisiblePart>;

@compute @workgroup_size(CULL_GROUP)
fn cull_parts(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let part = group_number(group) * CULL_GROUP + lane;
    let view = dirty_views[group.z];
    if part >= raster_setup.part_count || !part_is_visible(parts[part], view) {
        return;
    }
    let slot = atomicAdd(&part_queue.demand, 1);
    if slot >= raster_setup.parts {
        request_spill();
        return;
    }
    visible_parts[slot] = VisiblePart(part, view);
    let rows = rows_after_append(slot, 1, raster_setup.parts, 1);
    if rows != 0 {
        atomicMax(&part_queue.rows, rows);
    }
}
