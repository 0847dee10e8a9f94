// Flags the pages that this frame's changes touch, in every view, resident or not.

import package::geometry::{commit::{MOVING_CHANGED, MOVING_PRESENT, STATIC_CHANGED}, grid::group_number, scene::Placement};
import package::pages::table::paging;
import package::raster::view::{Rect, box_texels, clipped, entry_of, is_empty, pages_of, texel_from_mesh, texels_of, views, window_of};

const INVALIDATE_GROUP: u32 = 64;
// A change that takes more words than this is flagged by its whole workgroup.
const FEW_WORDS: i32 = 16;

var<storage> changes: array<Placement>;
// Four bits for each entry.
var<storage, read_write> page_changes: array<atomic<u32>>;

struct WideChange {
    pages: Rect,
    flags: u32,
}

var<workgroup> wide_count: atomic<u32>;
var<workgroup> wide_changes: array<WideChange, INVALIDATE_GROUP>;

fn changes_at(entry: u32) -> u32 {
    return (atomicLoad(&page_changes[entry / 8]) >> (4 * (entry % 8))) & (STATIC_CHANGED | MOVING_CHANGED | MOVING_PRESENT);
}

// A word has eight pages of a row.
fn words_across(pages: Rect) -> i32 {
    return (pages.high.x >> 3) - (pages.low.x >> 3) + 1;
}

fn words_in(pages: Rect) -> i32 {
    return words_across(pages) * (pages.high.y - pages.low.y + 1);
}

// Flags every `stride`th word of some pages, from the `first` on.
fn flag_pages(view: u32, pages: Rect, flags: u32, first: i32, stride: i32) {
    for (var i = first; i < words_in(pages); i += stride) {
        let x = (pages.low.x & ~7) + 8 * (i % words_across(pages));
        let ends = vec2u(clamp(vec2i(pages.low.x, pages.high.x) - x, vec2i(0), vec2i(7)));
        let bits = (flags * 0x11111111) & (0xffffffffu << (4 * ends.x)) & (0xffffffffu >> (28 - 4 * ends.y));
        let word = entry_of(view, vec2i(x, pages.low.y + i / words_across(pages))) / 8;
        // In coarse levels thousands of changes meet in one word: look before writing there.
        if words_in(pages) > 1 || (atomicLoad(&page_changes[word]) & bits) != bits {
            atomicOr(&page_changes[word], bits);
        }
    }
}

fn invalidate_view(view: u32, change: Placement, flags: u32, lane: u32) {
    if lane == 0 {
        atomicStore(&wide_count, 0);
    }
    workgroupBarrier();
    let texels = box_texels(view, texel_from_mesh(change, view), vec3f(), vec3f(1), clipped(view, texels_of(window_of(view))));
    if flags != 0 && !is_empty(texels) {
        if words_in(pages_of(texels)) > FEW_WORDS {
            wide_changes[atomicAdd(&wide_count, 1)] = WideChange(pages_of(texels), flags);
        } else {
            flag_pages(view, pages_of(texels), flags, 0, 1);
        }
    }
    workgroupBarrier();
    for (var i = 0u; i < atomicLoad(&wide_count); i++) {
        flag_pages(view, wide_changes[i].pages, wide_changes[i].flags, i32(lane), i32(INVALIDATE_GROUP));
    }
    workgroupBarrier();
}

// The grid's layers share out the views.
@compute @workgroup_size(INVALIDATE_GROUP)
fn invalidate(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group_number(group) * INVALIDATE_GROUP + lane;
    let change = changes[min(index, paging.change_count - 1)];
    for (var view = group.z; view < arrayLength(&views) && index - lane < paging.change_count; view += grid.z) {
        if views[view].window_size != 0 {
            invalidate_view(view, change, select(0, change.model_layer, index < paging.change_count), lane);
        }
    }
}
