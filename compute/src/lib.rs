//! GPU geometry that knows nothing of shadows: meshes, instances and cameras, the plumbing around
//! wgpu, and a culling rasteriser that draws depth into pages with compute shaders.

mod error;
pub mod geometry;
pub mod gpu;
pub mod raster;
pub mod scene;

pub use error::{Error, Result};
