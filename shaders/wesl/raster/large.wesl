// Draws a triangle with one lane, or queues it as strips for many. Who draws a texel does not change it.

import package::geometry::grid::{NONE, rows_after_append};
import package::raster::{
    dirty::{dirty_totals, touches_dirty},
    queues::{TIERS, raster_setup, strip_queue, take_slot},
    setup::SetUp,
    triangle::{
        CutoutPlanes, LargeTriangle, STRIP_GROUP, STRIP_NUMBER_BITS, STRIP_WIDTH, Triangle,
        column_span, draw_column, strips_across,
    },
};

// Fewer lanes than triangles share the cost of finding a cluster among more of them.
override RASTER_LANES: u32;

// The most columns plus texels that one lane draws by itself. A quiet frame waits for its slowest
// lane, so it shares work out finely. A busy one fills the device anyway, and saves the queue's
// time and memory.
const QUIET_COST: f32 = 32;
const BUSY_COST: f32 = 256;
// The one turns into the other from this many clusters to half as many again.
override QUIET_CLUSTERS: f32;
// The third tier starts at this cost, and the fourth at so many loop steps, or else at `LANE_STEPS`.
const MIDDLING_COST: f32 = 1024;
const HUGE_STEPS: f32 = 24576;
// The most loop steps that a lane spends on one triangle.
override LANE_STEPS: f32;
// A column takes so many steps beside those of its texels.
const STEPS_PER_COLUMN: f32 = 3;

// Rows in a strip. The last strips of a frame keep it waiting, so they are short until there are
// many. With few pages a cut-out's are shorter still, since they wait for their alpha.
override STRIP_ROWS: u32;
const SHORT_ROWS: u32 = 32;
const SHORTEST_ROWS: u32 = 16;
const MANY_STRIPS: u32 = 1u << 17;
const FEW_PAGES: u32 = 192;
// Strips get taller past this count, since one lane writes them all to the queue.
const STRIP_BUDGET: u32 = 512;

var<storage, read_write> large_triangles: array<LargeTriangle>;
var<storage, read_write> strips: array<u32>;

var<private> own_cost: f32;
var<private> most_steps_each: f32;
var<private> steps_taken: f32;
// Whether this lane has left a triangle undrawn, so that its cluster must be drawn in tiles.
var<private> has_left_over: bool;

// One of these two must come before each cluster.
fn share_work_out(clusters_in_frame: u32, most_steps: f32) {
    own_cost = QUIET_COST + saturate(2 * (f32(clusters_in_frame) / QUIET_CLUSTERS - 1)) * (BUSY_COST - QUIET_COST);
    most_steps_each = most_steps;
    has_left_over = false;
}

fn draw_all_in_lanes() {
    own_cost = 1e38;
    most_steps_each = 1e38;
}

// The loop steps that one lane would take to draw it, or more.
fn steps_for(given: SetUp) -> f32 {
    let size = vec2f(given.triangle.bounds.high - given.triangle.bounds.low + 1);
    return size.x * (STEPS_PER_COLUMN + min(2 * given.area / max(given.width, 1) + 1, size.y));
}

fn draw_triangle(given: SetUp, view: u32) {
    let triangle = given.triangle;
    let cost = given.width + given.area * select(1.0, 2.0, triangle.alpha_map != NONE && own_cost == QUIET_COST);
    if cost > QUIET_COST {
        if !touches_dirty(view, triangle.layer_shift / 16, triangle.bounds) {
            return;
        } else if cost > own_cost {
            let steps = steps_for(given);
            if queue_strips(triangle, given.cutout, 2 * given.area / given.width, tier_of(cost, steps)) {
                return;
            } else if steps > most_steps_each {
                has_left_over = true;
                return;
            }
        }
    }
    steps_taken += steps_for(given);
    for (var x = triangle.bounds.low.x; x <= triangle.bounds.high.x; x++) {
        let span = column_span(triangle, x);
        draw_column(triangle, given.cutout, x, span.x, span);
    }
}

fn tier_of(cost: f32, steps: f32) -> u32 {
    return select(dot(vec2u(vec2f(min(cost, steps)) > vec2f(BUSY_COST, MIDDLING_COST)), vec2u(1)), TIERS - 1, steps > min(HUGE_STEPS, LANE_STEPS));
}

fn rows_per_strip(triangle: Triangle) -> u32 {
    if own_cost != QUIET_COST {
        return STRIP_ROWS;
    } else if dirty_totals.pages < FEW_PAGES {
        return select(SHORTEST_ROWS, SHORT_ROWS, triangle.alpha_map == NONE);
    }
    return select(STRIP_ROWS, SHORT_ROWS, atomicLoad(&strip_queue.demand) < MANY_STRIPS);
}

// False if the list is full.
fn queue_strips(whole: Triangle, cutout: CutoutPlanes, tallest_column: f32, tier: u32) -> bool {
    let across = strips_across(whole.bounds);
    // Rounding may add a row to a column, and aligning its start adds up to a strip's width.
    let rows = u32(min(tallest_column + 2, f32(whole.bounds.high.y - whole.bounds.low.y + 1))) + STRIP_WIDTH;
    let is_thin = tallest_column < f32(STRIP_WIDTH);
    let down = select(clamp(rows / rows_per_strip(whole), 1, max(STRIP_BUDGET / across, 1)), 1, is_thin);
    let count = across * down;
    let slot = take_slot(count, tier);
    if slot == NONE {
        return false;
    }
    steps_taken += f32(count);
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
    let grid_rows = rows_after_append(first, count, raster_setup.strips, STRIP_GROUP / STRIP_WIDTH);
    if grid_rows != 0 {
        atomicMax(&strip_queue.rows, grid_rows);
    }
    return true;
}
