// Tests the instances of one visible group in each workgroup.

import package::geometry::{grid::{FilledQueue, group_number}, scene::GROUP_SIZE};
import package::raster::{instances::cull_group, queues::{Visible, index_of, raster_setup, view_of}};

var<storage> group_queue: FilledQueue;
var<storage> visible_groups: array<Visible>;

@compute @workgroup_size(GROUP_SIZE)
fn cull_instances(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group) < min(group_queue.demand, raster_setup.groups) {
        let item = visible_groups[group_number(group)];
        cull_group(index_of(item), view_of(item), lane);
    }
}
