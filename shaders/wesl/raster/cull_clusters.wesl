// Tests the clusters of one visible part in each workgroup.

import package::geometry::{
    grid::{FilledQueue, group_number, rows_after_append},
    scene::{CHUNK_SIZE, parts},
};
import package::raster::{
    queues::{VisibleCluster, VisiblePart, cluster_queue, raster_setup, request_spill},
    visible::cluster_is_visible,
};

var<storage> part_queue: FilledQueue;
var<storage> visible_parts: array<VisiblePart>;
var<storage, read_write> visible_clusters: array<VisibleCluster>;

@compute @workgroup_size(CHUNK_SIZE)
fn cull_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= min(part_queue.demand, raster_setup.parts) {
        return;
    }
    let item = visible_parts[number];
    if !cluster_is_visible(parts[item.part], item.view, lane) {
        return;
    }
    let slot = atomicAdd(&cluster_queue.demand, 1);
    if slot >= raster_setup.clusters {
        request_spill();
        return;
    }
    visible_clusters[slot] = VisibleCluster(item.part, (item.view << 16) | lane);
    let rows = rows_after_append(slot, 1, raster_setup.clusters, 1);
    if rows != 0 {
        atomicMax(&cluster_queue.rows, rows);
    }
}
