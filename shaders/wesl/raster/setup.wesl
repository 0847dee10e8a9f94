// Takes a cluster's triangle to the planes and edges that both rasterisers draw from.

import package::geometry::scene::{Cluster, Part, cutout_vertices, positions, triangles, unpack3};
import package::raster::{triangle::{CutoutPlanes, Triangle}, view::{ROUNDING, views}};

// Rounding is allowed for up to this slope. Steeper triangles are edge-on, and receive no light.
const STEEPEST_RECEIVER: f32 = 64;

// A triangle's vertices, counted from its cluster's first.
fn vertices_of(cluster: Cluster, triangle: u32) -> vec3u {
    let packed = triangles[cluster.first_triangle + triangle];
    return vec3u(packed, packed >> 8, packed >> 16) & vec3u(0xff);
}

// A vertex in texels, and the size of the largest number met in getting there.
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

fn twice_area_of(a: vec4f, b: vec4f, c: vec4f) -> f32 {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

// Takes a value's change toward b and toward c to its slopes in x and y.
fn slopes_from_changes(a: vec4f, b: vec4f, c: vec4f) -> mat2x2f {
    return mat2x2f(vec2f(c.y - a.y, a.x - c.x), vec2f(a.y - b.y, b.x - a.x)) * (1 / twice_area_of(a, b, c));
}

// All but the bounds. The corners go from left to right, and enclose some area.
fn set_up_triangle(a: vec4f, b: vec4f, c: vec4f, cluster: Cluster, part: Part, view: u32) -> Triangle {
    let depth_slopes = slopes_from_changes(a, b, c) * vec2f(b.z - a.z, c.z - a.z);
    // The triangle steps back by its own rounding error, so that even ground kilometres wide does
    // not shadow itself, while a small caster on it keeps its contact.
    let steepness = min(1 + abs(depth_slopes.x) + abs(depth_slopes.y), STEEPEST_RECEIVER);
    let secant = min(length(vec3f(depth_slopes, 1)), STEEPEST_RECEIVER);
    let step_back = ROUNDING * max(a.w, max(b.w, c.w)) * steepness + views[view].depth_bias + views[view].normal_offset * secant;

    var triangle: Triangle;
    triangle.left = a.xy;
    triangle.middle = b.xy;
    triangle.edge_slopes = vec3f(c.y - a.y, b.y - a.y, c.y - b.y) / max(vec3f(c.x - a.x, b.x - a.x, c.x - b.x), vec3f(1e-20));
    triangle.depth = vec3f(depth_slopes, a.z - step_back);
    triangle.nearest_depth = max(a.z, max(b.z, c.z)) - step_back;
    triangle.alpha_map = cluster.alpha_map;
    triangle.table = views[view].table;
    triangle.table_shift = views[view].shift;
    triangle.layer_shift = 16 * (part.chunk_layer & 1);
    return triangle;
}

fn set_up_cutout(a: vec4f, b: vec4f, c: vec4f, cluster: Cluster, order: vec3u) -> CutoutPlanes {
    let slopes = slopes_from_changes(a, b, c);
    let at_a = unpack3(cutout_vertices[cluster.first_cutout_vertex + order.x]);
    let to_b = unpack3(cutout_vertices[cluster.first_cutout_vertex + order.y]) - at_a;
    let to_c = unpack3(cutout_vertices[cluster.first_cutout_vertex + order.z]) - at_a;
    return CutoutPlanes(
        vec3f(slopes * vec2f(to_b.x, to_c.x), at_a.x),
        cluster.cutoff,
        vec3f(slopes * vec2f(to_b.y, to_c.y), at_a.y),
        vec3f(slopes * vec2f(to_b.z, to_c.z), at_a.z),
    );
}
