// Draws one visible cluster in each workgroup.

import package::geometry::{grid::{FilledQueue, group_number}, scene::{CLUSTER_SIZE, parts}};
import package::raster::{cluster::draw_cluster, queues::{VisibleCluster, raster_setup}};

var<storage> cluster_queue: FilledQueue;
var<storage> visible_clusters: array<VisibleCluster>;

@compute @workgroup_size(CLUSTER_SIZE)
fn raster_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number < min(cluster_queue.demand, raster_setup.clusters) {
        let item = visible_clusters[number];
        draw_cluster(parts[item.part], item.view_cluster >> 16, item.view_cluster & 0xffff, lane);
    }
}
