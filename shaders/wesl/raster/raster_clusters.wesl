// Draws one visible cluster in each workgroup.

import package::geometry::{grid::{FilledQueue, group_number}, scene::placements};
import package::raster::{cluster::draw_cluster, large::RASTER_LANES, queues::{Visible, index_of, raster_setup, slot_of, view_of}};

var<storage> cluster_queue: FilledQueue;
var<storage> visible_clusters: array<Visible>;

@compute @workgroup_size(RASTER_LANES)
fn raster_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number < min(cluster_queue.demand, raster_setup.clusters) {
        let item = visible_clusters[number];
        draw_cluster(placements[slot_of(item)], view_of(item), index_of(item), lane, cluster_queue.demand);
    }
}
