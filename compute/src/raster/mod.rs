//! Draws a scene's depth into the dirty pages of any number of views.
//!
//! The caller uploads `views`, and runs a kernel that lists the dirty pages through the
//! `raster::schedule` shader module. [`PageRaster::draw`] then clears, culls and rasterises, all
//! sized on the GPU, so the work follows the dirty pages.

mod lists;
mod pool;

use std::mem::offset_of;

use vsm_shaders::{
    programs,
    types::{DirtyPage, DirtyTotals, Rect, View},
};

use self::lists::WorkLists;
use crate::{
    Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel, Uploader},
};
pub use lists::RasterDemand;
pub use pool::PoolLayout;

/// The fixed sizes of a [`PageRaster`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RasterLayout {
    /// The physical pages.
    pub pool: PoolLayout,
    /// How many views there are.
    pub views: u32,
    /// How many entries their tables have in all.
    pub entries: u32,
    /// Fixes the length of the work lists, which otherwise follows demand. Lists that are too
    /// short cost time and change no result.
    pub list_capacity: Option<u32>,
}

/// The compute rasteriser with its culling. Its buffers are in the [`Bindings`] it was made with.
pub struct PageRaster {
    lists: WorkLists,
    totals: wgpu::Buffer,
    clear: Kernel,
    cull_parts: Kernel,
    cull_clusters: Kernel,
    raster_clusters: Kernel,
    spill: Kernel,
    raster_strips: Kernel,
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
        let kernel = |program| Kernel::new(gpu, program, &layout.pool.overrides());
        Ok(Self {
            lists: WorkLists::new(gpu, layout, bindings)?,
            totals: bindings.buffer("dirty_totals").clone(),
            clear: kernel(&programs::CLEAR),
            cull_parts: kernel(&programs::CULL_PARTS),
            cull_clusters: kernel(&programs::CULL_CLUSTERS),
            raster_clusters: kernel(&programs::RASTER_CLUSTERS),
            spill: kernel(&programs::SPILL),
            raster_strips: kernel(&programs::RASTER_STRIPS),
        })
    }

    /// Sizes the work lists for a scene of `part_count` parts, and for the demand last seen.
    pub fn prepare(
        &mut self,
        part_count: u32,
        demand: RasterDemand,
        bindings: &mut Bindings,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        self.lists.prepare(part_count, demand, bindings, uploader, encoder)
    }

    /// Draws the pages that were scheduled earlier in the pass.
    pub fn draw(&mut self, pass: &mut ComputePass) {
        let (totals, queues) = (&self.totals, &self.lists.queues);
        pass.dispatch_indirect(
            "clear",
            [(&mut self.clear, totals, offset_of!(DirtyTotals, clear_grid))],
        );
        pass.dispatch_indirect(
            "cull",
            [
                (&mut self.cull_parts, totals, offset_of!(DirtyTotals, cull_grid)),
                (&mut self.cull_clusters, &queues.parts, 0),
            ],
        );
        pass.dispatch_indirect(
            "raster",
            [(&mut self.raster_clusters, &queues.clusters, 0), (&mut self.spill, &queues.spill, 0)],
        );
        pass.dispatch_indirect("raster_large", [(&mut self.raster_strips, &queues.strips, 0)]);
    }
}
