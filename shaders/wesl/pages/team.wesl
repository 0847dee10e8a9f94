// Allocation runs as one workgroup, whose barriers cost far less than a dispatch for each step.
// These are its means to count and to agree.

override TEAM_SIZE: u32;

var<workgroup> team_total: atomic<u32>;

fn team_barrier() {
    storageBarrier();
    workgroupBarrier();
}

// The sum of every lane's `value`. Also a barrier.
fn team_sum(lane: u32, value: u32) -> u32 {
    if lane == 0 {
        atomicStore(&team_total, 0);
    }
    workgroupBarrier();
    if value != 0 {
        atomicAdd(&team_total, value);
    }
    team_barrier();
    return workgroupUniformLoad(&team_total);
}
