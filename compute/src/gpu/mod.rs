//! wgpu's boilerplate, written once.

mod buffer;
mod device;
mod kernel;
mod profiler;
mod readback;
mod recorder;
pub mod tracy;

pub use buffer::{Arena, List, Uploader};
pub use device::Gpu;
pub use kernel::{Bindings, Kernel, Resource, grid};
pub use profiler::{Profiler, Timing};
pub use readback::Readback;
pub use recorder::{ComputePass, Recorder};
