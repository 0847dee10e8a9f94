//! Generated scenes. One unit is a metre.

mod avenue;
mod city;
mod fair;
mod forest;
mod lamps;
mod props;
mod trees;

use glam::{DAffine3, DQuat, DVec3};

pub use self::city::CitySettings;
use crate::Scene;

/// The scene to show when none is named.
pub const DEFAULT_SCENE: &str = "avenue";

type Generator = fn(CitySettings) -> Scene;

/// The name of each built-in scene, and the function that makes it.
pub const BUILTIN_SCENES: [(&str, Generator); 5] = [
    ("avenue", |_| avenue::avenue()),
    ("fair", |_| fair::fair()),
    ("lamps", |_| lamps::lamps()),
    ("forest", |_| forest::forest()),
    ("city", city::city),
];

/// The length of the scenes' animations in seconds. All that moves repeats within it.
const LOOP: f64 = 24.0;

/// Stands something on the ground, turned about the vertical.
fn standing(x: f64, z: f64, turn: f64, scale: f64) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(
        DVec3::splat(scale),
        DQuat::from_rotation_y(turn),
        DVec3::new(x, 0.0, z),
    )
}

/// A seeded source of numbers, so that a scene is the same everywhere.
struct Dice(fastrand::Rng);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }

    fn wide(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.u32(..choices.len() as u32) as usize]
    }

    fn direction(&mut self) -> glam::Vec3 {
        let (height, (sin, cos)) =
            (self.between(-1.0, 1.0), self.between(0.0, std::f32::consts::TAU).sin_cos());
        let ring = (1.0 - height * height).sqrt();
        glam::vec3(ring * cos, height, ring * sin)
    }
}
