//! GPU timers, read without blocking.

use std::{collections::BTreeMap, ops::Range};

use wgpu_profiler::{GpuProfiler, GpuProfilerSettings, GpuTimerQueryResult};

use super::{Gpu, tracy};

/// One timed span of a frame.
#[derive(Clone, Debug)]
pub struct Timing {
    /// The stage's name.
    pub name: String,
    /// Start and end on the GPU's clock.
    pub seconds: Range<f64>,
    /// The spans inside it.
    pub stages: Vec<Timing>,
}

impl Timing {
    /// The span's length.
    pub fn milliseconds(&self) -> f64 {
        (self.seconds.end - self.seconds.start) * 1e3
    }

    /// The length of each stage inside it, with those of one name added up.
    pub fn stage_milliseconds(&self) -> BTreeMap<String, f64> {
        let mut stages = BTreeMap::new();
        for stage in &self.stages {
            *stages.entry(stage.name.clone()).or_default() += stage.milliseconds();
        }
        stages
    }

    fn list(results: Vec<GpuTimerQueryResult>) -> Vec<Self> {
        let timing = |result: GpuTimerQueryResult| {
            Some(Self {
                seconds: result.time?,
                name: result.label,
                stages: Self::list(result.nested_queries),
            })
        };
        let mut list: Vec<_> = results.into_iter().filter_map(timing).collect();
        list.sort_by(|a, b| a.seconds.start.total_cmp(&b.seconds.start));
        list
    }
}

/// Collects the timers of a [`Recorder`](super::Recorder), and passes them on to Tracy if it runs.
pub struct Profiler {
    gpu: Gpu,
    timers: GpuProfiler,
    timeline: tracy::GpuTimeline,
}

impl Profiler {
    /// On a device with no timestamps, it reports no spans.
    pub fn new(gpu: &Gpu) -> Self {
        let settings = GpuProfilerSettings { max_num_pending_frames: 8, ..Default::default() };
        Self {
            gpu: gpu.clone(),
            timers: GpuProfiler::new(&gpu.device, settings).expect("the settings are valid"),
            timeline: tracy::GpuTimeline::new(gpu),
        }
    }

    pub(super) fn timers(&self) -> &GpuProfiler {
        &self.timers
    }

    /// Submits a frame: what was recorded `earlier`, then its `last` encoder.
    pub fn submit(
        &mut self,
        earlier: impl IntoIterator<Item = wgpu::CommandBuffer>,
        mut last: wgpu::CommandEncoder,
    ) {
        self.timers.resolve_queries(&mut last);
        self.gpu.queue.submit(earlier.into_iter().chain([last.finish()]));
        self.timers.end_frame().expect("a recorder closes every span that it opens");
    }

    /// The spans of the newest frame that has finished since the last call.
    pub fn finished_frame(&mut self) -> Option<Vec<Timing>> {
        let period = self.gpu.queue.get_timestamp_period();
        std::iter::from_fn(|| self.timers.process_finished_frame(period))
            .map(Timing::list)
            .inspect(|timings| self.timeline.report(timings))
            .last()
    }
}
