//! `vsm compare`.

use std::time::Duration;

use anyhow::{Context, Result};
use hashbrown::HashSet;
use indicatif::{ProgressBar, ProgressStyle};
use vsm_analysis::{
    compare::{self, Case, Experiment, Outcome, Progress, Report, SceneCache},
    runs::Row,
};

use crate::{args::CompareArgs, console, device, output::ReportFolder, profiling::Tracy, start};

pub fn run(args: &CompareArgs) -> Result<()> {
    let mut experiment =
        args.experiment.as_deref().map(Experiment::from_file).transpose()?.unwrap_or_default();
    experiment.scenes.extend(args.scene.clone());
    experiment.methods.extend(args.methods.iter().map(|&method| method.into()));
    (experiment.motion, experiment.frames) =
        (args.motion.or(experiment.motion), args.frames.or(experiment.frames));
    let cases = experiment.cases(&args.common.base()?, &args.common.overrides()?)?;
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|argument| argument.display().to_string()).collect();
    let command = format!("vsm {}", shlex::try_join(arguments.iter().map(String::as_str))?);
    let mut inputs = args.common.inputs();
    inputs.add(&args.experiment);
    inputs.add(experiment.configs().chain(cases.iter().flat_map(Case::inputs)));

    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let gpu = device::headless(args.common.shaders.as_deref())?;
    let (mut scenes, mut opened) = (SceneCache::default(), HashSet::new());
    for case in &cases {
        let scene = scenes.open(case)?;
        if opened.insert(&case.scene) {
            start::warn(&case.scene, &scene);
            inputs.add(&scene.files);
        }
        case.check(&gpu, scene).with_context(|| case.label.clone())?;
    }
    let folder = ReportFolder { path: &args.output, inputs: &inputs };
    folder.prepare(&compare::possible_files(&cases))?;

    device::outlive_loss(&gpu);
    let bar = ProgressBar::new(cases.iter().map(Case::steps).sum())
        .with_style(ProgressStyle::with_template("{elapsed:>4} {bar:24} {wide_msg}")?);
    bar.enable_steady_tick(Duration::from_millis(500));
    let (mut views, mut results) = (Vec::new(), Vec::new());
    for case in &cases {
        let (view, rows) = compare::measure(&gpu, case, &mut scenes, &mut |news| tell(&bar, news));
        views.extend(view);
        results.extend(rows);
    }
    bar.finish_and_clear();

    let (failed, all) = (results.iter().filter_map(Row::failure).count(), results.len());
    // With no figures at all, an earlier report is worth more.
    if failed < all {
        let title = experiment.title.unwrap_or("Shadow methods against ray tracing".into());
        let report =
            Report { title, command, provenance: views[0].provenance.clone(), views, results };
        folder.replace(report.files()?)?;
        console::print(
            &std::path::absolute(args.output.join(compare::PAGE))?.display().to_string(),
        );
    }
    super::check_rows(failed, all)
}

fn tell(bar: &ProgressBar, progress: Progress) {
    match progress {
        Progress::Step(what) => {
            bar.inc(1);
            bar.set_message(console::one_line(what));
        }
        Progress::Warning(warning) => bar.suspend(|| console::report("warning", warning)),
        Progress::Done(outcome) => {
            bar.suspend(|| console::note(&console::one_line(&summary(outcome))))
        }
        Progress::Failed(failure) => bar.suspend(|| console::report("error", &failure.to_string())),
    }
}

fn summary(outcome: &Outcome) -> String {
    let Outcome { view, label, score, blotch_percent, .. } = outcome;
    let times =
        [("mean", outcome.shadow_ms_mean), ("p99", outcome.shadow_ms_p99), ("CPU", outcome.cpu_ms)];
    let times: String =
        times.iter().filter_map(|&(name, ms)| Some(format!(", {name} {:.3} ms", ms?))).collect();
    format!(
        "{view}, {label}: {:.3}% wrong, {blotch_percent:.3}% blotch, RMSE {:.4}{times}",
        score.wrong_percent, score.rmse
    )
}
