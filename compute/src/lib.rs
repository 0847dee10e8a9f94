//! GPU geometry that knows nothing of shadows: meshes, instances and cameras, the plumbing around
//! wgpu, culling rasterisers that draw depth into pages, and a hierarchy for rays.

mod error;
pub mod geometry;
pub mod gpu;
pub mod raster;
pub mod rays;
pub mod scene;

pub use error::{Error, Result};
