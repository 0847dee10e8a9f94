//! The side panel.

use egui::{CollapsingHeader, ComboBox, Ui};
use vsm_analysis::{
    methods::{FILTERS, Method, SOURCES},
    path,
};
use vsm_render::Show;
use vsm_scenes::BUILTIN_SCENES;

use super::{
    actions::{self, Action, GESTURES, KEYS},
    settings_tree::SettingsTree,
    timeline::PathState,
    workbench::Workbench,
};

/// In points.
pub const WIDTH: f32 = 320.0;

#[derive(Default)]
pub struct Panel {
    typed_path: String,
    tree: SettingsTree,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, bench: &mut Workbench) {
        egui::Panel::left("panel").exact_size(WIDTH).resizable(false).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                let mut section = |title: &str, is_open: bool, body: &mut dyn FnMut(&mut Ui)| {
                    CollapsingHeader::new(egui::RichText::new(title).strong())
                        .default_open(is_open)
                        .show_unindented(ui, body);
                    ui.separator();
                };
                section("Scene", true, &mut |ui| self.scene(ui, bench));
                section("Shadows", true, &mut |ui| shadows(ui, bench));
                section("Camera", true, &mut |ui| camera(ui, bench));
                section("All settings", false, &mut |ui| self.tree.show(ui, bench));
                section("Keys", true, &mut keys);
            });
        });
    }

    fn scene(&mut self, ui: &mut Ui, bench: &mut Workbench) {
        ui.horizontal(|ui| {
            let field = egui::TextEdit::singleline(&mut self.typed_path)
                .hint_text("Scene or settings file, or drop one")
                .desired_width(WIDTH - 76.0);
            let is_entered =
                ui.add(field).lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            // A file manager puts quotes around a path that it copies.
            let path = self.typed_path.trim().trim_matches(['"', '\'']);
            if (ui.button("Open").clicked() || is_entered) && !path.is_empty() {
                bench.attempt(|bench| actions::open(bench, path.as_ref()));
            }
        });
        ui.horizontal_wrapped(|ui| {
            for (name, _) in BUILTIN_SCENES {
                if ui.selectable_label(bench.session.setup.scene.name == name, name).clicked() {
                    bench.open(name.as_ref());
                }
            }
        });
        let duration = bench.session.setup.playback.duration();
        if duration > 0.0 {
            ui.horizontal(|ui| {
                toggle(ui, bench, Action::Play, bench.timeline.is_playing, "Play");
                let mut time = bench.timeline.time.unwrap_or(0.0);
                ui.spacing_mut().slider_width = WIDTH - 140.0;
                let slider = egui::Slider::new(&mut time, 0.0..=duration)
                    .clamping(egui::SliderClamping::Edits)
                    .fixed_decimals(2)
                    .suffix(" s");
                if ui.add(slider).changed() {
                    (bench.timeline.time, bench.timeline.is_playing) = (Some(time), false);
                }
            });
        }
    }
}

/// A button for an action, lit if `is_on`, that names its key.
fn toggle(ui: &mut Ui, bench: &mut Workbench, action: Action, is_on: bool, title: &str) {
    let help = KEYS
        .iter()
        .find(|row| row.0 == action)
        .map(|(_, key, help)| format!("{help} ({})", ui.ctx().format_shortcut(key)));
    if ui
        .add(egui::Button::new(title).selected(is_on))
        .on_hover_text(help.unwrap_or_default())
        .clicked()
    {
        bench.attempt(|bench| action.run(bench));
    }
}

/// Offers only what goes together.
fn pick_method(ui: &mut Ui, id: &str, method: &mut Method) {
    ui.horizontal_wrapped(|ui| {
        ComboBox::from_id_salt((id, "source"))
            .width(72.0)
            .selected_text(Method::from(method.source).to_string())
            .show_ui(ui, |ui| {
                for (source, name) in SOURCES {
                    if ui.selectable_label(method.source == source, name).clicked() {
                        *method = Some(Method { source, ..*method })
                            .filter(|kept| kept.makes_sense())
                            .unwrap_or(source.into());
                    }
                }
            });
        let filters =
            [(None, "auto")].into_iter().chain(FILTERS.map(|(filter, name)| (Some(filter), name)));
        let filters: Vec<_> =
            filters.filter(|&(filter, _)| Method { filter, ..*method }.makes_sense()).collect();
        let chosen =
            filters.iter().find(|entry| entry.0 == method.filter).map_or("", |entry| entry.1);
        ui.add_enabled_ui(filters.len() > 1, |ui| {
            ComboBox::from_id_salt((id, "filter")).width(58.0).selected_text(chosen).show_ui(
                ui,
                |ui| {
                    filters.iter().for_each(|&(filter, name)| {
                        drop(ui.selectable_value(&mut method.filter, filter, name))
                    });
                },
            )
        });
        let (may_add, may_average) = (
            Method { contact: true, ..*method }.makes_sense(),
            Method { temporal: true, ..*method }.makes_sense(),
        );
        ui.add_enabled(may_add, egui::Checkbox::new(&mut method.contact, "contact"));
        ui.add_enabled(may_average, egui::Checkbox::new(&mut method.temporal, "temporal"));
        if (Method { cached: true, ..*method }).makes_sense() {
            ui.checkbox(&mut method.cached, "cached");
        }
    });
}

