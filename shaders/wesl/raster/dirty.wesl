// Which pages are to be drawn this frame, as culling and the rasterisers read it.
//
// Each view has a pyramid over its table. A word holds 4×4 cells for the static layer in its low
// half and for the moving layer in its high half. A cell of mip m covers 2^m pages on a side.

import package::raster::view::{Rect, clipped, is_empty, pages_of, texels_of, views, wrap_page};

struct DirtyTotals {
    // Indirect arguments of `begin_drawing` and of `bound_pages`.
    begin_grid: vec3u,
    pages: u32,
    page_grid: vec3u,
    views: u32,
}

struct DirtyPage {
    id: u32,
    // The physical pages to clear, and those whose content changes. One in each half.
    clear: u32,
    written: u32,
    // Its view's table and shift, which may be others by the time that it is taken off the list.
    table: u32,
    shift: u32,
}

var<storage> dirty_totals: DirtyTotals;
var<storage> dirty_pages: array<DirtyPage>;
var<storage> dirty_views: array<u32>;
// For each view, the rectangle around its dirty pages.
var<storage> dirty_rects: array<Rect>;
var<storage> dirty_pyramid: array<u32>;
// For each entry, the physical page that each layer draws into, one in each half.
var<storage> draw_targets: array<u32>;

// `tile` is a word's position among those of its mip.
fn pyramid_word(table: u32, shift: u32, mip: u32, tile: vec2i) -> u32 {
    let quarter = 1u << (2 * shift - 2);
    let wrapped = wrap_page(tile, shift - 2 - mip);
    let finer_mips = (quarter - (quarter >> (2 * mip))) / 3;
    return table / 8 + finer_mips + (wrapped.y << (shift - 2 - mip)) + wrapped.x;
}

// Of the cells from `low` to `high`, the bits of those in one tile.
fn cells_in_tile(low: vec2i, high: vec2i, tile: vec2i) -> u32 {
    let first = vec2u(max(low - 4 * tile, vec2i(0)));
    let last = vec2u(min(high - 4 * tile, vec2i(3)));
    let row = (2u << last.x) - (1u << first.x);
    return (row * 0x1111) & ((16u << (4 * last.y)) - (1u << (4 * first.y)));
}

// Exact for up to five pages on a side, and errs toward true beyond.
fn touches_dirty(view: u32, layer: u32, texels: Rect) -> bool {
    if is_empty(texels) {
        return false;
    }
    let pages = pages_of(texels);
    let span = u32(max(pages.high.x - pages.low.x, pages.high.y - pages.low.y));
    let mip = select(0, firstLeadingBit(span - 1) - 1, span > 4);
    let low = pages.low >> vec2u(mip);
    let high = pages.high >> vec2u(mip);
    var found = 0u;
    for (var corner = 0u; corner < 4; corner++) {
        let tile = select(low, high, vec2((corner & 1) != 0, corner > 1)) >> vec2u(2);
        found |= (dirty_pyramid[pyramid_word(views[view].table, views[view].shift, mip, tile)] >> (16 * layer)) & cells_in_tile(low, high, tile);
    }
    return found != 0;
}

fn dirty_texels(view: u32) -> Rect {
    return clipped(view, texels_of(dirty_rects[view]));
}
