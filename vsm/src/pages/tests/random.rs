//! Seeded random frames, through the kernel and the model alike. `PROPTEST_CASES` sets how many
//! sequences are tried, and `PROPTEST_RNG_SEED` which.

use glam::IVec2;
use proptest::{
    collection::vec,
    option,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use vsm_compute::gpu::Gpu;

use super::rig::{FALLBACK, Input, LEVELS, Rig, WINDOW};
use crate::Page;

/// A rectangle of pages in a level's window: the level, a corner and a size.
type Patch = (usize, [i32; 2], [i32; 2]);

#[derive(Clone, Debug)]
struct Step {
    scroll: [i32; 2],
    /// Moves one window against the others, as a long lens does.
    lead: Option<(usize, i32)>,
    requests: Vec<Patch>,
    changes: Vec<(Patch, u32)>,
    fallback_change: u32,
    flush: Option<usize>,
    draw_cap: Option<u32>,
    repeats: usize,
}

prop_compose! {
    fn patch()(level in 0..LEVELS, corner in [0..WINDOW, 0..WINDOW], size in [1..6, 1..6]) -> Patch {
        (level, corner, size)
    }
}

prop_compose! {
    fn step()(
        scroll in prop_oneof![3 => Just([0, 0]), 3 => [-2..3, -2..3], 1 => [-300..300, -300..300]],
        lead in option::weighted(0.1, (0..LEVELS, -6..6)),
        requests in vec(patch(), 0..6),
        changes in vec((patch(), 0..8_u32), 0..6),
        fallback_change in 0..8_u32,
        flush in option::weighted(0.1, 0..LEVELS),
        draw_cap in option::weighted(0.2, 1..20_u32),
        repeats in prop_oneof![30 => Just(1_usize), 5 => Just(2), 1 => Just(35)],
    ) -> Step {
        Step { scroll, lead, requests, changes, fallback_change, flush, draw_cap, repeats }
    }
}

impl Step {
    fn input(&self, center: IVec2) -> Input {
        let mut window_origins: [IVec2; LEVELS] =
            std::array::from_fn(|level| (center >> level as i32) - WINDOW / 2);
        self.lead.inspect(|&(level, lead)| window_origins[level].x += lead);
        let pages = |&(level, [x, y], [width, height]): &Patch| {
            let (view, origin) = (level as u32, window_origins[level]);
            let row = move |y| {
                (x..WINDOW.min(x + width)).map(move |x| Page {
                    view,
                    x: origin.x + x,
                    y: origin.y + y,
                })
            };
            (y..WINDOW.min(y + height)).flat_map(row)
        };
        let changes =
            self.changes.iter().flat_map(|(patch, flags)| pages(patch).map(|page| (page, *flags)));
        Input {
            requests: self.requests.iter().flat_map(pages).collect(),
            changes: changes.chain([(FALLBACK, self.fallback_change)]).collect(),
            window_origins,
            flushed: std::array::from_fn(|level| self.flush == Some(level)),
            draw_cap: self.draw_cap,
        }
    }
}

#[test]
fn the_kernel_follows_the_model_on_random_frames() {
    let defaults = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    };
    let gpu = Gpu::headless().unwrap();
    let pool = prop_oneof![0..4_u32, 4..40_u32, 40..120_u32];
    let mut runner = TestRunner::new(proptest::test_runner::contextualize_config(defaults));
    let outcome = runner.run(&(pool, vec(step(), 1..40)), |(pool_pages, steps)| {
        let (mut rig, mut center) = (Rig::new(&gpu, pool_pages), IVec2::ZERO);
        for step in steps {
            center += IVec2::from(step.scroll);
            for _ in 0..step.repeats {
                rig.frame(&step.input(center));
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
