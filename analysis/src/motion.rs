//! The deterministic motions under which methods are timed.

use std::{f64::consts::TAU, fmt, str::FromStr};

use anyhow::{Context, Result, anyhow};
use glam::{DAffine3, DQuat, DVec3};
use serde::{Deserialize, Serialize};
use vsm::{Bounds, InstanceId, Lamp, LocalLight, Sun};
use vsm_render::{LitLamp, Shot};
use vsm_scenes::Playback;

use crate::{FRAME_TIME, Session, path, settings::Settings};

/// What changes from frame to frame. Each starts from the given view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Motion {
    /// Nothing.
    Still,
    /// The camera flies forward at constant height, swaying.
    Fly,
    /// `Fly`, with the scene's animation playing, or else with one instance in twenty moving.
    Movers,
    /// `Fly`, with the sun turning and every lamp moving, so that nothing stays cached.
    Sun,
    /// The camera jumps to a new viewpoint every 30 frames.
    Cuts,
    /// The camera follows the path in the settings.
    Path,
}

impl Motion {
    /// All of them.
    pub const ALL: [Self; 6] =
        [Self::Still, Self::Fly, Self::Movers, Self::Sun, Self::Cuts, Self::Path];

    /// How many frames it takes after its first, if it has an end.
    pub fn frames(self, settings: &Settings) -> Option<u64> {
        (self == Self::Path)
            .then(|| ((path::duration(&settings.path) / FRAME_TIME).ceil() as u64).max(1))
    }
}

impl fmt::Display for Motion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Motion {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|motion| motion.to_string() == name);
        found.ok_or_else(|| {
            anyhow!("the motions are {}", Self::ALL.map(|motion| motion.to_string()).join(", "))
        })
    }
}

const TOP_SPEED: f64 = 10.0;
const SWAY_SECONDS: f64 = 6.0;
const SUN_DEGREES_PER_SECOND: f64 = 1.0;
const FRAMES_PER_CUT: u64 = 30;
const INSTANCES_PER_MOVER: usize = 20;
const MOVER_LAP_SECONDS: f64 = 4.0;
/// The radius of a moving lamp's circle, as a share of its range.
const LAMP_CIRCLE: f64 = 0.02;

/// An instance that circles about where it stood.
struct Mover {
    id: InstanceId,
    home: DAffine3,
    radius: f64,
}

/// Plays a motion in a session.
pub struct Player {
    motion: Motion,
    start: Shot,
    playback: Playback,
    movers: Vec<Mover>,
    lamps: Vec<LitLamp>,
    /// The box of each of the scene's objects.
    boxes: Vec<Bounds>,
}

impl Player {
    /// Starts from the session's view.
    pub fn new(motion: Motion, session: &Session) -> Result<Self> {
        let scene = &session.stage.world.scene;
        let instances =
            || session.stage.instances.iter().filter_map(|&id| Some((id, *scene.instance(id)?)));
        let box_of = |instance: vsm::Instance| {
            Some(scene.mesh(instance.mesh)?.bounds.transformed(instance.world_from_mesh))
        };
        let boxes: Vec<_> = instances().filter_map(|(_, instance)| box_of(instance)).collect();
        let mut movers: Vec<_> = (instances().zip(&boxes))
            .map(|((id, instance), bounds)| Mover {
                id,
                home: instance.world_from_mesh,
                radius: 0.25 * bounds.diagonal(),
            })
            .collect();
        // Counted from the end, since a scene's first instance is so often its ground.
        movers.reverse();
        let needs_movers = motion == Motion::Movers && session.setup.scene.animations.is_empty();
        Ok(Self {
            motion,
            start: session.setup.shot()?,
            playback: session.setup.playback.clone(),
            movers: movers
                .into_iter()
                .step_by(INSTANCES_PER_MOVER)
                .filter(|_| needs_movers)
                .collect(),
            lamps: session.stage.world.lamps.clone(),
            boxes,
        })
    }

