//! Draws a scene's depth into the dirty pages of any number of views.
//!
//! The caller uploads `views`, and runs a kernel that lists the dirty pages through the
//! `raster::schedule` shader module. [`PageRaster::draw`] then clears, culls and rasterises, all
//! sized on the GPU, so the work follows the dirty pages.

mod capacity;
mod hardware;
mod lists;
mod pool;
mod shortcuts;

use std::mem::offset_of;

use vsm_shaders::{
    programs,
    types::{DirtyPage, DirtyTotals, Rect, View},
};

use self::{hardware::HardwareRaster, lists::WorkLists};
use crate::{
    Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel, Recorder, Uploader},
    scene::SceneSize,
};
pub use lists::RasterDemand;
pub use pool::PoolLayout;
pub use shortcuts::Shortcuts;

/// The fixed sizes of a [`PageRaster`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RasterLayout {
    /// The physical pages.
    pub pool: PoolLayout,
    /// How many views there are.
    pub views: u32,
    /// How many entries their tables have in all.
    pub entries: u32,
    /// Fixes the length of the work lists, which otherwise follows demand. Lists that are too
    /// short cost time.
    pub list_capacity: Option<u32>,
    /// The most bytes that they may grow to.
    pub list_budget: Option<u64>,
    /// Once the large triangles take so many bytes, the smaller of them get no more room. They are
    /// then enough to fill the device with a lane for each.
    pub large_bytes: Option<u64>,
    /// Whether any view may be a perspective one.
    pub has_perspective: bool,
    /// Whether the fixed-function rasteriser draws the clusters, in place of compute shaders.
    pub uses_hardware: bool,
    /// Whether a texel counts its fragments, in place of holding their depth.
    pub counts_overdraw: bool,
    /// Which work is left out.
    pub shortcuts: Shortcuts,
}

impl RasterLayout {
    /// The pipeline constants of every kernel that uses pages.
    pub fn overrides(&self, gpu: &Gpu) -> Vec<(&'static str, f64)> {
        let limits = gpu.device.limits();
        let widest =
            limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        let Tuning { lanes, lane_steps, quiet_clusters, strip_rows, .. } = Tuning::of(gpu);
        let own = [
            ("HAS_PERSPECTIVE", self.has_perspective.into()),
            ("BINS_INTO_TILES", self.uses_hardware.into()),
            ("COUNTS_OVERDRAW", self.counts_overdraw.into()),
            ("DETAIL_ERROR", self.shortcuts.detail_error.into()),
            ("RASTER_LANES", lanes.into()),
            ("LANE_STEPS", lane_steps),
            ("QUIET_CLUSTERS", quiet_clusters),
            ("STRIP_ROWS", strip_rows.into()),
            ("TEAM_SIZE", widest.min(1024).into()),
        ];
        self.pool.overrides().into_iter().chain(own).collect()
    }
}

/// How finely the rasteriser shares its work out. See the shader module `raster::large`.
struct Tuning {
    lanes: u32,
    lane_steps: f64,
    quiet_clusters: f64,
    strip_rows: u32,
    /// A workgroup of `spill` is meant to get so many triangles.
    spill_triangles: u64,
}

impl Tuning {
    fn of(gpu: &Gpu) -> Self {
        match gpu.is_software() {
            // A few cores are busy in any frame. Mesa counts the steps of lanes that run together as one
            // loop's, so a lane's eight triangles may take only a quarter of the 65,535 that it allows.
            true => Self {
                lanes: 16,
                lane_steps: 2048.0,
                spill_triangles: 1 << 13,
                quiet_clusters: 0.5,
                strip_rows: 1 << 15,
            },
            false => Self {
                lanes: 64,
                lane_steps: 262_144.0,
                spill_triangles: 1 << 17,
                quiet_clusters: 32768.0,
                strip_rows: 64,
            },
        }
    }
}

enum Backend {
    Compute(Kernel),
    Hardware(Box<HardwareRaster>),
}

/// A rasteriser with its culling. Its buffers are in the [`Bindings`] it was made with.
pub struct PageRaster {
    lists: WorkLists,
    totals: wgpu::Buffer,
    begin_drawing: Kernel,
    cull_instances: Kernel,
    cull_clusters: Kernel,
    backend: Backend,
    spill: Kernel,
    raster_strips: Kernel,
    raster_tiles: Kernel,
    bound_pages: Kernel,
}

