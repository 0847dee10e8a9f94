// Draws one visible cluster in each workgroup.

import package::geometry::{grid::{FilledQueue, NONE, group_number}, scene::placements};
import package::raster::{
    cluster::draw_cluster,
    dirty::dirty_texels,
    large::{LANE_STEPS, RASTER_LANES, has_left_over, share_work_out},
    queues::{Visible, index_of, raster_setup, request_spill, slot_of, view_of},
    tiles::queue_tiles,
};

var<storage> cluster_queue: FilledQueue;
var<storage> visible_clusters: array<Visible>;

// The cluster's place in the list, until a lane has queued its tiles. Reading it back from here also
// keeps the compiler from holding the cluster's transform in registers all the while, which costs a tenth.
var<workgroup> untiled: atomic<u32>;

@compute @workgroup_size(RASTER_LANES)
fn raster_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group);
    if number >= min(cluster_queue.demand, raster_setup.clusters) {
        return;
    }
    if lane == 0 {
        atomicStore(&untiled, number);
    }
    let item = visible_clusters[number];
    share_work_out(cluster_queue.demand, LANE_STEPS);
    draw_cluster(placements[slot_of(item)], view_of(item), index_of(item), dirty_texels(view_of(item)), lane);
    if has_left_over {
        let place = atomicExchange(&untiled, NONE);
        if place != NONE && !queue_tiles(visible_clusters[place]) {
            request_spill();
        }
    }
}
