// Tests the clusters of one visible part in each workgroup.

import package::geometry::{
    grid::{FilledQueue, group_number, rows_after_append},
    scene::{CHUNK_SIZE, parts},
};
import package::raster::{
    dirty::{dirty_texels, touches_dirty},
    queues::{TILE_SHIFT, VisibleCluster, VisiblePart, cluster_queue, raster_setup, request_spill, visible_cluster},
    view::Rect,
    visible::cluster_texels,
};

// Lists a cluster once for each tile that it touches, as the hardware rasteriser needs.
override BINS_INTO_TILES: bool;

var<storage> part_queue: FilledQueue;
var<storage> visible_parts: array<VisiblePart>;
var<storage, read_write> visible_clusters: array<VisibleCluster>;

fn append(item: VisibleCluster) {
    let slot = atomicAdd(&cluster_queue.demand, 1);
    if slot >= raster_setup.clusters {
        request_spill();
        return;
    }
    visible_clusters[slot] = item;
    let rows = rows_after_append(slot, 1, raster_setup.clusters, 1);
    if rows != 0 {
        atomicMax(&cluster_queue.rows, rows);
    }
}

@compute @workgroup_size(CHUNK_SIZE)
fn cull_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= min(part_queue.demand, raster_setup.parts) {
        return;
    }
    let item = visible_parts[number];
    let part = parts[item.part];
    let texels = cluster_texels(part, item.view, lane);
    if !touches_dirty(item.view, part.chunk_layer & 1, texels) {
        return;
    }
    if !BINS_INTO_TILES {
        append(visible_cluster(item.part, item.view, lane, vec2i()));
        return;
    }
    let origin = dirty_texels(item.view).low;
    let tiles = Rect((texels.low - origin) >> vec2u(TILE_SHIFT), (texels.high - origin) >> vec2u(TILE_SHIFT));
    for (var y = tiles.low.y; y <= tiles.high.y; y++) {
        for (var x = tiles.low.x; x <= tiles.high.x; x++) {
            let low = origin + (vec2i(x, y) << vec2u(TILE_SHIFT));
            let inside = Rect(max(texels.low, low), min(texels.high, low + (1i << TILE_SHIFT) - 1));
            if touches_dirty(item.view, part.chunk_layer & 1, inside) {
                append(visible_cluster(item.part, item.view, lane, vec2i(x, y)));
            }
        }
    }
}
