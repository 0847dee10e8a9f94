//! The visibility of every light at every pixel that it reaches.

use glam::UVec2;
use vsm::{Frame, Gpu, Recorder};

use crate::{Mask, metrics::Truth};

/// One light at one pixel.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The light: the sun comes first, then the lamps.
    pub light: u16,
    /// Whether the pixel's surface clearly faces it.
    pub is_scored: bool,
    /// Whether the surface faces it at all.
    pub faces_light: bool,
    /// From 0 to 1.
    pub value: f32,
}

/// Each pixel's samples.
#[derive(Clone, Debug)]
pub struct Visibility {
    size: UVec2,
    /// Where each pixel's samples start, and where the last one's end.
    starts: Vec<usize>,
    samples: Vec<Sample>,
}

impl Visibility {
    /// From each pixel's samples, row by row.
    pub(crate) fn new(size: UVec2, pixels: Vec<Vec<Sample>>) -> Self {
        let ends = pixels.iter().scan(0, |end, samples| {
            *end += samples.len();
            Some(*end)
        });
        Self { size, starts: [0].into_iter().chain(ends).collect(), samples: pixels.concat() }
    }

    /// The image's size.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Each pixel's samples, row by row.
    pub fn pixels(&self) -> impl Iterator<Item = &[Sample]> {
        self.starts.windows(2).map(|ends| &self.samples[ends[0]..ends[1]])
    }

    /// One where the light does not reach.
    pub fn value(&self, light: usize, pixel: UVec2) -> f32 {
        let index = (pixel.y * self.size.x + pixel.x) as usize;
        let samples = &self.samples[self.starts[index]..self.starts[index + 1]];
        samples
            .iter()
            .find(|sample| usize::from(sample.light) == light)
            .map_or(1.0, |sample| sample.value)
    }

    /// One light's mask.
    pub fn truth(&self, light: usize) -> Truth {
        let is_scored = |samples: &[Sample]| {
            samples.iter().any(|sample| usize::from(sample.light) == light && sample.is_scored)
        };
        Truth {
            mask: Mask::from_fn(self.size.x, self.size.y, |x, y| {
                [self.value(light, UVec2::new(x, y))].into()
            }),
            scored: self.pixels().map(is_scored).collect(),
        }
    }

    /// The same samples, each with the value that `value(light, pixel)` has for it, if any.
    #[must_use]
    pub fn with_values(&self, value: impl Fn(usize, UVec2) -> Option<f32>) -> Self {
        let mut other = self.clone();
        for (index, ends) in (0..).zip(self.starts.windows(2)) {
            for sample in &mut other.samples[ends[0]..ends[1]] {
                sample.value = value(
                    sample.light.into(),
                    UVec2::new(index % self.size.x, index / self.size.x),
                )
                .unwrap_or(sample.value);
            }
        }
        other
    }

    /// Fills a frame's masks with it.
    pub fn write(&self, gpu: &Gpu, recorder: &mut Recorder, frame: &Frame) {
        if frame.sun.is_some() {
            gpu.write_texture(frame.mask.texture(), 0, self.truth(0).mask.as_raw());
        }
        frame.lamps.fill(recorder, |lamp, pixel| {
            self.value(lamp + usize::from(frame.sun.is_some()), pixel)
        });
    }
}
