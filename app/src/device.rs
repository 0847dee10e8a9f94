//! The graphics device, set to fail with a message.

use std::sync::Arc;

use anyhow::Result;
use vsm::Gpu;

/// Opens the fastest adapter, with no window.
pub fn headless() -> Result<Gpu> {
    Ok(exiting_on_failure(Gpu::headless()?))
}

/// A lost device or a failed allocation cannot be drawn around. Left alone, wgpu would panic.
pub fn exiting_on_failure(gpu: Gpu) -> Gpu {
    fn fail(message: &str) {
        crate::report("error", message);
        std::process::exit(1);
    }
    gpu.device.on_uncaptured_error(Arc::new(|error| match error {
        wgpu::Error::OutOfMemory { .. } => {
            fail("the graphics device is out of memory: try a smaller image or pool")
        }
        other => fail(&format!("the graphics device failed: {other}")),
    }));
    gpu.device.set_device_lost_callback(|reason, message| {
        if reason != wgpu::DeviceLostReason::Destroyed {
            fail(&format!("the graphics device was lost: {message}"));
        }
    });
    gpu
}
