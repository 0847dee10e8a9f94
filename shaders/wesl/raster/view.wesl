// A view is a projection onto an endless grid of texels, cut into pages, of which it sees a square
// window. Texel centres lie on whole numbers. Depth is in texels too, and grows toward the viewer.
//
// Coordinates count from an anchor near the window, which moves rarely. So they stay precise far
// from the world's origin, and a page's content does not depend on where the window stands.
//
// A perspective view is the same thing in projective space: its anchor is its centre of projection,
// and depth is focal / z, which is linear across the texels as well.

import package::geometry::scene::Placement;

override PAGE_SHIFT: u32;
// Whether any view may be a perspective one. Without, the code for those is left out.
override HAS_PERSPECTIVE: bool;

// Four units in the last place of an f32: what a few chained operations may be off by.
const ROUNDING: f32 = 1.0 / 4194304.0;

struct View {
    // Rows of texel_from_world, without the translation. In perspective, the unit axes.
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
    // The rest is for perspective: the texel on the axis, and the only texels that the view has.
    center: vec2f,
    clip: Rect,
    // In texels. Zero for a parallel projection.
    focal: f32,
    // Nothing further from the anchor is drawn.
    range: f32,
    // Views may share one page, each within its `clip`. They follow one another from this one on.
    first_sibling: u32,
    siblings: u32,
    // The channels that its light does not have.
    skipped: u32,
}

var<storage> views: array<View>;

// Inclusive on both ends.
struct Rect {
    low: vec2i,
    high: vec2i,
}

fn is_perspective(view: u32) -> bool {
    return HAS_PERSPECTIVE && views[view].focal != 0;
}

// The part of some texels that a view has.
fn clipped(view: u32, texels: Rect) -> Rect {
    if is_perspective(view) {
        return Rect(max(texels.low, views[view].clip.low), min(texels.high, views[view].clip.high));
    }
    return texels;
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

// Rows of texel_from_mesh, held as columns: multiply with the vector on the left. In perspective
// they lead to the view's own space, in world units.
fn texel_from_mesh(placement: Placement, view_index: u32) -> mat3x4f {
    let view = views[view_index];
    let offset = (vec3f(placement.x.w, placement.y.w, placement.z.w) - view.anchor_high) + (placement.low - view.anchor_low);
    let transposed = mat3x3f(placement.x.xyz, placement.y.xyz, placement.z.xyz);
    let to_center = select(0.5, 0.0, is_perspective(view_index));
    return mat3x4f(
        vec4f(transposed * view.x, dot(view.x, offset) - to_center),
        vec4f(transposed * view.y, dot(view.y, offset) - to_center),
        vec4f(transposed * view.z, dot(view.z, offset)),
    );
}

// The most that such rows stretch an axis of the mesh.
fn largest_scale(rows: mat3x4f) -> f32 {
    let squares = rows[0].xyz * rows[0].xyz + rows[1].xyz * rows[1].xyz + rows[2].xyz * rows[2].xyz;
    return sqrt(max(squares.x, max(squares.y, squares.z)));
}

// The texel centres between two corners, within `limit`. Clamps first: corners may not fit an i32.
fn texels_between(low: vec2f, high: vec2f, limit: Rect) -> Rect {
    let first = vec2f(limit.low);
    let last = vec2f(limit.high);
    return Rect(vec2i(ceil(clamp(low, first, last + 1))), vec2i(floor(clamp(high, first - 1, last))));
}

// In texels: what a perspective division may be off by.
const PROJECTION_DOUBT: f32 = 0.02;

// In world units. Depth is a float, so a near plane costs no precision however close it is.
fn near_of(view: u32) -> f32 {
    return 1e-7 * min(views[view].range, 1e-3);
}

// The texel centres within `limit` that a box in mesh space may cover, allowing for rounding.
fn box_texels(view: u32, rows: mat3x4f, center: vec3f, half_size: vec3f, limit: Rect) -> Rect {
    let sizes = mat3x4f(abs(rows[0]), abs(rows[1]), abs(rows[2]));
    let middle = vec4f(center, 1) * rows;
    let rounding = 2 * ROUNDING * (vec4f(abs(center) + half_size, 1) * sizes);
    let reach = vec4f(half_size, 0) * sizes + rounding;
    let low = middle - reach;
    let high = middle + reach;
    if !is_perspective(view) {
        return texels_between(low.xy, high.xy, limit);
    }
    if high.z <= 0 || length(max(abs(middle) - reach, vec3f())) > views[view].range {
        return Rect(vec2i(1), vec2i());
    }
    let scales = views[view].focal / vec2f(max(low.z, near_of(view)), high.z);
    let first = min(low.xy * scales.x, low.xy * scales.y) + views[view].center;
    let last = max(high.xy * scales.x, high.xy * scales.y) + views[view].center;
    return texels_between(first - PROJECTION_DOUBT, last + PROJECTION_DOUBT, limit);
}
