// Finds the depth bounds of the pages that have changed, a workgroup for each.

import package::raster::{
    bounds::{CELL_SHIFT, cell_address, join_bounds},
    dirty::dirty_pages,
    pool::{POOL_BINDINGS, split_address, texel_address},
    view::PAGE_SHIFT,
};

const BOUND_GROUP: u32 = 256;

var<storage> pool_0: array<vec4u>;
var<storage> pool_1: array<vec4u>;
var<storage> pool_2: array<vec4u>;
var<storage> pool_3: array<vec4u>;
var<storage, read_write> page_bounds: array<vec2u>;

fn load_four(address: u32) -> vec4u {
    let at = split_address(address);
    if at.x == 0 {
        return pool_0[at.y / 4];
    } else if at.x == 1 || POOL_BINDINGS == 2 {
        return pool_1[at.y / 4];
    } else if at.x == 2 {
        return pool_2[at.y / 4];
    }
    return pool_3[at.y / 4];
}

fn bound_texels(physical: u32, cell: vec2i) -> vec2u {
    var least = vec4u(0xffffffff);
    var greatest = vec4u();
    for (var i = 0; i < 16; i++) {
        let keys = load_four(texel_address(physical, (cell << vec2u(CELL_SHIFT)) + vec2i(4 * (i & 1), i >> 1)));
        least = min(least, keys);
        greatest = max(greatest, keys);
    }
    return vec2u(min(min(least.x, least.y), min(least.z, least.w)), max(max(greatest.x, greatest.y), max(greatest.z, greatest.w)));
}

fn bound_cells(physical: u32, shift: u32, cell: vec2i) -> vec2u {
    var bounds = vec2u(0xffffffff, 0);
    for (var i = 0; i < 4; i++) {
        bounds = join_bounds(bounds, page_bounds[cell_address(physical, shift - 1, 2 * cell + vec2i(i & 1, i >> 1))]);
    }
    return bounds;
}

@compute @workgroup_size(BOUND_GROUP)
fn bound_pages(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var both = dirty_pages[group.x].written; both != 0; both >>= 16) {
        let physical = both & 0xffff;
        for (var shift = CELL_SHIFT; physical != 0 && shift <= PAGE_SHIFT; shift++) {
            let across = PAGE_SHIFT - shift;
            for (var i = lane; i < (1u << (2 * across)); i += BOUND_GROUP) {
                let cell = vec2i(vec2u(i & ((1u << across) - 1), i >> across));
                if shift == CELL_SHIFT {
                    page_bounds[cell_address(physical, shift, cell)] = bound_texels(physical, cell);
                } else {
                    page_bounds[cell_address(physical, shift, cell)] = bound_cells(physical, shift, cell);
                }
            }
            storageBarrier();
        }
    }
}
