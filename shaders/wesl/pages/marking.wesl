// Requests the pages that a receiver's filter will read.

import package::geometry::grid::NONE;
import package::pages::{requests::request, table::{is_fallback, levels, page_at, paging, texel_position}};
import package::raster::view::{in_window, page_id};

// `project` works out the distance again, and may round it differently.
const DISTANCE_DOUBT: f32 = 1e-5;

// The pages that this workgroup has requested lately: most of its pixels want the same few.
var<workgroup> recent: array<atomic<u32>, 64>;

// A barrier must follow.
fn begin_marking(lane: u32) {
    if lane < 64 {
        atomicStore(&recent[lane], NONE);
    }
}

fn request_once(view: u32, page: vec2i) {
    let id = page_id(view, page);
    let slot = (id ^ (id >> 5) ^ (view * 20)) & 63;
    if atomicLoad(&recent[slot]) != id && in_window(view, page) && atomicExchange(&recent[slot], id) != id {
        request(id);
    }
}

fn mark_square(view: u32, texel: vec2f, reach: f32) {
    let low = page_at(texel - reach);
    let high = page_at(texel + reach);
    request_once(view, low);
    if any(low != high) {
        request_once(view, vec2i(high.x, low.y));
        request_once(view, vec2i(low.x, high.y));
        request_once(view, high);
    }
}

// For the receivers within `margin` of a position, across the light.
fn mark_position(wanted: u32, position: vec3f, margin: f32, widest_penumbra: f32) {
    var view = wanted;
    var texel = texel_position(view, position).xy;
    while !in_window(view, page_at(texel)) && !is_fallback(view) {
        view = levels[view].coarser;
        texel = texel_position(view, position).xy;
    }
    if paging.cone_reach == 0 {
        mark_square(view, texel, paging.reach);
        return;
    }
    // The part of a penumbra that is too wide for one level is read from the next.
    let widest = widest_penumbra * (1 + DISTANCE_DOUBT);
    loop {
        let reach = widest * levels[view].texels_per_unit;
        mark_square(view, texel, min(reach, paging.cone_reach) + paging.reach + margin * levels[view].texels_per_unit);
        if reach <= paging.cone_reach || is_fallback(view) || is_fallback(levels[view].coarser) {
            break;
        }
        view = levels[view].coarser;
        texel = texel_position(view, position).xy;
    }
}

