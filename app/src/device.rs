//! The graphics device, set to fail with a message.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::{Error, Result};
use vsm::Gpu;

/// Opens the fastest adapter, with no window.
pub fn headless(shaders: Option<&Path>) -> Result<Gpu> {
    with_shaders(exiting_on_failure(Gpu::headless()?), shaders)
}

/// Has the device compile the shaders in a folder, if one is given.
pub fn with_shaders(gpu: Gpu, folder: Option<&Path>) -> Result<Gpu> {
    let sources = folder.map(vsm_shaders::reload::link_sources).transpose().map_err(Error::msg)?;
    Ok(with_sources(&gpu, sources.unwrap_or_default()))
}

pub fn with_sources(gpu: &Gpu, sources: BTreeMap<String, String>) -> Gpu {
    // SAFETY: they are the user's own edit of this program, trusted as a rebuild would trust them.
    unsafe { gpu.with_shaders(sources) }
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
