// Writes the parts that changed into their slots, so that an upload follows the changes alone.

import package::geometry::{grid::group_number, scene::Part};

const UPDATE_GROUP: u32 = 64;

struct PartUpdate {
    part: Part,
    slot: u32,
}

struct CommitCounts {
    part_updates: u32,
    deform_jobs: u32,
}

var<uniform> commit_counts: CommitCounts;
var<storage> part_updates: array<PartUpdate>;
var<storage, read_write> parts: array<Part>;

@compute @workgroup_size(UPDATE_GROUP)
fn update(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group_number(group) * UPDATE_GROUP + lane;
    if index < commit_counts.part_updates {
        parts[part_updates[index].slot] = part_updates[index].part;
    }
}
