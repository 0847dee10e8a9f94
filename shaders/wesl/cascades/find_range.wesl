// Finds the range of depths in view, as in "Sample Distribution Shadow Maps" (Lauritzen et al. 2011).

import package::cascades::cascade::{cascade_setup, visible_range};
import package::raster::pool::depth_key;
import package::shadow::receiver::{PIXEL_GROUP, SKY, depth_at, frame, light_position};

// Each lane reads this many rows.
const RANGE_ROWS: u32 = 8;

var<workgroup> group_range: array<atomic<u32>, 2>;

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn find_range(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane < 2 {
        atomicStore(&group_range[lane], 0);
    }
    var stored = vec2f(1, 0);
    for (var row = 0u; row < RANGE_ROWS; row++) {
        let depth = depth_at(min(vec2u(id.x, id.y * RANGE_ROWS + row), frame.size - 1));
        if depth != SKY {
            stored = vec2f(min(stored.x, depth), max(stored.y, depth));
        }
    }
    workgroupBarrier();
    if stored.x <= stored.y {
        let a = dot(light_position(vec2f(), stored.x), cascade_setup.forward);
        let b = dot(light_position(vec2f(), stored.y), cascade_setup.forward);
        atomicMax(&group_range[0], depth_key(-min(a, b)));
        atomicMax(&group_range[1], depth_key(max(a, b)));
    }
    workgroupBarrier();
    if lane < 2 && atomicLoad(&group_range[lane]) > atomicLoad(&visible_range[lane]) {
        atomicMax(&visible_range[lane], atomicLoad(&group_range[lane]));
    }
}
