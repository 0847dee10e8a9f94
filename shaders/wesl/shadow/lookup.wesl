// Reads a shadow map through its page table, and compares it with a receiver.

import package::geometry::grid::NONE;
import package::pages::table::{ENTRY_GRANTED, MAX_LEVELS, base_of, levels, moving_of, page_at, paging, texel_position, view_for_distance};
import package::raster::{
    pool::{key_depth, load_texel, texel_address},
    view::{PAGE_SHIFT, entry_of, in_window},
};
import package::shadow::receiver::{Receiver, sight_line};

// In texels: the way that a faceted surface bends within a texel.
const BIAS_CONSTANT: f32 = 0.6;
// In texels: what the camera's depth may put a receiver off by, across the light.
const POSITION_TOLERANCE: f32 = 0.025;
// In radians: what a normal of 16-bit floats may be off by.
const NORMAL_TOLERANCE: f32 = 5e-4;
// The height of an empty texel, which is below any plane.
const EMPTY_HEIGHT: f32 = -1e18;

var<storage> page_table: array<u32>;

// A receiver in the texels of the level that serves it.
struct Site {
    // NONE where no level does: the receiver is beside every caster.
    view: u32,
    position: vec3f,
    slope: vec2f,
    depth_scale: f32,
    // The page under the receiver, and its entry.
    page: vec2i,
    entry: u32,
}

// Zero unless the page serves this frame.
fn granted_entry(view: u32, page: vec2i) -> u32 {
    let entry = page_table[entry_of(view, page)];
    return select(0, entry, in_window(view, page) && (entry & ENTRY_GRANTED) != 0);
}

// Whether the levels are cascades, chosen by their spheres, and not a clipmap's, chosen by distance.
override CASCADED: bool;

// Where a position lies in a cascade's sphere: 0 at its centre, and 1 on its surface.
fn depth_in_sphere(view: u32, position: vec3f) -> f32 {
    return length(texel_position(view, position)) / levels[view].radius;
}

// The first cascade from `first` on whose sphere holds the position, or NONE.
fn cascade_around(first: u32, position: vec3f) -> u32 {
    var view = first;
    while view != NONE && depth_in_sphere(view, position) > 1 {
        view = levels[view].coarser;
    }
    return view;
}

fn wanted_view(position: vec3f) -> u32 {
    if CASCADED {
        return cascade_around(0, position);
    }
    return view_for_distance(paging.ring, length(sight_line(position - paging.level_origin)));
}

// Goes up from the wanted level to the first that has the receiver's page.
fn find_site(receiver: Receiver, wanted: u32) -> Site {
    var site = Site(wanted, vec3f(), receiver.slope, receiver.depth_scale, vec2i(), 0);
    // Counted, since Mesa's software driver gives a fragment's helper lanes zeros to read.
    for (var tried = 0u; tried <= MAX_LEVELS && site.view != NONE; tried++) {
        // A step downhill lifts the receiver clear of its surface. A bias in depth that did so would
        // grow with the slope, until it lifted a grazing surface through a roof.
        site.position = texel_position(site.view, receiver.position) - vec3f(POSITION_TOLERANCE * clamp(site.slope, vec2f(-1), vec2f(1)), 0);
        site.page = page_at(site.position.xy);
        site.entry = granted_entry(site.view, site.page);
        if site.entry != 0 {
            break;
        }
        site.view = levels[site.view].coarser;
    }
    return site;
}

fn key_in_page(entry: u32, texel: vec2i) -> u32 {
    var key = load_texel(texel_address(base_of(entry), texel));
    if moving_of(entry) != 0 {
        key = max(key, load_texel(texel_address(moving_of(entry), texel)));
    }
    return key;
}

// A texel as the receiver sees it, in texels.
struct Tap {
    // Above the receiver. `EMPTY_HEIGHT` for an empty texel.
    height: f32,
    // How far the receiver's own plane has risen there.
    rise: f32,
}

fn height_of(site: Site, key: u32) -> f32 {
    return select((key_depth(key) - site.position.z) * site.depth_scale, EMPTY_HEIGHT, key == 0);
}

fn tap_of(site: Site, texel: vec2i, key: u32) -> Tap {
    return Tap(height_of(site, key), dot(site.slope, vec2f(texel) - site.position.xy));
}

fn tap_texel(site: Site, wanted: vec2i) -> Tap {
    var texel = wanted;
    var entry = site.entry;
    if any(texel >> vec2u(PAGE_SHIFT) != site.page) {
        entry = granted_entry(site.view, texel >> vec2u(PAGE_SHIFT));
        // Only a stand-in page can lack its neighbour. Its nearest texel stands in too.
        if entry == 0 {
            entry = site.entry;
            texel = clamp(texel, site.page << vec2u(PAGE_SHIFT), ((site.page + 1) << vec2u(PAGE_SHIFT)) - 1);
        }
    }
    return tap_of(site, texel, key_in_page(entry, texel));
}

