// Culls and draws a share of one instance in each workgroup, with no list in between. It runs only
// in a frame whose culling lists were too short. Drawing a cluster twice changes nothing.

import package::geometry::{grid::group_number, scene::{CHUNK_SIZE, chunks, placements}};
import package::raster::{
    cluster::draw_cluster,
    dirty::{dirty_totals, dirty_views, touches_dirty},
    large::RASTER_LANES,
    queues::{SPILL_VIEWS, raster_setup},
    visible::{chunk_is_visible, cluster_texels, sight},
};

@compute @workgroup_size(RASTER_LANES)
fn spill(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group) >= raster_setup.slot_count {
        return;
    }
    let placement = placements[group_number(group)];
    let shares = raster_setup.spill_shares;
    for (var i = group.z / shares; i < dirty_totals.views; i += SPILL_VIEWS) {
        let view = dirty_views[i];
        let detail = sight(placement, view).detail;
        for (var number = group.z % shares; number * CHUNK_SIZE < detail.cluster_count; number += shares) {
            if !chunk_is_visible(placement, view, detail.first_chunk + number) {
                continue;
            }
            let chunk = chunks[detail.first_chunk + number];
            for (var cluster = chunk.first_cluster; cluster < chunk.first_cluster + chunk.cluster_count; cluster++) {
                if touches_dirty(view, placement.model_layer & 1, cluster_texels(placement, view, cluster)) {
                    draw_cluster(placement, view, cluster, lane, raster_setup.clusters);
                    workgroupBarrier();
                }
            }
        }
    }
}