fn shadows(ui: &mut Ui, bench: &mut Workbench) {
    let (old, lamps) = (bench.settings(), bench.session.stage.world.lamps.len());
    let mut settings = old.clone();
    pick_method(ui, "first", &mut settings.method);
    if let Some(versus) = &mut bench.versus {
        pick_method(ui, "second", versus);
    }
    let size = |value, most, text| {
        egui::Slider::new(value, 0.0..=most).clamping(egui::SliderClamping::Never).text(text)
    };
    if bench.shot.sun.is_some() {
        ui.add(size(&mut settings.sun.angle, 10.0, "sun's size").suffix("°"));
    }
    if lamps > 0 {
        ui.add(size(
            &mut settings.light_radius,
            bench.session.setup.subject.or_unit().diagonal() / 200.0,
            "lamps' radius",
        ));
        let (mut light, last) = (bench.shot.light, lamps - usize::from(bench.shot.sun.is_none()));
        if ui.add(egui::Slider::new(&mut light, 0..=last).text("light in debug views")).changed() {
            settings.mask_light = Some(light);
        }
    }
    if settings != old {
        bench.attempt(|bench| bench.apply(settings));
    }
    ui.horizontal(|ui| {
        toggle(ui, bench, Action::Wipe, bench.versus.is_some(), "Wipe");
        toggle(ui, bench, Action::Reference, bench.shows_reference, "Reference");
        toggle(ui, bench, Action::Freeze, bench.is_frozen, "Freeze");
        toggle(ui, bench, Action::Graphs, bench.shows_graphs, "Graphs");
    });
    ui.horizontal_wrapped(|ui| {
        for (show, name, title) in Show::ALL {
            let button = egui::Button::selectable(bench.show == show, name);
            if ui
                .add_enabled(actions::is_available(bench, show), button)
                .on_hover_text(title)
                .clicked()
            {
                bench.show = show;
            }
        }
    });
    let (pages, mebibytes) =
        (bench.method.stats().pages, bench.session.shadow_bytes(&*bench.method) >> 20);
    ui.label(format!(
        "{} pages requested, {} drawn, {mebibytes} MiB",
        pages.requested, pages.rendered
    ));
}

fn camera(ui: &mut Ui, bench: &mut Workbench) {
    let (state, seconds) =
        (bench.timeline.path, path::duration(&bench.session.setup.settings.path));
    ui.horizontal(|ui| {
        toggle(ui, bench, Action::Orbit, bench.navigator.orbits, "Orbit");
        toggle(ui, bench, Action::Home, false, "Home");
        toggle(ui, bench, Action::Record, matches!(state, PathState::Recording(_)), "Record");
        toggle(ui, bench, Action::Replay, matches!(state, PathState::Replaying(_)), "Replay");
        ui.label(format!("{seconds:.1} s"));
    });
    ui.horizontal(|ui| {
        toggle(ui, bench, Action::Save, false, "Save view");
        toggle(ui, bench, Action::Screenshot, false, "Screenshot");
        ui.label(format!("speed {:.3}/s", bench.navigator.speed));
    });
}

fn keys(ui: &mut Ui) {
    let keys = KEYS.map(|(_, key, help)| (ui.ctx().format_shortcut(&key), help));
    egui::Grid::new("keys").min_row_height(0.0).spacing([12.0, 1.0]).show(ui, |ui| {
        for (key, help) in
            GESTURES.map(|(gesture, help)| (gesture.to_owned(), help)).into_iter().chain(keys)
        {
            ui.monospace(key);
            ui.label(help);
            ui.end_row();
        }
    });
}
