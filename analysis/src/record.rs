//! What a result needs beside its figures, so that it can be repeated.

use anyhow::Result;
use serde::Serialize;

use crate::{
    Session,
    motion::Motion,
    settings::{CameraSettings, Settings},
};

/// Where and how a result was made.
#[derive(Clone, Debug, Serialize)]
pub struct Provenance {
    /// This program's version.
    pub version: &'static str,
    /// The GPU's name.
    pub adapter: String,
    /// Its API, driver and the driver's version.
    pub driver: String,
    /// The scene's name.
    pub scene: String,
    /// The settings, with those filled in that came from the scene.
    pub settings: Settings,
}

impl Provenance {
    /// Describes a session as it stands, before it runs through `motions`.
    pub fn of(session: &Session, motions: &[Motion]) -> Result<Self> {
        let (adapter, setup) = (session.gpu.device.adapter_info(), &session.setup);
        let shot = setup.shot()?;
        let mut settings = setup.settings.clone();
        let ahead = shot.camera.eye + shot.camera.forward() * setup.subject.or_unit().diagonal();
        let target = settings.camera.target.map_or(ahead, Into::into);
        let found = setup.camera_settings(&shot.camera, target);
        let fov = found.fov.and(settings.camera.fov.or(found.fov));
        settings.camera = CameraSettings { fov, ..found };
        // A direction in the settings would hold an animated sun still when the run is repeated.
        let animates = |motion: &Motion| matches!(motion, Motion::Movers | Motion::Path);
        if setup.scene.animations.is_empty() || !motions.iter().any(animates) {
            settings.sun.direction =
                settings.sun.direction.or(shot.sun.map(|sun| sun.direction().into()));
        }
        let lamps = &session.lights(shot)[usize::from(shot.sun.is_some())..];
        settings.vsm.pool_pages = Some(settings.vsm.pool_pages_for(
            &session.gpu,
            setup.size(),
            shot.sun.is_some(),
            lamps,
        ));
        Ok(Self {
            version: env!("CARGO_PKG_VERSION"),
            driver: format!("{} {} {}", adapter.backend, adapter.driver, adapter.driver_info),
            adapter: adapter.name,
            scene: setup.scene.name.clone(),
            settings,
        })
    }
}
