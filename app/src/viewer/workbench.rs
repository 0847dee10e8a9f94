//! All that the viewer works on, apart from its window.

use std::path::Path;

use anyhow::{Context, Result};
use glam::UVec2;
use vsm::{Gpu, Probe, ShadowMethod};
use vsm_analysis::{
    Session, Setup,
    methods::{Method, Source},
    settings::Settings,
};
use vsm_render::{Look, Renderer, Shot, Show, Stage};
use vsm_scenes::Scene;

use super::{
    graphs::Graphs, loader::Loader, navigator::Navigator, shader_watch::ShaderWatch,
    timeline::Timeline,
};

/// The live reference averages this many frames.
const REFERENCE_FRAMES: u32 = 4096;

pub enum Notice {
    Done(String),
    Failed(String),
}

pub struct Workbench {
    pub session: Session,
    pub shot: Shot,
    pub method: Box<dyn ShadowMethod>,
    /// The method beyond the wipe, or the live reference, once it is needed.
    second: Option<(Method, Box<dyn ShadowMethod>)>,
    /// What to go back to if a frame cannot be drawn with the present settings.
    last_good: Option<(Settings, Option<Method>)>,
    pub navigator: Navigator,
    pub timeline: Timeline,
    pub graphs: Graphs,
    pub loader: Option<Loader>,
    has_scene: bool,
    shaders: Option<ShaderWatch>,
    pub shader_error: Option<String>,
    pub notice: Option<Notice>,
    pub show: Show,
    pub versus: Option<Method>,
    /// The share of the picture, on its right, that shows `versus`.
    pub wipe: f64,
    pub shows_reference: bool,
    pub is_frozen: bool,
    /// The pixel last clicked, and what the maps had for it once that is known.
    pub probe: Option<(UVec2, Option<Option<Probe>>)>,
    pub shows_panel: bool,
    pub shows_graphs: bool,
    pub is_quitting: bool,
}

impl Workbench {
    /// Starts with an empty scene, while the first one loads.
    pub fn new(
        gpu: &Gpu,
        scene: &Path,
        settings: Settings,
        shaders: Option<&Path>,
    ) -> Result<Self> {
        let session = Session::new(
            gpu,
            Setup::new(Scene::default(), Settings { size: [1, 1], ..Settings::default() })?,
        )?;
        let shot = session.setup.shot()?;
        Ok(Self {
            method: session.method()?,
            second: None,
            last_good: None,
            navigator: Navigator::new(&session.setup, &shot.camera),
            timeline: Timeline::new(&session.setup),
            graphs: Graphs::default(),
            loader: Some(Loader::start(gpu, scene, settings)),
            has_scene: false,
            shaders: ShaderWatch::start(shaders),
            shader_error: None,
            notice: None,
            show: Show::Picture,
            versus: None,
            wipe: 0.5,
            shows_reference: false,
            is_frozen: false,
            probe: None,
            shows_panel: true,
            shows_graphs: false,
            is_quitting: false,
            shot,
            session,
        })
    }

