//! The graphics device, set to fail with a message.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::{Error, Result};
use vsm::Gpu;
use vsm_analysis::runs;

use crate::console;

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
    gpu.device
        .on_uncaptured_error(Arc::new(|error| fail(&runs::device_failure(&error).to_string())));
    on_loss(&gpu, fail);
    gpu
}

/// From here on, losing the device fails the runs that are left, and keeps those that are done.
pub fn outlive_loss(gpu: &Gpu) {
    on_loss(gpu, |message| console::report("error", message));
}

fn on_loss(gpu: &Gpu, react: fn(&str)) {
    gpu.device.set_device_lost_callback(move |reason, message| {
        if reason != wgpu::DeviceLostReason::Destroyed {
            react(&format!("the graphics device was lost: {message}"));
        }
    });
}

fn fail(message: &str) {
    console::report("error", message);
    std::process::exit(1);
}
