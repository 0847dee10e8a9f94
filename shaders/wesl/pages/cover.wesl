// Chooses the pages to grant. If the requests fit, it is those. If not, each request is covered by
// an ancestor, so that a full pool costs resolution and never a shadow.
//
// Pressure is counted in steps. Each step moves the requests of one level up by one, finest level
// first, so resolution falls a little at a time and no coarse level gives way before a fine one.

import package::pages::{
    requests::{requests, stamp},
    slots::page_table,
    table::{MAX_LEVELS, ancestor, is_fallback, levels, paging},
    team::{TEAM_SIZE, team_barrier, team_sum},
};
import package::raster::view::{id_entry, id_view};

// At this pressure every request has reached the fallback page.
const MAX_PRESSURE: u32 = MAX_LEVELS * MAX_LEVELS;
// Frames for which less pressure must do before it falls. Demand that hovers around the pool's
// size would otherwise switch a level's resolution back and forth.
const CALM_FRAMES: u32 = 30;

struct Pressure {
    steps: u32,
    calm_frames: u32,
    // The most steps needed during the calm frames.
    calm_peak: u32,
}

var<storage, read_write> pressure: Pressure;
var<storage, read_write> granted: array<u32>;

var<workgroup> granted_count: atomic<u32>;
var<workgroup> extra_tickets: atomic<u32>;
var<workgroup> held: Pressure;
var<private> covers_tried: u32;

struct Cover {
    // Pages that it takes from the pool, and pages that would have to be drawn.
    pooled: u32,
    missing: u32,
}

fn under_pressure(id: u32, steps: u32) -> u32 {
    if steps == 0 {
        return id;
    }
    return ancestor(id, (steps + MAX_LEVELS - 1 - levels[id_view(id)].rank) / MAX_LEVELS);
}

fn is_resident(id: u32) -> bool {
    return page_table[id_entry(id)] != 0;
}

fn grant(id: u32) {
    let index = atomicAdd(&granted_count, 1);
    // A cover that overruns the list does not fit the pool, and is not the last one tried.
    if index < arrayLength(&granted) {
        granted[index] = id;
    }
}

// Fills `granted` with the cover at a pressure. A page that is missing is replaced by its nearest
// resident ancestor, or by the one `deferral` levels up.
fn try_cover(lane: u32, count: u32, steps: u32, deferral: u32) -> Cover {
    covers_tried++;
    if lane == 0 {
        atomicStore(&granted_count, 0);
    }
    workgroupBarrier();
    var cover: Cover;
    for (var i = lane; i < count; i += TEAM_SIZE) {
        var id = under_pressure(requests[i], steps);
        for (var level = 0u; level < deferral && !is_resident(id); level++) {
            id = ancestor(id, 1);
        }
        // The requests themselves are distinct already.
        if (steps == 0 && deferral == 0) || stamp(id, covers_tried) {
            grant(id);
            cover.pooled += u32(!is_fallback(id_view(id)));
            cover.missing += u32(!is_resident(id));
        }
    }
    return Cover(team_sum(lane, cover.pooled), team_sum(lane, cover.missing));
}

// Bisects between a pressure that does not fit and one that does.
fn least_pressure(lane: u32, count: u32) -> u32 {
    var too_low = 0u;
    var enough = MAX_PRESSURE;
    while enough - too_low > 1 {
        let middle = (too_low + enough) / 2;
        if try_cover(lane, count, middle, 0).pooled <= paging.pool_pages {
            enough = middle;
        } else {
            too_low = middle;
        }
    }
    return enough;
}

// Pressure rises at once. It falls after a calm spell, or at once if the requests fit with ease.
fn next_pressure(last: Pressure, needed: u32, demand: u32) -> Pressure {
    if needed >= last.steps || 4 * demand <= 3 * paging.pool_pages {
        return Pressure(needed, 0, 0);
    }
    let peak = max(last.calm_peak, needed);
    if last.calm_frames + 1 == CALM_FRAMES {
        return Pressure(peak, 0, 0);
    }
    return Pressure(last.steps, last.calm_frames + 1, peak);
}

// Spends at most half of the draw cap on coarse stand-ins, and the rest on pages that are wanted.
fn defer_pages(lane: u32, count: u32, steps: u32) {
    var too_low = 0u;
    var enough = MAX_LEVELS;
    while enough - too_low > 1 {
        let middle = (too_low + enough) / 2;
        if try_cover(lane, count, steps, middle).missing <= paging.draw_cap / 2 {
            enough = middle;
        } else {
            too_low = middle;
        }
    }
    if lane == 0 {
        atomicStore(&extra_tickets, 0);
    }
    let cover = try_cover(lane, count, steps, enough);
    let extra = min(paging.draw_cap - min(cover.missing, paging.draw_cap), paging.pool_pages - cover.pooled);
    for (var i = lane; i < count; i += TEAM_SIZE) {
        let id = under_pressure(requests[i], steps);
        if stamp(id, covers_tried) && atomicAdd(&extra_tickets, 1) < extra {
            grant(id);
        }
    }
    team_barrier();
}

// Fills `granted`, and returns its length.
fn choose_cover(lane: u32, count: u32) -> u32 {
    if lane == 0 {
        held = pressure;
    }
    let last = workgroupUniformLoad(&held);
    var cover = try_cover(lane, count, 0, 0);
    var needed = 0u;
    if cover.pooled > paging.pool_pages {
        needed = least_pressure(lane, count);
    }
    var next = next_pressure(last, needed, cover.pooled);
    if next.steps != 0 {
        cover = try_cover(lane, count, next.steps, 0);
        // More pressure nearly always needs fewer pages, but a step can split a shared page.
        if cover.pooled > paging.pool_pages {
            next = Pressure(needed, 0, 0);
            cover = try_cover(lane, count, needed, 0);
        }
    }
    if lane == 0 {
        pressure = next;
    }
    if cover.missing > paging.draw_cap {
        defer_pages(lane, count, next.steps);
    }
    return workgroupUniformLoad(&granted_count);
}
