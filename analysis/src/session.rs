//! A scene set up as the settings say, and then on the GPU.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use glam::{DVec3, UVec2};
use vsm::{Bounds, Gpu, Lamp, Plane, ShadowMethod, Timing};
use vsm_compute::gpu::tracy;
use vsm_render::{Look, Renderer, Shot, Stage};
use vsm_scenes::{Playback, Scene};

use crate::{lights::unit, path::PathKey, settings::Settings};

/// A scene and its settings. Making one finds every error that needs no GPU.
#[derive(Clone)]
pub struct Setup {
    /// The scene.
    pub scene: Arc<Scene>,
    /// The settings.
    pub settings: Settings,
    /// Where the scene's animation stands.
    pub playback: Playback,
    /// The scene's exact bounds at the time that the settings give.
    pub bounds: Bounds,
    /// The same without stray objects far away or very wide ground. Defaults take their scale from it.
    pub subject: Bounds,
    /// Whether a light of the scene shone at that time. If so, no default sun rises when it goes out.
    pub(crate) opens_lit: bool,
}

impl Setup {
    /// Poses the scene at the time that the settings give.
    pub fn new(scene: impl Into<Arc<Scene>>, settings: Settings) -> Result<Self> {
        let scene: Arc<Scene> = scene.into();
        let mut playback = Playback::new(&scene, scene.animation(settings.animation.as_deref())?);
        settings.time.inspect(|&time| playback.seek(time));
        let bounds = playback.bounds(&scene);
        let subject = playback.subject(&scene, bounds);
        let opens_lit = playback.shining_lights().next().is_some();
        let setup = Self { scene, settings, playback, bounds, subject, opens_lit };
        let shot = setup.shot()?;
        let count = usize::from(shot.sun.is_some()) + setup.lamps()?.len();
        ensure!(
            shot.light < count,
            "`mask_light`: there is no light {}, so choose one from 0 to {}",
            shot.light,
            count - 1
        );
        Ok(setup)
    }

    /// The image's size.
    pub fn size(&self) -> UVec2 {
        self.settings.size.into()
    }

    /// The camera and the sun: from the settings, else from the scene as it now stands.
    pub fn shot(&self) -> Result<Shot> {
        Ok(Shot {
            camera: self.camera()?,
            camera_mode: self.settings.camera.mode,
            sun: self.sun()?,
            light: self.settings.mask_light.unwrap_or(0),
            shadow_tint: self.settings.shadow.tint(),
            ground: self.ground()?,
            number: 0,
        })
    }

    /// The plane that the settings give, as the scene now stands.
    pub fn ground(&self) -> Result<Option<Plane>> {
        let given = &self.settings.plane;
        let find = |name: &String| {
            let node = self.scene.nodes.iter().position(|node| node.name == *name);
            node.map(|node| self.playback.world_from_node(node))
                .with_context(|| format!("plane.node: the scene has no node `{name}`"))
        };
        let transform = given.node.as_ref().map(find).transpose()?.unwrap_or_default();
        let normal = unit(given.normal.map_or(DVec3::Y, DVec3::from));
        let (u, v) =
            normal.context("plane.normal must be finite and not zero")?.any_orthonormal_pair();
        let plane = Plane {
            point: transform.transform_point3(given.point.unwrap_or_default().into()),
            normal: transform.transform_vector3(u).cross(transform.transform_vector3(v)),
        };
        Ok((*given != Default::default()).then_some(plane))
    }

    /// A shot, moved to a key of a path.
    pub fn shot_at(&self, shot: Shot, key: PathKey) -> Result<Shot> {
        let moved = || -> Result<Shot> {
            let sun = key.sun.map(|toward| self.sun_toward(toward.into())).transpose()?;
            Ok(Shot { camera: self.camera_at(&shot.camera, key)?, sun: sun.or(shot.sun), ..shot })
        };
        moved().with_context(|| format!("`path`, at {:.3} s", key.at))
    }
}

