//! From a scene's name to its setup, and to a session without a window.

use std::{path::Path, thread};

use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use vsm_analysis::{Session, Setup, settings::Settings};
use vsm_scenes::Scene;

use crate::{console, device};

/// Smaller scenes are prepared before a bar could be read.
const TRIANGLES_FOR_A_BAR: usize = 500_000;
const STEPS: u64 = 1000;

/// Opens a scene, and prints its warnings.
pub fn open(scene: &Path, settings: Settings) -> Result<Setup> {
    let loaded = vsm_scenes::open_with(scene, settings.city)?;
    warn(scene, &loaded);
    Setup::new(loaded, settings)
}

/// Prints what was wrong with a scene's file.
pub fn warn(source: &Path, scene: &Scene) {
    for warning in &scene.warnings {
        console::report("warning", &format!("{}: {warning}", source.display()));
    }
}

/// Reads the scene while the device opens, and shows how preparing its meshes goes.
pub fn session(scene: &Path, settings: Settings, shaders: Option<&Path>) -> Result<Session> {
    let (setup, gpu) = thread::scope(|scope| {
        let gpu = scope.spawn(|| device::headless(shaders));
        (open(scene, settings), gpu.join())
    });
    let (setup, gpu) = (setup?, gpu.map_err(|_| anyhow!("opening the device broke down"))??);
    let triangles = setup.scene.surfaces.iter().map(|surface| surface.mesh.triangles.len());
    let bar = match triangles.sum::<usize>() >= TRIANGLES_FOR_A_BAR {
        true => ProgressBar::new(STEPS),
        false => ProgressBar::hidden(),
    };
    bar.set_style(ProgressStyle::with_template("preparing meshes {bar:30} {percent}%")?);
    let show = |share: f32| bar.set_position((share * STEPS as f32) as u64);
    let session = Session::with_progress(&gpu, setup, &show);
    bar.finish_and_clear();
    session
}
