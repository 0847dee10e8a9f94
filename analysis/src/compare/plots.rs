//! The report's plots, as SVG.

use std::{collections::BTreeMap, ops::Range};

use anyhow::Result;
use plotters::prelude::*;

use super::{
    Outcome, Report, SweepPoint, ViewReport,
    layout::file_stem,
    table::{RMSE, TIME, WRONG},
};

pub(super) const AGAINST_TIME: &str = "error-against-time.svg";
pub(super) const OVER_FRAMES: &str = "error-over-frames.svg";

const SIZE: (u32, u32) = (760, 400);
/// The width kept for the legend, beside the plot so that it hides no point.
const LEGEND_WIDTH: u32 = 220;
const COLORS: [RGBColor; 7] = [
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(40, 40, 40),
];

pub(super) struct Plot {
    pub file: String,
    pub svg: String,
}

/// Points by the label of the line through them.
#[derive(Default)]
struct Curves(Vec<(String, Vec<(f64, f64)>)>);

impl Curves {
    fn add(&mut self, label: &str, x: Option<f64>, y: Option<f64>) {
        let Some(point) = x.zip(y).filter(|(x, y)| x.is_finite() && y.is_finite()) else { return };
        match self.0.iter_mut().find(|curve| curve.0 == label) {
            Some(curve) => curve.1.push(point),
            None => self.0.push((label.to_owned(), vec![point])),
        }
    }
}

/// An axis, which is logarithmic if its values span more than a factor of ten.
struct Axis<'a> {
    title: &'a str,
    scale: Scale,
    range: Range<f64>,
}

#[derive(Clone, Copy)]
enum Scale {
    /// Values are drawn in units of this power of ten, since the search for ticks does not end on a
    /// range that overflows or vanishes.
    Linear { unit: f64 },
    /// `floor` is the least value that is told from zero.
    Logarithmic { floor: f64 },
}

impl Scale {
    fn place(self, value: f64) -> f64 {
        match self {
            Self::Linear { unit } => value / unit,
            Self::Logarithmic { floor } => value.max(floor).log10(),
        }
    }

    fn label(self, place: f64) -> String {
        let (value, digits) = match self {
            Self::Linear { unit } => (place * unit, 3),
            Self::Logarithmic { .. } => (10_f64.powf(place), 1),
        };
        let value = format!("{value:.digits$e}").parse().unwrap_or(value);
        let is_short = value == 0.0 || (1e-5..1e7).contains(&value.abs());
        if is_short { value.to_string() } else { format!("{value:e}") }
    }
}

impl<'a> Axis<'a> {
    fn new(title: &'a str, values: Vec<f64>, may_be_logarithmic: bool) -> Self {
        let largest = values.iter().map(|value| value.abs()).fold(0.0, f64::max);
        let least_positive = values
            .iter()
            .copied()
            .filter(|value| value.is_normal() && *value > 0.0)
            .fold(f64::MAX, f64::min);
        let (scale, origin) = if may_be_logarithmic && largest > 10.0 * least_positive {
            (Scale::Logarithmic { floor: least_positive / 3.0 }, None)
        } else {
            let unit = if largest.is_normal() { 10_f64.powf(largest.log10().floor()) } else { 1.0 };
            (Scale::Linear { unit }, Some(0.0))
        };
        let places = || values.iter().map(|&value| scale.place(value)).chain(origin);
        let (least, most) = (places().fold(f64::MAX, f64::min), places().fold(f64::MIN, f64::max));
        let margin = 0.05 * (most - least).max(1.0);
        let start = if origin == Some(least) { least } else { least - margin };
        Self { title, scale, range: start..most + margin }
    }
}

