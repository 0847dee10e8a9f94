// The levels of a virtual shadow map, and the entries of its page table.
//
// An entry names a base page and, where something moves, a second page for the moving casters.
// With no room for the second, the movers are drawn into the base page, which is then mixed.

import package::geometry::grid::NONE;
import package::raster::view::{PAGE_SHIFT, in_window, page_id, id_page, id_view};

const MAX_LEVELS: u32 = 48;

const PHYSICAL_BITS: u32 = 15;
const PHYSICAL_MASK: u32 = (1u << PHYSICAL_BITS) - 1;
const ENTRY_MIXED: u32 = 1u << 30;
// The page serves this frame. Only such pages are sampled, so a mask never depends on the cache.
const ENTRY_GRANTED: u32 = 1u << 31;

fn base_of(entry: u32) -> u32 {
    return entry & PHYSICAL_MASK;
}

fn moving_of(entry: u32) -> u32 {
    return (entry >> PHYSICAL_BITS) & PHYSICAL_MASK;
}

// What the shadow map knows of the view with the same index.
struct Level {
    // The camera in the view's texels.
    eye: vec3f,
    texels_per_unit: f32,
    // Added to a page's coordinates before halving them, gives its parent's.
    to_coarser: vec2i,
    // NONE for the fallback: one page for all that a light sees, outside the pool.
    coarser: u32,
    // Zero for the finest level.
    rank: u32,
    // Whether its pages were drawn under another projection.
    flush: u32,
    // For a cascade: it serves the sphere of this many texels around its anchor.
    radius: f32,
    // For a map with physical pages of its own: how many such pages come before them.
    reserved: u32,
}

// A sun's levels. They lie in a ring, so that each keeps its view and pages when the range shifts.
struct Ring {
    // A pixel wants the level whose exponent is floor(log2(distance × scale)).
    scale: f32,
    finest_exponent: i32,
    count: i32,
    finest_view: u32,
}

struct Paging {
    ring: Ring,
    // Where distances count from, in the light's frame: the camera, unless the pages are frozen.
    level_origin: vec3f,
    // How far the filter reads from a receiver, in texels, whatever the light's size.
    reach: f32,
    // The widest penumbra, in texels from its centre, that a level serves. Zero for a filter with none.
    cone_reach: f32,
    // The share of a cascade's radius over which it fades into the next.
    blend: f32,
    // Counts the frames drawn.
    clock: u32,
    pool_pages: u32,
    // The most base pages to draw in a frame.
    draw_cap: u32,
    change_count: u32,
    max_moving_pages: u32,
    // Whether `mark` does the allocator's first step, which needs no requests.
    marking_retires: u32,
    // The pages up to so many from the middle of each coarse level are always requested.
    coarse_radius: i32,
}

var<uniform> paging: Paging;
var<storage> levels: array<Level>;

fn is_fallback(view: u32) -> bool {
    return levels[view].coarser == NONE;
}

fn exponent_of(value: f32) -> i32 {
    return i32(bitcast<u32>(value) >> 23) - 127;
}

// The coarsest level whose texel is no larger than a pixel at this distance, counted from the finest.
fn rank_for_distance(ring: Ring, distance: f32) -> u32 {
    return u32(clamp(exponent_of(distance * ring.scale) - ring.finest_exponent, 0, ring.count - 1));
}

fn view_for_distance(ring: Ring, distance: f32) -> u32 {
    return (ring.finest_view + rank_for_distance(ring, distance)) % MAX_LEVELS;
}

fn texel_position(view: u32, light_position: vec3f) -> vec3f {
    return light_position * levels[view].texels_per_unit + levels[view].eye;
}

fn page_at(position: vec2f) -> vec2i {
    return vec2i(floor(position + 0.5)) >> vec2u(PAGE_SHIFT);
}

// The page that covers this one `steps` levels up, or further up if no window holds it there.
fn ancestor(id: u32, steps: u32) -> u32 {
    var view = id_view(id);
    var page = id_page(id);
    for (var step = 0u; step < steps || !in_window(view, page); step++) {
        if is_fallback(view) {
            break;
        }
        page = (page + levels[view].to_coarser) >> vec2u(1);
        view = levels[view].coarser;
    }
    return page_id(view, select(page, vec2i(), is_fallback(view)));
}