    /// Shows a failure, and goes on.
    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            self.notice = Some(Notice::Failed(format!("{error:#}")));
        }
    }

    /// The settings that give what is on screen.
    pub fn settings(&self) -> Settings {
        let (camera, mut settings) = (&self.shot.camera, self.session.setup.settings.clone());
        settings.size = self.session.renderer.size().into();
        settings.time = self.timeline.time;
        let setup = &self.session.setup;
        settings.camera = setup.camera_settings(camera, self.navigator.target(camera));
        // A direction in the settings would stop a sun that the scene animates.
        if setup.sun().is_ok_and(|sun| sun != self.shot.sun) {
            settings.sun.direction = self.shot.sun.map(|sun| sun.direction().into());
        }
        settings
    }

    /// Takes new settings, or else fails and changes nothing.
    pub fn apply(&mut self, settings: Settings) -> Result<()> {
        let old = self.settings();
        let mut setup = self.session.setup.clone();
        let starts_over =
            settings.animation != old.animation || (settings.time.is_none() && old.time.is_some());
        if starts_over {
            setup = Setup::new(setup.scene, settings.clone())?;
        }
        setup.settings = settings.clone();
        let shot = setup.shot()?;
        setup.lamps()?;
        // Whatever only changes the view must not cost the method its cache.
        let of_method = |settings: &Settings| Settings {
            size: old.size,
            time: None,
            camera: old.camera,
            sun: old.sun,
            shadow: old.shadow,
            light_radius: 0.0,
            mask_light: None,
            lights: Vec::new(),
            path: Vec::new(),
            ..settings.clone()
        };
        if of_method(&settings) != of_method(&old) {
            (self.method, self.second) = (settings.method.create(&self.session.gpu, &setup)?, None);
        }
        if starts_over {
            self.session.stage.pose(&setup.scene, &setup.playback)?;
        }
        if settings.camera != old.camera {
            (self.shot.camera, self.shot.camera_mode) = (shot.camera, shot.camera_mode);
            self.navigator.refocus(&setup, &shot.camera);
        }
        if settings.sun != old.sun || settings.lights != old.lights {
            self.shot.sun = shot.sun;
        }
        (self.shot.shadow_tint, self.timeline.time, self.notice) =
            (shot.shadow_tint, settings.time, None);
        (self.shot.light, self.session.setup) = (shot.light, setup);
        if settings.city != old.city && self.session.setup.scene.name == "city" {
            self.open("city".as_ref());
        }
        Ok(())
    }

    /// Starts to load a scene, which keeps the settings that do not belong to the present one.
    pub fn open(&mut self, scene: &Path) {
        let mut settings = Settings {
            camera: Default::default(),
            animation: None,
            time: None,
            plane: Default::default(),
            path: Vec::new(),
            lights: Vec::new(),
            mask_light: None,
            ..self.settings()
        };
        (settings.sun.direction, settings.baked.file, settings.baked.bounds) = (None, None, None);
        self.loader = Some(Loader::start(&self.session.gpu, scene, settings));
    }

    /// Takes in a scene that has loaded, and shaders that were saved. Fails only for the first scene.
    pub fn take_news(&mut self) -> Result<()> {
        if let Some(loaded) = self.loader.take_if(|loader| loader.is_finished()).map(Loader::finish)
        {
            match self.has_scene {
                true => self.attempt(|bench| bench.enter(loaded?)),
                false => self.enter(loaded?)?,
            }
        }
        match self.shaders.as_mut().and_then(ShaderWatch::news) {
            Some(Ok(edit)) => self.attempt(|bench| {
                let session = &mut bench.session;
                session.gpu = crate::device::with_sources(&session.gpu, edit.sources);
                session.renderer.reload(&session.gpu)?;
                if edit.touches_scene {
                    session.stage = Stage::new(
                        &session.gpu,
                        &session.setup.scene,
                        &session.setup.playback,
                        &|_| (),
                    )?;
                }
                (bench.method, bench.second, bench.shader_error) = (session.method()?, None, None);
                bench.notice = Some(Notice::Done("Shaders reloaded".into()));
                Ok(())
            }),
            Some(Err(error)) => self.shader_error = Some(error),
            None => {}
        }
        Ok(())
    }

    fn enter(&mut self, (setup, stage): (Setup, Stage)) -> Result<()> {
        let (shot, method) =
            (setup.shot()?, setup.settings.method.create(&self.session.gpu, &setup)?);
        (self.shot, self.method, self.second) =
            (Shot { number: self.shot.number, ..shot }, method, None);
        (self.navigator, self.timeline) =
            (Navigator::new(&setup, &shot.camera), Timeline::new(&setup));
        self.notice = (!setup.scene.warnings.is_empty())
            .then(|| Notice::Failed(setup.scene.warnings.join("\n")));
        (self.session.setup, self.session.stage) = (setup, stage);
        (self.has_scene, self.is_frozen, self.probe, self.last_good) = (true, false, None, None);
        Ok(())
    }

    /// Advances by `seconds`, and draws a picture of `size`.
    pub fn draw(&mut self, size: UVec2, seconds: f64) -> Result<()> {
        self.session.renderer.resize(size)?;
        if !self.has_scene {
            return Ok(());
        }
        let Err(error) = self.draw_frame(seconds) else {
            self.last_good = Some((self.session.setup.settings.clone(), self.versus));
            return Ok(());
        };
        // Some settings, such as a pool that the device cannot hold, fail only once they are used.
        let Some((settings, versus)) = self.last_good.take() else { return Err(error) };
        (self.session.setup.settings, self.versus, self.shows_reference, self.show) =
            (settings, versus, false, Show::Picture);
        (self.method, self.second) = (self.session.method()?, None);
        self.shot.light = self.session.setup.settings.mask_light.unwrap_or(0);
        self.timeline.stop_path();
        self.notice = Some(Notice::Failed(format!("{error:#}")));
        Ok(())
    }

    fn draw_frame(&mut self, seconds: f64) -> Result<()> {
        let target = self.navigator.target(&self.shot.camera);
        self.shot = self.timeline.advance(&mut self.session, self.shot, target, seconds)?;
        let needs_reference = self.shows_reference || self.show == Show::Error;
        let wanted = if needs_reference {
            Some(Method { temporal: true, ..Source::Rays.into() })
        } else {
            self.versus
        };
        self.second.take_if(|(made, _)| wanted.is_some_and(|wanted| wanted != *made));
        if let Some(method) = wanted.filter(|_| self.second.is_none()) {
            let mut setup = self.session.setup.clone();
            setup.settings.temporal.frames =
                if needs_reference { REFERENCE_FRAMES } else { setup.settings.temporal.frames };
            self.second = Some((
                method,
                method.create(&self.session.gpu, &setup).context("the second method")?,
            ));
        }

        if let Some(maps) = self.method.maps() {
            maps.freeze(self.is_frozen);
        }
        let look = Look {
            show: self.show,
            second: self
                .second
                .as_mut()
                .filter(|_| wanted.is_some())
                .map(|(_, method)| &mut **method as _),
            wipe: if needs_reference { f64::from(self.shows_reference) } else { self.wipe },
            ..Look::default()
        };
        let Session { stage, renderer, .. } = &mut self.session;
        renderer.draw(&mut stage.world, self.shot, &mut *self.method, look)?;
        if let Some((pixel, found @ None)) = &mut self.probe {
            *found = Some(renderer.probe(&stage.world, self.shot, &mut *self.method, *pixel)?);
        }
        let mut spans = renderer.finished_frame().into_iter().flatten();
        let (shadows, bytes) = (
            spans.find(|span| span.name == Renderer::SHADOW_SPAN),
            self.session.shadow_bytes(&*self.method),
        );
        self.graphs.add(shadows, self.method.stats().pages, bytes);
        self.session.end_frame(&mut *self.method);
        self.shot.number += 1;
        Ok(())
    }
}
