// Pictures of the shadow maps for people to look at, and a record of one pixel's lookup.

import package::geometry::grid::NONE;
import package::lamps::{
    lamp::lamps,
    lamp_map::{lamp_maps, lamp_receiver, lamp_view},
    pair::{lighting_of, surface_at},
};
import package::pages::{
    slots::{SLOT_FREE, SLOT_MOVING, Slot},
    table::{ENTRY_GRANTED, MAX_LEVELS, base_of, levels, moving_of, paging},
};
import package::raster::{
    dirty::draw_targets,
    pool::{key_depth, load_texel, texel_address},
    view::{PAGE_SHIFT, entry_of, in_window, is_perspective, views},
};
import package::shadow::{
    cube::CUBE_FACES,
    lookup::{Site, find_site, key_in_page, page_table, wanted_view},
    receiver::{PIXEL_GROUP, Receiver, depth_at, frame, receiver_at, sight_line},
    verdict::verdict_at,
};

const SHOW_LEVEL: u32 = 0;
const SHOW_PAGES: u32 = 1;
const SHOW_CACHE: u32 = 2;
const SHOW_TABLE: u32 = 3;
const SHOW_POOL: u32 = 4;
const SHOW_DENSITY: u32 = 5;
const SHOW_OVERDRAW: u32 = 6;
const SHOW_TRACED: u32 = 7;

// Entries of the legend, in the views that show what became of a page.
const PAGE_KEPT: u32 = 0;
const PAGE_REDRAWN: u32 = 1;
const PAGE_MOVERS_REDRAWN: u32 = 2;
const PAGE_SPARE: u32 = 3;
const PAGE_ABSENT: u32 = 4;

const LEGEND_SIZE: u32 = 8;
// The share of a colour that is laid over the picture.
const TINT: f32 = 0.7;
const BACKDROP = vec4f(0.07, 0.07, 0.08, 1);

struct Inspection {
    legend: array<vec4f, LEGEND_SIZE>,
    probed_pixel: vec2u,
    show: u32,
    // Pages along a side of what the table view shows of each level.
    table_span: u32,
    // The lamp whose maps are shown, or NONE for the first sun.
    lamp: u32,
}

struct ProbedPixel {
    page: vec2i,
    texel: vec2i,
    // NONE if no map serves the pixel.
    view: u32,
    level: u32,
    base: u32,
    moving: u32,
    state: u32,
    texel_size: f32,
    // Toward the light, in world units: from the camera for a sun, and else from the lamp.
    receiver_depth: f32,
    stored_depth: f32,
    is_empty: u32,
}

var<uniform> inspection: Inspection;
var<storage> slots: array<Slot>;
var<storage, read_write> probed: ProbedPixel;
var overlay: texture_storage_2d<rgba8unorm, write>;

fn state_of(view: u32, page: vec2i) -> u32 {
    let entry = page_table[entry_of(view, page)];
    let drawn = draw_targets[entry_of(view, page)];
    if entry == 0 || !in_window(view, page) {
        return PAGE_ABSENT;
    } else if (entry & ENTRY_GRANTED) == 0 {
        return PAGE_SPARE;
    }
    return select(select(PAGE_KEPT, PAGE_MOVERS_REDRAWN, drawn != 0), PAGE_REDRAWN, (drawn & 0xffff) != 0);
}

fn legend_color(index: u32) -> vec3f {
    return inspection.legend[index].rgb;
}

// Lays `count` squares over the image. Returns the pixel's square, and its place in it from 0 to 1.
fn square_at(pixel: vec2u, count: u32) -> vec3f {
    let size = vec2f(frame.size);
    let rows = ceil(sqrt(f32(count) * size.y / size.x));
    let columns = ceil(f32(count) / rows);
    let side = min(size.x / columns, size.y / rows);
    let place = (vec2f(pixel) + 0.5 - 0.5 * (size - side * vec2f(columns, rows))) / side;
    let is_inside = all(place >= vec2f()) && place.x < columns && all(fract(place) * side > vec2f(1));
    return vec3f(select(f32(count), floor(place.y) * columns + floor(place.x), is_inside), fract(place));
}

fn show_table(pixel: vec2u) -> vec4f {
    var ring = paging.ring;
    var first = 0u;
    var is_sun = true;
    if inspection.lamp != NONE {
        ring = lamp_maps[inspection.lamp].ring;
        first = lamp_maps[inspection.lamp].first_view;
        is_sun = lamps[inspection.lamp].range == 0;
    }
    let count = select(u32(ring.count + 1) * CUBE_FACES, u32(ring.count), is_sun);
    let square = square_at(pixel, count);
    if square.x >= f32(count) || first == NONE {
        return BACKDROP;
    }
    let view = first + select(u32(square.x), (ring.finest_view + u32(square.x)) % MAX_LEVELS, is_sun);
    let size = f32(views[view].window_size);
    let span = select(size, min(f32(inspection.table_span), size), is_sun);
    let page = vec2f(views[view].window_origin) + 0.5 * size + vec2f(square.y - 0.5, 0.5 - square.z) * span;
    let shade = select(0.85, 1.0, ((i32(floor(page.x)) + i32(floor(page.y))) & 1) == 0);
    return vec4f(legend_color(state_of(view, vec2i(floor(page)))) * shade, 1);
}

