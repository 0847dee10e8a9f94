// Draws one cluster with one workgroup: its vertices, then its triangles. A lane
// draws a small triangle itself, and queues a large one as strips.

import package::geometry::{grid::{NONE, rows_after_append}, scene::{CLUSTER_SIZE, Cluster, Placement, clusters}};
import package::raster::{
    clip::{Polygon, clip_triangle, needs_clipping, project_corner},
    dirty::{dirty_texels, touches_dirty},
    queues::{STRIPS_PER_SLOT, large_demand, raster_setup, strip_queue},
    setup::{
        Planes, blank_triangle, corner_of, error_in, error_step_of, left_to_right, packed_triangle, parallel_planes,
        perspective_planes, twice_area_of, vertices_in,
    },
    triangle::{
        CutoutPlanes, LargeTriangle, STRIP_GROUP, STRIP_NUMBER_BITS, STRIP_WIDTH, Triangle,
        column_span, draw_column, strips_across,
    },
    view::{Rect, is_empty, is_perspective, texel_from_mesh, texels_between},
};

// Fewer lanes than triangles share the cost of finding a cluster among more of them.
override RASTER_LANES: u32;

// The most columns plus texels that one lane draws by itself. A quiet frame waits for its slowest
// lane, so it shares work out finely. A busy one fills the device anyway, and saves the queue's
// time and memory. Who draws a texel does not change it.
const QUIET_COST: f32 = 32;
const BUSY_COST: f32 = 256;
// The one turns into the other between these numbers of clusters.
const BUSY_CLUSTERS = vec2f(32768, 49152);
// The costs at which the second and the third tier of large triangles start.
const TIER_COSTS = vec2f(1024, 16384);
// A software driver's lane has eight triangles, and 65,535 loop steps for all of them. Only the
// third tier is then too much for it, and whole columns keep that tier short.
const SOFTWARE_TIER_COSTS = vec2f(1024, 3072);
override IS_SOFTWARE: bool;
// Rows in a strip: in a busy frame, and in a quiet one, where a cut-out's must wait for their alpha.
const STRIP_ROWS: u32 = 64;
const QUIET_STRIP_ROWS: u32 = 32;
const QUIET_CUTOUT_ROWS: u32 = 16;
// Strips get taller past this count, since one lane writes them all to the queue.
const STRIP_BUDGET: u32 = 512;

var<storage, read_write> large_triangles: array<LargeTriangle>;
var<storage, read_write> strips: array<u32>;

var<private> own_cost: f32;
var<workgroup> corners: array<vec4f, CLUSTER_SIZE>;

fn draw_cluster(placement: Placement, view: u32, number: u32, lane: u32, clusters_in_frame: u32) {
    let cluster = clusters[number];
    let count = cluster.counts >> 16;
    let rows = texel_from_mesh(placement, view);
    var packed = packed_triangle(cluster, min(lane, count - 1));
    for (var first = 0u; first < CLUSTER_SIZE; first += RASTER_LANES) {
        corners[first + lane] = corner_of(cluster, min(first + lane, (cluster.counts & 0xffff) - 1), rows);
    }
    let busyness = saturate((f32(clusters_in_frame) - BUSY_CLUSTERS.x) / (BUSY_CLUSTERS.y - BUSY_CLUSTERS.x));
    own_cost = QUIET_COST + busyness * (BUSY_COST - QUIET_COST);
    let error_step = error_step_of(cluster, rows);
    workgroupBarrier();
    for (var triangle = lane; triangle < count; triangle += RASTER_LANES) {
        let own = packed;
        packed = packed_triangle(cluster, min(triangle + RASTER_LANES, count - 1));
        if is_perspective(view) {
            draw_in_perspective(cluster, vertices_in(own), error_in(own, error_step), placement, view);
        } else {
            draw_in_parallel(cluster, vertices_in(own), error_in(own, error_step), placement, view);
        }
    }
}

// The texels to draw of a triangle whose corners go from left to right.
fn bounds_of(a: vec2f, b: vec2f, c: vec2f, view: u32) -> Rect {
    var bounds = texels_between(vec2f(a.x, min(a.y, min(b.y, c.y))), vec2f(c.x, max(a.y, max(b.y, c.y))), dirty_texels(view));
    // A centre on the right corner belongs to the next triangle.
    bounds.high.x -= i32(f32(bounds.high.x) == c.x);
    if twice_area_of(a, b, c) == 0 {
        bounds.high = bounds.low - 1;
    }
    return bounds;
}