impl PageRaster {
    /// Compiles the kernels, and adds their buffers to `bindings`.
    pub fn new(gpu: &Gpu, layout: RasterLayout, bindings: &mut Bindings) -> Result<Self> {
        layout.pool.create(gpu, bindings)?;
        bindings
            .create::<View>(gpu, "views", layout.views)?
            .create::<DirtyTotals>(gpu, "dirty_totals", 1)?
            .create::<DirtyPage>(gpu, "dirty_pages", layout.pool.pages())?
            .create::<u32>(gpu, "dirty_views", layout.views)?
            .create::<Rect>(gpu, "dirty_rects", layout.views)?
            .create::<u32>(gpu, "dirty_pyramid", layout.entries / 8)?
            .create::<u32>(gpu, "draw_targets", layout.entries)?;
        let overrides = layout.overrides(gpu);
        let kernel = |program| Kernel::new(gpu, program, &overrides);
        Ok(Self {
            lists: WorkLists::new(gpu, layout, bindings)?,
            totals: bindings.buffer("dirty_totals").clone(),
            begin_drawing: kernel(&programs::BEGIN_DRAWING),
            cull_instances: kernel(&programs::CULL_INSTANCES),
            cull_clusters: kernel(&programs::CULL_CLUSTERS),
            backend: match layout.uses_hardware {
                true => {
                    Backend::Hardware(Box::new(HardwareRaster::new(gpu, &overrides, bindings)?))
                }
                false => Backend::Compute(kernel(&programs::RASTER_CLUSTERS)),
            },
            spill: kernel(&programs::SPILL),
            raster_strips: kernel(&programs::RASTER_STRIPS),
            raster_tiles: kernel(&programs::RASTER_TILES),
            bound_pages: kernel(&programs::BOUND_PAGES),
        })
    }

    /// Sizes the work lists for a scene, and for the demand last seen.
    pub fn prepare(
        &mut self,
        scene: SceneSize,
        demand: RasterDemand,
        bindings: &mut Bindings,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        self.lists.prepare(scene, demand, bindings, uploader, encoder)
    }

    /// Runs `schedule`, draws the pages that it lists, and runs `read`. With the compute back end,
    /// all of that is one pass.
    pub fn draw(
        &mut self,
        recorder: &mut Recorder,
        sets: &[&Bindings],
        schedule: impl FnOnce(&mut ComputePass),
        read: impl FnOnce(&mut Self, &mut ComputePass),
    ) {
        let (totals, queues) = (&self.totals, &self.lists.queues);
        let mut pass = recorder.compute(sets);
        schedule(&mut pass);
        let begin = (&mut self.begin_drawing, totals, offset_of!(DirtyTotals, begin_grid));
        let clusters = (&mut self.cull_clusters, &queues.chunks, 0);
        match self.lists.setup.tests_groups {
            0 => pass.dispatch_indirect("cull", [begin, clusters]),
            _ => {
                let instances = (&mut self.cull_instances, &queues.groups, 0);
                pass.dispatch_indirect("cull", [begin, instances, clusters]);
            }
        }
        let spill = (&mut self.spill, &queues.spill, 0);
        match &mut self.backend {
            Backend::Compute(kernel) => {
                pass.dispatch_indirect("raster", [(kernel, &queues.clusters, 0), spill])
            }
            Backend::Hardware(hardware) => {
                hardware.count(&mut pass);
                drop(pass);
                hardware.draw(recorder, sets);
                pass = recorder.compute(sets);
                pass.dispatch_indirect("raster", [spill]);
            }
        }
        let strips = (&mut self.raster_strips, &queues.strips, 0);
        pass.dispatch_indirect(
            "raster_large",
            [strips, (&mut self.raster_tiles, &queues.tiles, 0)],
        );
        read(self, &mut pass);
    }

    /// Brings `page_bounds` up to date with the pages just drawn.
    pub fn bound_pages(&mut self, pass: &mut ComputePass) {
        pass.dispatch_indirect(
            "bound",
            [(&mut self.bound_pages, &self.totals, offset_of!(DirtyTotals, page_grid))],
        );
    }

    /// The memory that it holds outside its bindings.
    pub fn texture_bytes(&self) -> u64 {
        match &self.backend {
            Backend::Compute(_) => 0,
            Backend::Hardware(hardware) => hardware.bytes(),
        }
    }
}
