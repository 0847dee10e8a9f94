//! Loading a scene on another thread, so that the window stays alive.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    thread::{self, JoinHandle},
};

use anyhow::{Result, anyhow};
use vsm::Gpu;
use vsm_analysis::{Setup, settings::Settings};
use vsm_render::Stage;

use crate::start;

/// Reading the file counts as this many percent, and preparing its meshes as the rest.
const READING: u32 = 30;

pub struct Loader {
    pub name: String,
    percent: Arc<AtomicU32>,
    thread: JoinHandle<Result<(Setup, Stage)>>,
}

impl Loader {
    pub fn start(gpu: &Gpu, scene: &Path, settings: Settings) -> Self {
        let percent = Arc::new(AtomicU32::new(0));
        let (gpu, path, done) = (gpu.clone(), scene.to_owned(), percent.clone());
        let thread = thread::spawn(move || {
            let setup = start::open(&path, settings)?;
            let progress = |share: f32| {
                done.store(READING + (share * (100 - READING) as f32) as u32, Ordering::Relaxed)
            };
            progress(0.0);
            let stage = Stage::new(&gpu, &setup.scene, &setup.playback, &progress)?;
            Ok((setup, stage))
        });
        Self { name: scene.display().to_string(), percent, thread }
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.percent.load(Ordering::Relaxed) as f32 / 100.0
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn finish(self) -> Result<(Setup, Stage)> {
        self.thread.join().map_err(|_| anyhow!("{}: loading broke down", self.name))?
    }
}
