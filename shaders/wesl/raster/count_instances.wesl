// Turns the list of visible clusters into the arguments of one draw.

import package::geometry::{grid::FilledQueue, scene::CLUSTER_SIZE};
import package::raster::queues::raster_setup;

var<storage> cluster_queue: FilledQueue;
var<storage, read_write> cluster_draw: vec4u;

@compute @workgroup_size(1)
fn count_instances() {
    cluster_draw = vec4u(3 * CLUSTER_SIZE, min(cluster_queue.demand, raster_setup.clusters), 0, 0);
}
