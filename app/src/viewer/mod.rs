//! `vsm view`: the window and its loop.

mod actions;
mod graphs;
mod loader;
mod navigator;
mod panel;
mod screen;
mod settings_tree;
mod shader_watch;
mod timeline;
mod viewport;
mod workbench;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::UVec2;
use vsm_analysis::settings::Settings;
use vsm_compute::gpu::tracy;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    window::WindowId,
};

use self::{panel::Panel, screen::Screen, viewport::Viewport, workbench::Workbench};
use crate::{args::ViewArgs, device, gui::Canvas, profiling::Tracy};

/// A frame that took longer, in seconds, moves things no further than this.
const LONGEST_STEP: f64 = 0.25;

pub fn run(args: &ViewArgs) -> Result<()> {
    let settings = args.common.settings(args.method)?;
    let _tracy = Tracy::start(args.common.tracy);
    let event_loop = EventLoop::new()
        .ok()
        .context("cannot open a window: is there a display? `vsm render` needs none")?;
    let mut app = App { args, settings: Some(settings), viewer: None, outcome: Ok(()) };
    event_loop.run_app(&mut app)?;
    app.outcome
}

struct App<'a> {
    args: &'a ViewArgs,
    settings: Option<Settings>,
    viewer: Option<Viewer>,
    outcome: Result<()>,
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(settings) = self.settings.take() {
            self.outcome = Viewer::new(event_loop, self.args, settings)
                .map(|viewer| self.viewer = Some(viewer));
        }
        if self.outcome.is_err() {
            event_loop.exit();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = self.viewer.as_mut().filter(|_| !event_loop.exiting()) else { return };
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::RedrawRequested => self.outcome = viewer.draw(),
            // The window is drawn over and over anyway, so egui's wishes to repaint do not matter.
            _ => drop(viewer.input.on_window_event(&viewer.screen.window, &event)),
        }
        let is_done =
            viewer.bench.is_quitting || Some(viewer.bench.shot.number) == self.args.frames;
        if is_done || self.outcome.is_err() {
            event_loop.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.viewer = None;
    }
}

struct Viewer {
    bench: Workbench,
    panel: Panel,
    viewport: Viewport,
    canvas: Canvas,
    input: egui_winit::State,
    screen: Screen,
    title: String,
    last_frame: Instant,
}

impl Viewer {
    fn new(event_loop: &ActiveEventLoop, args: &ViewArgs, settings: Settings) -> Result<Self> {
        let screen = Screen::open(event_loop, settings.size.into(), panel::WIDTH)?;
        let (window, shaders) = (&screen.window, args.common.shaders.as_deref());
        let gpu = device::with_shaders(screen.gpu.clone(), shaders)?;
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        window.request_redraw();
        Ok(Self {
            bench: Workbench::new(&gpu, &args.scene, settings, shaders)?,
            panel: Panel::default(),
            viewport: Viewport::default(),
            canvas: Canvas::new(&gpu, screen.format()),
            input: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                window,
                Some(window.scale_factor() as f32),
                None,
                None,
            ),
            screen,
            title: String::new(),
            last_frame: Instant::now(),
        })
    }

    fn draw(&mut self) -> Result<()> {
        self.screen.window.request_redraw();
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now())
            .elapsed()
            .as_secs_f64()
            .min(LONGEST_STEP);
        let waiting = tracy::zone("wait");
        let Some((frame, target)) = self.screen.acquire()? else {
            // Minimised or hidden: nothing paces the loop.
            std::thread::sleep(Duration::from_millis(30));
            return Ok(());
        };
        drop(waiting);
        self.bench.take_news()?;

        let (context, mut size) = (self.input.egui_ctx().clone(), UVec2::ONE);
        let interface = tracy::zone("interface");
        let texture = self.viewport.texture(&mut self.canvas, &self.bench);
        let mut output = context.run_ui(self.input.take_egui_input(&self.screen.window), |ui| {
            actions::take_keys_and_drops(ui, &mut self.bench);
            if self.bench.shows_panel {
                self.panel.show(ui, &mut self.bench);
            }
            if self.bench.shows_graphs {
                self.bench.graphs.show(ui);
            }
            size = self.viewport.show(ui, &mut self.bench, texture, seconds);
        });
        self.input.handle_platform_output(
            &self.screen.window,
            std::mem::take(&mut output.platform_output),
        );
        drop(interface);

        self.bench.draw(size, seconds)?;
        self.viewport.texture(&mut self.canvas, &self.bench);
        self.canvas.paint(&context, output, &target);
        self.screen.present(frame);
        let title =
            crate::console::one_line(&format!("vsm {}", self.bench.session.setup.scene.name));
        if title != self.title {
            self.screen.window.set_title(&title);
            self.title = title;
        }
        Ok(())
    }
}
