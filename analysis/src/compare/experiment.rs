//! What to compare: scenes, views and methods, crossed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use toml::Value;

use super::SweepPoint;
use crate::{
    methods::Method,
    motion::Motion,
    settings::{Layers, Settings, read_toml},
};

/// The methods compared when none is named.
const USUAL_METHODS: [&str; 9] =
    ["vsm", "vsm+exact", "csm", "csm+cached", "csm+tent", "baked", "planar", "contact", "rays"];

/// An experiment file. `docs/compare.md` describes it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    /// The report's heading.
    pub title: Option<String>,
    /// Each is seen from every view that names no scene of its own.
    pub scenes: Vec<PathBuf>,
    /// What times and flicker are measured under.
    pub motion: Option<Motion>,
    /// How many frames of it.
    pub frames: Option<u64>,
    /// For every view and method.
    pub settings: Layers,
    views: Vec<ViewSpec>,
    /// What is compared.
    pub methods: Vec<MethodSpec>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ViewSpec {
    label: Option<String>,
    scene: Option<PathBuf>,
    /// A settings file, such as the viewer saves.
    config: Option<PathBuf>,
    settings: Layers,
}

/// A method with its own settings, or a mask from another renderer.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MethodSpec {
    label: Option<String>,
    method: Option<Method>,
    settings: Layers,
    sweep: Option<Sweep>,
    /// `{view}` and `{scene}` stand for those labels.
    mask: Option<PathBuf>,
    /// That renderer's time, if it is known.
    shadow_ms: Option<f64>,
}

impl From<Method> for MethodSpec {
    fn from(method: Method) -> Self {
        Self { method: Some(method), ..Self::default() }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sweep {
    key: String,
    values: Vec<Value>,
}

/// All that is held against one reference.
pub struct Case {
    pub(super) label: String,
    pub(super) scene: PathBuf,
    pub(super) settings: Settings,
    pub(super) entries: Vec<Entry>,
    /// Whether the user named no method.
    pub(super) has_usual_methods: bool,
}

pub(super) struct Entry {
    pub label: String,
    pub settings: Settings,
    pub own_settings: Layers,
    pub sweep: Option<SweepPoint>,
    /// A mask to score in place of the settings' method, and its time.
    pub mask: Option<(PathBuf, Option<f64>)>,
}

impl Case {
    /// How many steps measuring it takes: loading, tracing, and one for each method.
    pub fn steps(&self) -> u64 {
        self.entries.len() as u64 + 2
    }

    /// A method's settings may change what is seen, and then it needs a case of its own.
    fn split_into(self, cases: &mut Vec<Self>) {
        let first = cases.len();
        for entry in self.entries {
            let seen = entry.settings.view_only();
            if let Some(case) =
                cases[first..].iter_mut().find(|case| case.settings.view_only() == seen)
            {
                case.entries.push(entry);
                continue;
            }
            let (label, settings) = match &entry.sweep {
                _ if seen == self.settings.view_only() => (self.label.clone(), &self.settings),
                Some(point) => {
                    (format!("{}, {}={}", self.label, point.key, point.value), &entry.settings)
                }
                None => (format!("{}, {}", self.label, entry.label), &entry.settings),
            };
            cases.push(Self {
                label: distinct(label, |label| cases.iter().any(|case| case.label == label)),
                scene: self.scene.clone(),
                settings: settings.clone(),
                entries: vec![entry],
                has_usual_methods: self.has_usual_methods,
            });
        }
    }

    /// The files that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.entries
            .iter()
            .filter_map(|entry| Some(entry.mask.as_ref()?.0.as_path()))
            .chain([self.scene.as_path()])
    }
}

impl Experiment {
    /// Paths in the file count from its folder.
    pub fn from_file(path: &Path) -> Result<Self> {
        let mut experiment: Self = read_toml(path)?;
        let scenes = experiment
            .scenes
            .iter_mut()
            .chain(experiment.views.iter_mut().filter_map(|view| view.scene.as_mut()));
        // A built-in scene has no extension.
        scenes
            .filter(|scene| scene.extension().is_some())
            .for_each(|scene| *scene = path.with_file_name(&scene));
        let views = experiment.views.iter_mut().map(|view| (&mut view.config, &mut view.settings));
        let methods =
            experiment.methods.iter_mut().map(|method| (&mut method.mask, &mut method.settings));
        for (file, settings) in views.chain(methods).chain([(&mut None, &mut experiment.settings)])
        {
            *file = file.as_ref().map(|file| path.with_file_name(file));
            *settings = std::mem::take(settings).beside(path);
        }
        Ok(experiment)
    }

