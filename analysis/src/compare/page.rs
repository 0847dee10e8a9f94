//! The report as one page that needs no other file.

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use vsm_render::Show;

use super::{
    Outcome, Report, ViewReport,
    plots::{self, Plot},
    table::{self, COLUMNS},
};
use crate::{bench::TEMPORAL_WARM_UP, image_file::Format};

fn data_url(kind: &str, bytes: &[u8]) -> String {
    format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes))
}

pub(super) fn html(report: &Report) -> Result<String> {
    let (provenance, sweeps) = (&report.provenance, plots::of_sweeps(report)?);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (report.title) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (report.title) }
                p { "Measured with vsm " (provenance.version) " on " (provenance.adapter) " (" (provenance.driver) "). To repeat it:" }
                pre { (report.command) }
                @if report.failures().next().is_some() {
                    h2 { "Failed" }
                    ul { @for failure in report.failures() { li { (failure) } } }
                }
                @if report.views.len() > 1 {
                    nav { @for (index, view) in report.views.iter().enumerate() { a href={ "#view" (index) } { (view.label) } } }
                }
                @if !sweeps.is_empty() {
                    h2 { "Sweeps" }
                    (figures(&sweeps))
                }
                @for (index, view) in report.views.iter().enumerate() { (section(report, view, index)?) }
                (glossary())
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    Ok(page.into_string())
}

fn figures(plots: &[Plot]) -> Markup {
    html! { div.pair { @for plot in plots { img alt=(plot.file) src=(data_url("svg+xml", plot.svg.as_bytes())); } } }
}

fn section(report: &Report, view: &ViewReport, index: usize) -> Result<Markup> {
    let least =
        |column: &table::Column| report.results_of(view).filter_map(column.value).reduce(f64::min);
    Ok(html! {
        section id={ "view" (index) } {
            h2 { (view.label) }
            p { (view.provenance.scene) ", " (view.summary()) }
            div.scroll { table {
                thead { tr { th { "Method" } @for column in &COLUMNS { th title=(column.meaning) { (column.heading) } } } }
                tbody { @for (number, outcome) in report.results_of(view).enumerate() {
                    tr {
                        th { a href={ "#view" (index) "-" (number) } { (outcome.label) } }
                        @for column in &COLUMNS {
                            td.best[(column.value)(outcome).is_some_and(|value| Some(value) == least(column))] { (column.text(outcome)) }
                        }
                    }
                } }
            } }
            ul { @for remark in table::remarks(report, view) { li { (remark) } } }
            (figures(&plots::of_view(report, view)?))
            details {
                summary { "The reference, and the view's settings" }
                img.reference alt="The ray-traced reference" src=(data_url("jpeg", &Format::Jpeg.picture(&view.picture)?));
                pre { (view.provenance.settings.to_toml()?) }
            }
            @for (number, outcome) in report.results_of(view).enumerate() {
                h3 id={ "view" (index) "-" (number) } { (outcome.label) }
                (card(outcome)?)
            }
        }
    })
}

fn card(outcome: &Outcome) -> Result<Markup> {
    let (pictures, settings) = (&outcome.pictures, toml::to_string(&outcome.settings)?);
    Ok(html! {
        @if !settings.is_empty() { pre { (settings) } }
        div.pair {
            figure {
                div.wipe {
                    img alt=(outcome.label) src=(data_url("jpeg", &pictures.preview));
                    img.over alt="The reference";
                    input type="range" min="0" max="100" step="0.1" value="50" aria-label="Where the reference begins";
                }
                figcaption { "Left: " (outcome.label) ". Right: the reference. Drag the line." }
            }
            figure {
                img alt="Error map" src=(data_url("png", &pictures.error_map));
                figcaption { @for ([red, green, blue], meaning) in Show::Error.legend() {
                    span.swatch style={ "background: rgb(" (red) "," (green) "," (blue) ")" } {} (meaning) " "
                } }
            }
        }
        div.crops { @for (corner, png) in &pictures.crops {
            figure {
                img alt="One of the worst places" src=(data_url("png", png));
                figcaption { "At " (corner.x) ", " (corner.y) ": method, reference, error" }
            }
        } }
    })
}

fn glossary() -> Markup {
    html! {
        h2 { "What the columns mean" }
        p {
            "A pixel is scored if it shows a surface that faces the light, with N·L above 0.05. Errors are those of the view itself, "
            "before any motion; a method with +temporal has had " (TEMPORAL_WARM_UP) " frames by then. The least of each column is bold. "
            "Here vsm is the virtual shadow map."
        }
        dl { @for column in &COLUMNS { dt { (column.heading) } dd { (column.meaning) } } }
    }
}
