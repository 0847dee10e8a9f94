// Draws one cluster with one workgroup: its vertices, then those of its triangles that cover
// anything. Simple ones, which are small, solid and within one page, have a short way of their own.

import package::geometry::{grid::NONE, scene::{CLUSTER_SIZE, Cluster, Placement, clusters}};
import package::raster::{
    clip::{Polygon, clip_triangle, needs_clipping, project_corner},
    large::{RASTER_LANES, draw_triangle, steps_for, steps_taken},
    setup::{
        SetUp, blank_triangle, bounds_of, corner_of, error_in, error_step_of, left_to_right, packed_triangle,
        parallel_planes, perspective_planes, set_up, vertices_in,
    },
    triangle::{Triangle, column_span, draw_solid_run, target_at},
    view::{PAGE_SHIFT, Rect, is_empty, is_perspective, texel_from_mesh, texels_between},
};

// The most texels in a simple triangle's box, with two more for each column.
const SIMPLE_SIZE: f32 = 160;

var<private> dirty: Rect;
var<workgroup> corners: array<vec4f, CLUSTER_SIZE>;
// The triangles to draw: simple ones from the front, and the others from the back. Each has a half of the counts.
var<workgroup> listed: array<u32, CLUSTER_SIZE>;
var<workgroup> listed_counts: atomic<u32>;

// Draws no texel outside `region`.
fn draw_cluster(placement: Placement, view: u32, number: u32, region: Rect, lane: u32) {
    let cluster = clusters[number];
    let count = cluster.counts >> 16;
    let rows = texel_from_mesh(placement, view);
    var packed = packed_triangle(cluster, min(lane, count - 1));
    for (var first = 0u; first < CLUSTER_SIZE; first += RASTER_LANES) {
        corners[first + lane] = corner_of(cluster, min(first + lane, (cluster.counts & 0xffff) - 1), rows);
    }
    dirty = region;
    let error_step = error_step_of(cluster, rows);
    if lane == 0 {
        atomicStore(&listed_counts, 0);
    }
    let blank = blank_triangle(cluster, placement, view);
    workgroupBarrier();
    for (var triangle = lane; triangle < count; triangle += RASTER_LANES) {
        let own = packed;
        packed = packed_triangle(cluster, min(triangle + RASTER_LANES, count - 1));
        list_triangle(own, blank, view);
    }
    workgroupBarrier();
    let counts = atomicLoad(&listed_counts);
    for (var i = lane; i < (counts & 0xffff); i += RASTER_LANES) {
        draw_simple(cluster, vertices_in(listed[i]), error_in(listed[i], error_step), blank, view);
    }
    // From the last lane down, so that one subgroup can take each kind.
    for (var i = RASTER_LANES - 1 - lane; i < (counts >> 16); i += RASTER_LANES) {
        let own = listed[CLUSTER_SIZE - 1 - i];
        if is_perspective(view) {
            draw_in_perspective(cluster, vertices_in(own), error_in(own, error_step), blank, view);
        } else {
            draw_triangle(set_up_parallel(cluster, vertices_in(own), error_in(own, error_step), blank, view), view);
        }
    }
}

// Drops a triangle that has nothing to draw, and tells the simple from the others. That goes by the
// triangle alone, so the same code draws it whatever pages are dirty.
fn list_triangle(packed: u32, blank: Triangle, view: u32) {
    var is_simple = false;
    if !is_perspective(view) {
        let vertices = vertices_in(packed);
        let a = corners[vertices.x].xy;
        let b = corners[vertices.y].xy;
        let c = corners[vertices.z].xy;
        let low = ceil(min(a, min(b, c)));
        let high = floor(max(a, max(b, c)));
        let bounds = texels_between(low, high, dirty);
        let is_in_one_page = all(floor(low / f32(1u << PAGE_SHIFT)) == floor(high / f32(1u << PAGE_SHIFT)));
        if is_empty(bounds) || (is_in_one_page && target_at(blank, bounds.low) == 0) {
            return;
        }
        is_simple = is_in_one_page && blank.alpha_map == NONE && (high.x - low.x + 1) * (high.y - low.y + 3) <= SIMPLE_SIZE;
    }
    let counts = atomicAdd(&listed_counts, select(1u << 16, 1u, is_simple));
    listed[select(CLUSTER_SIZE - 1 - (counts >> 16), counts & 0xffff, is_simple)] = packed;
}

fn set_up_parallel(cluster: Cluster, vertices: vec3u, error: f32, blank: Triangle, view: u32) -> SetUp {
    let order = left_to_right(vertices, vec3f(corners[vertices.x].x, corners[vertices.y].x, corners[vertices.z].x));
    let a = corners[order.x];
    let b = corners[order.y];
    let c = corners[order.z];
    return set_up(blank, mat3x2f(a.xy, b.xy, c.xy), parallel_planes(a, b, c, cluster, order, error, view), dirty);
}

fn draw_simple(cluster: Cluster, vertices: vec3u, error: f32, blank: Triangle, view: u32) {
    var solid = cluster;
    solid.alpha_map = NONE;
    let given = set_up_parallel(solid, vertices, error, blank, view);
    let triangle = given.triangle;
    steps_taken += steps_for(given);
    let physical = target_at(triangle, triangle.bounds.low);
    for (var x = triangle.bounds.low.x; x <= triangle.bounds.high.x; x++) {
        draw_solid_run(triangle, physical, x, column_span(triangle, x));
    }
}

fn draw_in_perspective(cluster: Cluster, vertices: vec3u, error: f32, blank: Triangle, view: u32) {
    let a = corners[vertices.x];
    let b = corners[vertices.y];
    let c = corners[vertices.z];
    if max(a.z, max(b.z, c.z)) <= 0 {
        return;
    }
    let is_clipped = needs_clipping(view, a.xyz) || needs_clipping(view, b.xyz) || needs_clipping(view, c.xyz);
    var polygon: Polygon;
    var count = 3u;
    if is_clipped {
        polygon = clip_triangle(view, a.xyz, b.xyz, c.xyz);
        count = polygon.count;
    }
    for (var last = 2u; last < count; last++) {
        var fan = mat3x3f(a.xyz, b.xyz, c.xyz);
        if is_clipped {
            fan = mat3x3f(polygon.corners[0], polygon.corners[last - 1], polygon.corners[last]);
        }
        let p = project_corner(view, fan[0]);
        let q = project_corner(view, fan[1]);
        let r = project_corner(view, fan[2]);
        let order = left_to_right(vec3u(0, 1, 2), vec3f(p.x, q.x, r.x));
        let points = mat3x2f(one_of(order.x, p, q, r), one_of(order.y, p, q, r), one_of(order.z, p, q, r));
        if !is_empty(bounds_of(points[0], points[1], points[2], dirty)) {
            draw_triangle(set_up(blank, points, perspective_planes(a, b, c, cluster, vertices, error, view, points[0]), dirty), view);
        }
    }
}

// Indexing would put the three into memory.
fn one_of(index: u32, first: vec2f, second: vec2f, third: vec2f) -> vec2f {
    return select(select(first, second, index == 1), third, index == 2);
}
