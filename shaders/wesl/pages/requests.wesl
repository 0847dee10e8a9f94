// Sets of pages, kept as a list and a stamp on each entry. A new stamp makes a new, empty set, so
// nothing is ever cleared.

import package::pages::table::paging;
import package::raster::view::id_entry;

// Stamps that one frame may use: one for its requests, and one for each cover tried.
const STAMPS_PER_FRAME: u32 = 32;

var<storage, read_write> stamps: array<atomic<u32>>;
var<storage, read_write> request_count: atomic<u32>;
// Long enough for every page there is.
var<storage, read_write> requests: array<u32>;

// Whether the page was not yet in the frame's set number `set_number`.
fn stamp(id: u32, set_number: u32) -> bool {
    let value = paging.clock * STAMPS_PER_FRAME + set_number;
    return atomicExchange(&stamps[id_entry(id)], value) != value;
}

fn has_stamp(id: u32, set_number: u32) -> bool {
    return atomicLoad(&stamps[id_entry(id)]) == paging.clock * STAMPS_PER_FRAME + set_number;
}

fn request(id: u32) {
    if !has_stamp(id, 0) && stamp(id, 0) {
        requests[atomicAdd(&request_count, 1)] = id;
    }
}
