// Empties the physical pages that are about to be drawn.

import package::raster::{
    dirty::dirty_pages,
    pool::{POOL_BINDINGS, split_address, texel_address},
    schedule::CLEAR_SHIFT,
    view::PAGE_SHIFT,
};

const CLEAR_GROUP: u32 = 256;

var<storage, read_write> pool_0: array<vec4u>;
var<storage, read_write> pool_1: array<vec4u>;
var<storage, read_write> pool_2: array<vec4u>;
var<storage, read_write> pool_3: array<vec4u>;

fn clear_four(address: u32) {
    let at = split_address(address);
    if at.x == 0 {
        pool_0[at.y / 4] = vec4u();
    } else if at.x == 1 || POOL_BINDINGS == 2 {
        pool_1[at.y / 4] = vec4u();
    } else if at.x == 2 {
        pool_2[at.y / 4] = vec4u();
    } else {
        pool_3[at.y / 4] = vec4u();
    }
}

@compute @workgroup_size(CLEAR_GROUP)
fn clear(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var both = dirty_pages[group.x].clear; both != 0; both >>= 16) {
        let physical = both & 0xffff;
        if physical == 0 {
            continue;
        }
        let start = texel_address(physical, vec2i()) + (group.y << CLEAR_SHIFT);
        for (var i = 4 * lane; i < 1u << min(CLEAR_SHIFT, 2 * PAGE_SHIFT); i += 4 * CLEAR_GROUP) {
            clear_four(start + i);
        }
    }
}
