//! Running an experiment.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use anyhow::{Context, Result};
use image::{RgbImage, buffer::ConvertBuffer};
use vsm::{Camera, Frame, Gpu, Recorder, ShadowMethod};
use vsm_scenes::Scene;

use super::{
    Case, Failure, Moment, Outcome, SceneCache, ViewReport,
    case::Entry,
    check::read_mask,
    images,
    reprojection::{error_at, reproject},
};
use crate::{
    Session, bench,
    methods::{Method, Source},
    metrics::{Difference, mean},
    motion::{Motion, Player},
    record::Provenance,
    reference::{Tracer, Visibility},
    runs::{Row, attempt},
};

/// Past this, planar shadows would make a comparison take hours.
const MOST_PLANAR_TRIANGLES: u64 = 100_000_000;

/// A motion is traced in this many pairs of frames that follow each other.
const TRACED_PAIRS: u64 = 4;

/// What a measurement has come to.
pub enum Progress<'a> {
    /// It begins on this, one of [`Case::steps`].
    Step(&'a str),
    /// Something is left out.
    Warning(&'a str),
    /// A method is done.
    Done(&'a Outcome),
    /// A method could not be measured.
    Failed(&'a Failure),
}

/// A frame of the motion, as the reference sees it.
struct TracedFrame {
    truth: Visibility,
    /// A path or an animation may bring a sun that the view lacks.
    has_sun: bool,
    /// For each pixel, where its surface was seen in the frame before, if that was traced.
    came_from: Vec<Option<glam::Vec2>>,
}

/// Visibility that was found elsewhere.
struct Given<'a>(Gpu, &'a Visibility);

impl ShadowMethod for Given<'_> {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> vsm::Result<()> {
        self.1.write(&self.0, recorder, frame);
        Ok(())
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }
}

struct Trial {
    session: Session,
    motion: Motion,
    frames: u64,
    /// The one light that is scored, if not all are.
    light: Option<usize>,
    /// The reference of the view, and the time that it took to trace.
    truth: Visibility,
    reference_ms: f64,
    traced: BTreeMap<u64, TracedFrame>,
}

/// Measures one case. What fails costs only the rows that depend on it.
pub fn measure(
    gpu: &Gpu,
    case: &Case,
    scenes: &mut SceneCache,
    report: &mut dyn FnMut(Progress),
) -> (Option<ViewReport>, Vec<Row<Outcome, Failure>>) {
    report(Progress::Step(&format!("{}: loading", case.label)));
    let mut started = attempt(gpu, || Trial::start(gpu, case, scenes.open(case)?, report));
    let mut rows = Vec::new();
    for entry in &case.entries {
        report(Progress::Step(&format!("{}: {}", case.label, entry.label)));
        let outcome = match &mut started {
            Ok((trial, _))
                if case.has_usual_methods && trial.is_too_slow(entry.settings.method) =>
            {
                let cause = "`planar` is left out unless named, since it would draw every triangle in each frame";
                report(Progress::Warning(&format!("{}: {cause}", case.label)));
                continue;
            }
            Ok((trial, view)) => {
                attempt(gpu, || trial.enter(entry, view)).map_err(|error| format!("{error:#}"))
            }
            Err(error) => Err(format!("{error:#}")),
        };
        let row = outcome.map_or_else(
            |error| {
                let (view, label) = (case.label.clone(), entry.label.clone());
                Row::Failed(Failure { view, label, method: entry.method(), error })
            },
            Row::Done,
        );
        report(match &row {
            Row::Done(outcome) => Progress::Done(outcome),
            Row::Failed(failure) => Progress::Failed(failure),
        });
        rows.push(row);
    }
    (started.ok().map(|(_, view)| view), rows)
}

