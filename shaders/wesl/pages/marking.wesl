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
    // No reach is wider than a page, but rounding far outside the window may make it seem so.
    let high = low + vec2i(page_at(texel + reach) != low);
    for (var page = low; page.y <= high.y; page = select(page + vec2i(1, 0), vec2i(low.x, page.y + 1), page.x == high.x)) {
        request_once(view, page);
    }
}

// For the receivers within `margin` of a position, across the light. Each step is written once, in
// a loop, since software drivers run all of a branch whether or not a lane takes it.
fn mark_position(wanted: u32, position: vec3f, margin: f32, widest_penumbra: f32) {
    let widest = select(widest_penumbra * (1 + DISTANCE_DOUBT), 0, paging.cone_reach == 0);
    var view = wanted;
    var is_served = false;
    loop {
        let scale = levels[view].texels_per_unit;
        let coarser = levels[view].coarser;
        let texel = texel_position(view, position).xy;
        let is_held = coarser == NONE || in_window(view, page_at(texel));
        is_served = is_served || is_held;
        if is_served {
            mark_square(view, texel, min(widest * scale, paging.cone_reach) + paging.reach + margin * scale);
            // The part of a penumbra that is too wide for one level is read from the next.
            if (is_held && widest * scale <= paging.cone_reach) || coarser == NONE || is_fallback(coarser) {
                break;
            }
        }
        view = coarser;
    }
}
