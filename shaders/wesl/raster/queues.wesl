// The lists that carry work from culling to the rasteriser, as their producers see them.

import package::geometry::grid::{NONE, Queue, grid_rows, rows_after_append};

// `spill` shares the views out over this many workgroups for each instance.
const SPILL_VIEWS: u32 = 64;

// Large triangles have a stretch of their list for each tier of size. One whose own is full may take
// that of a smaller tier, but never that of a larger. With no room at all, one lane draws it, unless that
// would take too long. Its cluster is then drawn in tiles.
const TIERS: u32 = 4;

struct RasterSetup {
    slot_count: u32,
    // Whether culling starts from the groups of slots, and the workgroups that its start takes.
    tests_groups: u32,
    groups_per_view: u32,
    // `spill` shares the chunks of an instance out over this many workgroups.
    spill_shares: u32,
    // Capacities of the lists.
    groups: u32,
    chunks: u32,
    clusters: u32,
    strips: u32,
    tiled_clusters: u32,
    // Where each tier of the large triangles starts and ends.
    tier_starts: vec4u,
    tier_ends: vec4u,
    // In each, a triangle takes a slot for so many strips. So the strips of those that got slots fit.
    strips_per_slot: vec4u,
}

// A slot, a chunk or a cluster is numbered in this many bits.
const INDEX_BITS: u32 = 24;

// A group, or a chunk or a cluster of an instance, in a view. Each word has a byte of the view.
struct Visible {
    slot: u32,
    index: u32,
}

fn visible(slot: u32, index: u32, view: u32) -> Visible {
    return Visible((slot << 8) | (view & 0xff), (index << 8) | (view >> 8));
}

fn slot_of(item: Visible) -> u32 {
    return item.slot >> (32 - INDEX_BITS);
}

fn index_of(item: Visible) -> u32 {
    return item.index >> (32 - INDEX_BITS);
}

fn view_of(item: Visible) -> u32 {
    return (item.slot & 0xff) | ((item.index & 0xff) << 8);
}

// The hardware rasteriser's target has 2^TILE_SHIFT texels on a side. A view is drawn as tiles of
// that size, which count from the corner of its dirty pages.
const TILE_SHIFT: u32 = 11;
// Whether a cluster is listed once for each tile that it touches, as that rasteriser needs.
override BINS_INTO_TILES: bool;

var<uniform> raster_setup: RasterSetup;
var<storage, read_write> group_queue: Queue;
var<storage, read_write> chunk_queue: Queue;
var<storage, read_write> cluster_queue: Queue;
var<storage, read_write> strip_queue: Queue;
var<storage, read_write> spill_queue: Queue;
var<storage, read_write> large_demand: array<atomic<u32>, TIERS>;

// A list is full. Has `spill` draw the frame without lists, so that no caster is lost.
fn request_spill() {
    atomicStore(&spill_queue.rows, grid_rows(raster_setup.slot_count));
}

// Each of these makes room for `count` items, and returns the first one's place. That may be past
// the list's end.
fn queue_groups(count: u32) -> u32 {
    let first = atomicAdd(&group_queue.demand, count);
    let rows = rows_needed(first, count, raster_setup.groups);
    if rows != 0 {
        atomicMax(&group_queue.rows, rows);
    }
    return first;
}

fn queue_chunks(count: u32) -> u32 {
    let first = atomicAdd(&chunk_queue.demand, count);
    let rows = rows_needed(first, count, raster_setup.chunks);
    if rows != 0 {
        atomicMax(&chunk_queue.rows, rows);
    }
    return first;
}

fn queue_clusters(count: u32) -> u32 {
    let first = atomicAdd(&cluster_queue.demand, count);
    let rows = rows_needed(first, count, raster_setup.clusters);
    if rows != 0 {
        atomicMax(&cluster_queue.rows, rows);
    }
    return first;
}

// The slot for a large triangle, or NONE.
fn take_slot(strips: u32, own_tier: u32) -> u32 {
    for (var tier = i32(own_tier); tier >= 0; tier--) {
        let count = (strips - 1) / raster_setup.strips_per_slot[tier] + 1;
        let slot = raster_setup.tier_starts[tier] + atomicAdd(&large_demand[tier], count);
        if slot + count <= raster_setup.tier_ends[tier] {
            return slot;
        }
    }
    return NONE;
}

fn rows_needed(first: u32, count: u32, capacity: u32) -> u32 {
    if first + count > capacity {
        request_spill();
    }
    return rows_after_append(first, count, capacity, 1);
}
