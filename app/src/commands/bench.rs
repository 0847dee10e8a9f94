//! `vsm bench`.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use vsm_analysis::{
    bench::{self, Run, Spread},
    motion::Motion,
    record::Provenance,
};

use crate::{args::BenchArgs, output, profiling::Tracy, start};

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    provenance: Provenance,
    runs: Vec<Run>,
}

pub fn run(args: &BenchArgs) -> Result<()> {
    let settings = args.common.settings(None)?;
    output::check(&args.json, args.common.config.iter().chain([&args.scene]))?;
    let methods =
        if args.methods.is_empty() { vec![settings.method] } else { args.methods.clone() };
    let applies = |motion: &Motion| *motion != Motion::Path || !settings.path.is_empty();
    let motions = if args.motion.is_empty() {
        Motion::ALL.into_iter().filter(applies).collect()
    } else {
        args.motion.clone()
    };
    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let mut session = start::session(&args.scene, settings, args.common.shaders.as_deref())?;

    let provenance = Provenance::of(&session)?;
    let ([width, height], mut out) = (provenance.settings.size, std::io::stdout());
    writeln!(
        out,
        "{} at {width}x{height} on {}, times in ms",
        provenance.scene, provenance.adapter
    )?;
    writeln!(
        out,
        "{:<18} {:<7} {:>8} {:>8} {:>8} {:>7} {:>6} {:>9} {:>6}  stages",
        "method", "motion", "mean", "p99", "median", "CPU", "MiB", "requested", "drawn"
    )?;
    let mut runs = Vec::new();
    for &method in &methods {
        for &motion in &motions {
            let frames = args.frames.unwrap_or_else(|| bench::default_frames(&session, motion));
            let run = bench::run(&mut session, method, motion, frames, !args.no_stages)?;
            writeln!(out, "{}", row(&run))?;
            if run.frames_with_overflow > 0 {
                let frames = run.frames_with_overflow;
                crate::report(
                    "warning",
                    &format!(
                        "coarser pages stood in during {frames} frames, so that time is not comparable"
                    ),
                );
            }
            runs.push(run);
        }
    }
    if methods.len() > 1 {
        write!(out, "\n{}", overview(&runs, &motions))?;
    }
    match &args.json {
        Some(path) => output::write_all(&[(path, output::json(&Report { provenance, runs })?)]),
        None => Ok(()),
    }
}

/// A Markdown table of methods against motions. Each method has a run for each of `motions`.
fn overview(runs: &[Run], motions: &[Motion]) -> String {
    let counts = |run: &Run| run.frames_with_overflow == 0;
    let cell = |run: &Run| {
        let rivals = runs.iter().filter(|rival| rival.motion == run.motion && counts(rival));
        let Spread { mean, p99, .. } = run.shadow_ms;
        match rivals.map(|rival| rival.shadow_ms.mean).reduce(f64::min) {
            _ if !counts(run) => "–".into(),
            least if least == Some(mean) => format!("**{mean:.3}** ({p99:.3})"),
            _ => format!("{mean:.3} ({p99:.3})"),
        }
    };
    let mut text = String::from(
        "Mean (p99) in ms, the least mean in bold. CPU and MiB are the most under any motion.\n\n",
    );
    let heads: String = motions.iter().map(|motion| format!(" `{motion}` |")).collect();
    text += &format!("| Method |{heads} CPU | MiB |\n|---|{}\n", "--:|".repeat(motions.len() + 2));
    for runs in runs.chunks(motions.len()) {
        let cells: String = runs.iter().map(|run| format!(" {} |", cell(run))).collect();
        let cpu_ms = runs.iter().map(|run| run.cpu_ms).fold(0.0, f64::max);
        let mebibytes = runs.iter().map(|run| run.gpu_bytes >> 20).fold(0, u64::max);
        text += &format!("| `{}` |{cells} {cpu_ms:.3} | {mebibytes} |\n", runs[0].method);
    }
    text
}

fn row(run: &Run) -> String {
    let stages: Vec<_> = run.passes.iter().map(|(name, ms)| format!("{name} {ms:.3}")).collect();
    format!(
        "{:<18} {:<7} {:>8.3} {:>8.3} {:>8.3} {:>7.3} {:>6} {:>9} {:>6}  {}",
        run.method,
        run.motion,
        run.shadow_ms.mean,
        run.shadow_ms.p99,
        run.shadow_ms.median,
        run.cpu_ms,
        run.gpu_bytes >> 20,
        run.pages.requested,
        run.pages.rendered,
        stages.join(", "),
    )
}
