//! Time in the viewer: the scene's animation, and the recording and replay of a camera path.

use anyhow::Result;
use glam::DVec3;
use vsm_analysis::{
    Session, Setup,
    path::{self, PathKey},
};
use vsm_render::Shot;

/// Seconds between the keys of a recorded path, at least.
const KEY_INTERVAL: f64 = 1.0 / 30.0;

/// With the seconds since it began.
#[derive(Clone, Copy, PartialEq)]
pub enum PathState {
    Idle,
    Recording(f64),
    Replaying(f64),
}

pub struct Timeline {
    /// The time in the animation, unless the scene is at rest.
    pub time: Option<f64>,
    pub is_playing: bool,
    pub path: PathState,
}

impl Timeline {
    /// A scene plays, unless its settings name a moment.
    pub fn new(setup: &Setup) -> Self {
        Self {
            time: setup.settings.time,
            is_playing: setup.settings.time.is_none(),
            path: PathState::Idle,
        }
    }

    pub fn stop_path(&mut self) {
        self.path = PathState::Idle;
    }

    /// Moves on by `seconds`, and returns the shot to draw. The camera looks at `target`.
    pub fn advance(
        &mut self,
        session: &mut Session,
        mut shot: Shot,
        target: DVec3,
        seconds: f64,
    ) -> Result<Shot> {
        let setup = &mut session.setup;
        if self.is_playing && setup.playback.duration() > 0.0 {
            self.time = Some(setup.playback.looped(self.time.unwrap_or(0.0) + seconds));
        }
        let mut key = None;
        let keys = &mut setup.settings.path;
        match self.path {
            PathState::Idle => {}
            PathState::Recording(at) => {
                if at == 0.0 {
                    keys.clear();
                }
                if keys.last().is_none_or(|last| at - last.at >= KEY_INTERVAL) {
                    let sun = shot.sun.map(|sun| sun.direction().into());
                    let ortho_height = shot.camera.fixed_distance();
                    let fov = ortho_height.is_none().then(|| shot.camera.fov_y.to_degrees());
                    keys.push(PathKey {
                        at,
                        eye: shot.camera.eye.into(),
                        target: target.into(),
                        fov,
                        ortho_height,
                        sun,
                        time: self.time,
                    });
                }
                self.path = PathState::Recording(at + seconds);
            }
            PathState::Replaying(at) => {
                self.path = if at < path::duration(keys) {
                    PathState::Replaying(at + seconds)
                } else {
                    PathState::Idle
                };
                key = path::sample(keys, at);
                self.time = key.and_then(|key| key.time).or(self.time);
            }
        }
        let sun_before = setup.sun()?;
        self.time.inspect(|&time| setup.playback.seek(time));
        // The sun follows the animation, unless it has been dragged elsewhere.
        if shot.sun == sun_before {
            shot.sun = setup.sun()?;
        }
        let shot = key.map_or(Ok(shot), |key| setup.shot_at(shot, key))?;
        session.follow()?;
        Ok(Shot {
            camera: session.setup.refitted(shot.camera)?,
            ground: session.setup.ground()?,
            ..shot
        })
    }
}
