//! An editor for every setting. It is made from the settings themselves, so none can be missing.

use anyhow::Result;
use egui::Ui;
use hashbrown::HashMap;
use serde_json::{Map, Value};
use vsm_analysis::settings::Layers;

use super::workbench::Workbench;

/// Those that the window or another part of the panel decides.
const ELSEWHERE: [&str; 4] = ["version", "size", "method", "path"];

#[derive(Default)]
pub struct SettingsTree {
    /// The key of the field that is being typed into, and its text.
    typing: Option<(String, String)>,
    choices: HashMap<String, Vec<String>>,
}

impl SettingsTree {
    pub fn show(&mut self, ui: &mut Ui, bench: &mut Workbench) {
        let Ok(Value::Object(mut tree)) = serde_json::to_value(bench.settings()) else { return };
        tree.entry("lights").or_insert(Value::Array(Vec::new()));
        tree.retain(|key, _| !ELSEWHERE.contains(&key.as_str()));
        let mut edit = self.table(ui, "", &tree);
        for (name, section) in
            tree.iter().filter_map(|(name, value)| Some((name, value.as_object()?)))
        {
            edit = ui
                .collapsing(name, |ui| self.table(ui, &format!("{name}."), section))
                .body_returned
                .flatten()
                .or(edit);
        }
        if let Some((key, text)) = edit {
            bench.attempt(|bench| assign(bench, &key, &text));
        }
    }

    /// Returns a key that was edited, and its new value as `--set` would take it.
    fn table(
        &mut self,
        ui: &mut Ui,
        prefix: &str,
        table: &Map<String, Value>,
    ) -> Option<(String, String)> {
        let mut edit = None;
        egui::Grid::new(prefix).num_columns(2).show(ui, |ui| {
            for (name, value) in table.iter().filter(|(_, value)| !value.is_object()) {
                let key = format!("{prefix}{name}");
                ui.label(name);
                edit = self.field(ui, &key, value).map(|text| (key, text)).or(edit.take());
                ui.end_row();
            }
        });
        edit
    }

    fn field(&mut self, ui: &mut Ui, key: &str, value: &Value) -> Option<String> {
        let choices = self.choices.entry_ref(key).or_insert_with(|| Layers::choices(key));
        match value {
            &Value::Bool(mut is_on) => {
                ui.checkbox(&mut is_on, "").changed().then(|| is_on.to_string())
            }
            Value::String(chosen) if !choices.is_empty() => {
                let pick = |ui: &mut Ui| {
                    choices
                        .iter()
                        .filter(|choice| ui.selectable_label(*choice == chosen, *choice).clicked())
                        .last()
                        .cloned()
                };
                egui::ComboBox::from_id_salt(key)
                    .selected_text(chosen)
                    .show_ui(ui, pick)
                    .inner
                    .flatten()
            }
            _ => {
                let shown = text_of(value);
                let mut text = self
                    .typing
                    .take_if(|(typed, _)| typed == key)
                    .map_or(shown.clone(), |(_, text)| text);
                let response =
                    ui.add(egui::TextEdit::singleline(&mut text).id_salt(key).hint_text("default"));
                if response.has_focus() {
                    self.typing = Some((key.to_owned(), text.clone()));
                }
                (response.lost_focus()
                    && text != shown
                    && !ui.input(|input| input.key_pressed(egui::Key::Escape)))
                .then_some(text)
            }
        }
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(values) => {
            format!("[{}]", values.iter().map(text_of).collect::<Vec<_>>().join(", "))
        }
        Value::Number(number) if number.is_f64() => {
            (number.as_f64().unwrap_or_default() as f32).to_string()
        }
        Value::Object(table) => {
            let given = table.iter().filter(|(_, value)| !value.is_null());
            format!(
                "{{ {} }}",
                given.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    }
}

/// An empty field gives a setting its default.
fn assign(bench: &mut Workbench, key: &str, text: &str) -> Result<()> {
    let mut layers = Layers::of(&bench.settings())?;
    match text.trim() {
        "" => layers.unset(key),
        text => layers.assign(&format!("{key}={text}"))?,
    }
    bench.apply(layers.finish()?)
}
