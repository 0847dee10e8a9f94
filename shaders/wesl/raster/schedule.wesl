// Writes what `dirty` reads. After `forget_schedule`, one workgroup calls `begin_schedule`, then
// `schedule_page` for each page to draw, then `end_schedule`, with barriers between the three.

import package::geometry::grid::{GRID_WIDTH, grid_rows};
import package::raster::{
    clear::clears_per_page,
    dirty::{DirtyPage, DirtyTotals, pyramid_word},
    queues::{SPILL_VIEWS, TIERS, chunk_queue, cluster_queue, group_queue, large_demand, raster_setup, spill_queue, strip_queue},
    tiles::tile_queue,
    view::{entry_in, id_entry, id_page, id_view, is_perspective, views},
};

struct GrowingRect {
    low_x: atomic<i32>,
    low_y: atomic<i32>,
    high_x: atomic<i32>,
    high_y: atomic<i32>,
}

var<storage, read_write> dirty_totals: DirtyTotals;
var<storage, read_write> dirty_pages: array<DirtyPage>;
var<storage, read_write> dirty_views: array<u32>;
var<storage, read_write> dirty_rects: array<GrowingRect>;
var<storage, read_write> dirty_pyramid: array<atomic<u32>>;
var<storage, read_write> draw_targets: array<u32>;

var<workgroup> scheduled_pages: atomic<u32>;
var<workgroup> scheduled_views: atomic<u32>;

const FAR_PAGE: i32 = 0x3fffffff;

// Takes back the last schedule, so that the cost follows the pages drawn and not the tables' size.
fn forget_schedule(lane: u32, lanes: u32) {
    for (var i = lane; i < dirty_totals.pages; i += lanes) {
        let last = dirty_pages[i];
        let page = vec2i(vec2u(last.id, last.id >> 8));
        draw_targets[entry_in(last.table, last.shift, page)] = 0;
        for (var mip = 0u; mip + 2 <= last.shift; mip++) {
            atomicStore(&dirty_pyramid[pyramid_word(last.table, last.shift, mip, page >> vec2u(mip + 2))], 0);
        }
    }
    for (var view = lane; view < arrayLength(&views); view += lanes) {
        atomicStore(&dirty_rects[view].low_x, FAR_PAGE);
        atomicStore(&dirty_rects[view].low_y, FAR_PAGE);
        atomicStore(&dirty_rects[view].high_x, -FAR_PAGE);
        atomicStore(&dirty_rects[view].high_y, -FAR_PAGE);
    }
}

fn begin_schedule(lane: u32) {
    if lane == 0 {
        atomicStore(&scheduled_pages, 0);
        atomicStore(&scheduled_views, 0);
    }
}

// In place of those two, to draw the same pages as the last frame did.
fn keep_schedule(lane: u32) {
    if lane == 0 {
        atomicStore(&scheduled_pages, dirty_totals.pages);
        atomicStore(&scheduled_views, dirty_totals.views);
    }
}

// Lists a page that was filled by other means, so that its depth bounds are found.
fn schedule_filled_page(id: u32, physical: u32) {
    dirty_pages[atomicAdd(&scheduled_pages, 1)] = DirtyPage(id, 0, physical, views[id_view(id)].table, views[id_view(id)].shift);
}

// `draw` and `clear` give a physical page, or zero, for the static and for the moving layer.
fn schedule_page(id: u32, draw: vec2u, clear: vec2u) {
    let view = id_view(id);
    let page = id_page(id);
    let written = draw.x | (select(draw.y, 0, draw.x == draw.y) << 16);
    dirty_pages[atomicAdd(&scheduled_pages, 1)] = DirtyPage(id, clear.x | (clear.y << 16), written, views[view].table, views[view].shift);
    draw_targets[id_entry(id)] = draw.x | (draw.y << 16);

    let layers = u32(draw.x != 0) | (u32(draw.y != 0) << 16);
    for (var mip = 0u; mip + 2 <= views[view].shift; mip++) {
        let cell = page >> vec2u(mip);
        let bit = u32((cell.y & 3) * 4 + (cell.x & 3));
        atomicOr(&dirty_pyramid[pyramid_word(views[view].table, views[view].shift, mip, cell >> vec2u(2))], layers << bit);
    }
    let siblings = select(vec2u(view, 1), vec2u(views[view].first_sibling, views[view].siblings), is_perspective(view));
    for (var sibling = siblings.x; sibling < siblings.x + siblings.y; sibling++) {
        atomicMin(&dirty_rects[sibling].low_y, page.y);
        atomicMax(&dirty_rects[sibling].high_x, page.x);
        atomicMax(&dirty_rects[sibling].high_y, page.y);
        if atomicMin(&dirty_rects[sibling].low_x, page.x) == FAR_PAGE {
            dirty_views[atomicAdd(&scheduled_views, 1)] = sibling;
        }
    }
}

// How much work a frame had, whether or not the lists could hold it.
struct RasterDemand {
    groups: u32,
    chunks: u32,
    clusters: u32,
    large_triangles: array<u32, TIERS>,
}

// The demand of the last frame drawn. Holds until `end_schedule`.
fn raster_demand() -> RasterDemand {
    return RasterDemand(
        atomicLoad(&group_queue.demand),
        atomicLoad(&chunk_queue.demand),
        atomicLoad(&cluster_queue.demand),
        array(atomicLoad(&large_demand[0]), atomicLoad(&large_demand[1]), atomicLoad(&large_demand[2]), atomicLoad(&large_demand[3])),
    );
}

// For one lane to call. Returns the number of pages scheduled.
fn end_schedule() -> u32 {
    let pages = atomicLoad(&scheduled_pages);
    let view_count = atomicLoad(&scheduled_views);
    let groups = view_count * raster_setup.groups_per_view + pages * clears_per_page();
    dirty_totals = DirtyTotals(vec3u(min(groups, GRID_WIDTH), grid_rows(groups), 1), pages, vec3u(pages, 1, 1), view_count);
    atomicStore(&group_queue.rows, 0);
    atomicStore(&group_queue.demand, 0);
    atomicStore(&chunk_queue.rows, 0);
    atomicStore(&chunk_queue.demand, 0);
    atomicStore(&cluster_queue.rows, 0);
    atomicStore(&cluster_queue.demand, 0);
    atomicStore(&strip_queue.rows, 0);
    atomicStore(&strip_queue.demand, 0);
    atomicStore(&spill_queue.rows, 0);
    atomicStore(&spill_queue.layers, min(view_count, SPILL_VIEWS) * raster_setup.spill_shares);
    atomicStore(&tile_queue.rows, 0);
    atomicStore(&tile_queue.layers, 0);
    atomicStore(&tile_queue.demand, 0);
    for (var tier = 0u; tier < TIERS; tier++) {
        atomicStore(&large_demand[tier], 0);
    }
    return pages;
}
