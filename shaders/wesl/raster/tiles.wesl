// Clusters that are drawn tile by tile, since one lane would else have too much to draw.
//
// A loop that runs too long stalls a GPU, and Mesa's software driver ends a lane's loops after
// 65,535 steps without a word. Within a tile, no triangle takes long.

import package::geometry::{grid::{Queue, rows_after_append}, scene::placements};
import package::raster::{
    queues::{Visible, index_of, raster_setup, slot_of, view_of},
    view::{Rect, is_empty},
    visible::cluster_texels,
};

// A tile has 2^CLUSTER_TILE_SHIFT texels on a side.
const CLUSTER_TILE_SHIFT: u32 = 6;
// An entry of the list stands for up to so many tiles, one for each layer of the dispatch.
const TILES_PER_ENTRY: u32 = 256;

struct TiledCluster {
    item: Visible,
    // Counted row by row over the cluster's texels.
    first_tile: u32,
}

var<storage, read_write> tile_queue: Queue;
var<storage, read_write> tiled_clusters: array<TiledCluster>;

fn texels_of_item(item: Visible) -> Rect {
    return cluster_texels(placements[slot_of(item)], view_of(item), index_of(item));
}

fn tiles_across(texels: Rect) -> vec2u {
    return select((vec2u(texels.high - texels.low) >> vec2u(CLUSTER_TILE_SHIFT)) + 1, vec2u(), is_empty(texels));
}

// False if the list is full.
fn queue_tiles(item: Visible) -> bool {
    let across = tiles_across(texels_of_item(item));
    let count = (across.x * across.y + TILES_PER_ENTRY - 1) / TILES_PER_ENTRY;
    let first = atomicAdd(&tile_queue.demand, count);
    for (var i = 0u; i < count && first + i < raster_setup.tiled_clusters; i++) {
        tiled_clusters[first + i] = TiledCluster(item, i * TILES_PER_ENTRY);
    }
    atomicMax(&tile_queue.rows, rows_after_append(first, count, raster_setup.tiled_clusters, 1));
    atomicMax(&tile_queue.layers, min(across.x * across.y, TILES_PER_ENTRY));
    return first + count <= raster_setup.tiled_clusters;
}