fn plot(
    file: &str,
    title: &str,
    [x_title, y_title]: [&str; 2],
    x_is_cost: bool,
    curves: Curves,
) -> Result<Option<Plot>> {
    if curves.0.is_empty() {
        return Ok(None);
    }
    let points = || curves.0.iter().flat_map(|curve| &curve.1);
    let x = Axis::new(x_title, points().map(|point| point.0).collect(), x_is_cost);
    let y = Axis::new(y_title, points().map(|point| point.1).collect(), true);
    let mut svg = String::new();
    {
        let whole = SVGBackend::with_string(
            &mut svg,
            (SIZE.0, SIZE.1.max(60 + 20 * curves.0.len() as u32)),
        )
        .into_drawing_area();
        whole.fill(&WHITE)?;
        let (area, legend) = whole.split_horizontally(SIZE.0 - LEGEND_WIDTH);
        let mut chart = ChartBuilder::on(&area)
            .caption(title, ("sans-serif", 18))
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(x.range.clone(), y.range.clone())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(("sans-serif", 15))
            .x_desc(x.title)
            .y_desc(y.title)
            .x_labels(7)
            .y_labels(7)
            .x_label_formatter(&|&place| x.scale.label(place))
            .y_label_formatter(&|&place| y.scale.label(place))
            .draw()?;
        for (index, (label, points)) in curves.0.iter().enumerate() {
            let color = COLORS[index % COLORS.len()];
            // Once the colours have run out, they come again as rings.
            let marker = ShapeStyle {
                filled: (index / COLORS.len()).is_multiple_of(2),
                ..color.stroke_width(2)
            };
            let placed =
                || points.iter().map(|point| (x.scale.place(point.0), y.scale.place(point.1)));
            chart.draw_series(LineSeries::new(placed(), color.stroke_width(2)))?;
            chart.draw_series(placed().map(|point| Circle::new(point, 4, marker)))?;
            let top = 44 + 20 * index as i32;
            legend.draw(&Circle::new((8, top + 5), 4, marker))?;
            legend.draw(&Text::new(
                label.replace(char::is_control, " "),
                (20, top),
                ("sans-serif", 15),
            ))?;
        }
        whole.present()?;
    }
    Ok(Some(Plot { file: file.to_owned(), svg }))
}

/// Error against time, and error over the frames of the motion.
pub(super) fn of_view(report: &Report, view: &ViewReport) -> Result<Vec<Plot>> {
    let (error, is_hard) = (view.error(), !view.is_soft);
    let (mut trade, mut over_time) = (Curves::default(), Curves::default());
    for outcome in report.results_of(view) {
        let series = outcome.sweep.as_ref().map_or(&outcome.label, |point| &point.series);
        trade.add(series, outcome.shadow_ms_mean, (error.value)(outcome));
        for moment in &outcome.error_over_time {
            over_time.add(
                &outcome.label,
                Some(moment.frame as f64),
                Some(if is_hard { moment.wrong_percent } else { moment.rmse }),
            );
        }
    }
    let plots = [
        plot(
            AGAINST_TIME,
            "Error against time",
            ["Mean shadow time, ms", error.heading],
            true,
            trade,
        )?,
        plot(
            OVER_FRAMES,
            &format!("Error during the motion {}", view.motion),
            ["Frame", error.heading],
            false,
            over_time,
        )?,
    ];
    Ok(plots.into_iter().flatten().collect())
}

/// A sweep has two plots: first that of its error, and then that of its time.
fn sweep_file(point: &SweepPoint, order: usize, heading: &str) -> String {
    let label = format!("sweep {} {} {heading}", point.view, point.key);
    file_stem(2 * point.plot + order, &label) + ".svg"
}

pub(super) fn possible_sweep_files(point: &SweepPoint) -> [String; 3] {
    [(0, WRONG), (0, RMSE), (1, TIME)]
        .map(|(order, column)| sweep_file(point, order, column.heading))
}

/// For each view and each setting that is swept through numbers, its error and its time.
pub(super) fn of_sweeps(report: &Report) -> Result<Vec<Plot>> {
    let mut sweeps = BTreeMap::<usize, Vec<(&SweepPoint, &Outcome, &ViewReport)>>::new();
    for view in &report.views {
        for outcome in report.results_of(view) {
            if let Some(point) = &outcome.sweep {
                sweeps.entry(point.plot).or_default().push((point, outcome, view));
            }
        }
    }
    let mut plots = Vec::new();
    for points in sweeps.values() {
        let (first, _, view) = points[0];
        for (order, column) in [view.error(), TIME].into_iter().enumerate() {
            let mut curves = Curves::default();
            for (point, outcome, _) in points {
                curves.add(
                    &point.series,
                    point.value.as_float().or(point.value.as_integer().map(|value| value as f64)),
                    (column.value)(outcome),
                );
            }
            plots.extend(plot(
                &sweep_file(first, order, column.heading),
                &first.view.replace(char::is_control, " "),
                [&first.key, column.heading],
                false,
                curves,
            )?);
        }
    }
    Ok(plots)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_finite_values_can_be_plotted() {
        for values in [
            [1.0, 1e308],
            [f64::MIN, f64::MAX],
            [0.0, 5e-324],
            [1e-307, 1e-300],
            [-1e17, -1e17],
            [0.0; 2],
        ] {
            for is_cost in [false, true] {
                let curves =
                    Curves(vec![("line".into(), values.map(|value| (value, value)).into())]);
                let svg = plot("", "", ["x", "y"], is_cost, curves).unwrap().unwrap().svg;
                assert!(svg.len() < 20_000 && svg.matches("<circle").count() == 3, "{values:?}");
            }
        }
    }
}
