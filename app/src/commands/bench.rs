//! `vsm bench`.

use anyhow::{Context, Result};
use serde::Serialize;
use vsm_analysis::{
    bench::{self, Run, Spread},
    methods::Method,
    motion::Motion,
    record::Provenance,
    runs::{self, Row},
};

use crate::{args::BenchArgs, console, device, output, profiling::Tracy, start};

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    provenance: Provenance,
    runs: &'a [Row<Run, Failure>],
}

#[derive(Serialize)]
struct Failure {
    method: Method,
    motion: Motion,
    error: String,
}

pub fn run(args: &BenchArgs) -> Result<()> {
    let mut settings = args.common.settings(args.methods.first().copied())?;
    let mut inputs = args.common.inputs();
    inputs.add(&settings.baked.file);
    output::check(&args.json, &inputs)?;
    let methods =
        if args.methods.is_empty() { vec![settings.method] } else { args.methods.clone() };
    let applies = |motion: &Motion| *motion != Motion::Path || !settings.path.is_empty();
    let motions = if args.motion.is_empty() {
        Motion::ALL.into_iter().filter(applies).collect()
    } else {
        args.motion.clone()
    };
    if motions == [Motion::Path] {
        args.common.yield_to_path(&mut settings)?;
    }
    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let mut session = start::session(&args.scene, settings, args.common.shaders.as_deref())?;
    let gpu = session.gpu.clone();
    inputs.add(&session.setup.scene.files);
    output::check(&args.json, &inputs)?;
    motions.iter().try_for_each(|&motion| runs::check_motion(&session.setup, motion))?;
    for &method in &methods {
        runs::check_method(&gpu, &session.setup, method).with_context(|| method.to_string())?;
    }

    // The tables give way to JSON, which no reader could parse with them in it.
    let is_json_printed = args.json.as_deref().is_some_and(output::is_standard_output);
    let print = if is_json_printed { console::note } else { console::print };
    let provenance = Provenance::of(&session, &motions)?;
    let [width, height] = provenance.settings.size;
    let scene = console::one_line(&provenance.scene);
    print(&format!("{scene} at {width}x{height} on {}, times in ms", provenance.adapter));
    print(&format!(
        "{:<18} {:<7} {:>8} {:>8} {:>8} {:>7} {:>6} {:>9} {:>6}  stages",
        "method", "motion", "mean", "p99", "median", "CPU", "MiB", "requested", "drawn"
    ));
    device::outlive_loss(&gpu);
    let mut rows = Vec::new();
    for (&method, &motion) in
        methods.iter().flat_map(|method| motions.iter().map(move |motion| (method, motion)))
    {
        if args.json.is_none() && !console::is_heard() {
            break;
        }
        let frames = args.frames.unwrap_or_else(|| bench::default_frames(&session, motion));
        let run = || bench::run(&mut session, method, motion, frames, !args.no_stages);
        rows.push(match runs::attempt(&gpu, run) {
            Ok(run) => {
                print(&row(&run));
                warn_of_overflow(&run);
                Row::Done(run)
            }
            Err(error) => {
                console::report("error", &format!("{method}, {motion}: {error:#}"));
                Row::Failed(Failure { method, motion, error: format!("{error:#}") })
            }
        });
    }
    if methods.len() > 1 {
        print(&overview(&rows, &methods, &motions));
    }
    let failed = rows.iter().filter_map(Row::failure).count();
    // With no figures at all, an earlier file is worth more.
    if let Some(path) = args.json.as_ref().filter(|_| failed < rows.len()) {
        output::write_all(&[(path, output::json(&Report { provenance, runs: &rows })?)])?;
    }
    super::check_rows(failed, rows.len())
}

fn warn_of_overflow(Run { frames_with_overflow: frames, .. }: &Run) {
    if *frames > 0 {
        let warning = format!(
            "coarser pages stood in during {frames} frames, so that time is not comparable"
        );
        console::report("warning", &warning);
    }
}

/// A Markdown table of methods against motions. `rows` has each motion of each method in turn.
fn overview(rows: &[Row<Run, Failure>], methods: &[Method], motions: &[Motion]) -> String {
    let counts = |run: &&Run| run.frames_with_overflow == 0;
    let cell = |row: &Row<Run, Failure>| {
        let Some(run) = row.done().filter(counts) else { return "–".into() };
        let mut rivals = rows.iter().filter_map(Row::done).filter(counts);
        let Spread { mean, p99, .. } = run.shadow_ms;
        let is_beaten =
            rivals.any(|rival| rival.motion == run.motion && rival.shadow_ms.mean < mean);
        let bold = if is_beaten { "" } else { "**" };
        format!("{bold}{mean:.3}{bold} ({p99:.3})")
    };
    let mut text = String::from(
        "\nMean (p99) in ms, the least mean in bold. CPU and MiB are the most under any motion.\n\n",
    );
    let heads: String = motions.iter().map(|motion| format!(" `{motion}` |")).collect();
    text += &format!("| Method |{heads} CPU | MiB |\n|---|{}", "--:|".repeat(motions.len() + 2));
    for (method, rows) in methods.iter().zip(rows.chunks(motions.len())) {
        let cells: String = rows.iter().map(|row| format!(" {} |", cell(row))).collect();
        let runs = || rows.iter().filter_map(Row::done);
        let cpu_ms = runs().map(|run| run.cpu_ms).fold(0.0, f64::max);
        let mebibytes = runs().map(|run| run.gpu_bytes >> 20).fold(0, u64::max);
        text += &format!("\n| `{method}` |{cells} {cpu_ms:.3} | {mebibytes} |");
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
