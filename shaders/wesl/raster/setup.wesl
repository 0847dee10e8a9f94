// Takes a cluster's triangle to the planes that both rasterisers draw from.

import package::geometry::{grid::NONE, scene::{Cluster, Placement, cutout_vertices, positions, triangles, unpack3}};
import package::raster::{triangle::{CutoutPlanes, Triangle}, view::{ROUNDING, Rect, largest_scale, near_of, texels_between, views}};

// Rounding is allowed for up to this slope. Steeper triangles are edge-on, and receive no light.
const STEEPEST_RECEIVER: f32 = 64;

fn packed_triangle(cluster: Cluster, triangle: u32) -> u32 {
    return triangles[cluster.first_triangle + triangle];
}

// A triangle's vertices, counted from its cluster's first.
fn vertices_in(packed: u32) -> vec3u {
    return vec3u(packed, packed >> 8, packed >> 16) & vec3u(0xff);
}

// What a cluster's errors count in, in the units that `rows` lead to.
fn error_step_of(cluster: Cluster, rows: mat3x4f) -> f32 {
    return cluster.error / 255 * largest_scale(rows);
}

// How far a triangle may lie from the surface that it stands for.
fn error_in(packed: u32, step: f32) -> f32 {
    return f32(packed >> 24) * step;
}

// A vertex as `rows` place it, and the size of the largest number met in getting there.
fn corner_of(cluster: Cluster, vertex: u32, rows: mat3x4f) -> vec4f {
    let position = vec4f(unpack3(positions[cluster.first_vertex + vertex]), 1);
    let sizes = abs(position) * mat3x4f(abs(rows[0]), abs(rows[1]), abs(rows[2]));
    return vec4f(position * rows, max(sizes.x, max(sizes.y, sizes.z)));
}

// Sorts three vertices by their x.
fn left_to_right(vertices: vec3u, given_xs: vec3f) -> vec3u {
    var order = vertices;
    var xs = given_xs;
    if xs.x > xs.y { order = order.yxz; xs = xs.yxz; }
    if xs.y > xs.z { order = order.xzy; xs = xs.xzy; }
    if xs.x > xs.y { order = order.yxz; }
    return order;
}

