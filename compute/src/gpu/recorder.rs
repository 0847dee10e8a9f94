//! Recording a frame's work under named timers.

use glam::UVec3;
use wgpu_profiler::{GpuProfiler, GpuProfilerQuery};

use super::{Bindings, Kernel, Profiler};

/// A command encoder, and the timers that its work counts toward.
pub struct Recorder<'a> {
    /// The encoder.
    pub encoder: &'a mut wgpu::CommandEncoder,
    timers: Timers<'a>,
}

#[derive(Clone, Copy)]
struct Timers<'a> {
    profiler: Option<&'a GpuProfiler>,
    parent: Option<&'a GpuProfilerQuery>,
}

impl Timers<'_> {
    fn time<R: wgpu_profiler::ProfilerCommandRecorder, T>(
        self,
        name: &str,
        recorder: &mut R,
        work: impl FnOnce(&mut R, Timers) -> T,
    ) -> T {
        let Some(profiler) = self.profiler else {
            return work(recorder, self);
        };
        let query = profiler.begin_query(name, recorder).with_parent(self.parent);
        let inner = Timers { profiler: self.profiler, parent: Some(&query) };
        let result = work(recorder, inner);
        profiler.end_query(recorder, query);
        result
    }
}

impl<'a> Recorder<'a> {
    /// Records into `encoder`, with timers if there is a profiler.
    pub fn new(encoder: &'a mut wgpu::CommandEncoder, profiler: Option<&'a Profiler>) -> Self {
        let timers = Timers { profiler: profiler.map(Profiler::timers), parent: None };
        Self { encoder, timers }
    }

    /// Times all that `work` records as one span, gaps included.
    pub fn span<T>(&mut self, name: &str, work: impl FnOnce(&mut Recorder) -> T) -> T {
        self.timers
            .time(name, self.encoder, |encoder, timers| work(&mut Recorder { encoder, timers }))
    }

    /// The same encoder, with no timers. A timer makes the GPU wait for the work before it, so
    /// those of a span's stages add to the span's own time.
    pub fn untimed(&mut self) -> Recorder<'_> {
        Recorder::new(self.encoder, None)
    }

    /// Opens a compute pass whose kernels find their resources in `sets`.
    pub fn compute<'b>(&'b mut self, sets: &'b [&'b Bindings]) -> ComputePass<'b> {
        ComputePass {
            pass: self.encoder.begin_compute_pass(&Default::default()),
            sets,
            timers: self.timers,
        }
    }
}

/// A run of dispatches. Each is timed under the name of its stage.
pub struct ComputePass<'a> {
    pass: wgpu::ComputePass<'a>,
    sets: &'a [&'a Bindings],
    timers: Timers<'a>,
}

impl ComputePass<'_> {
    /// Runs a kernel over `groups`, unless there are none.
    pub fn dispatch(&mut self, stage: &str, kernel: &mut Kernel, groups: UVec3) {
        if groups.min_element() > 0 {
            self.timers.time(stage, &mut self.pass, |pass, _| {
                kernel.bind(pass, self.sets);
                pass.dispatch_workgroups(groups.x, groups.y, groups.z);
            });
        }
    }

    /// Runs a kernel over the groups that the GPU wrote into a buffer, at an offset, with `own`
    /// resources ahead of the pass's. It has no timer, as there may be thousands of these.
    pub fn dispatch_indirect_with(
        &mut self,
        own: &Bindings,
        (kernel, groups, offset): (&mut Kernel, &wgpu::Buffer, usize),
    ) {
        kernel.bind(&mut self.pass, &[&[own], self.sets].concat());
        self.pass.dispatch_workgroups_indirect(groups, offset as u64);
    }

    /// Runs each kernel over the groups that the GPU wrote into a buffer, at an offset.
    pub fn dispatch_indirect<const N: usize>(
        &mut self,
        stage: &str,
        steps: [(&mut Kernel, &wgpu::Buffer, usize); N],
    ) {
        self.timers.time(stage, &mut self.pass, |pass, _| {
            for (kernel, groups, offset) in steps {
                kernel.bind(pass, self.sets);
                pass.dispatch_workgroups_indirect(groups, offset as u64);
            }
        });
    }
}
