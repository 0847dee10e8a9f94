// Requests the pages of the first sun that the camera's pixels will read. The first row of
// workgroups meanwhile takes back the last frame's work, which the allocator would else wait for.

import package::pages::{marking::{DISTANCE_DOUBT, begin_marking, mark_position}, slots::retire, table::{paging, view_for_distance}};
import package::raster::schedule::forget_schedule;
import package::shadow::receiver::{camera_depth, frame, light_position, widest_penumbra};

const MARK_GROUP: u32 = 16;
// Each lane marks this many rows.
const MARK_ROWS: u32 = 4;

@compute @workgroup_size(MARK_GROUP, MARK_GROUP)
fn mark(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    if group.y == 0 {
        let lanes = MARK_GROUP * MARK_GROUP;
        let all_lanes = (frame.size.x + MARK_GROUP - 1) / MARK_GROUP * lanes;
        retire(group.x * lanes + lane, all_lanes);
        forget_schedule(all_lanes - 1 - group.x * lanes - lane, all_lanes);
        return;
    }
    begin_marking(lane);
    let first = (group.xy - vec2u(0, 1)) * vec2u(MARK_GROUP, MARK_GROUP * MARK_ROWS) + local.xy * vec2u(1, MARK_ROWS);
    var depths: vec4f;
    for (var row = 0u; row < MARK_ROWS; row++) {
        depths[row] = textureLoad(camera_depth, min(first + vec2u(0, row), frame.size - 1), 0);
    }
    workgroupBarrier();
    for (var row = 0u; row < MARK_ROWS; row++) {
        let pixel = first + vec2u(0, row);
        if any(pixel >= frame.size) || depths[row] == frame.sky_depth {
            continue;
        }
        let position = light_position(vec2f(pixel), depths[row]);
        let distance = length(position);
        let finer = view_for_distance(paging.ring, distance * (1 - DISTANCE_DOUBT));
        let coarser = view_for_distance(paging.ring, distance * (1 + DISTANCE_DOUBT));
        mark_position(finer, position, widest_penumbra(position));
        if coarser != finer {
            mark_position(coarser, position, widest_penumbra(position));
        }
    }
}
