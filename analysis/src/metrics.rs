//! How far a mask is from the truth.

use glam::{IVec2, UVec2};
pub use vsm_render::Score;

use crate::{
    Mask,
    reference::{Sample, Visibility},
};

/// How far a visibility may lie outside the range of the true ones around it before it is a blotch.
const BLOTCH_TOLERANCE: f32 = 0.1;

/// A true mask, and which of its pixels count.
#[derive(Clone, Debug)]
pub struct Truth {
    /// The true visibility.
    pub mask: Mask,
    /// Whether each pixel shows a surface that clearly faces the light.
    pub scored: Vec<bool>,
}

impl Truth {
    /// Scores a mask of the same size.
    ///
    /// # Panics
    /// If the sizes differ.
    pub fn score(&self, mask: &Mask) -> Score {
        assert_eq!(mask.dimensions(), self.mask.dimensions());
        let pixels = mask.iter().zip(self.mask.iter()).zip(&self.scored);
        score_of(pixels.filter_map(|((value, truth), scored)| scored.then_some(value - truth)))
    }
}

/// A method's samples beside the true ones.
#[derive(Clone, Copy)]
pub struct Difference<'a> {
    /// The reference's samples.
    pub truth: &'a Visibility,
    /// The same samples, with the method's values.
    pub found: &'a Visibility,
    /// The one light that counts, if not all do.
    pub light: Option<usize>,
}

impl Difference<'_> {
    fn counts(&self, sample: &Sample) -> bool {
        self.light.is_none_or(|light| light == usize::from(sample.light))
    }

    /// For each pixel, the true value and the error of each of its scored samples.
    fn pixels(&self) -> impl Iterator<Item = impl Iterator<Item = (f32, f32)>> {
        let counts = |sample: &Sample| sample.is_scored && self.counts(sample);
        self.truth.pixels().zip(self.found.pixels()).map(move |(truth, found)| {
            truth
                .iter()
                .zip(found)
                .filter(move |(truth, _)| counts(truth))
                .map(|(truth, found)| (truth.value, found.value - truth.value))
        })
    }

    /// Over every scored pair of a pixel and a light.
    pub fn score(&self) -> Score {
        score_of(self.pixels().flatten().map(|(_, error)| error))
    }

    /// Over those of them that see a part of their light.
    pub fn score_in_penumbrae(&self) -> Score {
        score_of(
            self.pixels()
                .flatten()
                .filter(|&(truth, _)| truth > 0.0 && truth < 1.0)
                .map(|(_, error)| error),
        )
    }

    /// Of all pairs of a pixel and a light that it faces at all, the percentage that lies well
    /// outside the range of the true values in its 3×3 neighbourhood.
    ///
    /// So an edge that is off by a pixel does not count, while a dim leak or a grazing facet does.
    pub fn blotch_percent(&self) -> f64 {
        let size = self.truth.size();
        let is_blotch = |pixel: UVec2, found: &Sample| {
            let around = (0..9).map(|index| {
                let offset = IVec2::new(index % 3 - 1, index / 3 - 1);
                let neighbour = pixel.saturating_add_signed(offset).min(size - 1);
                self.truth.value(found.light.into(), neighbour)
            });
            let (least, most) = around.fold((1.0_f32, 0.0_f32), |(least, most), value| {
                (least.min(value), most.max(value))
            });
            !(least - BLOTCH_TOLERANCE..=most + BLOTCH_TOLERANCE).contains(&found.value)
        };
        let (mut facing, mut blotches) = (0_u64, 0_u64);
        for (index, samples) in (0..).zip(self.found.pixels()) {
            for found in samples.iter().filter(|found| found.faces_light && self.counts(found)) {
                facing += 1;
                blotches += u64::from(is_blotch(UVec2::new(index % size.x, index / size.x), found));
            }
        }
        100.0 * blotches as f64 / facing.max(1) as f64
    }

    /// Each scored pixel's mean true value, and its largest error under any light.
    pub fn worst(&self) -> Vec<Option<(f32, f32)>> {
        let fold = |(count, sum, worst): (f32, f32, f32), (truth, error): (f32, f32)| {
            (count + 1.0, sum + truth, if error.abs() > worst.abs() { error } else { worst })
        };
        self.pixels()
            .map(|samples| samples.fold((0.0, 0.0, 0.0), fold))
            .map(|(count, sum, worst)| (count > 0.0).then(|| (sum / count, worst)))
            .collect()
    }
}

fn score_of(errors: impl Iterator<Item = f32>) -> Score {
    let (mut scored, mut leaked, mut false_shadow, mut squares) = (0, 0, 0, 0.0);
    for error in errors {
        scored += 1;
        leaked += usize::from(error > 0.5 || error.is_nan());
        false_shadow += usize::from(error < -0.5);
        squares += f64::from(error).powi(2);
    }
    Score::new(scored, leaked, false_shadow, squares)
}

/// The arithmetic mean, if there are any values.
pub fn mean<T: Copy + Into<f64>>(values: &[T]) -> Option<f64> {
    let sum: f64 = values.iter().map(|&value| value.into()).sum();
    (!values.is_empty()).then(|| sum / values.len() as f64)
}

/// The value that `fraction` of the values do not exceed, by nearest rank.
pub fn percentile<T: Copy + PartialOrd + Default>(
    values: impl IntoIterator<Item = T>,
    fraction: f64,
) -> T {
    let mut values: Vec<T> = values.into_iter().collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let rank = (fraction * values.len() as f64).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_scored_pixels_count_and_both_kinds_are_told_apart() {
        let mask = |values: [f32; 5]| Mask::from_raw(5, 1, values.to_vec()).unwrap();
        let truth = Truth {
            mask: mask([0.0, 1.0, 1.0, 1.0, 0.0]),
            scored: vec![true, true, true, true, false],
        };
        let score = truth.score(&mask([1.0, 0.0, 0.0, 0.5, 1.0]));
        assert_eq!(
            (score.wrong_percent, score.leaked_percent, score.false_shadow_percent),
            (75.0, 25.0, 50.0)
        );
        assert_eq!(score.rmse, (3.25_f64 / 4.0).sqrt());
    }

    #[test]
    fn a_blotch_is_a_dim_leak_or_a_grazing_facet_and_no_shifted_edge() {
        // Shadow on the left of an edge, then light. The last two pixels graze and face away.
        let sample = |x: usize| Sample {
            light: 0,
            is_scored: x < 7,
            faces_light: x < 8,
            value: f32::from(x >= 4),
        };
        let truth = Visibility::new(UVec2::new(9, 1), (0..9).map(|x| vec![sample(x)]).collect());
        let blotch_with = |x: u32, value: f32| {
            let found = truth.with_values(|_, pixel| (pixel.x == x).then_some(value));
            Difference { truth: &truth, found: &found, light: None }.blotch_percent()
        };
        for (x, value) in [(3, 1.0), (4, 0.0), (0, 0.09), (8, 0.0)] {
            assert_eq!(blotch_with(x, value), 0.0, "{value} at {x}");
        }
        for (x, value) in [(0, 0.11), (2, 1.0), (5, 0.8), (7, 0.0), (3, f32::NAN)] {
            assert_eq!(blotch_with(x, value), 12.5, "{value} at {x}");
        }
    }

    #[test]
    fn percentiles_go_by_nearest_rank() {
        assert_eq!([0.5, 0.99].map(|fraction| percentile((1..=300).rev(), fraction)), [150, 297]);
    }
}
