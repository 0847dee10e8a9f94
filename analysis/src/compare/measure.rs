//! Running an experiment.

use std::{collections::BTreeMap, path::Path, time::Instant};

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use image::{RgbImage, buffer::ConvertBuffer};
use vsm::{Camera, Frame, Gpu, Recorder, ShadowMethod};

use super::{
    Case, Moment, Outcome, ViewReport,
    experiment::Entry,
    images,
    reprojection::{error_at, reproject},
};
use crate::{
    Mask, Session, Setup, bench,
    methods::Source,
    metrics::{Difference, mean},
    motion::{Motion, Player},
    record::Provenance,
    reference::{Tracer, Visibility},
};

/// Past this, planar shadows would make a comparison take hours.
const MOST_PLANAR_TRIANGLES: u64 = 100_000_000;

/// A motion is traced in this many pairs of frames that follow each other.
const TRACED_PAIRS: u64 = 4;

/// What a measurement has come to.
pub enum Progress<'a> {
    /// It begins on this, one of [`Case::steps`].
    Step(&'a str),
    /// The scene had something wrong with it.
    Warning(&'a str),
    /// A method is done.
    Done(&'a Outcome),
}

/// A frame of the motion, as the reference sees it.
struct TracedFrame {
    truth: Visibility,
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
    traced: BTreeMap<u64, TracedFrame>,
    /// The time that the first frame took to trace.
    reference_ms: f64,
}

/// Measures one case. Without a `motion`, it takes the settings' path, or else stands still.
pub fn measure(
    gpu: &Gpu,
    case: &Case,
    motion: Option<Motion>,
    frames: Option<u64>,
    report: &mut dyn FnMut(Progress),
) -> Result<(ViewReport, Vec<Outcome>)> {
    report(Progress::Step(&format!("{}: loading", case.label)));
    let scene = vsm_scenes::open_with(&case.scene, case.settings.city)?;
    scene.warnings.iter().for_each(|warning| {
        report(Progress::Warning(&format!("{}: {warning}", case.scene.display())))
    });
    let session = Session::new(gpu, Setup::new(scene, case.settings.clone())?)?;
    let given = |entry: &Entry| {
        entry.mask.as_ref().map(|(path, _)| read_mask(path, session.setup.size())).transpose()
    };
    let given: Vec<_> = case.entries.iter().map(given).collect::<Result<_>>()?;
    let motion =
        motion.unwrap_or(if case.settings.path.is_empty() { Motion::Still } else { Motion::Path });
    let frames = frames.unwrap_or_else(|| bench::default_frames(&session, motion));
    let provenance = Provenance::of(&session)?;
    let lights = session.lights(session.setup.shot()?);
    // A mask from elsewhere holds one light, and all methods must be scored alike.
    let light = case
        .settings
        .mask_light
        .or((lights.len() == 1 || given.iter().any(Option::is_some)).then_some(0));
    let is_soft = lights
        .iter()
        .enumerate()
        .any(|(index, lamp)| lamp.is_soft() && light.is_none_or(|light| light == index));
    let mut trial =
        Trial { session, motion, frames, light, traced: BTreeMap::new(), reference_ms: 0.0 };

    report(Progress::Step(&format!("{}: tracing the reference", case.label)));
    let reference_noise = trial.trace()?;
    let truth = trial.traced[&0].truth.clone();
    let view = ViewReport {
        label: case.label.clone(),
        provenance,
        motion,
        frames,
        lights: lights.len(),
        scored_light: light,
        is_soft,
        reference_samples: if is_soft { case.settings.reference.samples } else { 1 },
        reference_noise,
        picture: trial.picture_of(&truth)?,
        mask: truth.truth(light.unwrap_or(0)).mask.convert(),
    };

    let mut outcomes = Vec::new();
    for (entry, given) in case.entries.iter().zip(given) {
        report(Progress::Step(&format!("{}: {}", case.label, entry.label)));
        let is_vast = trial.session.stage.world.scene.size().triangles > MOST_PLANAR_TRIANGLES;
        if is_vast && case.has_usual_methods && entry.settings.method.source == Source::Planar {
            let cause = "`planar` is left out unless named, since it would draw every triangle in each frame";
            report(Progress::Warning(&format!("{}: {cause}", case.label)));
            continue;
        }
        let outcome = trial.enter(entry, given, &view).with_context(|| entry.label.clone())?;
        report(Progress::Done(&outcome));
        outcomes.push(outcome);
    }
    Ok((view, outcomes))
}

fn read_mask(path: &Path, size: UVec2) -> Result<Mask> {
    let mask = image::open(path).with_context(|| path.display().to_string())?.to_luma32f();
    let (width, height) = mask.dimensions();
    ensure!(
        size == (width, height).into(),
        "{}: the mask is {width}x{height}, and the view {}x{}",
        path.display(),
        size.x,
        size.y
    );
    Ok(mask)
}

impl Trial {
    /// Traces the view and some frames of the motion. Returns the reference's noise.
    fn trace(&mut self) -> Result<f64> {
        let pairs = if self.motion == Motion::Still { 1 } else { TRACED_PAIRS.min(self.frames) };
        let ends = (1..=pairs).map(|pair| self.frames * pair / pairs);
        let mut wanted: Vec<_> =
            [0].into_iter().chain(ends.flat_map(|end| [end - 1, end])).collect();
        wanted.dedup();

        let session = &mut self.session;
        let (player, size, samples) = (
            Player::new(self.motion, session)?,
            session.setup.size(),
            session.setup.settings.reference.samples,
        );
        let (mut tracer, mut last, mut noise) = (None, None::<(u64, Camera, Vec<_>)>, 0.0);
        for frame in wanted {
            let shot = player.advance(session, frame)?;
            let current = Tracer::new(&session.stage.world.scene, tracer.as_ref());
            let tracer = tracer.insert(current);
            let surfaces = tracer.surfaces(&shot.camera, size);
            let start = Instant::now();
            let same = self
                .traced
                .get(&0)
                .filter(|_| self.motion == Motion::Still)
                .map(|first| first.truth.clone());
            let lights = session.lights(shot);
            let truth =
                same.unwrap_or_else(|| tracer.visibility(&surfaces, size, &lights, samples, 0));
            if frame == 0 {
                self.reference_ms = start.elapsed().as_secs_f64() * 1e3;
                if lights.iter().any(vsm::Lamp::is_soft) {
                    let found = &tracer.visibility(&surfaces, size, &lights, samples, 1);
                    noise = Difference { truth: &truth, found, light: self.light }.score().rmse
                        / 2_f64.sqrt();
                }
            }
            let before = last.take().filter(|(number, ..)| number + 1 == frame);
            let came_from =
                before.map(|(_, camera, before)| reproject(&surfaces, &camera, &before, size));
            self.traced
                .insert(frame, TracedFrame { truth, came_from: came_from.unwrap_or_default() });
            last = Some((frame, shot.camera, surfaces));
        }
        player.rewind(session)?;
        Ok(noise)
    }

    /// The view, shaded with some visibility.
    fn picture_of(&mut self, visibility: &Visibility) -> Result<RgbImage> {
        let session = &mut self.session;
        let player = Player::new(self.motion, session)?;
        let shot = player.advance(session, 0)?;
        session.draw(shot, &mut Given(session.gpu.clone(), visibility))?;
        player.rewind(session)?;
        Ok(session.renderer.read_picture()?.convert())
    }

    fn enter(&mut self, entry: &Entry, given: Option<Mask>, view: &ViewReport) -> Result<Outcome> {
        let method = entry.settings.method;
        // The reference and another renderer's mask have one time, not one for each frame.
        let shadow_ms = entry.mask.as_ref().map_or(Some(self.reference_ms), |mask| mask.1);
        let mut outcome = Outcome {
            view: view.label.clone(),
            label: entry.label.clone(),
            method: given.is_none().then_some(method),
            settings: entry.own_settings.clone(),
            sweep: entry.sweep.clone(),
            shadow_ms,
            shadow_ms_mean: shadow_ms,
            ..Outcome::default()
        };
        self.session.setup.settings = entry.settings.clone();
        let (truth, light) = (&self.traced[&0].truth, self.light.unwrap_or(0));
        let given = given.map(|mask| {
            truth.with_values(|of, pixel| (of == light).then(|| mask[pixel.into()][0]))
        });
        let (picture, found) =
            match given.or_else(|| (method == Source::Reference.into()).then(|| truth.clone())) {
                Some(found) => (self.picture_of(&found)?, found),
                None => self.run(&mut outcome)?,
            };
        let difference =
            Difference { truth: &self.traced[&0].truth, found: &found, light: self.light };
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

    /// Times the settings' method and follows its error. Returns its picture and its samples of the view.
    fn run(&mut self, outcome: &mut Outcome) -> Result<(RgbImage, Visibility)> {
        let (mut first, mut last_errors, mut changes) = (None, Vec::new(), Vec::new());
        let (method, width) = (self.session.setup.settings.method, self.session.setup.size().x);
        let run = bench::run_observed(
            &mut self.session,
            method,
            self.motion,
            self.frames,
            &mut |frame, session| {
                let Some(traced) = self.traced.get(&frame) else { return Ok(()) };
                let found = read_back(session, &traced.truth)?;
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
                if frame == 0 {
                    first = Some((session.renderer.read_picture()?.convert(), found));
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
        first.context("the view was not drawn")
    }
}

/// The last frame's values for the reference's samples.
fn read_back(session: &Session, truth: &Visibility) -> Result<Visibility> {
    let (sun, lamps) = (session.renderer.read_sun_mask()?, session.renderer.lamps().read()?);
    let suns = usize::from(session.setup.shot()?.sun.is_some());
    Ok(truth.with_values(|light, pixel| {
        Some(
            light
                .checked_sub(suns)
                .map_or(sun[pixel.into()][0], |lamp| lamps.visibility(lamp, pixel).unwrap_or(0.0)),
        )
    }))
}
