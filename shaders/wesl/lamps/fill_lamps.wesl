// Writes each pair's visibility as it would be with no casters, or copies it from the CPU's tiles.

import package::geometry::grid::group_number;
import package::lamps::{
    lamp::{LAMP_TILE, TILE_PIXELS, lamp_of, visibility_in_word, visibility_word},
    pair::{has_pair, lighting_in, pixel_in, store_visibility},
};

// The tiles that a lamp may light, and where the first of them is in `given_tiles`.
struct TileRect {
    low: vec2u,
    width: u32,
    first: u32,
}

override COPIES: bool;

var<storage> tile_rects: array<TileRect>;
var<storage> given_tiles: array<u32>;

@compute @workgroup_size(TILE_PIXELS)
fn fill_lamps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !has_pair(group) {
        return;
    }
    let pair = group_number(group);
    var visibility = lighting_in(pair, lane).unshadowed;
    if COPIES {
        let rect = tile_rects[lamp_of(pair)];
        let place = pixel_in(pair, lane) / LAMP_TILE - rect.low;
        visibility = visibility_in_word(given_tiles[visibility_word(rect.first + place.y * rect.width + place.x, lane)], lane);
    }
    store_visibility(pair, lane, visibility);
}