    /// Poses the scene for a frame, and returns the frame's shot. Frame 0 is the given view.
    pub fn advance(&self, session: &mut Session, frame: u64) -> Result<Shot> {
        let time = frame as f64 * FRAME_TIME;
        let mut shot = Shot { number: frame, ..self.start };
        match self.motion {
            Motion::Still => {}
            Motion::Path => {
                let key = path::sample(&session.setup.settings.path, time);
                let key = key.context(
                    "the motion `path` needs a `path` in the settings: the viewer records one",
                )?;
                key.time.map(|time| session.seek(time)).transpose()?;
                shot.sun = session.setup.sun()?;
                shot = session.setup.shot_at(shot, key)?;
            }
            Motion::Cuts => self.cut(&mut shot, frame / FRAMES_PER_CUT, session.setup.subject),
            Motion::Fly | Motion::Movers | Motion::Sun => {
                self.fly(&mut shot, time, session.setup.subject)
            }
        }
        if self.motion == Motion::Sun {
            shot.sun = shot.sun.map(|sun| turned(sun, time)).transpose()?;
            session.stage.world.lamps = self
                .lamps
                .iter()
                .map(|&lit| Ok(LitLamp { lamp: moved(lit.lamp, time)?, ..lit }))
                .collect::<Result<_>>()?;
        }
        if self.motion == Motion::Movers {
            session
                .seek(self.playback.looped(session.setup.settings.time.unwrap_or(0.0) + time))?;
            self.circle(session, time)?;
            shot.sun = session.setup.sun()?;
        }
        Ok(Shot {
            camera: session.setup.refitted(shot.camera)?,
            ground: session.setup.ground()?,
            ..shot
        })
    }

    /// Puts the scene back as it was.
    pub fn rewind(self, session: &mut Session) -> Result<()> {
        self.circle(session, 0.0)?;
        session.setup.playback = self.playback;
        session.follow()
    }

    fn fly(&self, shot: &mut Shot, time: f64, scene: Bounds) {
        let camera = &mut shot.camera;
        let speed = TOP_SPEED.min(scene.or_unit().diagonal() / 60.0);
        camera.eye += level_forward(camera) * speed * time;
        let sway = 0.5 * camera.fov_y * (TAU * time / SWAY_SECONDS).sin();
        camera.world_from_view = DQuat::from_rotation_y(sway) * camera.world_from_view;
    }

    /// Keeps the camera's height and tilt, and faces some object from a new side.
    fn cut(&self, shot: &mut Shot, cut: u64, scene: Bounds) {
        let mut dice = fastrand::Rng::with_seed(cut);
        if cut == 0 || self.boxes.is_empty() {
            return;
        }
        let (camera, object) =
            (&mut shot.camera, self.boxes[dice.u64(..self.boxes.len() as u64) as usize]);
        camera.world_from_view = DQuat::from_rotation_y(TAU * dice.f64()) * camera.world_from_view;
        let distance =
            (object.diagonal() + (camera.eye.y - object.center().y).abs()).min(scene.diagonal());
        camera.eye = (object.center() - level_forward(camera) * distance).with_y(camera.eye.y);
    }

    fn circle(&self, session: &mut Session, time: f64) -> Result<()> {
        for mover in &self.movers {
            let transform = DAffine3::from_translation(lap(time) * mover.radius) * mover.home;
            session
                .stage
                .world
                .scene
                .edit_instance(mover.id, |instance| instance.world_from_mesh = transform)?;
        }
        Ok(())
    }
}

fn turned(sun: Sun, time: f64) -> Result<Sun> {
    let turn = DQuat::from_axis_angle(
        sun.light_from_world().row(1),
        (SUN_DEGREES_PER_SECOND * time).to_radians(),
    );
    Ok(Sun::new(turn * sun.direction(), sun.angle())?.with_channels(sun.channels()))
}

/// A local light circles about where it stood.
fn moved(lamp: Lamp, time: f64) -> Result<Lamp> {
    Ok(match lamp {
        Lamp::Sun(sun) => Lamp::Sun(turned(sun, time)?),
        Lamp::Local(light) => Lamp::Local(LocalLight {
            position: light.position + lap(time) * LAMP_CIRCLE * light.range,
            ..light
        }),
    })
}

/// Goes around a level circle of radius one, from zero.
fn lap(time: f64) -> DVec3 {
    DQuat::from_rotation_y(TAU * time / MOVER_LAP_SECONDS) * DVec3::X - DVec3::X
}

/// Forward at constant height. For a camera that looks straight down, that is its image's top.
fn level_forward(camera: &vsm::Camera) -> DVec3 {
    DVec3::Y.cross(camera.world_from_view * DVec3::X).normalize_or(DVec3::NEG_Z)
}
