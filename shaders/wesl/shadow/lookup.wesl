// Reads a shadow map through its page table, and compares it with a receiver.

import package::geometry::grid::NONE;
import package::pages::table::{ENTRY_GRANTED, base_of, levels, moving_of, page_at, texel_position};
import package::raster::{
    pool::{key_depth, load_texel, texel_address},
    view::{PAGE_SHIFT, entry_of, in_window},
};
import package::shadow::receiver::Receiver;

// In texels. The first covers the way a faceted surface bends within a texel. The second, times the
// slope, covers the rounding of the camera's depth and normal.
const BIAS_CONSTANT: f32 = 0.6;
const BIAS_SLOPE: f32 = 0.03;

var<storage> page_table: array<u32>;

// A receiver in the texels of the level that serves it.
struct Site {
    // NONE where no level does: the receiver is beside every caster.
    view: u32,
    position: vec3f,
    slope: vec2f,
    // The page under the receiver, and its entry.
    page: vec2i,
    entry: u32,
}

// Zero unless the page serves this frame.
fn granted_entry(view: u32, page: vec2i) -> u32 {
    let entry = page_table[entry_of(view, page)];
    return select(0, entry, in_window(view, page) && (entry & ENTRY_GRANTED) != 0);
}

// Goes up from the wanted level to the first that has the receiver's page.
fn find_site(receiver: Receiver, wanted: u32) -> Site {
    var site = Site(wanted, vec3f(), receiver.slope, vec2i(), 0);
    for (; site.view != NONE; site.view = levels[site.view].coarser) {
        site.position = texel_position(site.view, receiver.position);
        site.page = page_at(site.position.xy);
        site.entry = granted_entry(site.view, site.page);
        if site.entry != 0 {
            break;
        }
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

// How far up a slope, in texels, the receiver's plane is trusted to go on.
const TRUSTED_RISE: f32 = 2;
// The weight of a comparison that decides nothing.
const UNSURE: f32 = 1e-3;

// Compares a texel with the receiver. Returns the weight of "lit", and the weight in all.
//
// A texel shadows the receiver if it is above both the receiver and the receiver's plane. On a
// slope, it may be above the receiver alone. That can be the receiver's own surface, or one that
// joins it as a roof does a wall, from either side. Then the other taps decide.
fn compare_texel(site: Site, wanted: vec2i) -> vec2f {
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
    let key = key_in_page(entry, texel);
    let height = select(key_depth(key) - site.position.z, -1.0, key == 0);
    let rise = dot(site.slope, vec2f(texel) - site.position.xy);
    let margin = BIAS_CONSTANT + BIAS_SLOPE * (abs(site.slope.x) + abs(site.slope.y));
    if height > max(rise, 0) + margin {
        return vec2f(0, 1);
    }
    return vec2f(select(1, UNSURE, height > margin && (height < rise - margin || height > TRUSTED_RISE)));
}

// The four comparisons around a point, weighted bilinearly.
fn compare_bilinear(site: Site, at: vec2f) -> f32 {
    let first = vec2i(floor(at));
    let weight = fract(at);
    let top = mix(compare_texel(site, first), compare_texel(site, first + vec2i(1, 0)), weight.x);
    let bottom = mix(compare_texel(site, first + vec2i(0, 1)), compare_texel(site, first + 1), weight.x);
    let sum = mix(top, bottom, weight.y);
    return select(sum.x / sum.y, 1.0, sum.x == sum.y);
}
