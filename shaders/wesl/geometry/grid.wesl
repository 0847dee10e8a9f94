// Lists of work laid over a 2D dispatch: one dimension holds only 65,535 workgroups.

const GRID_WIDTH: u32 = 512;
const NONE: u32 = 0xffffffff;

fn group_number(group: vec3u) -> u32 {
    return group.y * GRID_WIDTH + group.x;
}

fn grid_rows(groups: u32) -> u32 {
    return (groups + GRID_WIDTH - 1) / GRID_WIDTH;
}

// The length of a list that a kernel appends to, behind the indirect arguments of its consumer.
struct Queue {
    columns: u32,
    rows: atomic<u32>,
    layers: atomic<u32>,
    // Keeps counting past the list's capacity.
    demand: atomic<u32>,
}

// A finished `Queue`, as its consumer reads it.
struct FilledQueue {
    columns: u32,
    rows: u32,
    layers: u32,
    demand: u32,
}

// The rows that a queue needs once it holds `count` more items from `first`. Zero where an earlier
// item has already asked for as many, which saves nearly every append its second atomic.
fn rows_after_append(first: u32, count: u32, capacity: u32, items_per_group: u32) -> u32 {
    let row = GRID_WIDTH * items_per_group;
    let before = (first + row - 1) / row;
    let after = (min(first + count, capacity) + row - 1) / row;
    return select(0, after, after > before);
}
