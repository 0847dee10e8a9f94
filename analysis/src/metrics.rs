//! How far a mask is from the truth.

pub use vsm_render::Score;

use crate::Mask;

/// A true mask, and which of its pixels count.
#[derive(Clone, Debug)]
pub struct Truth {
    /// The true visibility.
    pub mask: Mask,
    /// Whether each pixel shows a surface that clearly faces the light.
    pub scored: Vec<bool>,
}

impl Truth {
    /// Each pixel's error, if it is scored.
    ///
    /// # Panics
    /// If the sizes differ.
    pub fn errors(&self, mask: &Mask) -> impl Iterator<Item = Option<f32>> {
        assert_eq!(mask.dimensions(), self.mask.dimensions());
        let pixels = mask.iter().zip(self.mask.iter()).zip(&self.scored);
        pixels.map(|((value, truth), scored)| scored.then_some(value - truth))
    }

    /// Scores a mask of the same size.
    pub fn score(&self, mask: &Mask) -> Score {
        score_of(self.errors(mask).flatten())
    }

    /// Scores only the pixels that see a part of the light.
    pub fn score_in_penumbrae(&self, mask: &Mask) -> Score {
        let errors = self.errors(mask).zip(self.mask.iter());
        score_of(errors.filter_map(|(error, &truth)| error.filter(|_| truth > 0.0 && truth < 1.0)))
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
    fn percentiles_go_by_nearest_rank() {
        assert_eq!([0.5, 0.99].map(|fraction| percentile((1..=300).rev(), fraction)), [150, 297]);
    }
}
