// The lists that carry work from culling to the rasteriser, as their producers see them.

import package::geometry::{grid::{Queue, grid_rows}, scene::CHUNK_SIZE};

const CULL_GROUP: u32 = 64;
// `spill` shares the views out over this many workgroups for each part.
const SPILL_LAYERS: u32 = 64;

// A large triangle takes a slot for so many of its strips, so the strips of those that got slots fit.
const STRIPS_PER_SLOT: u32 = 8;
// The slots kept for the largest triangles, or a quarter of the list if that is less.
const RESERVED_SLOTS: u32 = 16384;

struct LargeDemand {
    slots: atomic<u32>,
    reserved_slots: atomic<u32>,
}

struct RasterSetup {
    part_count: u32,
    // Capacities of the lists.
    parts: u32,
    clusters: u32,
    large_triangles: u32,
}

struct VisiblePart {
    part: u32,
    view: u32,
}

struct VisibleCluster {
    part: u32,
    // The view in the high half. In the low half, from the bottom: the cluster's number within its
    // chunk, and for the hardware rasteriser the column and the row of a tile.
    view_cluster: u32,
}

// The hardware rasteriser's target has 2^TILE_SHIFT texels on a side. A view is drawn as tiles of
// that size, which count from the corner of its dirty pages.
const TILE_SHIFT: u32 = 11;
const TILE_BITS: u32 = 5;

fn visible_cluster(part: u32, view: u32, number: u32, tile: vec2i) -> VisibleCluster {
    return VisibleCluster(part, (view << 16) | (u32((tile.y << TILE_BITS) | tile.x) * CHUNK_SIZE + number));
}

fn tile_of(item: VisibleCluster) -> vec2i {
    let both = (item.view_cluster & 0xffff) / CHUNK_SIZE;
    return vec2i(vec2u(both & ((1u << TILE_BITS) - 1), both >> TILE_BITS));
}

var<uniform> raster_setup: RasterSetup;
var<storage, read_write> part_queue: Queue;
var<storage, read_write> cluster_queue: Queue;
var<storage, read_write> strip_queue: Queue;
var<storage, read_write> spill_queue: Queue;
var<storage, read_write> large_demand: LargeDemand;

// A culling list is full. Has `spill` draw the frame without lists, so that no caster is lost.
fn request_spill() {
    atomicStore(&spill_queue.rows, grid_rows(raster_setup.part_count));
}
