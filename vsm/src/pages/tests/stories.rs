//! Short stories about the page table, drawn in ASCII.
//!
//! In a request, `x` is a page. In a result: `D` drawn, `M` only its movers drawn, `K` kept and in
//! use, `c` cached, `.` absent.

use glam::IVec2;
use vsm_compute::gpu::Gpu;
use vsm_shaders::constants::{CALM_FRAMES, MOVING_CHANGED, MOVING_PRESENT, STATIC_CHANGED};

use super::rig::{FALLBACK, Input, Rig};
use crate::{Page, PageMap};

fn rig(pool_pages: u32) -> Rig {
    Rig::new(&Gpu::headless().unwrap(), pool_pages)
}

fn pages(view: u32, rows: &[&str]) -> impl Iterator<Item = Page> {
    let row = move |(y, row): (i32, &&str)| {
        (0..)
            .zip(row.chars())
            .filter(|&(_, letter)| letter == 'x')
            .map(move |(x, _)| Page { view, x, y })
            .collect::<Vec<_>>()
    };
    (0..).zip(rows).flat_map(row)
}

/// Requests in the finest level.
fn asking(rows: &[&str]) -> Input {
    Input { requests: pages(0, rows).collect(), ..Default::default() }
}

fn changing(mut input: Input, flags: u32, rows: &[&str]) -> Input {
    input.changes.extend(pages(0, rows).map(|page| (page, flags)));
    input
}

#[track_caller]
fn assert_level(map: &PageMap, view: u32, rows: &[&str]) {
    let last = IVec2::new(rows[0].len() as i32, rows.len() as i32) - 1;
    assert_eq!(map.picture(view, IVec2::ZERO, last), rows, "\n{map}");
}

#[test]
fn first_requests_are_allocated_and_drawn() {
    let map = rig(8).frame(&asking(&["xx.", ".xx"]));
    assert_level(&map, 0, &["DD.", ".DD"]);
    assert_eq!((map.stats.requested, map.stats.resident, map.stats.rendered), (4, 4, 4));
}

#[test]
fn pages_are_reused_in_place_even_after_a_frame_unseen() {
    let mut rig = rig(8);
    let first = rig.frame(&asking(&["xxx."]));
    assert_level(&rig.frame(&asking(&[".xxx"])), 0, &["cKKD"]);
    let last = rig.frame(&asking(&["xxxx"]));
    assert_level(&last, 0, &["KKKK"]);
    assert_eq!(last.stats.rendered, 0);
    assert!(first.pages.iter().all(|(page, state)| last.pages[page].base == state.base));
}

#[test]
fn the_least_recently_used_page_is_evicted() {
    let mut rig = rig(3);
    for request in ["x....", ".x...", "..x..", "x...."] {
        rig.frame(&asking(&[request]));
    }
    let map = rig.frame(&asking(&["...x."]));
    assert_level(&map, 0, &["c.cD."]);
    assert_eq!(map.stats.evicted, 1);
    assert_level(&rig.frame(&asking(&["..x.x"])), 0, &["..KcD"]);
}

#[test]
fn eviction_tells_ages_apart_over_many_frames() {
    let mut rig = rig(3);
    for request in [".x..", "x...", "..x."] {
        for _ in 0..40 {
            rig.frame(&asking(&[request]));
        }
    }
    assert_level(&rig.frame(&asking(&["...x"])), 0, &["c.cD"]);
}

#[test]
fn a_pool_that_is_exactly_full_grants_everything() {
    let map = rig(8).frame(&asking(&["xxxx", "xxxx"]));
    assert_level(&map, 0, &["DDDD", "DDDD"]);
    assert_eq!(map.stats.overflow, 0);
}

#[test]
fn in_a_full_pool_the_finest_level_gives_way() {
    let mut input = asking(&["xxxx", "xxxx"]);
    input.requests.extend(pages(2, &["xxx"]));
    let map = rig(8).frame(&input);
    assert_level(&map, 0, &["....", "...."]);
    assert_level(&map, 1, &["DD."]);
    assert_level(&map, 2, &["DDD"]);
    assert_eq!((map.stats.requested, map.stats.overflow), (11, 8));
}

#[test]
fn a_pool_of_one_page_holds_the_common_ancestor() {
    let map = rig(1).frame(&asking(&["x..x", "...."]));
    assert_level(&map, 2, &["D."]);
    assert_eq!(map.pages.len(), 1);
}

#[test]
fn an_empty_pool_leaves_the_fallback_page() {
    let mut rig = rig(0);
    let map = rig.frame(&asking(&["xx"]));
    assert_eq!(map.pages.keys().collect::<Vec<_>>(), [&FALLBACK]);
    assert_eq!((map.stats.resident, map.stats.rendered, map.stats.overflow), (0, 1, 2));
    assert_eq!(rig.frame(&asking(&["xx"])).stats.rendered, 0);
}

#[test]
fn a_window_that_wraps_keeps_the_pages_still_in_it() {
    let mut rig = rig(16);
    rig.frame(&asking(&["xxxxxxxx"]));
    // Columns 8 to 10 take over the table's entries from columns 0 to 2.
    let mut moved = asking(&["...xxxxxxxx"]);
    moved.window_origins[0] = IVec2::new(3, -5);
    assert_level(&rig.frame(&moved), 0, &["...KKKKKDDD"]);
    assert_level(&rig.frame(&asking(&["xxxxxxxx"])), 0, &["DDDKKKKK..."]);
}

#[test]
fn a_change_reaches_pages_that_are_out_of_view() {
    let mut rig = rig(8);
    rig.frame(&asking(&["xxxx"]));
    assert_level(&rig.frame(&changing(asking(&["xx.."]), STATIC_CHANGED, &[".xx."])), 0, &["KD.c"]);
}

#[test]
fn a_mover_redraws_only_movers_while_there_is_room() {
    let input = changing(asking(&["xxx"]), MOVING_CHANGED | MOVING_PRESENT, &[".x."]);
    let (mut roomy, mut tight) = (rig(4), rig(3));
    for rig in [&mut roomy, &mut tight] {
        rig.frame(&asking(&["xxx"]));
        assert_level(&rig.frame(&input), 0, &["KMK"]);
    }
    assert_level(&roomy.frame(&input), 0, &["KMK"]);
    assert_level(&tight.frame(&input), 0, &["KDK"]);
}

#[test]
fn demand_that_hovers_at_the_pools_size_does_not_flicker() {
    let (over, under) = (asking(&["xxxxx", "xxxx."]), asking(&["xxxx.", "xxxx."]));
    let mut rig = rig(8);
    for input in [&over, &under, &over, &under, &over] {
        assert_level(&rig.frame(input), 0, &["....."]);
    }
    let frames_to_recover = (1..100).find(|_| rig.frame(&under).stats.overflow == 0);
    assert_eq!(frames_to_recover, Some(CALM_FRAMES));
}

#[test]
fn a_draw_cap_spreads_a_cut_over_frames() {
    let input = Input { draw_cap: Some(6), ..asking(&["xxxx"; 4]) };
    let mut rig = rig(32);
    let first = rig.frame(&input);
    assert_level(&first, 2, &["D"]);
    assert_eq!((first.stats.rendered, first.stats.overflow), (6, 11));
    assert!((0..4).any(|_| rig.frame(&input).stats.overflow == 0));
}
