//! The ground truth: shadows ray traced on the CPU in `f64`. It finds the camera's surfaces by
//! itself, and shares no shadow code with the GPU.

mod ray;
mod shape;
mod tracer;
mod visibility;

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, UVec2};
use rayon::prelude::*;
use vsm::{Camera, Frame, Gpu, Lamp, Recorder, ShadowMethod};
use vsm_compute::gpu::tracy;
use vsm_render::SCORED_COSINE;

pub use self::{
    tracer::{SurfacePoint, Tracer},
    visibility::{Sample, Visibility},
};
use crate::metrics::Truth;

const GOLDEN_TURN: f64 = 0.381_966_011_250_105_1;

impl Tracer {
    /// The surface at the centre of each pixel, row by row.
    pub fn surfaces(&self, camera: &Camera, size: UVec2) -> Vec<Option<SurfacePoint>> {
        let surface = |pixel: u32| {
            let center = UVec2::new(pixel % size.x, pixel / size.x).as_dvec2() + 0.5;
            let (origin, direction) = camera.ray_through(center, size);
            let start = camera.near / direction.dot(camera.forward());
            let point = self.first_surface(origin, direction, start)?;
            let distance = camera.fixed_distance().unwrap_or(point.position.distance(origin));
            Some(point.in_pixel(camera.footprint(size) * distance))
        };
        (0..size.element_product()).into_par_iter().map(surface).collect()
    }

    /// One light's visibility at each pixel's centre, from `samples` rays if it has a size.
    pub fn truth(
        &self,
        camera: &Camera,
        size: UVec2,
        light: Lamp,
        samples: u32,
        seed: u64,
    ) -> Truth {
        self.visibility(&self.surfaces(camera, size), size, &[light], samples, seed).truth(0)
    }

    /// The same for any number of lights, at surfaces that have been found already.
    pub fn visibility(
        &self,
        surfaces: &[Option<SurfacePoint>],
        size: UVec2,
        lights: &[Lamp],
        samples: u32,
        seed: u64,
    ) -> Visibility {
        let _zone = tracy::zone("trace");
        let at_pixel = |(pixel, surface): (usize, &Option<SurfacePoint>)| {
            let sample = |(light, lamp): (u16, &Lamp)| {
                let (point, disc) = surface
                    .as_ref()
                    .and_then(|point| Some((point, Disc::of(lamp, point.position)?)))?;
                let value = self.share_seen(
                    point,
                    &disc,
                    samples,
                    seed << 48 | u64::from(light) << 32 | pixel as u64,
                );
                Some(Sample {
                    light,
                    is_scored: point.normal.dot(disc.toward) > SCORED_COSINE,
                    faces_light: point.normal.dot(disc.toward) > 0.0,
                    value,
                })
            };
            (0..).zip(lights).filter_map(sample).collect()
        };
        Visibility::new(size, surfaces.par_iter().enumerate().map(at_pixel).collect())
    }

    /// Samples the disc on a golden spiral, shifted at random so that the mean is unbiased.
    fn share_seen(&self, point: &SurfacePoint, disc: &Disc, samples: u32, seed: u64) -> f32 {
        if disc.spread == 0.0 {
            return self.sees(point, disc.toward, disc.distance, disc.channels).into();
        }
        let mut dice = fastrand::Rng::with_seed(seed);
        let shift = DVec2::new(dice.f64(), dice.f64());
        let (u, v) = disc.toward.any_orthonormal_pair();
        let direction = |sample: u32| -> DVec3 {
            let distance =
                disc.spread * ((f64::from(sample) + shift.x) / f64::from(samples)).sqrt();
            let (sin, cos) = (TAU * (f64::from(sample) * GOLDEN_TURN + shift.y)).sin_cos();
            disc.toward + (u * cos + v * sin) * distance
        };
        (0..samples)
            .filter(|&sample| self.sees(point, direction(sample), disc.distance, disc.channels))
            .count() as f32
            / samples as f32
    }
}

/// A light as a point sees it: a disc that faces the point.
struct Disc {
    toward: DVec3,
    distance: f64,
    /// Its radius over its distance.
    spread: f64,
    channels: u8,
}

impl Disc {
    /// None if the light does not reach the point.
    fn of(lamp: &Lamp, point: DVec3) -> Option<Self> {
        let light = match lamp {
            Lamp::Sun(sun) => {
                return Some(Self {
                    toward: sun.direction(),
                    distance: f64::INFINITY,
                    spread: (0.5 * sun.angle()).tan(),
                    channels: sun.channels(),
                });
            }
            Lamp::Local(light)
                if light.position.distance_squared(point) < light.range * light.range =>
            {
                light
            }
            Lamp::Local(_) => return None,
        };
        let (toward, distance) = (light.position - point).normalize_and_length();
        let is_in_cone =
            light.spot.is_none_or(|spot| spot.direction.angle_between(-toward) < spot.angle);
        is_in_cone.then_some(Self {
            toward,
            distance,
            spread: light.radius / distance,
            channels: light.channels,
        })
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
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> vsm::Result<()> {
        frame.validate()?;
        let tracer = Tracer::new(frame.scene, self.tracer.as_ref());
        let tracer = self.tracer.insert(tracer);
        let lights: Vec<_> = frame
            .sun
            .map(Lamp::Sun)
            .into_iter()
            .chain(frame.lamps.lamps().iter().copied())
            .collect();
        let surfaces = tracer.surfaces(&frame.camera, frame.size());
        tracer
            .visibility(&surfaces, frame.size(), &lights, self.samples, frame.noise_seed)
            .write(&self.gpu, recorder, frame);
        Ok(())
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }
}
