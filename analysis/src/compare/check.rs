//! Opening a case's files, and finding its faults before anything is measured.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use vsm::Gpu;
use vsm_scenes::{CitySettings, Scene};

use super::Case;
use crate::{Mask, methods::Source, runs};

/// Opens the scenes of cases. It keeps the last one, which the next case most often shares.
#[derive(Default)]
pub struct SceneCache(Option<((PathBuf, CitySettings), Arc<Scene>)>);

impl SceneCache {
    /// The scene of a case.
    pub fn open(&mut self, case: &Case) -> Result<Arc<Scene>> {
        let source = (case.scene.clone(), case.settings.city);
        let scene = match self.0.take().filter(|(last, _)| *last == source) {
            Some((_, scene)) => scene,
            None => Arc::new(vsm_scenes::open_with(&case.scene, case.settings.city)?),
        };
        Ok(self.0.insert((source, scene)).1.clone())
    }
}

impl Case {
    /// Fails if any of its methods, settings or files is at fault.
    pub fn check(&self, gpu: &Gpu, scene: Arc<Scene>) -> Result<()> {
        let mut setup = self.setup(scene)?;
        runs::check_motion(&setup, self.motion)?;
        for entry in &self.entries {
            entry.apply_to(&mut setup);
            match &entry.mask {
                // It is shaded as the reference is.
                Some((path, _)) => read_mask(path, setup.size())
                    .and_then(|_| runs::check_method(gpu, &setup, Source::Reference.into())),
                None => runs::check_method(gpu, &setup, entry.settings.method),
            }
            .with_context(|| entry.label.clone())?;
        }
        Ok(())
    }
}

/// Another renderer's mask of a view.
pub(super) fn read_mask(path: &Path, size: UVec2) -> Result<Mask> {
    let mask = image::open(path).with_context(|| path.display().to_string())?.to_luma32f();
    let (width, height) = mask.dimensions();
    ensure!(
        size == (width, height).into(),
        "{}: the mask is {width}x{height}, and the view {}x{}",
        path.display(),
        size.x,
        size.y
    );
    Ok(mask)
}
