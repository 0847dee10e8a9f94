// The least and the greatest key in each square of a physical page, for squares from 8 texels on a
// side up to the whole page. Wide filters read these to learn how far they must look.

import package::raster::view::PAGE_SHIFT;

const CELL_SHIFT: u32 = 3;

var<storage> page_bounds: array<vec2u>;

// Where a page's cells of 2^shift texels start. The largest come first.
fn first_cell(physical: u32, shift: u32) -> u32 {
    let per_page = (4u << (2 * (PAGE_SHIFT - CELL_SHIFT))) / 3;
    return (physical - 1) * per_page + (1u << (2 * (PAGE_SHIFT - shift))) / 3;
}

// `cell` counts from any page's corner.
fn cell_address(physical: u32, shift: u32, cell: vec2i) -> u32 {
    let inside = vec2u(cell) & vec2u((1u << (PAGE_SHIFT - shift)) - 1);
    return first_cell(physical, shift) + (inside.y << (PAGE_SHIFT - shift)) + inside.x;
}

fn join_bounds(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(min(a.x, b.x), max(a.y, b.y));
}
