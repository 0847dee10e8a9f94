//! What to compare: scenes, views and methods, crossed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hashbrown::{HashMap, HashSet};
use serde::Deserialize;
use toml::Value;

use super::{Case, SweepPoint, case::Entry, layout::file_stem};
use crate::{
    bench::MOST_FRAMES,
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
    /// The file that it was read from, whose folder swept paths count from.
    #[serde(skip)]
    origin: Option<PathBuf>,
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
        experiment.methods.iter_mut().for_each(|method| method.origin = Some(path.into()));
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

    /// The settings files of its views.
    pub fn configs(&self) -> impl Iterator<Item = &Path> {
        self.views.iter().filter_map(|view| view.config.as_deref())
    }

    /// Crosses it all. Settings rise from `base` through the experiment's and the view's to
    /// `overrides`, and then the method's own.
    pub fn cases(&self, base: &Layers, overrides: &Layers) -> Result<Vec<Case>> {
        ensure!(
            self.frames.is_none_or(|frames| (1..=MOST_FRAMES).contains(&frames)),
            "`frames` must be from 1 to {MOST_FRAMES}"
        );
        let usual: Vec<MethodSpec> = USUAL_METHODS
            .iter()
            .map(|name| Ok(name.parse::<Method>()?.into()))
            .collect::<Result<_>>()?;
        let (methods, own_view) =
            (if self.methods.is_empty() { &usual } else { &self.methods }, [ViewSpec::default()]);
        let views = if self.views.is_empty() { &own_view[..] } else { &self.views };
        let (mut series, mut labels) = (Labels::default(), Labels::default());
        let series: Vec<_> = methods
            .iter()
            .map(|method| Ok(series.distinct(method.name()?)))
            .collect::<Result<_>>()?;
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
                let scene_name = scene_name(scene, scenes);
                let label = labels.distinct(match &view.label {
                    Some(label) if scenes.len() == 1 => label.clone(),
                    Some(label) => format!("{scene_name}, {label}"),
                    None if views.len() == 1 => scene_name.clone(),
                    None => format!("{scene_name}, view {number}"),
                });
                let view_name = view.label.as_deref().unwrap_or(&scene_name);
                let settings = self.finish(layers.clone()).with_context(|| label.clone())?;
                let view = View { label, scene, scene_name: &scene_name, view_name, settings };
                let mut entries = Vec::new();
                for (method, series) in methods.iter().zip(&series) {
                    entries
                        .extend(method.entries(series, &view, |own| {
                            self.finish(layers.clone().under(own))
                        })?);
                }
                self.add_cases(&view, entries, &mut labels, &mut cases);
            }
        }
        number_sweeps(&mut cases);
        Ok(cases)
    }

    fn motion_for(&self, settings: &Settings) -> Motion {
        self.motion.unwrap_or(if settings.path.is_empty() { Motion::Still } else { Motion::Path })
    }

    /// The settings of the view that is scored. A path supplies the sun and the time that they
    /// leave open. Its camera waits for the scene, whose lens it may keep.
    fn finish(&self, layers: Layers) -> Result<Settings> {
        let mut settings = layers.finish()?;
        if let (Motion::Path, Some(&start)) = (self.motion_for(&settings), settings.path.first()) {
            settings.sun.direction = settings.sun.direction.or(start.sun);
            settings.time = settings.time.or(start.time);
        }
        Ok(settings)
    }

    /// A method's settings may change what is seen, and then it needs a case of its own.
    fn add_cases(
        &self,
        view: &View,
        entries: Vec<Entry>,
        labels: &mut Labels,
        cases: &mut Vec<Case>,
    ) {
        let first = cases.len();
        for entry in entries {
            let seen = entry.settings.view_only();
            let known =
                (first..cases.len()).find(|&index| cases[index].settings.view_only() == seen);
            if known.is_none() {
                let (label, settings) = if seen == view.settings.view_only() {
                    (view.label.clone(), &view.settings)
                } else {
                    let change =
                        entry.sweep.as_ref().map_or(entry.label.clone(), SweepPoint::assignment);
                    (labels.distinct(format!("{}, {change}", view.label)), &entry.settings)
                };
                cases.push(Case {
                    folder: file_stem(cases.len(), &label),
                    label,
                    scene: view.scene.into(),
                    motion: self.motion_for(settings),
                    frames: self.frames,
                    settings: settings.clone(),
                    entries: Vec::new(),
                    has_usual_methods: self.methods.is_empty(),
                });
            }
            let index = known.unwrap_or(cases.len() - 1);
            cases[index].push(entry);
        }
    }
}

/// A view of one scene, before any method's own settings.
struct View<'a> {
    label: String,
    scene: &'a Path,
    /// What `{scene}` and `{view}` stand for in the name of a mask.
    scene_name: &'a str,
    view_name: &'a str,
    settings: Settings,
}

/// The labels that are taken.
#[derive(Default)]
struct Labels(HashSet<String>);