impl Trial {
    /// Traces the view as its settings record it, and then some frames of the motion.
    fn start(
        gpu: &Gpu,
        case: &Case,
        scene: Arc<Scene>,
        report: &mut dyn FnMut(Progress),
    ) -> Result<(Self, ViewReport)> {
        let session = Session::new(gpu, case.setup(scene)?)?;
        report(Progress::Step(&format!("{}: tracing the reference", case.label)));
        let (shot, size, samples) =
            (session.setup.shot()?, session.setup.size(), case.settings.reference.samples);
        let lights = session.lights(shot);
        // A mask from elsewhere holds one light, and all methods must be scored alike.
        let has_masks = case.entries.iter().any(|entry| entry.mask.is_some());
        let light = case.settings.mask_light.or(has_masks.then_some(0));
        let is_soft = lights
            .iter()
            .enumerate()
            .any(|(index, lamp)| lamp.is_soft() && light.is_none_or(|light| light == index));

        let tracer = Tracer::new(&session.stage.world.scene, None);
        let surfaces = tracer.surfaces(&shot.camera, size);
        let start = Instant::now();
        let truth = tracer.visibility(&surfaces, size, &lights, samples, 0);
        let reference_ms = start.elapsed().as_secs_f64() * 1e3;
        let reference_noise = is_soft.then(|| {
            let found = &tracer.visibility(&surfaces, size, &lights, samples, 1);
            Difference { truth: &truth, found, light }.score().rmse / 2_f64.sqrt()
        });

        let motion = case.motion;
        let frames = case.frames.unwrap_or_else(|| bench::default_frames(&session, motion));
        let mut trial =
            Self { session, motion, frames, light, truth, reference_ms, traced: BTreeMap::new() };
        let view = ViewReport {
            label: case.label.clone(),
            scene_file: case.scene.display().to_string(),
            provenance: Provenance::of(&trial.session, &[motion])?,
            motion,
            frames,
            lights: lights.len(),
            scored_light: light.or((lights.len() == 1).then_some(0)),
            is_soft,
            has_sun: shot.sun.is_some(),
            reference_samples: if is_soft { samples } else { 1 },
            reference_noise: reference_noise.unwrap_or(0.0),
            picture: picture_of(&mut trial.session, &trial.truth)?,
            mask: trial.truth.truth(light.unwrap_or(0)).mask.convert(),
            folder: case.folder.clone(),
        };
        trial.trace_motion(tracer)?;
        Ok((trial, view))
    }

    fn is_too_slow(&self, method: Method) -> bool {
        method.source == Source::Planar
            && self.session.stage.world.scene.size().triangles > MOST_PLANAR_TRIANGLES
    }

    /// Whether the motion's frame 0 is sure to be the view. A path starts where it will, and the
    /// movers' clock wraps around at the animation's end.
    fn starts_at_view(&self) -> bool {
        !matches!(self.motion, Motion::Path | Motion::Movers)
    }

    fn trace_motion(&mut self, mut tracer: Tracer) -> Result<()> {
        let pairs = if self.motion == Motion::Still { 1 } else { TRACED_PAIRS.min(self.frames) };
        let ends = (1..=pairs).map(|pair| self.frames * pair / pairs);
        let mut wanted: Vec<_> =
            [0].into_iter().chain(ends.flat_map(|end| [end - 1, end])).collect();
        wanted.dedup();

        let starts_at_view = self.starts_at_view();
        let session = &mut self.session;
        let (player, size, samples) = (
            Player::new(self.motion, session)?,
            session.setup.size(),
            session.setup.settings.reference.samples,
        );
        let mut last = None::<(u64, Camera, Vec<_>)>;
        for frame in wanted {
            let shot = player.advance(session, frame).with_context(|| format!("frame {frame}"))?;
            tracer = Tracer::new(&session.stage.world.scene, Some(&tracer));
            let surfaces = tracer.surfaces(&shot.camera, size);
            let truth = if self.motion == Motion::Still || (frame == 0 && starts_at_view) {
                self.truth.clone()
            } else {
                tracer.visibility(&surfaces, size, &session.lights(shot), samples, 0)
            };
            let before = last.take().filter(|(number, ..)| number + 1 == frame);
            let came_from =
                before.map(|(_, camera, before)| reproject(&surfaces, &camera, &before, size));
            let came_from = came_from.unwrap_or_default();
            self.traced
                .insert(frame, TracedFrame { truth, has_sun: shot.sun.is_some(), came_from });
            last = Some((frame, shot.camera, surfaces));
        }
        player.rewind(session)
    }

