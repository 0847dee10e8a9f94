// The lists that carry work from culling to the rasteriser, as their producers see them.

import package::geometry::grid::{Queue, grid_rows};

const CULL_GROUP: u32 = 64;

struct RasterSetup {
    part_count: u32,
    // Capacities of the lists.
    parts: u32,
    clusters: u32,
    large_triangles: u32,
    strips: u32,
}

struct VisiblePart {
    part: u32,
    view: u32,
}

struct VisibleCluster {
    part: u32,
    // The view in the high half, and the cluster's number within its chunk in the low half.
    view_cluster: u32,
}

var<uniform> raster_setup: RasterSetup;
var<storage, read_write> part_queue: Queue;
var<storage, read_write> cluster_queue: Queue;
var<storage, read_write> strip_queue: Queue;
var<storage, read_write> spill_queue: Queue;
var<storage, read_write> large_demand: atomic<u32>;

// A culling list is full. Has `spill` draw the frame without lists, so that no caster is lost.
fn request_spill() {
    atomicStore(&spill_queue.rows, grid_rows(raster_setup.part_count));
}
