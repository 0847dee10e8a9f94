// Requests the pages of the first sun that the camera's pixels will read.
//
// A lane bounds a block of pixels by its least and greatest depth. Most blocks then lie within one
// page. The workgroup shares out the pixels of the others.
//
// The first row of workgroups meanwhile takes back the last frame's work, which the allocator would
// else wait for.

import package::pages::{
    marking::{DISTANCE_DOUBT, begin_marking, mark_position},
    requests::request,
    slots::retire,
    table::{MAX_LEVELS, levels, page_at, paging, texel_position, view_for_distance},
};
import package::raster::{schedule::forget_schedule, view::{PAGE_SHIFT, in_window, page_id, views}};
import package::shadow::receiver::{SKY, depth_at, frame, light_position, sight_line, widest_penumbra, widest_penumbra_in};

// Blocks along each side of a workgroup, and pixels along each side of a block.
const MARK_GROUP: u32 = 16;
const MARK_COLUMNS: u32 = 4;
const MARK_ROWS: u32 = 2;
const MARK_LANES: u32 = MARK_GROUP * MARK_GROUP;
const BLOCK_PIXELS: u32 = MARK_COLUMNS * MARK_ROWS;
// In texels. Beside a penumbra's margin, a block this small asks for hardly more than its pixels would.
const SMALL_BLOCK: f32 = 5;
const COARSE_LEVELS: u32 = 14;

var<workgroup> split_count: atomic<u32>;
var<workgroup> split_blocks: array<u32, MARK_LANES>;

fn pixel_in_block(first: vec2u, number: u32) -> vec2u {
    return min(first + vec2u(number % MARK_COLUMNS, number / MARK_COLUMNS), frame.size - 1);
}

fn mark_pixel(pixel: vec2u) {
    let depth = depth_at(pixel);
    if depth == SKY {
        return;
    }
    let position = light_position(vec2f(pixel), depth);
    let distance = length(sight_line(position));
    var view = view_for_distance(paging.ring, distance * (1 - DISTANCE_DOUBT));
    let coarser = view_for_distance(paging.ring, distance * (1 + DISTANCE_DOUBT));
    loop {
        mark_position(view, position, 0, widest_penumbra(position));
        if view == coarser {
            break;
        }
        view = coarser;
    }
}

// False if its pixels must be marked one by one.
fn mark_block(first: vec2u, depths: vec2f) -> bool {
    let half_block = 0.5 * vec2f(vec2u(MARK_COLUMNS, MARK_ROWS) - 1);
    let ends = mat2x3f(light_position(vec2f(first) + half_block, depths.x), light_position(vec2f(first) + half_block, depths.y));
    let unproject = frame.light_from_clip;
    let ws = abs(unproject[2].w * (depths + frame.depth_doubt) + unproject[3].w);
    let aside = mat2x3f(abs(unproject[0].xyz), abs(unproject[1].xyz)) * (2 * half_block / vec2f(frame.size)) / min(ws.x, ws.y);
    let center = 0.5 * (ends[0] + ends[1]);
    let distance = length(sight_line(center));
    let half_size = 0.5 * abs(ends[0] - ends[1]) + aside + DISTANCE_DOUBT * length(center);

    let radius = length(half_size);
    let view = view_for_distance(paging.ring, distance + radius + DISTANCE_DOUBT * distance);
    let texel = texel_position(view, center).xy;
    let reach = half_size.xy * levels[view].texels_per_unit + paging.reach;
    let low = page_at(texel - reach);
    let high = page_at(texel + reach);
    var fits = all(low == high);
    if paging.cone_reach != 0 {
        fits = max(reach.x, reach.y) < min(paging.reach + SMALL_BLOCK, f32(1u << (PAGE_SHIFT - 1)) - paging.cone_reach);
    }
    if !fits || view != view_for_distance(paging.ring, max(distance - radius - DISTANCE_DOUBT * distance, 0)) || !in_window(view, low) || !in_window(view, high) {
        return false;
    }
    let margin = select(0, max(half_size.x, half_size.y), paging.cone_reach != 0);
    mark_position(view, center, margin, widest_penumbra_in(center, half_size));
    return true;
}

// Whatever is in view, so that any point can be looked up.
fn request_coarse_pages(lane: u32, lanes: u32) {
    let side = 2 * paging.coarse_radius + 1;
    let count = min(paging.ring.count, i32(COARSE_LEVELS));
    for (var i = i32(lane); i < count * side * side && paging.coarse_radius != 0; i += i32(lanes)) {
        let view = (paging.ring.finest_view + u32(paging.ring.count - 1 - i / (side * side))) % MAX_LEVELS;
        let page = views[view].window_origin + views[view].window_size / 2 + vec2i(i, i / side) % side - paging.coarse_radius;
        if in_window(view, page) {
            request(page_id(view, page));
        }
        request(page_id(MAX_LEVELS, vec2i()));
    }
}

@compute @workgroup_size(MARK_GROUP, MARK_GROUP)
fn mark(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    if group.y == 0 {
        let lanes = ((frame.size.x - 1) / (MARK_GROUP * MARK_COLUMNS) + 1) * MARK_LANES;
        request_coarse_pages(group.x * MARK_LANES + lane, lanes);
        retire(group.x * MARK_LANES + lane, lanes);
        forget_schedule(lanes - 1 - group.x * MARK_LANES - lane, lanes);
        return;
    }
    begin_marking(lane);
    if lane == 0 {
        atomicStore(&split_count, 0);
    }
    let first = ((group.xy - vec2u(0, 1)) * MARK_GROUP + local.xy) * vec2u(MARK_COLUMNS, MARK_ROWS);
    var depths = vec2f(2, -1);
    for (var i = 0u; i < BLOCK_PIXELS; i++) {
        let depth = depth_at(pixel_in_block(first, i));
        depths = select(vec2f(min(depths.x, depth), max(depths.y, depth)), depths, depth == SKY);
    }
    workgroupBarrier();
    if depths.x <= depths.y && all(first < frame.size) && !mark_block(first, depths) {
        split_blocks[atomicAdd(&split_count, 1)] = first.x | (first.y << 16);
    }
    workgroupBarrier();
    for (var i = lane; i < BLOCK_PIXELS * atomicLoad(&split_count); i += MARK_LANES) {
        let block = split_blocks[i / BLOCK_PIXELS];
        mark_pixel(pixel_in_block(vec2u(block & 0xffff, block >> 16), i % BLOCK_PIXELS));
    }
}