    fn enter(&mut self, entry: &Entry, view: &ViewReport) -> Result<Outcome> {
        // The reference and another renderer's mask have one time, not one for each frame.
        let shadow_ms = entry.mask.as_ref().map_or(Some(self.reference_ms), |mask| mask.1);
        let mut outcome = Outcome {
            view: view.label.clone(),
            label: entry.label.clone(),
            method: entry.method(),
            settings: entry.own_settings.clone(),
            sweep: entry.sweep.clone(),
            shadow_ms,
            shadow_ms_mean: shadow_ms,
            file_stem: entry.file_stem.clone(),
            ..Outcome::default()
        };
        entry.apply_to(&mut self.session.setup);
        let light = self.light.unwrap_or(0);
        let (picture, found) = if let Some((path, _)) = &entry.mask {
            let mask = read_mask(path, self.session.setup.size())?;
            let found =
                self.truth.with_values(|of, pixel| (of == light).then(|| mask[pixel.into()][0]));
            (picture_of(&mut self.session, &found)?, found)
        } else if entry.settings.method == Source::Reference.into() {
            (view.picture.clone(), self.truth.clone())
        } else {
            self.run(&mut outcome)?
        };
        let difference = Difference { truth: &self.truth, found: &found, light: self.light };
        outcome.score = difference.score();
        outcome.blotch_percent = difference.blotch_percent();
        outcome.penumbra_rmse = Some(difference.score_in_penumbrae())
            .filter(|score| score.scored > 0)
            .map(|score| score.rmse);
        outcome.flip = images::flip(&view.picture, &picture);
        outcome.pictures =
            images::Pictures::new(&picture, &found.truth(light).mask, &view.picture, difference)?;
        Ok(outcome)
    }

    /// The settings' method's picture and samples of the view, with no motion.
    fn draw_view(&mut self) -> Result<(RgbImage, Visibility)> {
        let session = &mut self.session;
        let (method, player) =
            (session.setup.settings.method, Player::new(Motion::Still, session)?);
        bench::warmed_up(session, method, &player, self.frames)?;
        let found = read_back(session, &self.truth, session.setup.shot()?.sun.is_some())?;
        Ok((session.renderer.read_picture()?.convert(), found))
    }

    /// Times the settings' method and follows its error. Returns its picture and its samples of the view.
    fn run(&mut self, outcome: &mut Outcome) -> Result<(RgbImage, Visibility)> {
        let mut of_view = (!self.starts_at_view()).then(|| self.draw_view()).transpose()?;
        let (mut last_errors, mut changes) = (Vec::new(), Vec::new());
        let (method, width) = (self.session.setup.settings.method, self.session.setup.size().x);
        let run = bench::run_observed(
            &mut self.session,
            method,
            self.motion,
            self.frames,
            &mut |frame, session| {
                let Some(traced) = self.traced.get(&frame) else { return Ok(()) };
                let found = read_back(session, &traced.truth, traced.has_sun)?;
                let difference =
                    Difference { truth: &traced.truth, found: &found, light: self.light };
                let (score, errors): (_, Vec<_>) = (
                    difference.score(),
                    difference.worst().into_iter().map(|pixel| Some(pixel?.1)).collect(),
                );
                outcome.error_over_time.push(Moment {
                    frame,
                    wrong_percent: score.wrong_percent,
                    rmse: score.rmse,
                });
                let change = |(error, from): (&Option<f32>, &Option<glam::Vec2>)| {
                    Some(((*error)? - error_at(&last_errors, width, (*from)?)?).abs())
                };
                changes.extend(errors.iter().zip(&traced.came_from).filter_map(change));
                last_errors = errors;
                if of_view.is_none() {
                    of_view = Some((session.renderer.read_picture()?.convert(), found));
                }
                Ok(())
            },
        )?;
        outcome.flicker = mean(&changes);
        (outcome.shadow_ms_mean, outcome.cpu_ms) = (Some(run.shadow_ms.mean), Some(run.cpu_ms));
        (outcome.shadow_ms, outcome.shadow_ms_p99) =
            (Some(run.shadow_ms.median), Some(run.shadow_ms.p99));
        (outcome.gpu_bytes, outcome.frames_with_overflow) =
            (Some(run.gpu_bytes), run.frames_with_overflow);
        of_view.context("the view was not drawn")
    }
}

/// The view, shaded with some visibility.
fn picture_of(session: &mut Session, visibility: &Visibility) -> Result<RgbImage> {
    session.draw(session.setup.shot()?, &mut Given(session.gpu.clone(), visibility))?;
    Ok(session.renderer.read_picture()?.convert())
}

/// The last frame's values for the reference's samples.
fn read_back(session: &Session, truth: &Visibility, has_sun: bool) -> Result<Visibility> {
    let (sun, lamps) = (session.renderer.read_sun_mask()?, session.renderer.lamps().read()?);
    Ok(truth.with_values(|light, pixel| {
        Some(
            light
                .checked_sub(has_sun.into())
                .map_or(sun[pixel.into()][0], |lamp| lamps.visibility(lamp, pixel).unwrap_or(0.0)),
        )
    }))
}
