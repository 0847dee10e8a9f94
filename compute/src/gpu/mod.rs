//! wgpu's boilerplate, written once.

mod buffer;
mod device;
mod kernel;
mod packet;
mod painter;
mod profiler;
mod queue;
mod readback;
mod recorder;
mod shared;
pub mod tracy;

pub use buffer::{Arena, List, Uploader};
pub use device::Gpu;
pub use kernel::{Bindings, BoundGroup, Kernel, Resource, grid, image_grid};
pub use packet::Packet;
pub use painter::{PaintState, Painter, cleared, texture_bytes};
pub use profiler::{Profiler, Timing};
pub use readback::Readback;
pub use recorder::{ComputePass, Recorder};
pub use shared::SharedBuffers;
