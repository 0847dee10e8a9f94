// Lists the pages of the maps that are to be drawn. Every page has its own fixed physical one: the
// cascades' come first, then the baked map's, the lamps', and the cascades' moving layers.

import package::cascades::cascade::{
    DRAWS_MIXED, DRAWS_STATIC, HAS_MOVING_LAYER, WAS_LOADED, cascade_setup, cascade_work, visible_range,
};
import package::pages::{
    report::{PageCounters, page_report},
    slots::{SLOT_BASE, SLOT_FREE, SLOT_MOVING, Slot, page_table, slots},
    table::{ENTRY_GRANTED, PHYSICAL_BITS, levels},
    team::{TEAM_SIZE, team_barrier},
};
import package::raster::{
    schedule::{begin_schedule, end_schedule, forget_schedule, keep_schedule, raster_demand, schedule_filled_page, schedule_page},
    view::{entry_of, page_id, views},
};

// Lanes that share a lamp's map, which is small.
const LAMP_CREW: u32 = 8;

var<workgroup> work_has_changed: u32;

fn pages_in(view: u32) -> u32 {
    return u32(views[view].window_size * views[view].window_size);
}

// `works` is the map's work in this frame and in the last.
fn schedule_map(lane: u32, lanes: u32, view: u32, works: vec2u) {
    let work = works.x;
    let size = views[view].window_size;
    let per_cascade = u32(cascade_setup.window_size * cascade_setup.window_size);
    let first_moving = arrayLength(&slots) - cascade_setup.count * per_cascade;
    for (var i = lane; i < pages_in(view); i += lanes) {
        let page = views[view].window_origin + vec2i(i32(i) % size, i32(i) / size);
        let base = levels[view].reserved + i + 1;
        let moving = select(0, first_moving + base, (work & HAS_MOVING_LAYER) != 0);
        page_table[entry_of(view, page)] = base | (moving << PHYSICAL_BITS) | ENTRY_GRANTED;
        slots[base - 1] = Slot(page, view, SLOT_BASE, 0, entry_of(view, page));
        if ((work | works.y) & HAS_MOVING_LAYER) != 0 {
            slots[first_moving + base - 1] = Slot(page, view, select(SLOT_FREE, SLOT_MOVING, moving != 0), 0, entry_of(view, page));
        }
        let clear = vec2u(select(0, base, (work & DRAWS_STATIC) != 0), moving);
        if any(clear != vec2u()) {
            schedule_page(page_id(view, page), select(clear, vec2u(base), (work & DRAWS_MIXED) != 0), clear);
        } else if (work & WAS_LOADED) != 0 {
            schedule_filled_page(page_id(view, page), base);
        }
    }
}

@compute @workgroup_size(TEAM_SIZE)
fn schedule_cascades(@builtin(local_invocation_index) lane: u32) {
    var counters: PageCounters;
    if lane == 0 {
        work_has_changed = cascade_setup.lamps_changed;
        for (var view = 0u; view < cascade_setup.view_count; view++) {
            let work = cascade_work[view];
            let moving = select(0, pages_in(view), (work.x & HAS_MOVING_LAYER) != 0);
            work_has_changed |= work.x ^ work.y;
            counters.moving += moving;
            counters.rendered_moving_only += select(moving, 0, (work.x & DRAWS_STATIC) != 0);
        }
        counters.requested = cascade_setup.pages_in_use;
        counters.resident = counters.requested;
        atomicStore(&visible_range[0], 0);
        atomicStore(&visible_range[1], 0);
    }
    if workgroupUniformLoad(&work_has_changed) == 0 {
        keep_schedule(lane);
    } else {
        forget_schedule(lane, TEAM_SIZE);
        begin_schedule(lane);
        team_barrier();
        for (var view = 0u; view < cascade_setup.view_count; view++) {
            schedule_map(lane, TEAM_SIZE, view, cascade_work[view]);
        }
        for (var view = cascade_setup.view_count + lane / LAMP_CREW; view < arrayLength(&views); view += TEAM_SIZE / LAMP_CREW) {
            schedule_map(lane % LAMP_CREW, LAMP_CREW, view, vec2u(DRAWS_STATIC | DRAWS_MIXED));
        }
    }
    team_barrier();
    if lane == 0 {
        page_report.last_raster = raster_demand();
        counters.rendered = end_schedule();
        page_report.pages = counters;
    }
}
