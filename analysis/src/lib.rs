//! Measuring shadows: the ray-traced reference, the list of methods, metrics and benchmarks.

pub mod baked_file;
pub mod bench;
mod camera;
pub mod compare;
pub mod image_file;
pub mod lights;
pub mod methods;
pub mod metrics;
pub mod motion;
pub mod path;
pub mod record;
pub mod reference;
pub mod runs;
mod session;
pub mod settings;

pub use session::{FrameCost, Session, Setup};

/// A light's visibility at each pixel, from 0 to 1.
pub type Mask = image::ImageBuffer<image::Luma<f32>, Vec<f32>>;

/// The time from one frame to the next, in seconds.
pub const FRAME_TIME: f64 = 1.0 / 60.0;