// A square of up to 3×3 texels, row by row. Nearly always it lies within the receiver's page, and
// then no load waits for a branch.
fn tap_square(site: Site, first: vec2i, side: i32) -> array<Tap, 9> {
    var taps: array<Tap, 9>;
    if any(vec2u(first - (site.page << vec2u(PAGE_SHIFT))) > vec2u((1u << PAGE_SHIFT) - u32(side))) {
        for (var i = 0; i < side * side; i++) {
            taps[i] = tap_texel(site, first + vec2i(i % side, i / side));
        }
        return taps;
    }
    var keys: array<u32, 9>;
    let start = texel_address(base_of(site.entry), first);
    for (var i = 0; i < side * side; i++) {
        keys[i] = load_texel(start + u32(((i / side) << PAGE_SHIFT) + i % side));
    }
    if moving_of(site.entry) != 0 {
        let moving_start = texel_address(moving_of(site.entry), first);
        for (var i = 0; i < side * side; i++) {
            keys[i] = max(keys[i], load_texel(moving_start + u32(((i / side) << PAGE_SHIFT) + i % side)));
        }
    }
    for (var i = 0; i < side * side; i++) {
        taps[i] = tap_of(site, first + vec2i(i % side, i / side), keys[i]);
    }
    return taps;
}

fn tap_nearest(site: Site, offset: vec2f) -> Tap {
    return tap_texel(site, vec2i(floor(site.position.xy + offset + 0.5)));
}

// Of the four texels around the receiver, the one where its own plane is lowest. Nothing but a
// caster is above the receiver there, however steep that plane is.
fn tap_downhill(site: Site) -> Tap {
    return tap_texel(site, vec2i(floor(site.position.xy)) + vec2i(site.slope < vec2f()));
}

// How far a texel is above the receiver's plane.
fn clearance_of(tap: Tap) -> f32 {
    return tap.height - tap.rise;
}

// The share of its rise that the receiver's plane may be off by.
fn rise_tolerance(site: Site) -> f32 {
    return NORMAL_TOLERANCE * (abs(site.slope.x) + abs(site.slope.y));
}

// A texel shadows the receiver if it is above both the receiver and the receiver's plane.
fn blocking_height(site: Site, tap: Tap) -> f32 {
    return max(tap.rise, 0) * (1 + rise_tolerance(site)) + BIAS_CONSTANT;
}

fn blocks(site: Site, tap: Tap) -> bool {
    return tap.height > blocking_height(site, tap);
}

// How far up a slope, in texels, the receiver's plane is trusted to go on.
const TRUSTED_RISE: f32 = 2;
// The weight of a comparison that decides nothing.
const UNSURE: f32 = 1e-6;

// On a slope, a texel may be above the receiver and not above its plane. That can be the receiver's
// own surface, or one that joins it as a roof does a wall, from either side. Far enough up the slope,
// it lies behind the receiver's surface, and whatever it holds says nothing. The other taps then decide.
fn is_unsure(site: Site, tap: Tap) -> bool {
    return !blocks(site, tap) && (tap.rise > TRUSTED_RISE || (tap.height > BIAS_CONSTANT && clearance_of(tap) < -BIAS_CONSTANT));
}

// The weight of "lit" in a texel close to the receiver, and its weight in all.
fn weigh(site: Site, tap: Tap) -> vec2f {
    if blocks(site, tap) {
        return vec2f(0, 1);
    }
    return vec2f(select(1, UNSURE, is_unsure(site, tap)));
}

fn taps_around(site: Site, offset: vec2f) -> array<Tap, 9> {
    return tap_square(site, vec2i(floor(site.position.xy + offset)), 2);
}

// Weighs the four texels around a point bilinearly.
fn weigh_square(site: Site, offset: vec2f, taps: array<Tap, 9>) -> vec2f {
    let weight = fract(site.position.xy + offset);
    let top = mix(weigh(site, taps[0]), weigh(site, taps[1]), weight.x);
    let bottom = mix(weigh(site, taps[2]), weigh(site, taps[3]), weight.x);
    return mix(top, bottom, weight.y);
}

fn weigh_bilinear(site: Site, offset: vec2f) -> vec2f {
    return weigh_square(site, offset, taps_around(site, offset));
}

// Exactly 1 where every tap is lit.
fn lit_share(weights: vec2f) -> f32 {
    return select(weights.x / weights.y, 1.0, weights.x == weights.y);
}
