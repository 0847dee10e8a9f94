//! The table of results, and what it comes to in words.

use anyhow::Result;

use super::{Outcome, Report, ViewReport};
use crate::{methods::Source, runs::Row};

pub(super) struct Column {
    /// Its name in the CSV.
    key: &'static str,
    pub heading: &'static str,
    pub meaning: &'static str,
    decimals: usize,
    pub value: fn(&Outcome) -> Option<f64>,
}

const fn column(
    key: &'static str,
    heading: &'static str,
    decimals: usize,
    meaning: &'static str,
    value: fn(&Outcome) -> Option<f64>,
) -> Column {
    Column { key, heading, meaning, decimals, value }
}

pub(super) const WRONG: Column = column(
    "wrong_percent",
    "Wrong %",
    2,
    "Scored pixels that are off by more than a half.",
    |outcome| Some(outcome.score.wrong_percent),
);
pub(super) const RMSE: Column =
    column("rmse", "RMSE", 4, "Root mean square error of the visibility.", |outcome| {
        Some(outcome.score.rmse)
    });
pub(super) const TIME: Column = column(
    "shadow_ms_mean",
    "Mean, ms",
    3,
    "Mean GPU time from the camera's depth to the mask. For reference, CPU time.",
    |outcome| outcome.shadow_ms_mean,
);

pub(super) const COLUMNS: [Column; 13] = [
    WRONG,
    column("leaked_percent", "Leaked %", 2, "Wrong pixels that are too bright.", |outcome| {
        Some(outcome.score.leaked_percent)
    }),
    column(
        "false_shadow_percent",
        "False shadow %",
        2,
        "Wrong pixels that are too dark.",
        |outcome| Some(outcome.score.false_shadow_percent),
    ),
    column(
        "blotch_percent",
        "Blotch %",
        2,
        "Of all pixels that face the light at all, those more than 0.1 outside the range of the reference's 3×3 neighbours.",
        |outcome| Some(outcome.blotch_percent),
    ),
    RMSE,
    column(
        "penumbra_rmse",
        "Penumbra RMSE",
        4,
        "The same, where the light is partly hidden.",
        |outcome| outcome.penumbra_rmse,
    ),
    column("flip", "FLIP", 4, "Mean FLIP error of the shaded picture.", |outcome| {
        Some(outcome.flip)
    }),
    column(
        "flicker",
        "Flicker",
        4,
        "Mean absolute change of a pixel's error from frame to frame, after reprojection. Under a moving camera the reference's noise is part of it.",
        |outcome| outcome.flicker,
    ),
    TIME,
    column("shadow_ms_p99", "p99, ms", 3, "The time's 99th percentile.", |outcome| {
        outcome.shadow_ms_p99
    }),
    column(
        "shadow_ms",
        "Median, ms",
        3,
        "The time's median, which hides a cache's redraws.",
        |outcome| outcome.shadow_ms,
    ),
    column("cpu_ms", "CPU, ms", 3, "Median CPU time to record the GPU's work.", |outcome| {
        outcome.cpu_ms
    }),
    column("gpu_mib", "MiB", 0, "GPU memory that the method holds.", |outcome| {
        outcome.gpu_bytes.map(|bytes| bytes as f64 / f64::from(1 << 20))
    }),
];

impl Column {
    pub fn text(&self, outcome: &Outcome) -> String {
        (self.value)(outcome).map_or("–".into(), |value| format!("{value:.0$}", self.decimals))
    }
}

impl ViewReport {
    /// The measure that suits its light.
    pub(super) fn error(&self) -> Column {
        if self.is_soft { RMSE } else { WRONG }
    }

    pub(super) fn summary(&self) -> String {
        let (settings, samples) = (&self.provenance.settings, self.reference_samples);
        let reference = match samples {
            _ if !self.is_soft => "one ray a pixel, and so no noise".into(),
            _ => format!("{samples} rays a pixel, and a noise of {:.4} RMSE", self.reference_noise),
        };
        let [width, height] = settings.size;
        let lights = match (self.lights, self.scored_light) {
            (1, _) if self.has_sun => {
                format!("a sun of {}°", settings.sun.angle)
            }
            (count, Some(light)) => format!("light {light} of {count}"),
            (count, None) => format!("{count} lights, each scored wherever it reaches"),
        };
        let (frames, motion) = (self.frames, self.motion);
        format!(
            "{width}×{height}, under {lights}. Times and flicker are of {frames} frames of the motion {motion}. The reference has {reference}."
        )
    }
}

