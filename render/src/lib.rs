//! The host renderer: a camera pass and sun-and-sky shading around any shadow method. It uses the
//! `vsm` library through its public API alone, as an engine would.

mod camera_pass;
mod renderer;
mod surface;
mod world;

pub use renderer::{Renderer, Shot};
pub use world::{Stage, World};
