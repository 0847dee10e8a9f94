// The part of a shadow map that the cone from a receiver to the light passes through.
//
// A caster at height h can hide the light only within h × spread of the receiver, since depth is in
// texels too. The pages' depth bounds give the highest caster nearby, and so a smaller square, which
// may have a lower one. Most pixels end up with no penumbra at all, and need no wide filter.

import package::geometry::grid::NONE;
import package::pages::table::{base_of, is_fallback, levels, moving_of, paging};
import package::raster::{
    bounds::{CELL_SHIFT, cell_address, join_bounds, page_bounds},
    view::{PAGE_SHIFT, clipped, texels_of, window_of},
};
import package::shadow::{
    lookup::{CASCADED, Site, Tap, blocking_height, blocks, find_site, granted_entry, height_of, tap_nearest},
    near_lamp::{near_lamp_height, near_lamp_radius},
    receiver::Receiver,
};

// A penumbra narrower than this, in texels from its centre, is within the bilinear comparison's own.
const NO_PENUMBRA: f32 = 0.6;

struct Cone {
    // Taps up to `fine_reach` away read the receiver's own level, and the others a coarser one.
    fine: Site,
    coarse: Site,
    // Coarse texels to a fine one.
    shrink: f32,
    fine_reach: f32,
    // In fine texels: no caster further off hides any of the light, as far as `searched`.
    radius: f32,
    searched: f32,
    // If casters near a lamp may do so from further off than that: how far. Else zero.
    outer_radius: f32,
    // Whether every texel within the radius is a caster's.
    is_covered: bool,
    receiver: Receiver,
    // Fine texels to a unit across the light: for a lamp, to a tangent of one.
    focal: f32,
}

// A search in a lamp's face covers at least this share of the angle that its texels stand for.
const SEARCHED_SHARE: f32 = 0.7;

// The least and the greatest key in a square of 2^shift texels, over both layers of its page.
fn cell_bounds(entry: u32, shift: u32, cell: vec2i) -> vec2u {
    var keys = vec2u();
    if entry != 0 {
        keys = page_bounds[cell_address(base_of(entry), shift, cell)];
    }
    if moving_of(entry) != 0 {
        keys = max(keys, page_bounds[cell_address(moving_of(entry), shift, cell)]);
    }
    return keys;
}

// The heights of the lowest and the highest texel within `reach`, or some way past it.
fn heights_around(site: Site, reach: f32) -> vec2f {
    let low = vec2i(floor(site.position.xy - reach - 0.5));
    let high = vec2i(floor(site.position.xy + reach + 1.5));
    let shift = clamp(firstLeadingBit(u32(high.x - low.x)) + 1, CELL_SHIFT, PAGE_SHIFT);
    var keys = vec2u(0xffffffff, 0);
    for (var y = low.y >> shift; y <= (high.y >> shift); y++) {
        for (var x = low.x >> shift; x <= (high.x >> shift); x++) {
            let page = vec2i(x, y) >> vec2u(PAGE_SHIFT - shift);
            var entry = site.entry;
            if any(page != site.page) {
                entry = granted_entry(site.view, page);
            }
            keys = join_bounds(keys, cell_bounds(entry, shift, vec2i(x, y)));
        }
    }
    return vec2f(height_of(site, keys.x), height_of(site, keys.y));
}

// How far from the receiver a level can be read.
fn reach_in(site: Site) -> f32 {
    let window = clipped(site.view, texels_of(window_of(site.view)));
    let room = min(site.position.xy - vec2f(window.low), vec2f(window.high) - site.position.xy);
    return clamp(min(room.x, room.y) - 1, 0, paging.cone_reach);
}

// Narrows a radius, no further than to `enough`. Also returns the lowest height within it.
fn narrow(site: Site, spread: f32, widest: f32, enough: f32) -> vec2f {
    var reach = widest;
    loop {
        let heights = heights_around(site, reach);
        let needed = min(reach, spread * heights.y);
        if needed <= enough || 2 * needed > reach || reach < f32(1u << (CELL_SHIFT - 1)) {
            return vec2f(needed, heights.x);
        }
        reach = needed;
    }
    return vec2f();
}

fn find_cone(receiver: Receiver, fine: Site) -> Cone {
    let texels_per_unit = levels[fine.view].texels_per_unit;
    let widest = receiver.widest * texels_per_unit;
    var cone = Cone(fine, fine, 1, reach_in(fine), 0, 0, 0, false, receiver, texels_per_unit);
    var site = fine;
    // The radius that the levels so far have answered for.
    var searched = NO_PENUMBRA;
    while searched < widest {
        let shrink = levels[site.view].texels_per_unit / texels_per_unit;
        let reach = min(widest, reach_in(site) / shrink);
        let found = narrow(site, receiver.spread, reach * shrink, searched * shrink);
        if found.x > searched * shrink {
            let steepest_rise = length(site.slope) * (found.x + 1.5);
            cone.coarse = site;
            cone.shrink = shrink;
            cone.radius = found.x / shrink;
            cone.is_covered = site.view == fine.view && blocks(site, Tap(found.y, steepest_rise));
        }
        searched = max(searched, reach);
        if searched >= widest || is_fallback(site.view) {
            break;
        }
        site = find_site(receiver, levels[site.view].coarser);
        // A clipmap's fallback page is there only by chance, and a mask must not depend on that.
        if site.view == NONE || (!CASCADED && is_fallback(site.view)) {
            break;
        }
    }
    let outer_radius = near_lamp_radius(receiver, texels_per_unit);
    cone.searched = searched;
    cone.outer_radius = select(0, max(outer_radius, 1.1 * searched), outer_radius > SEARCHED_SHARE * searched);
    return cone;
}

fn has_penumbra(cone: Cone) -> bool {
    return cone.radius > 0 || cone.outer_radius > 0;
}

// What a soft filter finds.
struct SeenLight {
    visibility: f32,
    // Across the map, toward the part of the light that shows. Of any length.
    direction: vec2f,
}

// Whether a caster is far too low to hide any of the light from this far off.
fn is_low(cone: Cone, height: f32, distance: f32) -> bool {
    return 2 * height * cone.receiver.spread < distance;
}

// What a wide filter's tap finds, in fine texels above the receiver.
struct Caster {
    // Zero if there is none.
    height: f32,
    // A caster lower than this would not have been seen.
    floor: f32,
}

fn caster_in(site: Site, tap: Tap, shrink: f32) -> Caster {
    let heights = vec2f(tap.height, blocking_height(site, tap)) * (1 / shrink);
    return Caster(select(0, heights.x, heights.x > heights.y), heights.y);
}

fn squeezed(cone: Cone, offset: vec2f) -> vec2f {
    return offset - cone.receiver.squeeze * dot(cone.receiver.squeeze, offset);
}

// Within `searched`. The offset and its length are in fine texels.
fn caster_at(cone: Cone, offset: vec2f, distance: f32) -> Caster {
    var site = cone.fine;
    var shrink = 1.0;
    if distance > cone.fine_reach {
        site = cone.coarse;
        shrink = cone.shrink;
    }
    return caster_in(site, tap_nearest(site, squeezed(cone, offset) * shrink), shrink);
}

// Past it.
fn outer_caster_at(cone: Cone, offset: vec2f) -> Caster {
    return Caster(near_lamp_height(cone.receiver, cone.focal, offset), max(dot(cone.fine.slope, squeezed(cone, offset)), 0));
}
