// Finds the range of depths of the pixels that want each level.

import package::pages::{focus::{focus, focus_depths}, table::rank_for_distance};
import package::raster::pool::depth_key;
import package::shadow::receiver::{PIXEL_GROUP, SKY, depth_at, frame, light_position, sight_line};

fn grow_range(index: u32, value: f32) {
    if depth_key(value) > atomicLoad(&focus_depths[index]) {
        atomicMax(&focus_depths[index], depth_key(value));
    }
}

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn find_focus(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) || depth_at(id.xy) == SKY {
        return;
    }
    let position = light_position(vec2f(id.xy), depth_at(id.xy));
    let rank = rank_for_distance(focus.ring, length(sight_line(position)));
    let depth = dot(position, frame.light_from_world * focus.forward);
    grow_range(2 * rank, -depth);
    grow_range(2 * rank + 1, depth);
}
