// Draws one tile of a cluster in each workgroup. Drawing a texel twice changes nothing.

import package::geometry::{grid::{FilledQueue, group_number}, scene::placements};
import package::raster::{
    cluster::draw_cluster,
    dirty::touches_dirty,
    large::{RASTER_LANES, draw_all_in_lanes},
    queues::{index_of, raster_setup, slot_of, view_of},
    tiles::{CLUSTER_TILE_SHIFT, TiledCluster, texels_of_item, tiles_across},
    view::Rect,
};

var<storage> tile_queue: FilledQueue;
var<storage> tiled_clusters: array<TiledCluster>;

@compute @workgroup_size(RASTER_LANES)
fn raster_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group) >= min(tile_queue.demand, raster_setup.tiled_clusters) {
        return;
    }
    let item = tiled_clusters[group_number(group)].item;
    let number = tiled_clusters[group_number(group)].first_tile + group.z;
    let placement = placements[slot_of(item)];
    let texels = texels_of_item(item);
    let across = tiles_across(texels).x;
    let low = texels.low + vec2i(vec2u(number % across, number / across) << vec2u(CLUSTER_TILE_SHIFT));
    let tile = Rect(low, min(low + (1i << CLUSTER_TILE_SHIFT) - 1, texels.high));
    if touches_dirty(view_of(item), placement.model_layer & 1, tile) {
        draw_all_in_lanes();
        draw_cluster(placement, view_of(item), index_of(item), tile, lane);
    }
}
