//! How far a mask is from the truth.

use serde::Serialize;

use crate::Mask;

/// A true mask, and which of its pixels count.
#[derive(Clone, Debug)]
pub struct Truth {
    /// The true visibility.
    pub mask: Mask,
    /// Whether each pixel shows a surface that clearly faces the light.
    pub scored: Vec<bool>,
}

/// A mask's error over the scored pixels.
#[derive(Clone, Copy, Debug, Default, Serialize)]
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

impl Truth {
    /// Scores a mask of the same size.
    ///
    /// # Panics
    /// If the sizes differ.
    pub fn score(&self, mask: &Mask) -> Score {
        assert_eq!(mask.dimensions(), self.mask.dimensions());
        let pixels = mask.iter().zip(self.mask.iter()).zip(&self.scored);
        let errors: Vec<f64> = pixels
            .filter(|(_, scored)| **scored)
            .map(|((value, truth), _)| f64::from(value - truth))
            .collect();
        let count = errors.len().max(1) as f64;
        let percent =
            |test: fn(&&f64) -> bool| 100.0 * errors.iter().filter(test).count() as f64 / count;
        Score {
            scored: errors.len(),
            // Written so that a value that is not a number counts as wrong.
            wrong_percent: percent(|error| !(-0.5..=0.5).contains(*error)),
            leaked_percent: percent(|error| **error > 0.5),
            false_shadow_percent: percent(|error| **error < -0.5),
            rmse: (errors.iter().map(|error| error * error).sum::<f64>() / count).sqrt(),
        }
    }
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
