//! Graphs of the last few seconds.

use std::collections::{BTreeMap, VecDeque};

use egui::{Color32, Ui};
use egui_plot::{Corner, Legend, Line, Plot};
use vsm::{PageStats, Timing};
use vsm_analysis::metrics::percentile;

const FRAMES: usize = 240;
/// The caption's time is the median of so many frames.
const RECENT_FRAMES: usize = 15;

struct Sample {
    total_ms: f64,
    stage_ms: BTreeMap<String, f64>,
    pages: PageStats,
    mebibytes: f64,
}

type Series<'a> = (&'a str, Box<dyn Fn(&Sample) -> f64 + 'a>);

#[derive(Default)]
pub struct Graphs(VecDeque<Sample>);

impl Graphs {
    /// Notes a frame, if one has finished.
    pub fn add(&mut self, shadows: Option<Timing>, pages: PageStats, bytes: u64) {
        let Some(shadows) = shadows else { return };
        self.0.truncate(FRAMES - 1);
        self.0.push_front(Sample {
            total_ms: shadows.milliseconds(),
            stage_ms: shadows.stage_milliseconds(),
            pages,
            mebibytes: bytes as f64 / f64::from(1 << 20),
        });
    }

    pub fn recent_ms(&self) -> Option<f64> {
        (!self.0.is_empty()).then(|| {
            percentile(self.0.iter().take(RECENT_FRAMES).map(|sample| sample.total_ms), 0.5)
        })
    }

    pub fn show(&self, ui: &mut Ui) {
        let names = self.0.front().into_iter().flat_map(|newest| newest.stage_ms.keys());
        let stages = names.map(|name| -> Series {
            (name, Box::new(move |sample| sample.stage_ms.get(name).copied().unwrap_or(0.0)))
        });
        let times = [("total", Box::new(|sample: &Sample| sample.total_ms) as _)]
            .into_iter()
            .chain(stages)
            .collect();
        let count = |name, count: fn(&PageStats) -> u32| -> Series {
            (name, Box::new(move |sample| count(&sample.pages).into()))
        };
        let pages = vec![
            count("requested", |pages| pages.requested),
            count("drawn", |pages| pages.rendered),
            count("evicted", |pages| pages.evicted),
        ];
        let hit_rate = |Sample { pages, .. }: &Sample| {
            100.0 * f64::from(pages.requested.saturating_sub(pages.rendered))
                / f64::from(pages.requested.max(1))
        };
        let graphs: [(&str, f32, Vec<Series>); 4] = [
            ("GPU time by pass, ms", 0.38, times),
            ("Pages", 0.26, pages),
            ("Cache hits, %", 0.18, vec![("", Box::new(hit_rate))]),
            ("Memory, MiB", 0.18, vec![("", Box::new(|sample| sample.mebibytes))]),
        ];
        egui::Panel::bottom("graphs").exact_size(230.0).resizable(false).show(ui, |ui| {
            let width = ui.available_width() - 3.0 * ui.spacing().item_spacing.x;
            ui.horizontal_top(|ui| {
                for (title, share, series) in &graphs {
                    ui.vertical(|ui| self.plot(ui, title, share * width, series));
                }
            });
        });
    }

    fn plot(&self, ui: &mut Ui, title: &str, width: f32, series: &[Series]) {
        ui.strong(title);
        let legend = Legend::default()
            .position(Corner::LeftTop)
            .text_style(egui::TextStyle::Small)
            .follow_insertion_order(true);
        let plot = Plot::new(title)
            .width(width)
            .legend(legend)
            .include_x(-(FRAMES as f64))
            .include_y(0.0)
            .show_axes([false, true])
            .show_grid([false, true]);
        plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false).show(
            ui,
            |plot| {
                for (index, (name, value)) in series.iter().enumerate() {
                    let points: Vec<_> = self
                        .0
                        .iter()
                        .enumerate()
                        .map(|(age, sample)| [-(age as f64), value(sample)])
                        .collect();
                    let color = egui::ecolor::Hsva::new(index as f32 * 0.618 % 1.0, 0.7, 0.9, 1.0);
                    plot.line(Line::new(*name, points).color(if index == 0 {
                        Color32::WHITE
                    } else {
                        color.into()
                    }));
                }
            },
        );
    }
}
