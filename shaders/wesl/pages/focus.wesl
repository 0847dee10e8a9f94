// Through a long lens, what a level could serve is a strip far longer than its window. The windows
// then go to where the camera's surfaces are: `find_focus` finds that, and `place_windows` moves them.

import package::pages::table::{MAX_LEVELS, Ring};

struct Focus {
    ring: Ring,
    // The camera's direction, in world axes.
    forward: vec3f,
    // In texels: the longest strip along that direction that a window holds.
    strip_length: f32,
}

var<uniform> focus: Focus;
// For the pixels that want each of a sun's levels, from the finest: the keys of minus their least
// depth along the camera's direction, and of their greatest. Zero if there are none.
var<storage, read_write> focus_depths: array<atomic<u32>, 2 * MAX_LEVELS>;