/// A [`Setup`] on the GPU, ready to draw.
pub struct Session {
    /// The device.
    pub gpu: Gpu,
    /// What is drawn.
    pub setup: Setup,
    /// The scene on the GPU.
    pub stage: Stage,
    /// The renderer, which holds the last frame.
    pub renderer: Renderer,
}

/// What one frame cost.
#[derive(Clone, Debug)]
pub struct FrameCost {
    /// The CPU's time for the shadows.
    pub cpu: Duration,
    /// The GPU's, if the device has timers.
    pub shadows: Option<Timing>,
}

impl Session {
    /// Uploads the scene.
    pub fn new(gpu: &Gpu, setup: Setup) -> Result<Self> {
        Self::with_progress(gpu, setup, &|_| ())
    }

    /// The same. `progress` hears of the share of the meshes that is prepared.
    pub fn with_progress(gpu: &Gpu, setup: Setup, progress: &(dyn Fn(f32) + Sync)) -> Result<Self> {
        let (renderer, mut stage) = (
            Renderer::new(gpu, setup.size())?,
            Stage::new(gpu, &setup.scene, &setup.playback, progress)?,
        );
        setup.light(&mut stage.world)?;
        Ok(Self { gpu: gpu.clone(), renderer, stage, setup })
    }

    /// Makes the method that the settings name.
    pub fn method(&self) -> Result<Box<dyn ShadowMethod>> {
        self.setup.settings.method.create(&self.gpu, &self.setup)
    }

    /// Poses the scene at a time of its animation. Outside it, the ends hold.
    pub fn seek(&mut self, time: f64) -> Result<()> {
        self.setup.playback.seek(time);
        self.follow()
    }

    /// Brings the stage to where the playback stands, and its lights to what the settings say.
    pub fn follow(&mut self) -> Result<()> {
        self.setup.light(&mut self.stage.world)?;
        Ok(self.stage.follow(&self.setup.scene, &self.setup.playback)?)
    }

    /// Every light of a shot, the sun first.
    pub fn lights(&self, shot: Shot) -> Vec<Lamp> {
        shot.sun
            .map(Lamp::Sun)
            .into_iter()
            .chain(self.stage.world.lamps.iter().map(|lit| lit.lamp))
            .collect()
    }

    /// The GPU memory for shadows: a method's own, and the lamps' masks.
    pub fn shadow_bytes(&self, method: &dyn ShadowMethod) -> u64 {
        method.gpu_bytes() + self.renderer.lamps().gpu_bytes()
    }

    /// Gives Tracy a frame's counters and its end.
    pub fn end_frame(&self, method: &mut dyn ShadowMethod) {
        let vsm::Stats { pages, traced_percent, .. } = method.stats();
        tracy::plot("pages requested", pages.requested.into());
        tracy::plot("pages resident", pages.resident.into());
        tracy::plot("pages rendered", pages.rendered.into());
        tracy::plot("pages evicted", pages.evicted.into());
        tracy::plot("pages overflow", pages.overflow.into());
        tracy::plot("pixels traced (%)", traced_percent);
        tracy::plot("lamps", self.stage.world.lamps.len() as f64);
        tracy::plot("GPU MiB for shadows", self.shadow_bytes(method) as f64 / f64::from(1 << 20));
        tracy::frame_mark();
    }

    /// Draws a frame and waits for it.
    pub fn draw(&mut self, shot: Shot, method: &mut dyn ShadowMethod) -> Result<FrameCost> {
        self.draw_with(shot, method, Look::default())
    }

    /// The same, with more to show.
    pub fn draw_with(
        &mut self,
        shot: Shot,
        method: &mut dyn ShadowMethod,
        look: Look,
    ) -> Result<FrameCost> {
        let cpu = self.renderer.draw(&mut self.stage.world, shot, method, look)?;
        let waiting = tracy::zone("wait");
        self.gpu.wait()?;
        drop(waiting);
        let mut spans = self.renderer.finished_frame().into_iter().flatten();
        let shadows = spans.find(|span| span.name == Renderer::SHADOW_SPAN);
        self.end_frame(method);
        Ok(FrameCost { cpu, shadows })
    }
}
