//! The error of one mask against another, found on the GPU.

use glam::{U8Vec3, UVec3};
use vsm::{Gpu, Recorder, Result};
use vsm_compute::gpu::{Bindings, Kernel, Readback};
use vsm_shaders::{
    constants::{NONE, SQUARES_SCALE},
    programs,
    types::{ErrorTotals, Scoring},
};

use crate::layer::Layer;

/// A pixel is scored if the cosine between its surface's normal and the light is above this.
pub const SCORED_COSINE: f64 = 0.05;
/// In an error map, the sRGB colour of light that should be shadow.
pub const LEAK_COLOR: [u8; 3] = [255, 110, 0];
/// The colour of shadow that should be light.
pub const FALSE_SHADOW_COLOR: [u8; 3] = [0, 140, 255];

/// A mask's error over the scored pixels.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Score {
    /// How many pixels were scored.
    pub scored: usize,
    /// The percentage that is off by more than a half.
    pub wrong_percent: f64,
    /// Those of them that are too bright.
    pub leaked_percent: f64,
    /// Those of them that are too dark.
    pub false_shadow_percent: f64,
    /// The root mean square error.
    pub rmse: f64,
}

impl Score {
    /// From counts of pixels, and the sum of the squared errors.
    pub fn new(scored: usize, leaked: usize, false_shadow: usize, squares: f64) -> Self {
        let percent = |count: usize| 100.0 * count as f64 / scored.max(1) as f64;
        Self {
            scored,
            wrong_percent: percent(leaked + false_shadow),
            leaked_percent: percent(leaked),
            false_shadow_percent: percent(false_shadow),
            rmse: (squares / scored.max(1) as f64).sqrt(),
        }
    }
}

pub(crate) struct Scorer {
    gpu: Gpu,
    bindings: Bindings,
    kernel: Kernel,
    totals: Readback<ErrorTotals>,
}

impl Scorer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut bindings = Bindings::default();
        bindings.create::<Scoring>(gpu, "scoring", 1)?.create::<ErrorTotals>(
            gpu,
            "error_totals",
            1,
        )?;
        Ok(Self {
            gpu: gpu.clone(),
            bindings,
            kernel: Kernel::new(gpu, &programs::SCORE, &[]),
            totals: Readback::new(gpu),
        })
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        textures: &Bindings,
        [first, second]: [&Layer; 2],
        lamp: Option<usize>,
        groups: UVec3,
    ) {
        let [leak_color, false_shadow_color] =
            [LEAK_COLOR, FALSE_SHADOW_COLOR].map(|color| U8Vec3::from(color).as_vec3() / 255.0);
        let scoring = Scoring {
            lamp: lamp.map_or(NONE, |lamp| lamp as u32),
            least_cosine: SCORED_COSINE as f32,
            leak_color,
            false_shadow_color,
            ..Default::default()
        };
        self.gpu.queue.write_buffer(
            self.bindings.buffer("scoring"),
            0,
            bytemuck::bytes_of(&scoring),
        );
        recorder.encoder.clear_buffer(self.bindings.buffer("error_totals"), 0, None);
        self.bindings.set("second_mask", second.chosen_mask());
        recorder
            .compute(&[&self.bindings, textures, &first.bindings, first.lamps.bindings()])
            .dispatch("score", &mut self.kernel, groups);
        self.totals.request(recorder.encoder, 0, self.bindings.buffer("error_totals"));
    }

    pub fn latest(&mut self) -> Option<Score> {
        let (_, totals) = self.totals.latest()?;
        let squares = (256.0 * f64::from(totals.squares_high) + f64::from(totals.squares_low))
            / f64::from(SQUARES_SCALE);
        Some(Score::new(
            totals.scored as usize,
            totals.leaked as usize,
            totals.false_shadow as usize,
            squares,
        ))
    }
}
