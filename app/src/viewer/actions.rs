//! What a key or a button does. One table gives the keys, their effect and their help.

use std::path::Path;

use anyhow::{Result, ensure};
use egui::{Key, KeyboardShortcut, Modifiers};
use image::buffer::ConvertBuffer;
use vsm_analysis::{
    image_file::Format,
    methods::{SOURCES, Source},
    settings::{CameraSettings, Layers, Settings},
};
use vsm_render::Show;

use super::{
    timeline::PathState,
    workbench::{Notice, Workbench},
};
use crate::{gui, output};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Orbit,
    Home,
    Play,
    NextMethod,
    Wipe,
    Reference,
    Error,
    PreviousView,
    NextView,
    Freeze,
    Graphs,
    Record,
    Replay,
    Screenshot,
    Save,
    Panel,
    Dismiss,
    Quit,
}

const fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

pub const KEYS: [(Action, KeyboardShortcut, &str); 18] = [
    (Action::Orbit, plain(Key::O), "Orbit or fly"),
    (Action::Home, plain(Key::Home), "Back to the scene's view"),
    (Action::Play, plain(Key::Space), "Play or pause"),
    (Action::NextMethod, plain(Key::M), "Next method"),
    (Action::Wipe, plain(Key::T), "Wipe between two methods"),
    (Action::Reference, plain(Key::R), "Ray-traced reference"),
    (Action::Error, plain(Key::X), "Error map"),
    (Action::PreviousView, plain(Key::B), "Previous debug view"),
    (Action::NextView, plain(Key::V), "Next debug view"),
    (Action::Freeze, plain(Key::F), "Freeze the pages"),
    (Action::Graphs, plain(Key::G), "Graphs"),
    (Action::Record, plain(Key::C), "Record a path, or stop"),
    (Action::Replay, plain(Key::L), "Replay the path, or stop"),
    (Action::Screenshot, plain(Key::P), "Save a screenshot"),
    (
        Action::Save,
        KeyboardShortcut::new(Modifiers::COMMAND, Key::S),
        "Save view, settings and path",
    ),
    (Action::Panel, plain(Key::H), "Hide or show the panel"),
    (Action::Dismiss, plain(Key::Escape), "Close the message and the pixel"),
    (Action::Quit, KeyboardShortcut::new(Modifiers::COMMAND, Key::Q), "Quit"),
];

/// What the navigator and the viewport listen to.
pub const GESTURES: [(&str, &str); 7] = [
    ("Drag", "Look around, or orbit"),
    ("Right drag", "Move the sun"),
    ("Middle drag", "Pan"),
    ("Wheel", "Speed, distance or zoom"),
    ("Click", "Look into a pixel"),
    ("W A S D Q E", "Move"),
    ("Shift", "Move faster"),
];

pub fn take_keys_and_drops(ui: &egui::Ui, bench: &mut Workbench) {
    for file in ui.input(|input| input.raw.dropped_files.clone()) {
        bench.attempt(|bench| open(bench, file.path()));
    }
    if ui.ctx().text_edit_focused() {
        return;
    }
    // In their order, since a slow frame may bring several.
    for event in ui.input(|input| input.events.clone()) {
        let egui::Event::Key { key, modifiers, pressed: true, repeat: false, .. } = event else {
            continue;
        };
        let is_meant = |shortcut: &KeyboardShortcut| {
            shortcut.logical_key == key && modifiers.matches_logically(shortcut.modifiers)
        };
        if let Some((action, ..)) = KEYS.iter().find(|row| is_meant(&row.1)) {
            bench.attempt(|bench| action.run(bench));
        }
    }
}

/// Opens a scene, or takes the settings in a TOML file.
pub fn open(bench: &mut Workbench, path: &Path) -> Result<()> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        bench.apply(Layers::from_file(path)?.finish()?)?;
        bench.timeline.is_playing &= bench.timeline.time.is_none();
    } else {
        bench.open(path);
    }
    Ok(())
}

/// Whether the present method can show a view.
pub fn is_available(bench: &mut Workbench, show: Show) -> bool {
    let Show::Maps(view) = show else { return true };
    bench.method.maps().is_some_and(|maps| maps.has_view(view))
}

impl Action {
    pub fn run(self, bench: &mut Workbench) -> Result<()> {
        let timeline = &mut bench.timeline;
        match self {
            Self::Orbit => bench.navigator.orbits ^= true,
            Self::Home => {
                let settings = bench.settings();
                let camera = CameraSettings { mode: settings.camera.mode, ..Default::default() };
                bench.apply(Settings { camera, ..settings })?;
            }
            Self::Play => timeline.is_playing ^= true,
            Self::NextMethod => {
                // The CPU's reference takes seconds a frame, so it is only ever chosen by name.
                let sources = || {
                    SOURCES
                        .iter()
                        .map(|entry| entry.0)
                        .filter(|&source| source != Source::Reference)
                };
                let settings = bench.settings();
                let next = sources()
                    .skip_while(|&source| source != settings.method.source)
                    .nth(1)
                    .unwrap_or_default();
                bench.apply(Settings { method: next.into(), ..settings })?;
            }
            Self::Wipe => bench.versus = bench.versus.xor(Some(Source::Csm.into())),
            Self::Reference => bench.shows_reference ^= true,
            Self::Error => {
                bench.show = if bench.show == Show::Error { Show::Picture } else { Show::Error }
            }
            Self::PreviousView | Self::NextView => {
                let mut views: Vec<_> = Show::ALL
                    .iter()
                    .map(|row| row.0)
                    .filter(|&show| is_available(bench, show))
                    .collect();
                if self == Self::PreviousView {
                    views.reverse();
                }
                bench.show = views[views
                    .iter()
                    .position(|&show| show == bench.show)
                    .map_or(0, |index| (index + 1) % views.len())];
            }
            Self::Freeze => bench.is_frozen ^= true,
            Self::Graphs => bench.shows_graphs ^= true,
            Self::Record | Self::Replay if timeline.path != PathState::Idle => timeline.stop_path(),
            Self::Record => timeline.path = PathState::Recording(0.0),
            Self::Replay => {
                ensure!(
                    !bench.session.setup.settings.path.is_empty(),
                    "there is no path yet: record one first"
                );
                timeline.path = PathState::Replaying(0.0);
            }
            Self::Screenshot => {
                gui::add_legend(&mut bench.session, bench.show);
                let picture = bench.session.renderer.read_picture()?.convert();
                save(bench, "png", Format::Png.picture(&picture)?)?;
            }
            Self::Save => save(bench, "toml", bench.settings().to_toml()?.into_bytes())?,
            Self::Panel => bench.shows_panel ^= true,
            Self::Dismiss => (bench.notice, bench.probe) = (None, None),
            Self::Quit => bench.is_quitting = true,
        }
        Ok(())
    }
}

/// Saves into the working folder under a new name, so that nothing is ever replaced.
fn save(bench: &mut Workbench, extension: &str, bytes: Vec<u8>) -> Result<()> {
    let (scene, mut inputs) = (&bench.session.setup.scene, output::Inputs::default());
    inputs.add(&scene.files);
    let path = output::write_new(output::numbered(&scene.name, extension), &inputs, &bytes)?;
    bench.notice = Some(Notice::Done(format!("Saved {}", path.display())));
    Ok(())
}
