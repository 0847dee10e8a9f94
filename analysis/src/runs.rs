//! Finding a run's faults before any is measured, and keeping a later one from costing the others.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use vsm::Gpu;
use vsm_render::{Look, Renderer, World};
use wgpu::ErrorFilter;

use crate::{Setup, methods::Method, motion::Motion};

/// A row of results: its figures, or why it has none.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Row<T, F> {
    /// It was measured.
    Done(T),
    /// It could not be.
    Failed(F),
}

impl<T, F> Row<T, F> {
    /// Its figures, if it has any.
    pub fn done(&self) -> Option<&T> {
        if let Self::Done(figures) = self { Some(figures) } else { None }
    }

    /// Its failure, if it failed.
    pub fn failure(&self) -> Option<&F> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

/// Fails if a motion lacks what it needs of the settings.
pub fn check_motion(setup: &Setup, motion: Motion) -> Result<()> {
    if motion == Motion::Path {
        let (keys, shot) = (&setup.settings.path, setup.shot()?);
        ensure!(
            !keys.is_empty(),
            "the motion `path` needs a `path` in the settings: the viewer records one"
        );
        for &key in keys {
            setup.shot_at(shot, key)?;
        }
    }
    Ok(())
}

/// Draws one frame of the setup's lights with no geometry. That is quick, and fails for a bad file
/// or for a setting past the device's limits just as the real frames would.
pub fn check_method(gpu: &Gpu, setup: &Setup, method: Method) -> Result<()> {
    attempt(gpu, || {
        let (mut world, mut shadows) = (World::new(gpu)?, method.create(gpu, setup)?);
        setup.light(&mut world)?;
        let mut renderer = Renderer::new(gpu, setup.size())?;
        renderer.draw(&mut world, setup.shot()?, &mut *shadows, Look::default())?;
        Ok(gpu.wait()?)
    })
}

/// Does some work, and turns a failure of the device, which would end the program, into an error.
pub fn attempt<T>(gpu: &Gpu, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let scopes = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
        .map(|filter| gpu.device.push_error_scope(filter));
    // wgpu panics where it is asked for the content of a buffer that it could not make.
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let errors: Vec<_> =
        scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
    match errors.first() {
        Some(error) => Err(device_failure(error)),
        None => outcome.unwrap_or_else(|_| Err(anyhow!("the run broke down"))),
    }
}

/// What to tell the user of an error of the device.
pub fn device_failure(error: &wgpu::Error) -> anyhow::Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => anyhow!(
            "the graphics device is out of memory: lower `size`, vsm.pool_pages or csm.resolution"
        ),
        other => anyhow!("the graphics device failed: {other}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_of_the_device_costs_only_its_own_run() {
        let gpu = Gpu::headless().unwrap();
        let make_buffer = |size| {
            let usage = wgpu::BufferUsages::STORAGE;
            let buffer =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            attempt(&gpu, || Ok(gpu.device.create_buffer(&buffer).size()))
        };
        assert!(make_buffer(1 << 60).unwrap_err().to_string().contains("graphics device"));
        assert_eq!(make_buffer(16).unwrap(), 16);
    }
}