impl Labels {
    /// Takes a label, with a number after it if it needs one.
    fn distinct(&mut self, label: String) -> String {
        let numbered = (2..).map(|number| format!("{label} ({number})"));
        let free = std::iter::once(label.clone())
            .chain(numbered)
            .find(|label| self.0.insert(label.clone()));
        free.unwrap_or(label)
    }
}

/// A scene's file name, with as many of its folders, or else its extension, as tell it from the others.
fn scene_name(scene: &Path, all: &[PathBuf]) -> String {
    let tail = |path: &Path, length: usize| {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        parts[parts.len().saturating_sub(length)..].join("/")
    };
    let others = || all.iter().filter(|other| *other != scene);
    let bare = |path: &Path| path.with_extension("");
    let needs_extension = others().any(|other| bare(other) == bare(scene));
    let name =
        |path: &Path, length| tail(&if needs_extension { path.into() } else { bare(path) }, length);
    let most = scene.iter().count();
    let length =
        (1..most).find(|&length| others().all(|other| name(other, length) != name(scene, length)));
    name(scene, length.unwrap_or(most))
}

/// The points of one setting on one view share their plots.
fn number_sweeps(cases: &mut [Case]) {
    let mut numbers = HashMap::new();
    let entries = cases.iter_mut().flat_map(|case| &mut case.entries);
    for point in entries.filter_map(|entry| entry.sweep.as_mut()) {
        let next = numbers.len();
        point.plot = *numbers.entry((point.view.clone(), point.key.clone())).or_insert(next);
    }
}

impl MethodSpec {
    /// Its label, or else what it runs. Fails if it is inconsistent.
    fn name(&self) -> Result<String> {
        let sweeps_method = self.sweep.as_ref().is_some_and(|sweep| sweep.key == "method");
        let method = self.method.map(String::from);
        let set = self.settings.method()?.map(String::from);
        let runs = sweeps_method.then(|| "method".into()).or(method.clone()).or(set.clone());
        let mask = self
            .mask
            .as_ref()
            .map(|mask| mask.file_stem().unwrap_or_default().display().to_string());
        let name = self.label.clone().or(runs.clone()).or(mask);
        let name = name.context("each of `methods` needs a `method` or a `mask`")?;
        ensure!(
            runs.is_some() != self.mask.is_some(),
            "`{name}` needs either a `method` or a `mask`"
        );
        ensure!(
            method.zip(set).is_none_or(|(method, set)| method == set),
            "`{name}` has one method as `method` and another in its `settings`"
        );
        ensure!(
            self.sweep.as_ref().is_none_or(|sweep| !sweep.values.is_empty()),
            "the sweep of `{name}` has no values"
        );
        ensure!(
            self.shadow_ms.is_none_or(|ms| ms >= 0.0 && ms.is_finite()),
            "`shadow_ms` of `{name}` must be finite and not negative"
        );
        Ok(name)
    }

    /// Its rows on a view. `resolve` lays a row's own settings over the view's.
    fn entries(
        &self,
        series: &str,
        view: &View,
        resolve: impl Fn(&Layers) -> Result<Settings>,
    ) -> Result<Vec<Entry>> {
        let entry = |sweep: Option<SweepPoint>| -> Result<Entry> {
            let mut swept = Layers::default();
            sweep.iter().try_for_each(|point| swept.set(&point.key, &point.value))?;
            let swept = self.origin.iter().fold(swept, |swept, file| swept.beside(file));
            let own_settings = self.settings.clone().under(&swept);
            let label = match &sweep {
                Some(SweepPoint { key, value: Value::String(method), .. })
                    if key == "method" && self.label.is_none() =>
                {
                    method.clone()
                }
                Some(point) => format!("{series}, {}", point.assignment()),
                None => series.to_owned(),
            };
            let settings = resolve(&own_settings).with_context(|| label.clone())?;
            let method = own_settings.method()?.or(self.method).unwrap_or(settings.method);
            let filled = |mask: &PathBuf| {
                let name = mask.display().to_string();
                name.replace("{view}", view.view_name).replace("{scene}", view.scene_name).into()
            };
            Ok(Entry {
                label,
                settings: Settings { method, ..settings },
                mask: self.mask.as_ref().map(|mask| (filled(mask), self.shadow_ms)),
                own_settings,
                sweep,
                file_stem: String::new(),
            })
        };
        let Some(Sweep { key, values }) = &self.sweep else { return Ok(vec![entry(None)?]) };
        let point = |value: &Value| SweepPoint {
            key: key.clone(),
            value: value.clone(),
            view: view.label.clone(),
            series: series.to_owned(),
            plot: 0,
        };
        values.iter().map(|value| entry(Some(point(value)))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scenes_get_the_shortest_names_that_tell_them_apart() {
        let all = [
            "lab/a/box.glb",
            "lab/b/box.glb",
            "lab/ship.obj",
            "lab/ship.glb",
            "lab/tree.glb",
            "fair",
        ]
        .map(PathBuf::from);
        assert_eq!(
            all.each_ref().map(|scene| scene_name(scene, &all)),
            ["a/box", "b/box", "ship.obj", "ship.glb", "tree", "fair"]
        );
    }
}
