// Empties the physical pages that are about to be drawn.

import package::raster::{
    dirty::dirty_pages,
    pool::{POOL_BINDINGS, split_address, texel_address},
    view::PAGE_SHIFT,
};

// One workgroup empties 2^CLEAR_SHIFT texels.
const CLEAR_SHIFT: u32 = 12;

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

fn clears_per_page() -> u32 {
    return max(1u, (1u << (2 * PAGE_SHIFT)) >> CLEAR_SHIFT);
}

// For every lane of a workgroup to call. `number` counts such calls over all the dirty pages.
fn clear_some(number: u32, lane: u32, lanes: u32) {
    for (var both = dirty_pages[number / clears_per_page()].clear; both != 0; both >>= 16) {
        let physical = both & 0xffff;
        if physical == 0 {
            continue;
        }
        let start = texel_address(physical, vec2i()) + ((number % clears_per_page()) << CLEAR_SHIFT);
        for (var i = 4 * lane; i < 1u << min(CLEAR_SHIFT, 2 * PAGE_SHIFT); i += 4 * lanes) {
            clear_four(start + i);
        }
    }
}
