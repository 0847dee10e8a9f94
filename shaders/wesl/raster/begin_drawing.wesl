// Starts culling for every view that has dirty pages, and empties those pages meanwhile.
//
// A large scene starts from its groups of instances, and a small one from the instances themselves.

import package::geometry::{grid::group_number, scene::GROUP_SIZE};
import package::raster::{
    clear::{clear_some, clears_per_page},
    dirty::{dirty_totals, dirty_views},
    instances::cull_group,
    queues::{Visible, queue_groups, raster_setup, visible},
    visible::group_is_visible,
};

var<storage, read_write> visible_groups: array<Visible>;

@compute @workgroup_size(GROUP_SIZE)
fn begin_drawing(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(id);
    let culling = dirty_totals.views * raster_setup.groups_per_view;
    if number >= culling {
        if number - culling < dirty_totals.pages * clears_per_page() {
            clear_some(number - culling, lane, GROUP_SIZE);
        }
        return;
    }
    let view = dirty_views[number / raster_setup.groups_per_view];
    if raster_setup.tests_groups == 0 {
        cull_group(number % raster_setup.groups_per_view, view, lane);
        return;
    }
    let group = (number % raster_setup.groups_per_view) * GROUP_SIZE + lane;
    if group * GROUP_SIZE < raster_setup.slot_count && (group_is_visible(group, 0, view) || group_is_visible(group, 1, view)) {
        let place = queue_groups(1);
        if place < raster_setup.groups {
            visible_groups[place] = visible(0, group, view);
        }
    }
}
