//! A view of a scene, with the methods that are held against its reference.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use vsm_scenes::Scene;

use super::{SweepPoint, layout::file_stem};
use crate::{
    Setup,
    methods::Method,
    motion::Motion,
    path::PathKey,
    settings::{CameraSettings, Layers, Settings},
};

/// All that is held against one reference.
pub struct Case {
    /// Its name in the report.
    pub label: String,
    /// A scene's file or built-in name.
    pub scene: PathBuf,
    pub(super) settings: Settings,
    pub(super) motion: Motion,
    pub(super) frames: Option<u64>,
    pub(super) entries: Vec<Entry>,
    /// Whether the user named no method.
    pub(super) has_usual_methods: bool,
    /// The name of its folder in the report.
    pub(super) folder: String,
}

/// A row of the report.
pub(super) struct Entry {
    pub label: String,
    pub settings: Settings,
    pub own_settings: Layers,
    pub sweep: Option<SweepPoint>,
    /// A mask to score in place of the settings' method, and its time.
    pub mask: Option<(PathBuf, Option<f64>)>,
    /// How the names of its pictures start.
    pub file_stem: String,
}

impl Entry {
    /// Gives its case's setup this row's settings. The camera is the same for all rows.
    pub fn apply_to(&self, setup: &mut Setup) {
        setup.settings = Settings { camera: setup.settings.camera, ..self.settings.clone() };
    }

    /// None for a mask from another renderer.
    pub fn method(&self) -> Option<Method> {
        self.mask.is_none().then_some(self.settings.method)
    }
}

impl Case {
    /// How many steps measuring it takes: loading, tracing, and one for each method.
    pub fn steps(&self) -> u64 {
        self.entries.len() as u64 + 2
    }

    /// The masks and baked maps that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let masks = self.entries.iter().filter_map(|entry| Some(entry.mask.as_ref()?.0.as_path()));
        masks.chain(self.entries.iter().filter_map(|entry| entry.settings.baked.file.as_deref()))
    }

    /// The view that is scored. Under a path, a camera that the settings do not place stands at its start.
    pub(super) fn setup(&self, scene: Arc<Scene>) -> Result<Setup> {
        let (mut setup, given) = (Setup::new(scene, self.settings.clone())?, self.settings.camera);
        if let Some(&(mut start)) = self.settings.path.first()
            && self.motion == Motion::Path
            && given.eye.or(given.target).is_none()
        {
            if given.fov.or(given.ortho_height).is_some() {
                start = PathKey { fov: None, ortho_height: None, ..start };
            }
            let shot = setup.shot_at(setup.shot()?, start)?;
            let found = setup.camera_settings(&shot.camera, start.target.into());
            setup.settings.camera = CameraSettings { fov: given.fov.or(found.fov), ..found };
        }
        Ok(setup)
    }

    /// Takes a row, and numbers its files.
    pub(super) fn push(&mut self, entry: Entry) {
        self.entries
            .push(Entry { file_stem: file_stem(self.entries.len(), &entry.label), ..entry });
    }
}
