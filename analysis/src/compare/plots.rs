//! The report's plots, as SVG.

use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;

use super::{Outcome, Report, SweepPoint, ViewReport, table::Column};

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
    pub name: String,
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
    /// The least value that a logarithmic axis tells from zero.
    floor: Option<f64>,
    range: Range<f64>,
}

impl<'a> Axis<'a> {
    fn new(title: &'a str, values: Vec<f64>, may_be_logarithmic: bool) -> Self {
        let greatest = values.iter().copied().fold(f64::MIN, f64::max);
        let least_positive =
            values.iter().copied().filter(|&value| value > 0.0).fold(f64::MAX, f64::min);
        let floor = (may_be_logarithmic && greatest > 10.0 * least_positive)
            .then_some(least_positive / 3.0);
        let mut axis = Self { title, floor, range: 0.0..0.0 };
        let least = values
            .iter()
            .map(|&value| axis.place(value))
            .fold(if floor.is_some() { f64::MAX } else { 0.0 }, f64::min);
        let margin = Some(0.05 * (axis.place(greatest) - least))
            .filter(|&margin| margin > 0.0)
            .unwrap_or(1.0);
        axis.range = if least == 0.0 && floor.is_none() { 0.0 } else { least - margin }
            ..axis.place(greatest) + margin;
        axis
    }

    fn place(&self, value: f64) -> f64 {
        self.floor.map_or(value, |floor| value.max(floor).log10())
    }

    fn label(&self, place: f64) -> String {
        let value = if self.floor.is_some() { 10_f64.powf(place) } else { place };
        let digits = if self.floor.is_some() { 1 } else { 3 };
        format!("{value:.digits$e}").parse::<f64>().unwrap_or(value).to_string()
    }
}

fn plot(
    name: &str,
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
            .x_label_formatter(&|&place| x.label(place))
            .y_label_formatter(&|&place| y.label(place))
            .draw()?;
        for (index, (label, points)) in curves.0.iter().enumerate() {
            let color = COLORS[index % COLORS.len()];
            // Once the colours have run out, they come again as rings.
            let marker = ShapeStyle {
                filled: (index / COLORS.len()).is_multiple_of(2),
                ..color.stroke_width(2)
            };
            let placed = || points.iter().map(|point| (x.place(point.0), y.place(point.1)));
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
    Ok(Some(Plot { name: name.to_owned(), svg }))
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
            "error-against-time",
            "Error against time",
            ["Mean shadow time, ms", error.heading],
            true,
            trade,
        )?,
        plot(
            "error-over-frames",
            &format!("Error during the motion {}", view.motion),
            ["Frame", error.heading],
            false,
            over_time,
        )?,
    ];
    Ok(plots.into_iter().flatten().collect())
}

/// For each view and each setting that is swept through numbers, its error and its time.
pub(super) fn of_sweeps(report: &Report) -> Result<Vec<Plot>> {
    let points: Vec<(&SweepPoint, &Outcome)> = report
        .results
        .iter()
        .filter_map(|outcome| Some((outcome.sweep.as_ref()?, outcome)))
        .collect();
    let mut plots = Vec::new();
    for (index, &(first, outcome)) in points.iter().enumerate() {
        let is_same = |(point, _): &&(&SweepPoint, &Outcome)| {
            (&point.view, &point.key) == (&first.view, &first.key)
        };
        let Some(view) = report
            .views
            .iter()
            .find(|view| view.label == outcome.view)
            .filter(|_| !points[..index].iter().any(|point| is_same(&point)))
        else {
            continue;
        };
        for Column { heading, value, .. } in [view.error(), super::table::TIME] {
            let mut curves = Curves::default();
            for (point, outcome) in points.iter().filter(is_same) {
                curves.add(
                    &point.series,
                    point.value.as_float().or(point.value.as_integer().map(|value| value as f64)),
                    value(outcome),
                );
            }
            let title = first.view.replace(char::is_control, " ");
            plots.extend(plot(
                &format!("sweep {title} {} {heading}", first.key),
                &title,
                [&first.key, heading],
                false,
                curves,
            )?);
        }
    }
    Ok(plots)
}