fn show_pool(pixel: vec2u) -> vec4f {
    let square = square_at(pixel, arrayLength(&slots));
    if square.x >= f32(arrayLength(&slots)) {
        return BACKDROP;
    }
    let slot = slots[u32(square.x)];
    if slot.role == SLOT_FREE {
        return vec4f(legend_color(PAGE_ABSENT), 1);
    }
    var state = state_of(slot.view, slot.page);
    state = select(state, PAGE_KEPT, state == PAGE_MOVERS_REDRAWN && slot.role != SLOT_MOVING);
    let key = load_texel(texel_address(u32(square.x) + 1, vec2i(vec2f(square.y, 1 - square.z) * f32(1u << PAGE_SHIFT))));
    // Depth has no range, so it is shown as bands.
    let band = abs(2 * fract(select(key_depth(key) / f32(8u << PAGE_SHIFT), 0.5 * log2(key_depth(key)), is_perspective(slot.view))) - 1);
    return vec4f(legend_color(state) * select(0.35 + 0.65 * band, 0.2, key == 0), 1);
}

// A sun's levels are known by their place in the ring, and a lamp's by their mip.
fn level_of(view: u32) -> u32 {
    return select(view, levels[view].rank, inspection.lamp != NONE);
}

fn texel_size(site: Site) -> f32 {
    return site.depth_scale / levels[site.view].texels_per_unit;
}

// `distance` is from the camera.
fn surface_color(site: Site, wanted: u32, distance: f32) -> vec3f {
    let texel = vec2i(floor(site.position.xy + 0.5));
    let texels_per_pixel = distance * frame.footprint / texel_size(site);
    let level_color = legend_color(level_of(site.view) % LEGEND_SIZE);
    let inside = vec2f(texel - (site.page << vec2u(PAGE_SHIFT)));
    let border = select(1.0, 0.25, min(inside.x, inside.y) < 1.5 * texels_per_pixel);
    switch inspection.show {
        case SHOW_PAGES: {
            return level_color * border * select(0.75, 1.0, ((site.page.x + site.page.y) & 1) == 0);
        }
        case SHOW_CACHE: {
            return legend_color(select(PAGE_SPARE, state_of(site.view, site.page), site.view == wanted)) * border;
        }
        case SHOW_DENSITY: {
            return legend_color(u32(clamp(floor(log2(texels_per_pixel)) + 3, 0, 5)));
        }
        case SHOW_OVERDRAW: {
            var count = load_texel(texel_address(base_of(site.entry), texel));
            if moving_of(site.entry) != 0 {
                count += load_texel(texel_address(moving_of(site.entry), texel));
            }
            return legend_color(min(32 - countLeadingZeros(max(count, 1) - 1), 5));
        }
        case SHOW_LEVEL, default: {
            return level_color;
        }
    }
}

fn probe(site: Site, receiver: Receiver) -> ProbedPixel {
    let texel = vec2i(floor(site.position.xy + 0.5));
    let key = key_in_page(site.entry, texel);
    let scale = levels[site.view].texels_per_unit;
    var depths = receiver.position.z + vec2f(0, (key_depth(key) - site.position.z) / scale);
    if is_perspective(site.view) {
        depths = -1 / depths;
    }
    let inside = texel - (site.page << vec2u(PAGE_SHIFT));
    let state = state_of(site.view, site.page);
    return ProbedPixel(site.page, inside, site.view, level_of(site.view), base_of(site.entry), moving_of(site.entry), state, texel_size(site), depths.x, depths.y, u32(key == 0));
}

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn inspect(@builtin(global_invocation_id) id: vec3u) {
    let pixel = id.xy;
    if !all(pixel < frame.size) {
        return;
    }
    let surface = surface_at(pixel);
    var receiver = receiver_at(pixel, depth_at(pixel));
    var wanted = NONE;
    if surface.is_there && inspection.lamp == NONE {
        wanted = wanted_view(receiver.position);
    } else if surface.is_there {
        let lighting = lighting_of(surface, lamps[inspection.lamp]);
        wanted = select(NONE, lamp_view(lighting, lamp_maps[inspection.lamp], 0), lighting.is_open);
        receiver = lamp_receiver(lighting, lamp_maps[inspection.lamp], wanted);
    }
    var color = vec4f();
    var found = ProbedPixel();
    found.view = NONE;
    let site = find_site(receiver, wanted);
    if site.view != NONE {
        color = vec4f(surface_color(site, wanted, length(sight_line(surface.position))), TINT);
        found = probe(site, receiver);
        if inspection.show == SHOW_TRACED {
            color = select(vec4f(legend_color(0), 1), vec4f(), verdict_at(receiver, wanted).is_sure);
        }
    }
    if all(pixel == inspection.probed_pixel) {
        probed = found;
    }
    if inspection.show == SHOW_TABLE {
        color = show_table(pixel);
    } else if inspection.show == SHOW_POOL {
        color = show_pool(pixel);
    }
    textureStore(overlay, pixel, color);
}