/// Says where a baseline beats the first virtual shadow map, and which times do not count.
pub(super) fn remarks(report: &Report, view: &ViewReport) -> Vec<String> {
    let source = |outcome: &Outcome| outcome.method.map(|method| method.source);
    let ours = report.results_of(view).filter(|outcome| source(outcome) == Some(Source::Vsm));
    let is_exact = |outcome: &&Outcome| {
        outcome.method.is_some_and(|method| method.filter == Some(vsm::Filter::Exact))
    };
    let (exact, plain): (Vec<_>, Vec<_>) = ours.partition(is_exact);
    let mut remarks = Vec::new();
    for ours in [plain.first(), exact.first()].into_iter().flatten() {
        let better = |column: Column| -> Vec<_> {
            let others = report
                .results_of(view)
                .filter(|other| !matches!(source(other), Some(Source::Vsm | Source::Reference)));
            let beats = |other: &&Outcome| {
                (column.value)(other).is_some_and(|value| Some(value) < (column.value)(ours))
            };
            others.filter(beats).map(|other| other.label.as_str()).collect()
        };
        for (what, labels) in [("Less error", better(view.error())), ("Less time", better(TIME))] {
            remarks.extend(
                (!labels.is_empty())
                    .then(|| format!("{what} than {}: {}.", ours.label, labels.join("; "))),
            );
        }
    }
    let overflowed = report.results_of(view).filter(|outcome| outcome.frames_with_overflow > 0);
    remarks.extend(overflowed.map(|outcome| {
        format!("Coarser pages stood in for {}, so its time is not comparable.", outcome.label)
    }));
    remarks
}

/// Keeps a spreadsheet from running a label as a formula.
fn as_text(label: &str) -> String {
    if label.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{label}")
    } else {
        label.to_owned()
    }
}

pub(super) fn csv(report: &Report) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(
        ["view", "label", "method", "sweep_key", "sweep_value"]
            .into_iter()
            .chain(COLUMNS.map(|column| column.key))
            .chain(["error"]),
    )?;
    for row in &report.results {
        let (view, label, method) = match row {
            Row::Done(outcome) => (&outcome.view, &outcome.label, outcome.method),
            Row::Failed(failure) => (&failure.view, &failure.label, failure.method),
        };
        let sweep = row.done().and_then(|outcome| outcome.sweep.as_ref());
        let (key, value) =
            sweep.map(|point| (point.key.clone(), point.value_text())).unwrap_or_default();
        let names = [
            as_text(view),
            as_text(label),
            method.map(String::from).unwrap_or_default(),
            key,
            value,
        ];
        let figures = COLUMNS.map(|column| {
            row.done().and_then(column.value).map(|value| value.to_string()).unwrap_or_default()
        });
        let error = row.failure().map(|failure| as_text(&failure.error)).unwrap_or_default();
        writer.write_record(names.iter().chain(&figures).chain([&error]))?;
    }
    Ok(writer.into_inner()?)
}

pub(super) fn csv_over_time(report: &Report) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["view", "label", "frame", WRONG.key, RMSE.key])?;
    for outcome in report.outcomes() {
        for moment in &outcome.error_over_time {
            writer.serialize((
                as_text(&outcome.view),
                as_text(&outcome.label),
                moment.frame,
                moment.wrong_percent,
                moment.rmse,
            ))?;
        }
    }
    Ok(writer.into_inner()?)
}

pub(super) fn markdown(report: &Report) -> String {
    let escaped = |text: &str| -> String {
        let escape = |letter: char| {
            [
                "\\`*_[]<>|&#!~".contains(letter).then_some('\\'),
                Some(if letter.is_control() { ' ' } else { letter }),
            ]
        };
        text.chars().flat_map(escape).flatten().collect()
    };
    let mut text = String::new();
    for view in &report.views {
        let columns: Vec<_> = COLUMNS
            .iter()
            .filter(|column| {
                report.results_of(view).any(|outcome| (column.value)(outcome).is_some())
            })
            .collect();
        let row = |first: &str, cell: &dyn Fn(&Column) -> String| {
            format!(
                "| {first} | {} |\n",
                columns.iter().map(|column| cell(column)).collect::<Vec<_>>().join(" | ")
            )
        };
        text += &format!("## {}\n\n{}\n\n", escaped(&view.label), view.summary());
        text += &(row("Method", &|column| column.heading.into()) + &row("---", &|_| "--:".into()));
        text.extend(
            report
                .results_of(view)
                .map(|outcome| row(&escaped(&outcome.label), &|column| column.text(outcome))),
        );
        text.push('\n');
        text.extend(remarks(report, view).iter().map(|remark| format!("- {}\n", escaped(remark))));
        text.push('\n');
    }
    let failures: String =
        report.failures().map(|failure| format!("- {}\n", escaped(&failure.to_string()))).collect();
    if failures.is_empty() { text } else { text + "## Failed\n\n" + &failures }
}
