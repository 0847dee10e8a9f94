// Draws the strips of large triangles, a lane for each column.

import package::geometry::grid::{FilledQueue, NONE, group_number};
import package::raster::{
    triangle::{
        CutoutPlanes, LargeTriangle, STRIP_GROUP, STRIP_NUMBER_BITS, STRIP_WIDTH,
        column_span, draw_column, strips_across,
    },
};

var<storage> strip_queue: FilledQueue;
var<storage> strips: array<u32>;
var<storage> large_triangles: array<LargeTriangle>;

@compute @workgroup_size(STRIP_GROUP)
fn raster_strips(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = (group_number(group) * STRIP_GROUP + lane) / STRIP_WIDTH;
    if index >= strip_queue.demand {
        return;
    }
    let slot = strips[index] >> STRIP_NUMBER_BITS;
    let number = strips[index] & ((1u << STRIP_NUMBER_BITS) - 1);
    let triangle = large_triangles[slot].triangle;
    let across = strips_across(triangle.bounds);
    let x = triangle.bounds.low.x + i32((number % across) * STRIP_WIDTH + lane % STRIP_WIDTH);
    if x > triangle.bounds.high.x {
        return;
    }
    var cutout: CutoutPlanes;
    if triangle.alpha_map != NONE {
        cutout = large_triangles[slot].cutout;
    }
    var span = column_span(triangle, x);
    var start = span.x;
    if triangle.strip_rows != 0 {
        start = (span.x & ~i32(STRIP_WIDTH - 1)) + i32(number / across) * triangle.strip_rows;
        span.y = min(span.y, start + triangle.strip_rows);
    }
    draw_column(triangle, cutout, x, start, span);
}
