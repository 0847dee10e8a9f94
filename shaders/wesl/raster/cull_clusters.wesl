// Tests the clusters of one listed chunk in each workgroup.

import package::geometry::{grid::{FilledQueue, group_number}, scene::{CHUNK_SIZE, chunks, placements}};
import package::raster::{
    dirty::{dirty_texels, touches_dirty},
    queues::{BINS_INTO_TILES, TILE_SHIFT, Visible, index_of, queue_clusters, raster_setup, slot_of, view_of, visible},
    view::Rect,
    visible::cluster_texels,
};

var<storage> chunk_queue: FilledQueue;
var<storage> visible_chunks: array<Visible>;
var<storage, read_write> visible_clusters: array<Visible>;
var<storage, read_write> visible_tiles: array<vec2i>;

fn append(item: Visible, tile: vec2i) {
    let place = queue_clusters(1);
    if place < raster_setup.clusters {
        visible_clusters[place] = item;
        if BINS_INTO_TILES {
            visible_tiles[place] = tile;
        }
    }
}

@compute @workgroup_size(CHUNK_SIZE)
fn cull_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= min(chunk_queue.demand, raster_setup.chunks) {
        return;
    }
    let item = visible_chunks[number];
    let view = view_of(item);
    let chunk = chunks[index_of(item)];
    let placement = placements[slot_of(item)];
    if lane >= chunk.cluster_count {
        return;
    }
    let texels = cluster_texels(placement, view, chunk.first_cluster + lane);
    if !touches_dirty(view, placement.model_layer & 1, texels) {
        return;
    }
    let cluster = visible(slot_of(item), chunk.first_cluster + lane, view);
    if !BINS_INTO_TILES {
        append(cluster, vec2i());
        return;
    }
    let origin = dirty_texels(view).low;
    let tiles = Rect((texels.low - origin) >> vec2u(TILE_SHIFT), (texels.high - origin) >> vec2u(TILE_SHIFT));
    for (var y = tiles.low.y; y <= tiles.high.y; y++) {
        for (var x = tiles.low.x; x <= tiles.high.x; x++) {
            let low = origin + (vec2i(x, y) << vec2u(TILE_SHIFT));
            let inside = Rect(max(texels.low, low), min(texels.high, low + (1i << TILE_SHIFT) - 1));
            if touches_dirty(view, placement.model_layer & 1, inside) {
                append(cluster, vec2i(x, y));
            }
        }
    }
}