fn draw_in_parallel(cluster: Cluster, vertices: vec3u, error: f32, placement: Placement, view: u32) {
    let order = left_to_right(vertices, vec3f(corners[vertices.x].x, corners[vertices.y].x, corners[vertices.z].x));
    let a = corners[order.x];
    let b = corners[order.y];
    let c = corners[order.z];
    let bounds = bounds_of(a.xy, b.xy, c.xy, view);
    if !is_empty(bounds) {
        draw_triangle(blank_triangle(cluster, placement, view), mat3x2f(a.xy, b.xy, c.xy), bounds, parallel_planes(a, b, c, cluster, order, error, view), view);
    }
}

fn draw_in_perspective(cluster: Cluster, vertices: vec3u, error: f32, placement: Placement, view: u32) {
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
        let bounds = bounds_of(points[0], points[1], points[2], view);
        if !is_empty(bounds) {
            draw_triangle(blank_triangle(cluster, placement, view), points, bounds, perspective_planes(a, b, c, cluster, vertices, error, view, points[0]), view);
        }
    }
}

// Indexing would put the three into memory.
fn one_of(index: u32, first: vec2f, second: vec2f, third: vec2f) -> vec2f {
    return select(select(first, second, index == 1), third, index == 2);
}

// The corners go from left to right, and the planes have their values at the first.
fn draw_triangle(blank: Triangle, points: mat3x2f, bounds: Rect, planes: Planes, view: u32) {
    let long = points[2] - points[0];
    let rises = vec3f(long.y, points[1].y - points[0].y, points[2].y - points[1].y);
    var triangle = blank;
    triangle.left = points[0];
    triangle.middle = points[1];
    triangle.edge_slopes = rises / max(vec3f(long.x, points[1].x - points[0].x, points[2].x - points[1].x), vec3f(1e-20));
    triangle.depth = planes.depth;
    triangle.nearest_depth = planes.nearest_depth;
    triangle.bounds = bounds;
    let twice_area = abs(twice_area_of(points[0], points[1], points[2]));
    let cost = long.x + 0.5 * twice_area * select(1.0, 2.0, blank.alpha_map != NONE && own_cost == QUIET_COST);
    if cost > QUIET_COST {
        if !touches_dirty(view, triangle.layer_shift / 16, bounds) || (cost > own_cost && queue_strips(triangle, planes.cutout, twice_area / long.x, cost)) {
            return;
        }
    }
    for (var x = bounds.low.x; x <= bounds.high.x; x++) {
        let span = column_span(triangle, x);
        draw_column(triangle, planes.cutout, x, span.x, span);
    }
}

// The first of `count` slots, or NONE.
fn take_slots(count: u32, cost: f32) -> u32 {
    let tier = dot(vec2u(vec2f(cost) > select(TIER_COSTS, SOFTWARE_TIER_COSTS, IS_SOFTWARE)), vec2u(1));
    let slot = raster_setup.tier_starts[tier] + atomicAdd(&large_demand[tier], count);
    return select(NONE, slot, slot + count <= raster_setup.tier_starts[tier + 1]);
}

// False if the list is full. The caller then draws the triangle itself.
fn queue_strips(whole: Triangle, cutout: CutoutPlanes, tallest_column: f32, cost: f32) -> bool {
    let across = strips_across(whole.bounds);
    // Rounding may add a row to a column, and aligning its start adds up to a strip's width.
    let rows = u32(min(tallest_column + 2, f32(whole.bounds.high.y - whole.bounds.low.y + 1))) + STRIP_WIDTH;
    let is_thin = tallest_column < f32(STRIP_WIDTH);
    let quiet_rows = select(QUIET_CUTOUT_ROWS, QUIET_STRIP_ROWS, whole.alpha_map == NONE);
    let down = select(clamp(rows / select(STRIP_ROWS, quiet_rows, own_cost == QUIET_COST), 1, max(STRIP_BUDGET / across, 1)), 1, is_thin || IS_SOFTWARE);
    let count = across * down;
    let slot = take_slots((count + STRIPS_PER_SLOT - 1) / STRIPS_PER_SLOT, min(cost, f32(across * STRIP_WIDTH) * f32(rows)));
    if slot == NONE {
        return false;
    }
    let first = atomicAdd(&strip_queue.demand, count);
    var triangle = whole;
    // Zero says that one strip takes each column whole.
    triangle.strip_rows = select(i32((rows / down + STRIP_WIDTH) & ~(STRIP_WIDTH - 1)), 0, is_thin);
    large_triangles[slot].triangle = triangle;
    if whole.alpha_map != NONE {
        large_triangles[slot].cutout = cutout;
    }
    for (var i = 0u; i < count; i++) {
        strips[first + i] = (slot << STRIP_NUMBER_BITS) | i;
    }
    let grid_rows = rows_after_append(first, count, raster_setup.tier_starts.w * STRIPS_PER_SLOT, STRIP_GROUP / STRIP_WIDTH);
    if grid_rows != 0 {
        atomicMax(&strip_queue.rows, grid_rows);
    }
    return true;
}
