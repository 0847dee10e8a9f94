// Scan conversion by columns, for triangles of any size.
//
// A column is covered from the first texel centre at or past one edge to the last before the
// other: the top-left rule. Every edge is evaluated from its left end by the same expression, so
// two triangles agree on the edge that they share and leave no crack, with no clipping and no
// limit on coordinates. Nothing is stepped, so a texel gets the same bits whoever draws it.

import package::geometry::{alpha::{AlphaMap, open_alpha_map, sample_alpha}, grid::NONE};
import package::raster::{
    dirty::draw_targets,
    pool::{POOL_BINDINGS, depth_key, split_address, texel_address},
    view::{HAS_PERSPECTIVE, PAGE_SHIFT, Rect, entry_in},
};

// A plane is its slope in x and in y, then its value at the triangle's left corner.
struct Triangle {
    left: vec2f,
    middle: vec2f,
    // dy/dx from left to right, from left to middle, and from middle to right.
    edge_slopes: vec3f,
    nearest_depth: f32,
    depth: vec3f,
    alpha_map: u32,
    // The texels to draw.
    bounds: Rect,
    table: u32,
    table_shift: u32,
    // Where the layer's half of a draw target starts: bit 0 or 16.
    layer_shift: u32,
    // Rows in each strip of a large triangle.
    strip_rows: i32,
}

struct CutoutPlanes {
    u: vec3f,
    cutoff: f32,
    v: vec3f,
    // In perspective, the planes hold each value times the depth.
    is_projective: u32,
    factor: vec3f,
}

var<storage, read_write> pool_0: array<atomic<u32>>;
var<storage, read_write> pool_1: array<atomic<u32>>;
var<storage, read_write> pool_2: array<atomic<u32>>;
var<storage, read_write> pool_3: array<atomic<u32>>;

// For the overdraw view: a texel counts its fragments, and holds no depth.
override COUNTS_OVERDRAW: bool = false;

fn count_fragment(at: vec2u) {
    switch at.x {
        case 0: { atomicAdd(&pool_0[at.y], 1); }
        case 1: { atomicAdd(&pool_1[at.y], 1); }
        case 2: { atomicAdd(&pool_2[at.y], 1); }
        default: { atomicAdd(&pool_3[at.y], 1); }
    }
}

fn keep_nearest(address: u32, key: u32) {
    let at = split_address(address);
    if COUNTS_OVERDRAW {
        count_fragment(at);
    } else if at.x == 0 {
        atomicMax(&pool_0[at.y], key);
    } else if at.x == 1 || POOL_BINDINGS == 2 {
        atomicMax(&pool_1[at.y], key);
    } else if at.x == 2 {
        atomicMax(&pool_2[at.y], key);
    } else {
        atomicMax(&pool_3[at.y], key);
    }
}

fn plane_at(plane: vec3f, from_left: vec2f) -> f32 {
    return fma(plane.y, from_left.y, fma(plane.x, from_left.x, plane.z));
}

// The first row that column `x` covers, and the row after its last.
fn column_span(triangle: Triangle, x: i32) -> vec2i {
    let at = f32(x);
    let past_middle = at >= triangle.middle.x;
    let corner = select(triangle.left, triangle.middle, past_middle);
    let short_slope = select(triangle.edge_slopes.y, triangle.edge_slopes.z, past_middle);
    let short_edge = fma(at - corner.x, short_slope, corner.y);
    let long_edge = fma(at - triangle.left.x, triangle.edge_slopes.x, triangle.left.y);
    let ends = vec2f(min(short_edge, long_edge), max(short_edge, long_edge));
    return vec2i(ceil(clamp(ends, vec2f(f32(triangle.bounds.low.y)), vec2f(f32(triangle.bounds.high.y + 1)))));
}

// The physical page that the triangle draws a texel into, or zero.
fn target_at(triangle: Triangle, texel: vec2i) -> u32 {
    return (draw_targets[entry_in(triangle.table, triangle.table_shift, texel >> vec2u(PAGE_SHIFT))] >> triangle.layer_shift) & 0xffff;
}

// Draws `span` of column `x`, which lies in one page and has no holes.
fn draw_solid_run(triangle: Triangle, physical: u32, x: i32, span: vec2i) {
    var address = texel_address(physical, vec2i(x, span.x));
    for (var y = span.x; y < span.y; y++) {
        keep_nearest(address, depth_key(min(plane_at(triangle.depth, vec2f(vec2i(x, y)) - triangle.left), triangle.nearest_depth)));
        address += 1u << PAGE_SHIFT;
    }
}

// Draws `span` of column `x`. Counting starts at `start`, at or before the span: neighbouring
// lanes that start together then write the same row together, which memory serves at once.
fn draw_column(triangle: Triangle, cutout: CutoutPlanes, x: i32, start: i32, span: vec2i) {
    var map: AlphaMap;
    if triangle.alpha_map != NONE {
        map = open_alpha_map(triangle.alpha_map);
    }
    var y = start;
    while y < span.y {
        let end = min(span.y, ((y >> PAGE_SHIFT) + 1) << PAGE_SHIFT);
        let physical = target_at(triangle, vec2i(x, y));
        if physical != 0 {
            var address = texel_address(physical, vec2i(x, y));
            for (; y < end; y++) {
                let from_left = vec2f(vec2i(x, y)) - triangle.left;
                let depth = plane_at(triangle.depth, from_left);
                var covered = y >= span.x;
                if covered && triangle.alpha_map != NONE {
                    var values = vec3f(plane_at(cutout.u, from_left), plane_at(cutout.v, from_left), plane_at(cutout.factor, from_left));
                    if HAS_PERSPECTIVE && cutout.is_projective != 0 {
                        values /= depth;
                    }
                    covered = sample_alpha(map, values.xy) * values.z >= cutout.cutoff;
                }
                if covered {
                    keep_nearest(address, depth_key(min(depth, triangle.nearest_depth)));
                }
                address += 1u << PAGE_SHIFT;
            }
        }
        y = end;
    }
}

// A large triangle is drawn in strips of this many columns, a lane for each.
const STRIP_WIDTH: u32 = 16;
const STRIP_GROUP: u32 = 128;

struct LargeTriangle {
    triangle: Triangle,
    cutout: CutoutPlanes,
}

// A queued strip is its triangle's slot above these bits, and its number within the triangle.
const STRIP_NUMBER_BITS: u32 = 12;

fn strips_across(bounds: Rect) -> u32 {
    return u32(bounds.high.x - bounds.low.x) / STRIP_WIDTH + 1;
}
