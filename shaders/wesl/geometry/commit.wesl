// What a commit brings, and what it tells the caches.
//
// A change is a box where an instance was or is: a placement of the cube from -1 to 1, with these
// flags in place of its model.

const STATIC_CHANGED: u32 = 1;
const MOVING_CHANGED: u32 = 2;
const MOVING_PRESENT: u32 = 4;

struct CommitCounts {
    commit: u32,
    slot_count: u32,
    // Of the listed slots, the first `placed` get a new placement, and the others hold movers.
    listed: u32,
    placed: u32,
    // So many of the first are not told as changes.
    untold: u32,
    deform_jobs: u32,
    stale_groups: u32,
    // Where the vertices that the host deformed start among the poses.
    first_host_word: u32,
}

var<uniform> commit_counts: CommitCounts;
