// Tests a group's instances, a lane for each, and lists the visible ones at their level of detail.

import package::geometry::scene::{CHUNK_SIZE, GROUP_SIZE, placements};
import package::raster::{
    queues::{BINS_INTO_TILES, Visible, queue_chunks, queue_clusters, raster_setup, visible},
    visible::{Sighting, sight},
};

// Up to so many clusters of an instance that is small against a page are listed with no test.
const FEW_CLUSTERS: u32 = 16;

var<storage, read_write> visible_chunks: array<Visible>;
var<storage, read_write> visible_clusters: array<Visible>;

// For chunks, and for clusters. A workgroup asks each queue only once.
var<workgroup> items_wanted: array<atomic<u32>, 2>;
var<workgroup> first_places: array<u32, 2>;

fn cull_group(group: u32, view: u32, lane: u32) {
    if lane < 2 {
        atomicStore(&items_wanted[lane], 0);
    }
    let slot = group * GROUP_SIZE + lane;
    var seen: Sighting;
    if slot < raster_setup.slot_count {
        seen = sight(placements[slot], view);
    }
    let clusters = seen.detail.cluster_count;
    let lists_clusters = !BINS_INTO_TILES && clusters <= select(1, FEW_CLUSTERS, seen.is_small);
    let count = select((clusters + CHUNK_SIZE - 1) / CHUNK_SIZE, clusters, lists_clusters);
    workgroupBarrier();
    var first = 0u;
    if count != 0 {
        first = atomicAdd(&items_wanted[u32(lists_clusters)], count);
    }
    workgroupBarrier();
    if lane == 0 && atomicLoad(&items_wanted[0]) != 0 {
        first_places[0] = queue_chunks(atomicLoad(&items_wanted[0]));
    }
    // In another subgroup, so that neither waits for the other.
    if lane == GROUP_SIZE - 1 && atomicLoad(&items_wanted[1]) != 0 {
        first_places[1] = queue_clusters(atomicLoad(&items_wanted[1]));
    }
    workgroupBarrier();
    for (var i = 0u; i < count; i++) {
        let place = first_places[u32(lists_clusters)] + first + i;
        if lists_clusters && place < raster_setup.clusters {
            visible_clusters[place] = visible(slot, seen.detail.first_cluster + i, view);
        } else if !lists_clusters && place < raster_setup.chunks {
            visible_chunks[place] = visible(slot, seen.detail.first_chunk + i, view);
        }
    }
}
