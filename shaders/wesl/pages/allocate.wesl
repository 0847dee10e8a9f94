// Gives physical pages to this frame's requests, and schedules those that must be drawn.

import package::geometry::commit::MOVING_PRESENT;
import package::pages::{
    cover::{choose_cover, granted},
    invalidate::changes_at,
    report::{PageCounters, page_report},
    requests::{request_count, requests},
    slots::{SLOT_BASE, SLOT_MOVING, Slot, gather_free, page_table, release_idle_moving, retire, slots, take_free_page},
    table::{ENTRY_GRANTED, ENTRY_MIXED, PHYSICAL_BITS, base_of, is_fallback, levels, moving_of, paging},
    team::{TEAM_SIZE, team_barrier, team_sum},
};
import package::raster::{
    schedule::{begin_schedule, end_schedule, forget_schedule, raster_demand, schedule_page},
    view::{id_entry, id_page, id_view},
};

var<workgroup> shared_count: u32;
var<workgroup> moving_tickets: atomic<u32>;
var<workgroup> moving_only_count: atomic<u32>;

// What the granted pages in the pool have and lack.
struct Needs {
    pooled: u32,
    missing: u32,
    moving_kept: u32,
    moving_missing: u32,
}

fn lacks_movers(entry: u32) -> bool {
    let value = page_table[entry];
    return (changes_at(entry) & MOVING_PRESENT) != 0 && moving_of(value) == 0 && (value & ENTRY_MIXED) == 0;
}

// Marks the granted pages as used, which keeps them from eviction.
fn touch_granted(lane: u32, count: u32) -> Needs {
    // No count passes 15 bits, so two share a sum.
    var bases = 0u;
    var layers = 0u;
    for (var i = lane; i < count; i += TEAM_SIZE) {
        let entry = id_entry(granted[i]);
        let value = page_table[entry];
        if value != 0 {
            slots[base_of(value) - 1].last_used = paging.clock;
        }
        if !is_fallback(id_view(granted[i])) {
            bases += 1 | (u32(value == 0) << 16);
            layers += u32(moving_of(value) != 0) | (u32(lacks_movers(entry)) << 16);
        }
    }
    bases = team_sum(lane, bases);
    layers = team_sum(lane, layers);
    return Needs(bases & 0xffff, bases >> 16, layers & 0xffff, layers >> 16);
}

// The first `new_moving` pages that lack their movers get a page for them. The others are mixed.
fn assign(id: u32, new_moving: u32) {
    let view = id_view(id);
    let entry = id_entry(id);
    var value = page_table[entry];
    var draw = vec2u();
    var clear = vec2u();
    if value == 0 {
        value = paging.pool_pages + levels[view].reserved + 1;
        if !is_fallback(view) {
            value = take_free_page();
        }
        slots[value - 1] = Slot(id_page(id), view, SLOT_BASE, paging.clock, entry);
        draw.x = value;
        clear.x = value;
    }
    if lacks_movers(entry) {
        if !is_fallback(view) && atomicAdd(&moving_tickets, 1) < new_moving {
            draw.y = take_free_page();
            clear.y = draw.y;
            slots[draw.y - 1] = Slot(id_page(id), view, SLOT_MOVING, paging.clock, entry);
            value |= draw.y << PHYSICAL_BITS;
        } else {
            draw.y = base_of(value);
            value |= ENTRY_MIXED;
        }
    }
    page_table[entry] = value | ENTRY_GRANTED;
    if any(draw != vec2u()) {
        schedule_page(id, draw, clear);
        if draw.x == 0 {
            atomicAdd(&moving_only_count, 1);
        }
    }
}

@compute @workgroup_size(TEAM_SIZE)
fn allocate(@builtin(local_invocation_index) lane: u32) {
    if paging.marking_retires == 0 {
        forget_schedule(lane, TEAM_SIZE);
        retire(lane, TEAM_SIZE);
    }
    begin_schedule(lane);
    if lane == 0 {
        shared_count = atomicExchange(&request_count, 0);
        atomicStore(&moving_tickets, 0);
        atomicStore(&moving_only_count, 0);
    }
    storageBarrier();
    let requested = workgroupUniformLoad(&shared_count);

    let granted_pages = choose_cover(lane, requested);
    var needs = touch_granted(lane, granted_pages);

    // Moving pages only save time, so they get what the base pages leave.
    let room = min(paging.pool_pages - needs.pooled, paging.max_moving_pages);
    let crowded = needs.moving_kept > room;
    let resident = release_idle_moving(lane, crowded);
    if crowded {
        needs = touch_granted(lane, granted_pages);
    }
    let new_moving = min(needs.moving_missing, room - needs.moving_kept);
    let wanted = resident + needs.missing + needs.moving_kept + new_moving;
    let evicted = wanted - min(wanted, paging.pool_pages);
    if needs.missing + new_moving != 0 {
        gather_free(lane, evicted);
    }

    for (var i = lane; i < granted_pages; i += TEAM_SIZE) {
        assign(granted[i], new_moving);
    }
    team_barrier();

    var overflow = 0u;
    for (var i = lane; i < requested; i += TEAM_SIZE) {
        overflow += u32((page_table[id_entry(requests[i])] & ENTRY_GRANTED) == 0);
    }
    overflow = team_sum(lane, overflow);
    if lane == 0 {
        page_report.last_raster = raster_demand();
        page_report.pages = PageCounters(
            requested,
            resident + needs.missing - evicted,
            end_schedule(),
            evicted,
            overflow,
            needs.moving_kept + new_moving,
            atomicLoad(&moving_only_count),
        );
    }
}
