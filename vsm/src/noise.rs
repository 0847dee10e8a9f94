//! The blue noise that filters sample with.

use std::sync::LazyLock;

use glam::{DVec2, Vec2};
use vsm_shaders::constants::NOISE_SIZE;

/// What the noise advances by in a frame: the golden ratio, and for the second value a number whose
/// multiples keep clear of that one's.
const NOISE_STEP: DVec2 = DVec2::new(0.618_033_988_749_895, 0.414_213_562_373_095);

pub static TILE: LazyLock<Vec<f32>> = LazyLock::new(blue_noise);

/// What is added to the tile's values in a frame.
pub fn shift(seed: u64) -> Vec2 {
    (NOISE_STEP * f64::from(seed as u32)).fract().as_vec2()
}

/// Ranks a tile's texels by filling its emptiest place again and again, as the second half of
/// Ulichney's void-and-cluster method does.
fn blue_noise() -> Vec<f32> {
    const SIZE: usize = NOISE_SIZE as usize;
    let falloff: [f32; SIZE] =
        std::array::from_fn(|i| (-(i.min(SIZE - i).pow(2) as f32) / 7.2).exp());
    // Uneven from the start, or the first texels would fall into a lattice.
    let scramble =
        |i: u32| (i.wrapping_mul(0x9e37_79b9) ^ i.wrapping_mul(i).wrapping_mul(0x85eb_ca6b)) >> 8;
    let mut crowding: Vec<f32> =
        (0..NOISE_SIZE.pow(2)).map(|i| scramble(i) as f32 * 1e-9).collect();
    let mut noise = vec![0.0; SIZE * SIZE];
    for rank in 0..noise.len() {
        let least = crowding.iter().copied().fold(f32::INFINITY, f32::min);
        let emptiest = crowding.iter().position(|&value| value == least).unwrap_or(0);
        noise[emptiest] = (rank as f32 + 0.5) / (SIZE * SIZE) as f32;
        crowding[emptiest] = f32::INFINITY;
        let near = || (0..8).chain(SIZE - 7..SIZE);
        for (x, y) in near().flat_map(|y| near().map(move |x| (x, y))) {
            crowding[(emptiest / SIZE + y) % SIZE * SIZE + (emptiest + x) % SIZE] +=
                falloff[x] * falloff[y];
        }
    }
    noise
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_noise_is_even_and_has_no_low_frequencies() {
        let (noise, size) = (blue_noise(), NOISE_SIZE as usize);
        let mut ranks: Vec<_> =
            noise.iter().map(|value| (value * noise.len() as f32) as usize).collect();
        ranks.sort_unstable();
        assert!(ranks.into_iter().eq(0..noise.len()));
        // The means of 4×4 texels of white noise would have a variance of 1/192.
        let block = |start: usize| {
            (0..16).map(|i| noise[(start + i / 4 * size + i % 4) % noise.len()] - 0.5).sum::<f32>()
                / 16.0
        };
        let variance =
            (0..noise.len()).map(|start| block(start).powi(2)).sum::<f32>() / noise.len() as f32;
        assert!(variance < 0.25 / 192.0, "{variance}");
    }
}
