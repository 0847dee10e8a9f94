//! The ground truth: shadows ray traced on the CPU in `f64`. It finds the camera's surfaces by
//! itself, and shares no shadow code with the GPU.

mod bvh;
mod shape;
mod tracer;

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, UVec2};
use rayon::prelude::*;
use vsm::{Camera, Frame, Gpu, Recorder, ShadowMethod, Sun};
use vsm_compute::gpu::tracy;
use vsm_render::SCORED_COSINE;

pub use self::tracer::{SurfacePoint, Tracer};
use crate::{Mask, metrics::Truth};

const GOLDEN_TURN: f64 = 0.381_966_011_250_105_1;

impl Tracer {
    /// The surface at the centre of each pixel, row by row.
    pub fn surfaces(&self, camera: &Camera, size: UVec2) -> Vec<Option<SurfacePoint>> {
        let surface = |pixel: u32| {
            let center = UVec2::new(pixel % size.x, pixel / size.x).as_dvec2() + 0.5;
            let direction = camera.direction_through(center, size);
            self.first_surface(camera.eye, direction, camera.near / direction.dot(camera.forward()))
        };
        (0..size.element_product()).into_par_iter().map(surface).collect()
    }

    /// The sun's visibility at each pixel's centre, from `samples` rays if it has a size.
    pub fn truth(&self, camera: &Camera, size: UVec2, sun: Sun, samples: u32, seed: u64) -> Truth {
        self.truth_of(&self.surfaces(camera, size), size, sun, samples, seed)
    }

    /// The same, for surfaces that have been found already.
    pub fn truth_of(
        &self,
        surfaces: &[Option<SurfacePoint>],
        size: UVec2,
        sun: Sun,
        samples: u32,
        seed: u64,
    ) -> Truth {
        let _zone = tracy::zone("trace");
        let visibility = |(pixel, surface): (usize, &Option<SurfacePoint>)| {
            surface.map_or(1.0, |point| {
                self.visibility(&point, sun, samples, seed << 32 | pixel as u64)
            })
        };
        let is_scored = |surface: &Option<SurfacePoint>| {
            surface.is_some_and(|point| point.normal.dot(sun.direction()) > SCORED_COSINE)
        };
        let values = surfaces.par_iter().enumerate().map(visibility).collect();
        Truth {
            mask: Mask::from_raw(size.x, size.y, values).expect("a value for each pixel"),
            scored: surfaces.iter().map(is_scored).collect(),
        }
    }

    /// Samples the sun's disc on a golden spiral, shifted at random so that the mean is unbiased.
    fn visibility(&self, point: &SurfacePoint, sun: Sun, samples: u32, seed: u64) -> f32 {
        if sun.angle() == 0.0 {
            return self.sees(point, sun.direction()).into();
        }
        let mut dice = fastrand::Rng::with_seed(seed);
        let shift = DVec2::new(dice.f64(), dice.f64());
        let (u, v) = sun.direction().any_orthonormal_pair();
        let radius = (0.5 * sun.angle()).tan();
        let direction = |sample: u32| -> DVec3 {
            let distance = radius * ((f64::from(sample) + shift.x) / f64::from(samples)).sqrt();
            let (sin, cos) = (TAU * (f64::from(sample) * GOLDEN_TURN + shift.y)).sin_cos();
            (sun.direction() + (u * cos + v * sin) * distance).normalize()
        };
        (0..samples).filter(|&sample| self.sees(point, direction(sample))).count() as f32
            / samples as f32
    }
}

/// The reference as a shadow method.
pub struct Reference {
    gpu: Gpu,
    samples: u32,
    tracer: Option<Tracer>,
}

impl Reference {
    /// It takes `samples` rays a pixel from a light that has a size.
    pub fn new(gpu: &Gpu, samples: u32) -> Self {
        Self { gpu: gpu.clone(), samples, tracer: None }
    }
}

impl ShadowMethod for Reference {
    fn record(&mut self, _: &mut Recorder, frame: &Frame) -> vsm::Result<()> {
        frame.validate()?;
        let tracer = Tracer::new(frame.scene, self.tracer.as_ref());
        let tracer = self.tracer.insert(tracer);
        let truth =
            tracer.truth(&frame.camera, frame.size(), frame.sun, self.samples, frame.noise_seed);
        self.gpu.write_texture(frame.mask.texture(), 0, truth.mask.as_raw());
        Ok(())
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }
}
