// The physical pages: who owns each, and every way in which that changes.
//
//   free -> base     a granted page is missing
//   free -> moving   a granted page has movers over it
//   base -> free     its content is stale, it left the window, or it was used least recently
//   moving -> free   its movers changed, its page is not granted, or base pages need the room

import package::geometry::commit::{MOVING_CHANGED, STATIC_CHANGED};
import package::pages::{
    invalidate::changes_at,
    table::{ENTRY_GRANTED, ENTRY_MIXED, PHYSICAL_BITS, PHYSICAL_MASK, levels, moving_of, paging},
    team::{TEAM_SIZE, team_barrier, team_sum},
};
import package::raster::view::in_window;

const SLOT_FREE: u32 = 0;
const SLOT_BASE: u32 = 1;
const SLOT_MOVING: u32 = 2;

// Pages unused for longer than the square of this many frames count as equally old.
const AGE_RADIX: u32 = 32;
const AGES: u32 = AGE_RADIX * AGE_RADIX;

// Slot i describes physical page i + 1. Fallback pages have the slots after the pool's.
struct Slot {
    page: vec2i,
    view: u32,
    role: u32,
    last_used: u32,
    // Kept, since the view may have another table by the time that the page is freed.
    entry: u32,
}

var<storage, read_write> slots: array<Slot>;
var<storage, read_write> page_table: array<u32>;
var<storage, read_write> free_pages: array<u32>;

var<workgroup> free_count: atomic<u32>;
var<workgroup> pages_by_age: array<atomic<u32>, AGES>;
var<workgroup> pages_by_era: array<atomic<u32>, AGE_RADIX>;
var<workgroup> tie_tickets: atomic<u32>;

fn release_moving(entry: u32) {
    let moving = moving_of(page_table[entry]);
    if moving != 0 {
        slots[moving - 1].role = SLOT_FREE;
        page_table[entry] &= ~(PHYSICAL_MASK << PHYSICAL_BITS);
    }
}

fn release_base(slot: u32, entry: u32) {
    release_moving(entry);
    slots[slot].role = SLOT_FREE;
    page_table[entry] = 0;
}

// Frees what no longer holds, and takes back last frame's grants.
fn retire(lane: u32, lanes: u32) {
    for (var i = lane; i < arrayLength(&slots); i += lanes) {
        let slot = slots[i];
        if slot.role != SLOT_BASE {
            continue;
        }
        let entry = slot.entry;
        let changed = changes_at(entry);
        let spoils_base = STATIC_CHANGED | select(0, MOVING_CHANGED, (page_table[entry] & ENTRY_MIXED) != 0);
        if levels[slot.view].flush != 0 || !in_window(slot.view, slot.page) || (changed & spoils_base) != 0 {
            release_base(i, entry);
            continue;
        }
        page_table[entry] &= ~ENTRY_GRANTED;
        if (changed & MOVING_CHANGED) != 0 {
            release_moving(entry);
        }
    }
}

// Frees the moving pages that serve no pixel, or all of them. Returns the base pages in the pool.
fn release_idle_moving(lane: u32, release_all: bool) -> u32 {
    var resident = 0u;
    for (var i = lane; i < paging.pool_pages; i += TEAM_SIZE) {
        let slot = slots[i];
        if slot.role == SLOT_BASE {
            resident++;
            if release_all || slot.last_used != paging.clock {
                release_moving(slot.entry);
            }
        }
    }
    return team_sum(lane, resident);
}

fn age_of(slot: Slot) -> u32 {
    return min(paging.clock - slot.last_used, AGES - 1);
}

// The age from which pages must go so that `count` do, and how many of exactly that age.
fn eviction_threshold(lane: u32, count: u32) -> vec2u {
    for (var age = lane; age < AGES; age += TEAM_SIZE) {
        atomicStore(&pages_by_age[age], 0);
        atomicStore(&pages_by_era[age % AGE_RADIX], 0);
    }
    workgroupBarrier();
    for (var i = lane; i < paging.pool_pages; i += TEAM_SIZE) {
        let slot = slots[i];
        if slot.role == SLOT_BASE && age_of(slot) != 0 {
            atomicAdd(&pages_by_age[age_of(slot)], 1);
            atomicAdd(&pages_by_era[age_of(slot) / AGE_RADIX], 1);
        }
    }
    workgroupBarrier();
    var left = count;
    var era = AGE_RADIX - 1;
    for (; era > 0 && atomicLoad(&pages_by_era[era]) < left; era--) {
        left -= atomicLoad(&pages_by_era[era]);
    }
    var age = (era + 1) * AGE_RADIX - 1;
    for (; age > 1 && atomicLoad(&pages_by_age[age]) < left; age--) {
        left -= atomicLoad(&pages_by_age[age]);
    }
    return vec2u(age, left);
}

// Evicts the `count` pages used least recently, and lists all that are then free.
fn gather_free(lane: u32, count: u32) {
    if lane == 0 {
        atomicStore(&free_count, 0);
        atomicStore(&tie_tickets, 0);
    }
    var threshold = vec2u(AGES, 0);
    if count != 0 {
        threshold = eviction_threshold(lane, count);
    }
    workgroupBarrier();
    for (var i = lane; i < paging.pool_pages; i += TEAM_SIZE) {
        let slot = slots[i];
        let age = age_of(slot);
        let evict = slot.role == SLOT_BASE
            && (age > threshold.x || (age == threshold.x && atomicAdd(&tie_tickets, 1) < threshold.y));
        if evict {
            release_base(i, slot.entry);
        }
        if evict || slot.role == SLOT_FREE {
            free_pages[atomicAdd(&free_count, 1)] = i + 1;
        }
    }
    team_barrier();
}

fn take_free_page() -> u32 {
    return free_pages[atomicSub(&free_count, 1) - 1];
}
