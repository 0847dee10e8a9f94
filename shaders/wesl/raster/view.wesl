// A view is a projection onto an endless grid of texels, cut into pages, of which it sees a square
// window. Texel centres lie on whole numbers. Depth is in texels too, and grows toward the viewer.
//
// Coordinates count from an anchor near the window, which moves rarely. So they stay precise far
// from the world's origin, and a page's content does not depend on where the window stands.

import package::geometry::scene::Part;

override PAGE_SHIFT: u32;

// Four units in the last place of an f32: what a few chained operations may be off by.
const ROUNDING: f32 = 1.0 / 4194304.0;

struct View {
    // Rows of texel_from_world, without the translation.
    x: vec3f,
    // Where the view's entries start in every table of pages. A multiple of 64.
    table: u32,
    y: vec3f,
    // A table is 2^shift entries wide, at least 8, and wraps around.
    shift: u32,
    z: vec3f,
    // Pages along a side of the window.
    window_size: i32,
    anchor_high: vec3f,
    // In texels: how far each triangle is pushed away from the viewer, and along its own normal.
    depth_bias: f32,
    anchor_low: vec3f,
    normal_offset: f32,
    window_origin: vec2i,
}

var<storage> views: array<View>;

// Inclusive on both ends.
struct Rect {
    low: vec2i,
    high: vec2i,
}

fn is_empty(rect: Rect) -> bool {
    return any(rect.low > rect.high);
}

fn pages_of(texels: Rect) -> Rect {
    return Rect(texels.low >> vec2u(PAGE_SHIFT), texels.high >> vec2u(PAGE_SHIFT));
}

fn texels_of(pages: Rect) -> Rect {
    return Rect(pages.low << vec2u(PAGE_SHIFT), ((pages.high + 1) << vec2u(PAGE_SHIFT)) - 1);
}

fn window_of(view: u32) -> Rect {
    return Rect(views[view].window_origin, views[view].window_origin + views[view].window_size - 1);
}

fn in_window(view: u32, page: vec2i) -> bool {
    return all(vec2u(page - views[view].window_origin) < vec2u(u32(views[view].window_size)));
}

fn wrap_page(page: vec2i, shift: u32) -> vec2u {
    return vec2u(page) & vec2u((1u << shift) - 1);
}

fn entry_in(table: u32, shift: u32, page: vec2i) -> u32 {
    let wrapped = wrap_page(page, shift);
    return table + (wrapped.y << shift) + wrapped.x;
}

fn entry_of(view: u32, page: vec2i) -> u32 {
    return entry_in(views[view].table, views[view].shift, page);
}

// A page in one word: the view, then the low bytes of y and x.
fn page_id(view: u32, page: vec2i) -> u32 {
    let bytes = wrap_page(page, 8);
    return (view << 16) | (bytes.y << 8) | bytes.x;
}

fn id_view(id: u32) -> u32 {
    return id >> 16;
}

// The page's coordinates, given that it is in its view's window.
fn id_page(id: u32) -> vec2i {
    let origin = views[id_view(id)].window_origin;
    return origin + vec2i(wrap_page(vec2i(vec2u(id, id >> 8)) - origin, 8));
}

fn id_entry(id: u32) -> u32 {
    return entry_of(id_view(id), vec2i(vec2u(id, id >> 8)));
}

// Rows of texel_from_mesh, held as columns: multiply with the vector on the left.
fn texel_from_mesh(part: Part, view_index: u32) -> mat3x4f {
    let view = views[view_index];
    let offset = (vec3f(part.x.w, part.y.w, part.z.w) - view.anchor_high) + (part.low - view.anchor_low);
    let transposed = mat3x3f(part.x.xyz, part.y.xyz, part.z.xyz);
    return mat3x4f(
        vec4f(transposed * view.x, dot(view.x, offset) - 0.5),
        vec4f(transposed * view.y, dot(view.y, offset) - 0.5),
        vec4f(transposed * view.z, dot(view.z, offset)),
    );
}

// The texel centres between two corners, within `limit`. Clamps first: corners may not fit an i32.
fn texels_between(low: vec2f, high: vec2f, limit: Rect) -> Rect {
    let first = vec2f(limit.low);
    let last = vec2f(limit.high);
    return Rect(vec2i(ceil(clamp(low, first, last + 1))), vec2i(floor(clamp(high, first - 1, last))));
}

// The texel centres within `limit` that a box in mesh space may cover, allowing for rounding.
fn box_texels(rows: mat3x4f, center: vec3f, half_size: vec3f, limit: Rect) -> Rect {
    let sizes = mat2x4f(abs(rows[0]), abs(rows[1]));
    let middle = (vec4f(center, 1) * rows).xy;
    let rounding = 2 * ROUNDING * (vec4f(abs(center) + half_size, 1) * sizes);
    let reach = vec4f(half_size, 0) * sizes + rounding;
    return texels_between(middle - reach, middle + reach, limit);
}
