// Draws the visible clusters with the fixed-function rasteriser, an instance for each.
//
// The hardware finds the covered texels, and each fragment stores its depth through the page table.
// Depth comes from the same planes as in the compute rasteriser, so only coverage can differ.

import package::geometry::scene::{clusters, placements};
import package::raster::{
    dirty::dirty_texels,
    queues::{TILE_SHIFT, Visible, index_of, slot_of, view_of},
    setup::{Planes, blank_triangle, corner_of, error_in, error_step_of, left_to_right, packed_triangle, parallel_planes, perspective_planes, vertices_in},
    triangle::{CutoutPlanes, Triangle, draw_column},
    view::{is_perspective, near_of, texel_from_mesh, views},
};

var<storage> visible_clusters: array<Visible>;
var<storage> visible_tiles: array<vec2i>;

// The flat values are those of a triangle's first vertex.
struct TriangleVaryings {
    @builtin(position) position: vec4f,
    // The tile's first texel, and the last texel that may be drawn.
    @location(0) @interpolate(flat) texels: vec4i,
    // The alpha map, the table, its shift, and the layer's shift.
    @location(1) @interpolate(flat) words: vec4u,
    @location(2) @interpolate(flat) depth_nearest: vec4f,
    @location(3) @interpolate(flat) left_cutoff_projective: vec4f,
    @location(4) @interpolate(flat) u: vec3f,
    @location(5) @interpolate(flat) v: vec3f,
    @location(6) @interpolate(flat) factor: vec3f,
}

@vertex
fn place_corner(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> TriangleVaryings {
    var out: TriangleVaryings;
    let item = visible_clusters[instance];
    let view = view_of(item);
    let placement = placements[slot_of(item)];
    let cluster = clusters[index_of(item)];
    if index / 3 >= (cluster.counts >> 16) {
        out.position = vec4f(0, 0, -1, 1);
        return out;
    }
    let rows = texel_from_mesh(placement, view);
    let packed = packed_triangle(cluster, index / 3);
    let vertices = vertices_in(packed);
    let own = corner_of(cluster, vertices[index % 3], rows);
    let dirty = dirty_texels(view);
    let origin = dirty.low + (visible_tiles[instance] << vec2u(TILE_SHIFT));
    let to_tile = 0.5 - vec2f(origin);
    var homogeneous = vec4f(own.xy + to_tile, 0.5, 1);
    if is_perspective(view) {
        homogeneous = vec4f(own.xy * views[view].focal + (views[view].center + to_tile) * own.z, near_of(view), own.z);
    }
    out.position = vec4f(homogeneous.xy * vec2f(2, -2) / f32(1u << TILE_SHIFT) + vec2f(-1, 1) * homogeneous.w, homogeneous.zw);
    if index % 3 != 0 {
        return out;
    }

    let corners = mat3x4f(own, corner_of(cluster, vertices.y, rows), corner_of(cluster, vertices.z, rows));
    var left = views[view].center;
    let error = error_in(packed, error_step_of(cluster, rows));
    var planes: Planes;
    if is_perspective(view) {
        planes = perspective_planes(corners[0], corners[1], corners[2], cluster, vertices, error, view, left);
    } else {
        let order = left_to_right(vec3u(0, 1, 2), vec3f(corners[0].x, corners[1].x, corners[2].x));
        let sorted = vec3u(vertices[order.x], vertices[order.y], vertices[order.z]);
        left = corners[order.x].xy;
        planes = parallel_planes(corners[order.x], corners[order.y], corners[order.z], cluster, sorted, error, view);
    }
    let triangle = blank_triangle(cluster, placement, view);
    out.texels = vec4i(origin, dirty.high);
    out.words = vec4u(triangle.alpha_map, triangle.table, triangle.table_shift, triangle.layer_shift);
    out.depth_nearest = vec4f(planes.depth, planes.nearest_depth);
    out.left_cutoff_projective = vec4f(left, cluster.cutoff, f32(planes.cutout.is_projective));
    out.u = planes.cutout.u;
    out.v = planes.cutout.v;
    out.factor = planes.cutout.factor;
    return out;
}

@fragment
fn store_fragment(in: TriangleVaryings) {
    let texel = in.texels.xy + vec2i(in.position.xy);
    if any(texel > in.texels.zw) {
        return;
    }
    var triangle: Triangle;
    triangle.left = in.left_cutoff_projective.xy;
    triangle.depth = in.depth_nearest.xyz;
    triangle.nearest_depth = in.depth_nearest.w;
    triangle.alpha_map = in.words.x;
    triangle.table = in.words.y;
    triangle.table_shift = in.words.z;
    triangle.layer_shift = in.words.w;
    let cutout = CutoutPlanes(in.u, in.left_cutoff_projective.z, in.v, u32(in.left_cutoff_projective.w), in.factor);
    draw_column(triangle, cutout, texel.x, texel.y, vec2i(texel.y, texel.y + 1));
}
