// Draws one cluster with one workgroup: a lane for each vertex, then for each triangle. A lane
// draws a small triangle itself, and queues a large one as strips.

import package::geometry::{
    grid::{NONE, rows_after_append},
    scene::{CLUSTER_SIZE, Part, chunks, clusters, cutout_vertices, positions, triangles, unpack3},
};
import package::raster::{
    dirty::{dirty_texels, touches_dirty},
    queues::{large_demand, raster_setup, strip_queue},
    triangle::{
        CutoutPlanes, LargeTriangle, STRIP_GROUP, STRIP_NUMBER_BITS, STRIP_WIDTH, Triangle,
        column_span, draw_column, strips_across,
    },
    view::{ROUNDING, is_empty, texel_from_mesh, texels_between, views},
};

// The most columns plus texels that one lane draws by itself.
override SMALL_COST: f32 = 32;
override STRIP_ROWS: u32 = 64;
// Strips get taller past this count, since one lane writes them all to the queue.
override STRIP_BUDGET: u32 = 512;
// Rounding is allowed for up to this slope. Steeper triangles are edge-on, and receive no light.
const STEEPEST_RECEIVER: f32 = 64;

var<storage, read_write> large_triangles: array<LargeTriangle>;
var<storage, read_write> strips: array<u32>;

// Each vertex in texels, and the size of the largest number met in getting there.
var<workgroup> corners: array<vec4f, CLUSTER_SIZE>;

fn draw_cluster(part: Part, view: u32, number: u32, lane: u32) {
    let cluster = clusters[chunks[part.chunk_layer >> 1].first_cluster + number];
    let has_triangle = lane < (cluster.counts >> 16);
    var packed = 0u;
    if has_triangle {
        packed = triangles[cluster.first_triangle + lane];
    }
    if lane < (cluster.counts & 0xffff) {
        let rows = texel_from_mesh(part, view);
        let position = vec4f(unpack3(positions[cluster.first_vertex + lane]), 1);
        let sizes = abs(position) * mat3x4f(abs(rows[0]), abs(rows[1]), abs(rows[2]));
        corners[lane] = vec4f(position * rows, max(sizes.x, max(sizes.y, sizes.z)));
    }
    workgroupBarrier();
    if !has_triangle {
        return;
    }

    var order = vec3u(packed, packed >> 8, packed >> 16) & vec3u(0xff);
    var xs = vec3f(corners[order.x].x, corners[order.y].x, corners[order.z].x);
    if xs.x > xs.y { order = order.yxz; xs = xs.yxz; }
    if xs.y > xs.z { order = order.xzy; xs = xs.xzy; }
    if xs.x > xs.y { order = order.yxz; }
    let a = corners[order.x];
    let b = corners[order.y];
    let c = corners[order.z];
    let low = vec2f(a.x, min(a.y, min(b.y, c.y)));
    let high = vec2f(c.x, max(a.y, max(b.y, c.y)));

    var triangle: Triangle;
    triangle.bounds = texels_between(low, high, dirty_texels(view));
    // A centre on the right corner belongs to the next triangle.
    triangle.bounds.high.x -= i32(f32(triangle.bounds.high.x) == c.x);
    let ab = b - a;
    let ac = c - a;
    let twice_area = ab.x * ac.y - ab.y * ac.x;
    if is_empty(triangle.bounds) || twice_area == 0 {
        return;
    }
    // Takes a value's change toward b and toward c to its slopes in x and y.
    let slopes_from_changes = mat2x2f(vec2f(ac.y, -ac.x), vec2f(-ab.y, ab.x)) * (1 / twice_area);
    let depth_slopes = slopes_from_changes * vec2f(ab.z, ac.z);
    // The triangle steps back by its own rounding error, so that even ground kilometres wide does
    // not shadow itself, while a small caster on it keeps its contact.
    let steepness = min(1 + abs(depth_slopes.x) + abs(depth_slopes.y), STEEPEST_RECEIVER);
    let step_back = ROUNDING * max(a.w, max(b.w, c.w)) * steepness;

    triangle.left = a.xy;
    triangle.middle = b.xy;
    triangle.edge_slopes = vec3f(ac.y, ab.y, c.y - b.y) / max(vec3f(ac.x, ab.x, c.x - b.x), vec3f(1e-20));
    triangle.depth = vec3f(depth_slopes, a.z - step_back);
    triangle.nearest_depth = max(a.z, max(b.z, c.z)) - step_back;
    triangle.alpha_map = cluster.alpha_map;
    triangle.table = views[view].table;
    triangle.table_shift = views[view].shift;
    triangle.layer_shift = 16 * (part.chunk_layer & 1);

    var cutout: CutoutPlanes;
    if cluster.alpha_map != NONE {
        let at_a = unpack3(cutout_vertices[cluster.first_cutout_vertex + order.x]);
        let to_b = unpack3(cutout_vertices[cluster.first_cutout_vertex + order.y]) - at_a;
        let to_c = unpack3(cutout_vertices[cluster.first_cutout_vertex + order.z]) - at_a;
        cutout.u = vec3f(slopes_from_changes * vec2f(to_b.x, to_c.x), at_a.x);
        cutout.v = vec3f(slopes_from_changes * vec2f(to_b.y, to_c.y), at_a.y);
        cutout.factor = vec3f(slopes_from_changes * vec2f(to_b.z, to_c.z), at_a.z);
        cutout.cutoff = cluster.cutoff;
    }

    if ac.x + 0.5 * abs(twice_area) > SMALL_COST {
        let tallest_column = abs(twice_area) / ac.x;
        if !touches_dirty(view, part.chunk_layer & 1, triangle.bounds) || queue_strips(triangle, cutout, tallest_column) {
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
