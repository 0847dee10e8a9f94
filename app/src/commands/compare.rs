//! `vsm compare`.

use std::{fs, io::Write, time::Duration};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use vsm_analysis::compare::{self, Case, Experiment, Outcome, Progress, Report};

use crate::{args::CompareArgs, device, output, profiling::Tracy};

/// Files are replaced this many at a time, since each is open until then.
const OPEN_FILES: usize = 64;

pub fn run(args: &CompareArgs) -> Result<()> {
    let mut experiment =
        args.experiment.as_deref().map(Experiment::from_file).transpose()?.unwrap_or_default();
    experiment.scenes.extend(args.scene.clone());
    experiment.methods.extend(args.methods.iter().map(|&method| method.into()));
    let cases = experiment.cases(&args.common.base()?, &args.common.overrides()?)?;
    for input in cases.iter().flat_map(Case::inputs).filter(|input| input.extension().is_some()) {
        fs::metadata(input).with_context(|| input.display().to_string())?;
    }
    fs::create_dir_all(&args.output)
        .with_context(|| format!("cannot write {}", args.output.display()))?;

    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let gpu = device::headless(args.common.shaders.as_deref())?;
    let bar = ProgressBar::new(cases.iter().map(Case::steps).sum())
        .with_style(ProgressStyle::with_template("{elapsed:>4} {bar:24} {wide_msg}")?);
    bar.enable_steady_tick(Duration::from_millis(500));
    let mut tell = |progress: Progress| match progress {
        Progress::Step(what) => {
            bar.inc(1);
            bar.set_message(crate::one_line(what));
        }
        Progress::Warning(warning) => bar.suspend(|| crate::report("warning", warning)),
        Progress::Done(outcome) => {
            bar.suspend(|| eprintln!("{}", crate::one_line(&summary(outcome))))
        }
    };
    let (motion, frames) = (args.motion.or(experiment.motion), args.frames.or(experiment.frames));
    let measured: Result<Vec<_>> =
        cases.iter().map(|case| compare::measure(&gpu, case, motion, frames, &mut tell)).collect();
    bar.finish_and_clear();
    let (views, results): (Vec<_>, Vec<_>) = measured?.into_iter().unzip();

    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|argument| argument.display().to_string()).collect();
    let report = Report {
        title: experiment.title.unwrap_or("Shadow methods against ray tracing".into()),
        command: format!("vsm {}", shlex::try_join(arguments.iter().map(String::as_str))?),
        provenance: views[0].provenance.clone(),
        views,
        results: results.into_iter().flatten().collect(),
    };
    let (paths, contents): (Vec<_>, Vec<_>) =
        report.files()?.into_iter().map(|(path, bytes)| (args.output.join(path), bytes)).unzip();
    for folder in paths.iter().filter_map(|path| path.parent()) {
        fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
    }
    output::check(&paths, cases.iter().flat_map(Case::inputs))?;
    let files: Vec<_> = paths.iter().map(|path| path.as_path()).zip(contents).collect();
    files.chunks(OPEN_FILES).try_for_each(output::write_all)?;
    Ok(writeln!(std::io::stdout(), "{}", std::path::absolute(&paths[0])?.display())?)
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