fn twice_area_of(a: vec2f, b: vec2f, c: vec2f) -> f32 {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

// Takes a value's change toward b and toward c to its slopes in x and y.
fn slopes_from_changes(a: vec2f, b: vec2f, c: vec2f) -> mat2x2f {
    return mat2x2f(vec2f(c.y - a.y, a.x - c.x), vec2f(a.y - b.y, b.x - a.x)) * (1 / twice_area_of(a, b, c));
}

// What a triangle draws into, with as yet no edges and no depth.
fn blank_triangle(cluster: Cluster, placement: Placement, view: u32) -> Triangle {
    var triangle: Triangle;
    triangle.alpha_map = cluster.alpha_map;
    triangle.table = views[view].table;
    triangle.table_shift = views[view].shift;
    triangle.layer_shift = 16 * (placement.model_layer & 1);
    return triangle;
}

// Planes with their values at one point, and the greatest depth.
struct Planes {
    depth: vec3f,
    nearest_depth: f32,
    cutout: CutoutPlanes,
}

// The cut-out's values at the first vertex, and their changes toward the other two.
fn cutout_changes(cluster: Cluster, vertices: vec3u) -> mat3x3f {
    let at_a = unpack3(cutout_vertices[cluster.first_cutout_vertex + vertices.x]);
    let to_b = unpack3(cutout_vertices[cluster.first_cutout_vertex + vertices.y]) - at_a;
    let to_c = unpack3(cutout_vertices[cluster.first_cutout_vertex + vertices.z]) - at_a;
    return transpose(mat3x3f(at_a, to_b, to_c));
}

// In a parallel projection, with their values at `a`. The corners enclose some area.
fn parallel_planes(a: vec4f, b: vec4f, c: vec4f, cluster: Cluster, vertices: vec3u, error: f32, view: u32) -> Planes {
    let slopes = slopes_from_changes(a.xy, b.xy, c.xy);
    let depth_slopes = slopes * vec2f(b.z - a.z, c.z - a.z);
    // The triangle steps back by its own rounding error, so that even ground kilometres wide does
    // not shadow itself, while a small caster on it keeps its contact. A simplified one also sinks
    // by its error, so that it does not shadow the surface that it stands for.
    let steepness = min(1 + abs(depth_slopes.x) + abs(depth_slopes.y), STEEPEST_RECEIVER);
    let secant = min(length(vec3f(depth_slopes, 1)), STEEPEST_RECEIVER);
    let step_back = ROUNDING * max(a.w, max(b.w, c.w)) * steepness + views[view].depth_bias + (views[view].normal_offset + error) * secant;
    var planes = Planes(vec3f(depth_slopes, a.z - step_back), max(a.z, max(b.z, c.z)) - step_back, CutoutPlanes());
    if cluster.alpha_map != NONE {
        let values = cutout_changes(cluster, vertices);
        planes.cutout = CutoutPlanes(
            vec3f(slopes * values[0].yz, values[0].x),
            cluster.cutoff,
            vec3f(slopes * values[1].yz, values[1].x),
            0,
            vec3f(slopes * values[2].yz, values[2].x),
        );
    }
    return planes;
}

// In perspective, with their values at the texel `at`. The corners are in the view's own space, and
// need no clipping: a value that is linear over the triangle, times the depth, is linear in texels.
fn perspective_planes(a: vec4f, b: vec4f, c: vec4f, cluster: Cluster, vertices: vec3u, error: f32, view: u32, at: vec2f) -> Planes {
    // In units of the largest number, so that products of three stay within a float's range.
    let unit = 1 / max(a.w, max(b.w, c.w));
    let first = a.xyz * unit;
    let to_b = (b.xyz - a.xyz) * unit;
    let to_c = (c.xyz - a.xyz) * unit;
    let normal = cross(to_b, to_c);
    let volume = dot(normal, first);
    // The step back by both errors moves the plane away from the centre of projection.
    let kept = 1 - min((2 * ROUNDING + error * unit) * length(normal) / abs(volume), 0.1);
    let to_plane = mat3x3f(vec3f(1, 0, at.x - views[view].center.x), vec3f(0, 1, at.y - views[view].center.y), vec3f(0, 0, views[view].focal));
    let from_changes = to_plane * mat3x3f(normal, cross(to_c, first), cross(first, to_b)) * select(kept * unit / volume, 0, volume == 0);
    var planes = Planes(from_changes[0], views[view].focal / max(min(a.z, min(b.z, c.z)), near_of(view)), CutoutPlanes());
    if cluster.alpha_map != NONE {
        let values = from_changes * cutout_changes(cluster, vertices);
        planes.cutout = CutoutPlanes(values[0], cluster.cutoff, values[1], 1, values[2]);
    }
    return planes;
}

// The texels within `limit` of a triangle whose corners go from left to right.
fn bounds_of(a: vec2f, b: vec2f, c: vec2f, limit: Rect) -> Rect {
    var bounds = texels_between(vec2f(a.x, min(a.y, min(b.y, c.y))), vec2f(c.x, max(a.y, max(b.y, c.y))), limit);
    // A centre on the right corner belongs to the next triangle.
    bounds.high.x -= i32(f32(bounds.high.x) == c.x);
    if twice_area_of(a, b, c) == 0 {
        bounds.high = bounds.low - 1;
    }
    return bounds;
}

struct SetUp {
    triangle: Triangle,
    cutout: CutoutPlanes,
    width: f32,
    area: f32,
}

// The corners go from left to right, and the planes have their values at the first.
fn set_up(blank: Triangle, points: mat3x2f, planes: Planes, limit: Rect) -> SetUp {
    let long = points[2] - points[0];
    let rises = vec3f(long.y, points[1].y - points[0].y, points[2].y - points[1].y);
    var triangle = blank;
    triangle.left = points[0];
    triangle.middle = points[1];
    triangle.edge_slopes = rises / max(vec3f(long.x, points[1].x - points[0].x, points[2].x - points[1].x), vec3f(1e-20));
    triangle.depth = planes.depth;
    triangle.nearest_depth = planes.nearest_depth;
    triangle.bounds = bounds_of(points[0], points[1], points[2], limit);
    return SetUp(triangle, planes.cutout, long.x, 0.5 * abs(twice_area_of(points[0], points[1], points[2])));
}
