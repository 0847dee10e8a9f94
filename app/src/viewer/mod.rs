//! `vsm view`.

mod controls;
mod screen;

use std::time::Instant;

use anyhow::{Context, Result};
use vsm::ShadowMethod;
use vsm_analysis::{Session, Setup};
use vsm_render::{Renderer, Shot};
use wgpu::util::TextureBlitter;
use winit::{
    application::ApplicationHandler,
    event::{KeyEvent, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    keyboard::{Key, NamedKey},
    window::WindowId,
};

use self::{controls::FlyControls, screen::Screen};
use crate::{
    args::{self, ViewArgs},
    profiling::Tracy,
};

pub fn run(args: &ViewArgs) -> Result<()> {
    let settings = args.common.settings(args.method)?;
    let _tracy = Tracy::start(args.common.tracy);
    let setup = args::open(&args.scene, settings)?;
    let event_loop = EventLoop::new()
        .ok()
        .context("cannot open a window: is there a display? `vsm render` needs none")?;
    let mut app =
        App { setup: Some(setup), frame_limit: args.frames, viewer: None, outcome: Ok(()) };
    event_loop.run_app(&mut app)?;
    app.outcome
}

struct App {
    setup: Option<Setup>,
    frame_limit: Option<u64>,
    viewer: Option<Viewer>,
    outcome: Result<()>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(setup) = self.setup.take() {
            self.outcome = Viewer::new(event_loop, setup).map(|viewer| self.viewer = Some(viewer));
        }
        if self.outcome.is_err() {
            event_loop.exit();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = self.viewer.as_mut().filter(|_| !event_loop.exiting()) else { return };
        viewer.controls.handle(&event);
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key: Key::Named(key), state, repeat: false, .. },
                ..
            } if state.is_pressed() => match key {
                NamedKey::Escape => event_loop.exit(),
                NamedKey::Space => viewer.is_playing ^= true,
                _ => {}
            },
            WindowEvent::RedrawRequested => self.outcome = viewer.draw(),
            _ => {}
        }
        if self.outcome.is_err() || Some(viewer.shot.number) == self.frame_limit {
            event_loop.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.viewer = None;
    }
}

struct Viewer {
    session: Session,
    method: Box<dyn ShadowMethod>,
    blitter: TextureBlitter,
    screen: Screen,
    controls: FlyControls,
    shot: Shot,
    time: f64,
    is_playing: bool,
    last_frame: Instant,
}

impl Viewer {
    fn new(event_loop: &ActiveEventLoop, setup: Setup) -> Result<Self> {
        let screen = Screen::open(event_loop, setup.size())?;
        let session = Session::new(&screen.gpu, setup)?;
        let setup = &session.setup;
        println!("{}", controls::KEYS);
        screen.window.request_redraw();
        Ok(Self {
            method: session.method()?,
            blitter: TextureBlitter::new(&screen.gpu.device, screen.format()),
            controls: FlyControls::new(
                (setup.bounds.or_unit().diagonal() / 10.0)
                    .min(10.0_f64.max(setup.bounds.or_unit().diagonal() / 500.0)),
            ),
            shot: setup.shot()?,
            time: setup.settings.time.unwrap_or(0.0),
            is_playing: true,
            last_frame: Instant::now(),
            screen,
            session,
        })
    }

    fn draw(&mut self) -> Result<()> {
        self.screen.window.request_redraw();
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now())
            .elapsed()
            .as_secs_f64()
            .min(0.25);
        let Some((frame, target)) = self.screen.acquire()? else { return Ok(()) };
        self.controls.steer(&mut self.shot.camera, seconds, self.screen.size().y);
        if self.is_playing {
            self.time = self.session.setup.playback.looped(self.time + seconds);
            self.session.seek(self.time)?;
        }

        let Session { gpu, stage, renderer, setup } = &mut self.session;
        renderer.resize(self.screen.size())?;
        renderer.draw(&mut stage.world, self.shot, &mut *self.method)?;
        let mut encoder = gpu.encoder();
        self.blitter.copy(&gpu.device, &mut encoder, renderer.picture(), &target);
        gpu.queue.submit([encoder.finish()]);
        self.screen.present(frame);

        let mut spans = renderer.finished_frame().into_iter().flatten();
        if let Some(span) = spans
            .find(|span| span.name == Renderer::SHADOW_SPAN)
            .filter(|_| self.shot.number % 8 == 2)
        {
            let (pages, ms) = (self.method.stats().pages, span.milliseconds());
            let title = format!(
                "vsm: {}, shadows {ms:.2} ms, {} of {} pages drawn",
                setup.scene.name, pages.rendered, pages.requested
            );
            self.screen.window.set_title(&title);
        }
        vsm_analysis::end_frame(&mut *self.method);
        self.shot.number += 1;
        Ok(())
    }
}
