// Moves each window of every sun along the camera's direction, a lane for each view.
//
// A level starts at the nearest pixels that no finer level holds in full. Those past its end are
// served by the next, which is twice as long.

import package::pages::{focus::{focus, focus_depths}, table::Level};
import package::raster::{pool::key_depth, view::{PAGE_SHIFT, View}};

const PLACE_GROUP: u32 = 64;

var<storage, read_write> views: array<View>;
var<storage, read_write> levels: array<Level>;

// The depth at which to centre level `rank`, whose window holds `length` units of depth.
fn depth_in_focus(rank: u32, length: f32) -> f32 {
    var center = 0.0;
    // The finest level whose pixels are not all held yet.
    var pending = 0u;
    for (var level = 0u; level <= rank; level++) {
        let held = ldexp(length, i32(level) - i32(rank));
        var near = 1e38;
        for (; pending <= level; pending++) {
            if atomicLoad(&focus_depths[2 * pending]) == 0 {
                continue;
            }
            near = min(near, -key_depth(atomicLoad(&focus_depths[2 * pending])));
            let span = key_depth(atomicLoad(&focus_depths[2 * pending + 1])) - near;
            center = near + 0.5 * min(span, held);
            if span > held {
                break;
            }
        }
    }
    return center;
}

@compute @workgroup_size(PLACE_GROUP)
fn place_windows(@builtin(global_invocation_id) id: vec3u) {
    let view = views[min(id.x, arrayLength(&views) - 1)];
    // Lamps' faces and fallback pages stay.
    if id.x >= arrayLength(&views) || view.focal != 0 || view.window_size <= 1 {
        return;
    }
    let level = levels[id.x];
    let texels_per_depth = focus.forward * mat2x3f(view.x, view.y);
    let rate = max(max(abs(texels_per_depth.x), abs(texels_per_depth.y)), 1e-6 * level.texels_per_unit);
    let center = level.eye.xy + texels_per_depth * depth_in_focus(level.rank, focus.strip_length / rate);
    views[id.x].window_origin = (vec2i(floor(center)) >> vec2u(PAGE_SHIFT)) - view.window_size / 2;
}
