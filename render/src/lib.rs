//! The host renderer: a camera pass and sun-and-sky shading around any shadow method. It uses the
//! `vsm` library through its public API alone, as an engine would.

mod camera;
mod layer;
mod normals;
mod renderer;
mod score;
mod show;
mod world;

pub use camera::CameraMode;
pub use renderer::{Look, Renderer, Shot};
pub use score::{FALSE_SHADOW_COLOR, LEAK_COLOR, SCORED_COSINE, Score};
pub use show::Show;
pub use world::{LitLamp, Stage, World};
