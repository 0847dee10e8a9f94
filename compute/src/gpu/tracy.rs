//! Zones, plots and frame marks for Tracy. They do nothing unless the `tracy` feature is on and
//! the program has started the client.

pub(super) use backend::GpuTimeline;
pub use backend::{Zone, frame_mark, is_running, plot, zone};

#[cfg(feature = "tracy")]
mod backend {
    use std::{panic::Location, sync::Mutex};

    use hashbrown::HashMap;
    use tracy_client::{Client, GpuContext, GpuContextType, PlotName};

    use crate::gpu::{Gpu, Timing};

    /// A CPU zone, which ends when it is dropped.
    pub struct Zone {
        _span: Option<tracy_client::Span>,
    }

    /// Begins a CPU zone.
    #[track_caller]
    pub fn zone(name: &str) -> Zone {
        let caller = Location::caller();
        let begin =
            |client: Client| client.span_alloc(Some(name), "", caller.file(), caller.line(), 0);
        Zone { _span: Client::running().map(begin) }
    }

    /// Adds a point to a plot.
    pub fn plot(name: &'static str, value: f64) {
        // Tracy knows a plot by the address of its name.
        static NAMES: Mutex<Option<HashMap<&str, PlotName>>> = Mutex::new(None);
        if let (Some(client), Ok(mut names)) = (Client::running(), NAMES.lock()) {
            let entry = names.get_or_insert_default().entry(name);
            client.plot(*entry.or_insert_with(|| PlotName::new_leak(name.to_owned())), value);
        }
    }

    /// Whether the program has started the client.
    pub fn is_running() -> bool {
        Client::is_running()
    }

    /// Ends a frame.
    pub fn frame_mark() {
        Client::running().inspect(|client| client.frame_mark());
    }

    /// Tracy's row for the GPU. Zones are sent whole once their times are known, so a profiler
    /// that connects or leaves in mid-frame never sees half of one.
    pub struct GpuTimeline(Option<GpuContext>);

    impl GpuTimeline {
        pub fn new(gpu: &Gpu) -> Self {
            Self(Client::running().and_then(|client| {
                let name = gpu.device.adapter_info().name;
                let now = gpu_clock(gpu)?;
                client.new_gpu_context(Some(&name), GpuContextType::Vulkan, now, 1.0).ok()
            }))
        }

        pub fn report(&self, timings: &[Timing]) {
            let Some(context) = self.0.as_ref().filter(|_| Client::is_connected()) else {
                return;
            };
            for timing in timings {
                let Ok(mut span) = context.span_alloc(&timing.name, "", "", 0) else {
                    continue;
                };
                span.upload_timestamp_start((timing.seconds.start * 1e9) as i64);
                self.report(&timing.stages);
                span.end_zone();
                span.upload_timestamp_end((timing.seconds.end * 1e9) as i64);
            }
        }
    }

    /// The GPU's clock now, in nanoseconds, which Tracy lines up with the CPU's.
    fn gpu_clock(gpu: &Gpu) -> Option<i64> {
        let mut timers = wgpu_profiler::GpuProfiler::new(&gpu.device, Default::default()).ok()?;
        gpu.queue.submit([]);
        gpu.wait().ok()?;
        let mut encoder = gpu.encoder();
        drop(timers.scope("clock", &mut encoder));
        timers.resolve_queries(&mut encoder);
        gpu.queue.submit([encoder.finish()]);
        timers.end_frame().ok()?;
        gpu.wait().ok()?;
        let spans = timers.process_finished_frame(gpu.queue.get_timestamp_period())?;
        Some((spans.first()?.time.as_ref()?.end * 1e9) as i64)
    }
}

#[cfg(not(feature = "tracy"))]
mod backend {
    use crate::gpu::{Gpu, Timing};

    /// A CPU zone, which ends when it is dropped.
    pub struct Zone;

    /// Begins a CPU zone.
    pub fn zone(_name: &str) -> Zone {
        Zone
    }

    /// Adds a point to a plot.
    pub fn plot(_name: &'static str, _value: f64) {}

    /// Whether the program has started the client.
    pub fn is_running() -> bool {
        false
    }

    /// Ends a frame.
    pub fn frame_mark() {}

    pub struct GpuTimeline;

    impl GpuTimeline {
        pub fn new(_gpu: &Gpu) -> Self {
            Self
        }

        pub fn report(&self, _timings: &[Timing]) {}
    }
}
