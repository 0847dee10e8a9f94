// Culls and draws a share of one instance in each workgroup, with no list in between. It runs only
// in a frame whose culling lists were too short. Drawing a cluster twice changes nothing.

import package::geometry::{grid::group_number, scene::{CHUNK_SIZE, Placement, chunks, placements}};
import package::raster::{
    cluster::draw_cluster,
    dirty::{dirty_texels, dirty_totals, dirty_views, touches_dirty},
    large::{LANE_STEPS, RASTER_LANES, has_left_over, share_work_out, steps_taken},
    queues::{SPILL_VIEWS, raster_setup, visible},
    tiles::queue_tiles,
    visible::{chunk_is_visible, cluster_texels, sight},
};

// Loop steps that a cluster takes a lane, beside those of its texels.
const STEPS_PER_CLUSTER: f32 = 16;

// Whether a lane has drawn all that it may, whether one left a triangle undrawn, and whether the
// tiles' list had no room for the cluster.
var<workgroup> is_spent: atomic<u32>;
var<workgroup> is_unfinished: atomic<u32>;
var<workgroup> is_refused: u32;

fn spill_cluster(placement: Placement, slot: u32, view: u32, cluster: u32, lane: u32) {
    var draws = workgroupUniformLoad(&is_spent) == 0;
    // Half the usual, since the lane has other clusters to draw.
    var most_steps = 0.5 * LANE_STEPS;
    loop {
        if draws {
            share_work_out(raster_setup.clusters, most_steps);
            draw_cluster(placement, view, cluster, dirty_texels(view), lane);
            steps_taken += STEPS_PER_CLUSTER;
            atomicOr(&is_spent, u32(steps_taken > 3 * LANE_STEPS));
            atomicOr(&is_unfinished, u32(has_left_over));
        }
        workgroupBarrier();
        if lane == 0 {
            is_refused = 0;
            if atomicExchange(&is_unfinished, 0) != 0 || !draws {
                is_refused = u32(!queue_tiles(visible(slot, cluster, view)));
            }
        }
        if workgroupUniformLoad(&is_refused) == 0 {
            break;
        }
        draws = true;
        most_steps = 1e30;
    }
}

@compute @workgroup_size(RASTER_LANES)
fn spill(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = group_number(group);
    if slot >= raster_setup.slot_count {
        return;
    }
    if lane == 0 {
        atomicStore(&is_spent, 0);
        atomicStore(&is_unfinished, 0);
    }
    let placement = placements[slot];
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
                    spill_cluster(placement, slot, view, cluster, lane);
                }
            }
        }
    }
}
