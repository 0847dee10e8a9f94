// Culls and draws one part in each workgroup, with no list in between. It runs only in a frame
// whose culling lists were too short. Drawing a cluster twice changes nothing.

import package::geometry::{grid::group_number, scene::{CLUSTER_SIZE, chunks, parts}};
import package::raster::{
    cluster::draw_cluster,
    dirty::{dirty_totals, dirty_views, touches_dirty},
    queues::{SPILL_LAYERS, raster_setup},
    visible::{cluster_texels, part_is_visible},
};

@compute @workgroup_size(CLUSTER_SIZE)
fn spill(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group) >= raster_setup.part_count {
        return;
    }
    let part = parts[group_number(group)];
    for (var i = group.z; i < dirty_totals.views; i += SPILL_LAYERS) {
        let view = dirty_views[i];
        if !part_is_visible(part, view) {
            continue;
        }
        for (var number = 0u; number < chunks[part.chunk_layer >> 1].cluster_count; number++) {
            if touches_dirty(view, part.chunk_layer & 1, cluster_texels(part, view, number)) {
                draw_cluster(part, view, number, lane);
                workgroupBarrier();
            }
        }
    }
}
