// Flags the pages that this frame's changes touch, in every view, resident or not.

import package::geometry::{commit::{MOVING_CHANGED, MOVING_PRESENT, STATIC_CHANGED}, grid::group_number, scene::Placement};
import package::pages::table::paging;
import package::raster::view::{box_texels, clipped, entry_of, is_empty, pages_of, texel_from_mesh, texels_of, views, window_of};

const INVALIDATE_GROUP: u32 = 64;

var<storage> changes: array<Placement>;
// Four bits for each entry.
var<storage, read_write> page_changes: array<atomic<u32>>;

fn changes_at(entry: u32) -> u32 {
    return (atomicLoad(&page_changes[entry / 8]) >> (4 * (entry % 8))) & (STATIC_CHANGED | MOVING_CHANGED | MOVING_PRESENT);
}

@compute @workgroup_size(INVALIDATE_GROUP)
fn invalidate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group_number(group) * INVALIDATE_GROUP + lane;
    let view = group.z;
    if index >= paging.change_count || views[view].window_size == 0 {
        return;
    }
    let change = changes[index];
    let flags = change.model_layer;
    if flags == 0 {
        return;
    }
    let texels = box_texels(view, texel_from_mesh(change, view), vec3f(), vec3f(1), clipped(view, texels_of(window_of(view))));
    if is_empty(texels) {
        return;
    }
    let pages = pages_of(texels);
    for (var x = pages.low.x & ~7; x <= pages.high.x; x += 8) {
        let first = u32(max(pages.low.x - x, 0));
        let last = u32(min(pages.high.x - x, 7));
        let bits = (flags * 0x11111111) & (0xffffffffu << (4 * first)) & (0xffffffffu >> (28 - 4 * last));
        for (var y = pages.low.y; y <= pages.high.y; y++) {
            let word = entry_of(view, vec2i(x, y)) / 8;
            // In coarse levels thousands of changes meet in one word: look before writing there.
            if pages.low.y != pages.high.y || (atomicLoad(&page_changes[word]) & bits) != bits {
                atomicOr(&page_changes[word], bits);
            }
        }
    }
}