    /// Crosses it all. Settings rise from `base` through the experiment's and the view's to
    /// `overrides`, and then the method's own.
    pub fn cases(&self, base: &Layers, overrides: &Layers) -> Result<Vec<Case>> {
        ensure!(self.frames != Some(0), "`frames` must be at least 1");
        let usual: Vec<MethodSpec> = USUAL_METHODS
            .iter()
            .map(|name| Ok(name.parse::<Method>()?.into()))
            .collect::<Result<_>>()?;
        let (methods, own_view) =
            (if self.methods.is_empty() { &usual } else { &self.methods }, [ViewSpec::default()]);
        let views = if self.views.is_empty() { &own_view[..] } else { &self.views };
        let mut cases = Vec::<Case>::new();
        for (number, view) in (1..).zip(views) {
            let scenes = if view.scene.is_some() { view.scene.as_slice() } else { &self.scenes };
            ensure!(
                !scenes.is_empty(),
                "view {number} has no scene: name one on the command line, in `scenes` or in the view"
            );
            let config =
                view.config.as_deref().map(Layers::from_file).transpose()?.unwrap_or_default();
            let layers = base
                .clone()
                .under(&self.settings)
                .under(&config)
                .under(&view.settings)
                .under(overrides);
            for scene in scenes {
                let stem = scene.file_stem().unwrap_or_default().display().to_string();
                let label = match &view.label {
                    Some(label) if scenes.len() == 1 => label.clone(),
                    Some(label) => format!("{stem}, {label}"),
                    None if views.len() == 1 => stem.clone(),
                    None => format!("{stem}, view {number}"),
                };
                let name = view.label.as_deref().unwrap_or(&stem);
                let settings = layers.clone().finish().with_context(|| label.clone())?;
                let entries =
                    methods.iter().map(|method| method.entries(&layers, &label, name, &stem));
                let entries = entries.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
                let has_usual_methods = self.methods.is_empty();
                Case { label, scene: scene.clone(), settings, entries, has_usual_methods }
                    .split_into(&mut cases);
            }
        }
        Ok(cases)
    }
}

fn distinct(label: String, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{label} ({number})"));
    std::iter::once(label.clone()).chain(numbered).find(|label| !is_taken(label)).unwrap_or(label)
}

impl MethodSpec {
    fn entries(
        &self,
        view: &Layers,
        case: &str,
        view_name: &str,
        scene_name: &str,
    ) -> Result<Vec<Entry>> {
        let mask_name = || {
            self.mask
                .as_ref()
                .map(|mask| mask.file_stem().unwrap_or_default().display().to_string())
        };
        let series = self.label.clone().or(self.method.map(String::from)).or_else(mask_name);
        let series = series.context("each of `methods` needs a `method` or a `mask`")?;
        ensure!(
            self.method.is_some() != self.mask.is_some(),
            "`{series}` needs either a `method` or a `mask`"
        );
        ensure!(
            self.sweep.as_ref().is_none_or(|sweep| !sweep.values.is_empty()),
            "the sweep of `{series}` has no values"
        );
        let entry = |sweep: Option<SweepPoint>| -> Result<Entry> {
            let mut own_settings = self.settings.clone();
            sweep.iter().try_for_each(|point| own_settings.set(&point.key, &point.value))?;
            let settings =
                view.clone().under(&own_settings).finish().with_context(|| series.clone())?;
            let filled = |mask: &PathBuf| {
                mask.display()
                    .to_string()
                    .replace("{view}", view_name)
                    .replace("{scene}", scene_name)
                    .into()
            };
            Ok(Entry {
                label: sweep.as_ref().map_or(series.clone(), |point| {
                    format!("{series}, {}={}", point.key, point.value)
                }),
                settings: Settings { method: self.method.unwrap_or(settings.method), ..settings },
                mask: self.mask.as_ref().map(|mask| (filled(mask), self.shadow_ms)),
                own_settings,
                sweep,
            })
        };
        let Some(Sweep { key, values }) = &self.sweep else { return Ok(vec![entry(None)?]) };
        let point = |value: &Value| SweepPoint {
            key: key.clone(),
            value: value.clone(),
            view: case.to_owned(),
            series: series.clone(),
        };
        values.iter().map(|value| entry(Some(point(value)))).collect()
    }
}
