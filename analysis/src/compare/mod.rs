//! Holding methods against ray tracing: an experiment, its measurements, and the report of them.

mod case;
mod check;
mod experiment;
mod images;
mod layout;
mod measure;
mod page;
mod plots;
mod reprojection;
mod table;

use std::path::{Path, PathBuf};

use anyhow::Result;
use image::{GrayImage, RgbImage};
use serde::Serialize;

pub use self::{
    case::Case,
    check::SceneCache,
    experiment::{Experiment, MethodSpec},
    layout::{PAGE, files_of_unlisted_report, possible_files},
    measure::{Progress, measure},
};
use crate::{
    image_file::Format, methods::Method, metrics::Score, motion::Motion, record::Provenance,
    runs::Row, settings::Layers,
};

/// All that an experiment found.
#[derive(Serialize)]
pub struct Report {
    /// What it is about.
    pub title: String,
    /// The command that repeats it.
    pub command: String,
    /// The device, and the first view's scene and settings.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// Each view.
    pub views: Vec<ViewReport>,
    /// Each method on each view.
    pub results: Vec<Row<Outcome, Failure>>,
}

/// One view of one scene.
#[derive(Serialize)]
pub struct ViewReport {
    /// Its name in the report.
    pub label: String,
    /// Its scene's file, or built-in name.
    pub scene_file: String,
    /// Its scene and its settings.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// The motion that times and flicker were measured under.
    pub motion: Motion,
    /// The frames of it that were timed.
    pub frames: u64,
    /// How many lights it has.
    pub lights: usize,
    /// The one of them that is scored, unless all are.
    pub scored_light: Option<usize>,
    /// Whether any light that is scored has a size.
    pub is_soft: bool,
    /// The reference's rays from each pixel.
    pub reference_samples: u32,
    /// The reference's own RMSE, from two traces with different samples.
    pub reference_noise: f64,
    #[serde(skip)]
    has_sun: bool,
    #[serde(skip)]
    picture: RgbImage,
    #[serde(skip)]
    mask: GrayImage,
    #[serde(skip)]
    folder: String,
}

/// A point of a sweep.
#[derive(Clone, Debug, Serialize)]
pub struct SweepPoint {
    /// The setting that is swept.
    pub key: String,
    /// Its value here.
    pub value: toml::Value,
    /// The labels of the view and of the method, which all the points of a curve share.
    pub view: String,
    /// See `view`.
    pub series: String,
    /// Numbers the pairs of a view and a setting.
    #[serde(skip)]
    plot: usize,
}

impl SweepPoint {
    /// The value as a label shows it. TOML would write all the 309 digits of 1e308.
    fn value_text(&self) -> String {
        self.value.as_float().map_or_else(|| self.value.to_string(), |number| format!("{number:?}"))
    }

    fn assignment(&self) -> String {
        format!("{}={}", self.key, self.value_text())
    }
}

/// A method that could not be measured on a view.
#[derive(Serialize)]
pub struct Failure {
    /// The view's label.
    pub view: String,
    /// Its own name in the report.
    pub label: String,
    /// None for a mask from another renderer.
    pub method: Option<Method>,
    /// Why.
    pub error: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}, {}: {}", self.view, self.label, self.error)
    }
}

/// The error in one frame of the motion.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Moment {
    /// The frame.
    pub frame: u64,
    /// As in [`Score`].
    pub wrong_percent: f64,
    /// As in [`Score`].
    pub rmse: f64,
}

/// One method on one view. Errors are those of the view itself, before any motion.
#[derive(Default, Serialize)]
pub struct Outcome {
    /// The view's label.
    pub view: String,
    /// Its own name in the report.
    pub label: String,
    /// None for a mask from another renderer.
    pub method: Option<Method>,
    /// Where it differs from the view's settings.
    pub settings: Layers,
    /// Its place in a sweep.
    pub sweep: Option<SweepPoint>,
    /// Its error.
    #[serde(flatten)]
    pub score: Score,
    /// The percentage of the pixels facing a light that lie well outside the truth around them.
    pub blotch_percent: f64,
    /// The RMSE where the light is partly hidden, if it is anywhere.
    pub penumbra_rmse: Option<f64>,
    /// The mean FLIP error of the shaded picture.
    pub flip: f64,
    /// The mean absolute change of a pixel's error from one frame to the next, after reprojection.
    pub flicker: Option<f64>,
    /// The error in some frames of the motion.
    pub error_over_time: Vec<Moment>,
    /// The median GPU time, or for `reference` the CPU's.
    pub shadow_ms: Option<f64>,
    /// The mean of that time.
    pub shadow_ms_mean: Option<f64>,
    /// The GPU time's 99th percentile.
    pub shadow_ms_p99: Option<f64>,
    /// The median CPU time to record the GPU's work.
    pub cpu_ms: Option<f64>,
    /// The most GPU memory that it held.
    pub gpu_bytes: Option<u64>,
    /// Frames in which coarser pages stood in. A time counts only if there are none.
    pub frames_with_overflow: usize,
    #[serde(skip)]
    pictures: images::Pictures,
    #[serde(skip)]
    file_stem: String,
}

impl Report {
    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.results.iter().filter_map(Row::done)
    }

    fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.results.iter().filter_map(Row::failure)
    }

    fn results_of<'a>(&'a self, view: &'a ViewReport) -> impl Iterator<Item = &'a Outcome> {
        self.outcomes().filter(|outcome| outcome.view == view.label)
    }

    /// The content of each file, by its path within the report's folder.
    pub fn files(&self) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let mut files = vec![
            (PAGE.into(), page::html(self)?.into_bytes()),
            (layout::JSON.into(), serde_json::to_vec_pretty(self)?),
            (layout::CSV.into(), table::csv(self)?),
            (layout::MARKDOWN.into(), table::markdown(self).into_bytes()),
            (layout::CSV_OVER_TIME.into(), table::csv_over_time(self)?),
        ];
        for plot in plots::of_sweeps(self)? {
            files.push((plot.file.into(), plot.svg.into_bytes()));
        }
        for view in &self.views {
            let folder = Path::new(&view.folder);
            files.push((
                folder.join(layout::REFERENCE_PICTURE),
                Format::Png.picture(&view.picture)?,
            ));
            files.push((
                folder.join(layout::REFERENCE_MASK),
                Format::Png.encode(view.mask.clone())?,
            ));
            for plot in plots::of_view(self, view)? {
                files.push((folder.join(plot.file), plot.svg.into_bytes()));
            }
            for Outcome { pictures, file_stem, .. } in self.results_of(view) {
                let named = images::Pictures::endings().zip(pictures.pngs());
                files.extend(named.map(|(ending, png)| {
                    (folder.join(format!("{file_stem}{ending}")), png.clone())
                }));
            }
        }
        Ok(files)
    }
}
