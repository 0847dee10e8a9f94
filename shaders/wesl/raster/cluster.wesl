// Draws one cluster with one workgroup: a lane for each vertex, then for each triangle. A lane
// draws a small triangle itself, and queues a large one as strips.

import package::geometry::{grid::{NONE, rows_after_append}, scene::{CLUSTER_SIZE, Part, chunks, clusters}};
import package::raster::{
    dirty::{dirty_texels, touches_dirty},
    queues::{large_demand, raster_setup, strip_queue},
    setup::{corner_of, left_to_right, set_up_cutout, set_up_triangle, twice_area_of, vertices_of},
    triangle::{
        CutoutPlanes, LargeTriangle, STRIP_GROUP, STRIP_NUMBER_BITS, STRIP_WIDTH, Triangle,
        column_span, draw_column, strips_across,
    },
    view::{is_empty, texel_from_mesh, texels_between},
};

// The most columns plus texels that one lane draws by itself.
const SMALL_COST: f32 = 32;
const STRIP_ROWS: u32 = 64;
// Strips get taller past this count, since one lane writes them all to the queue.
const STRIP_BUDGET: u32 = 512;

var<storage, read_write> large_triangles: array<LargeTriangle>;
var<storage, read_write> strips: array<u32>;

var<workgroup> corners: array<vec4f, CLUSTER_SIZE>;

fn draw_cluster(part: Part, view: u32, number: u32, lane: u32) {
    let cluster = clusters[chunks[part.chunk_layer >> 1].first_cluster + number];
    let has_triangle = lane < (cluster.counts >> 16);
    var order = vec3u();
    if has_triangle {
        order = vertices_of(cluster, lane);
    }
    if lane < (cluster.counts & 0xffff) {
        corners[lane] = corner_of(cluster, lane, texel_from_mesh(part, view));
    }
    workgroupBarrier();
    if !has_triangle {
        return;
    }

    order = left_to_right(order, vec3f(corners[order.x].x, corners[order.y].x, corners[order.z].x));
    let a = corners[order.x];
    let b = corners[order.y];
    let c = corners[order.z];
    let low = vec2f(a.x, min(a.y, min(b.y, c.y)));
    let high = vec2f(c.x, max(a.y, max(b.y, c.y)));
    var bounds = texels_between(low, high, dirty_texels(view));
    // A centre on the right corner belongs to the next triangle.
    bounds.high.x -= i32(f32(bounds.high.x) == c.x);
    let twice_area = abs(twice_area_of(a, b, c));
    if is_empty(bounds) || twice_area == 0 {
        return;
    }

    var triangle = set_up_triangle(a, b, c, cluster, part, view);
    triangle.bounds = bounds;
    var cutout: CutoutPlanes;
    if cluster.alpha_map != NONE {
        cutout = set_up_cutout(a, b, c, cluster, order);
    }
    if c.x - a.x + 0.5 * twice_area > SMALL_COST {
        let tallest_column = twice_area / (c.x - a.x);
        if !touches_dirty(view, part.chunk_layer & 1, bounds) || queue_strips(triangle, cutout, tallest_column) {
            return;
        }
    }
    for (var x = triangle.bounds.low.x; x <= triangle.bounds.high.x; x++) {
        let span = column_span(triangle, x);
        draw_column(triangle, cutout, x, span.x, span);
    }
}

// False if a list is full. The caller then draws the triangle itself, which is slow but right.
fn queue_strips(whole: Triangle, cutout: CutoutPlanes, tallest_column: f32) -> bool {
    let slot = atomicAdd(&large_demand, 1);
    let across = strips_across(whole.bounds);
    // Rounding may add a row to a column, and aligning its start adds up to a strip's width.
    let rows = u32(min(tallest_column + 2, f32(whole.bounds.high.y - whole.bounds.low.y + 1))) + STRIP_WIDTH;
    let is_thin = tallest_column < f32(STRIP_WIDTH);
    let down = select(clamp(rows / STRIP_ROWS, 1, max(STRIP_BUDGET / across, 1)), 1, is_thin);
    let first = atomicAdd(&strip_queue.demand, across * down);
    let end = min(first + across * down, raster_setup.strips);
    let fits = slot < raster_setup.large_triangles && end == first + across * down;
    if fits {
        var triangle = whole;
        // Zero says that one strip takes each column whole.
        triangle.strip_rows = select(i32((rows / down + STRIP_WIDTH) & ~(STRIP_WIDTH - 1)), 0, is_thin);
        large_triangles[slot].triangle = triangle;
        if whole.alpha_map != NONE {
            large_triangles[slot].cutout = cutout;
        }
    }
    for (var i = first; i < end; i++) {
        strips[i] = select(NONE, (slot << STRIP_NUMBER_BITS) | (i - first), fits);
    }
    let grid_rows = rows_after_append(first, across * down, raster_setup.strips, STRIP_GROUP / STRIP_WIDTH);
    if grid_rows != 0 {
        atomicMax(&strip_queue.rows, grid_rows);
    }
    return fits;
}
