//! The page table and its allocator: which virtual pages have physical ones, and which of those
//! must be drawn. All of it is decided on the GPU, within the frame.

mod focus;
mod map;
#[cfg(test)]
mod tests;

use glam::UVec3;
use vsm_compute::{
    Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel, grid},
    raster::RasterLayout,
};
use vsm_shaders::{
    constants::INVALIDATE_GROUP,
    programs,
    types::{Level, PageReport, Paging, Pressure, Slot},
};

pub(crate) use self::focus::Focusing;
pub use self::map::{Page, PageMap, ResidentPage};

/// With so many workgroups a device is busy, and each may as well invalidate several views.
const BUSY_GROUPS: u32 = 1 << 13;
const MOST_VIEWS: u32 = 8;

/// Makes the buffers through which pages are found, whoever fills them.
pub(crate) fn create_table(gpu: &Gpu, layout: RasterLayout, bindings: &mut Bindings) -> Result<()> {
    bindings
        .create::<Paging>(gpu, "paging", 1)?
        .create::<Level>(gpu, "levels", layout.views)?
        .create::<u32>(gpu, "page_table", layout.entries)?
        .create::<Slot>(gpu, "slots", layout.pool.pages())?
        .create::<PageReport>(gpu, "page_report", 1)?;
    Ok(())
}

/// The kernels that keep the page table. Their buffers are in the [`Bindings`] it was made with.
pub(crate) struct PageTable {
    views: u32,
    invalidate: Kernel,
    allocate: Kernel,
}

impl PageTable {
    pub fn new(gpu: &Gpu, layout: RasterLayout, bindings: &mut Bindings) -> Result<Self> {
        let pages = layout.pool.pages();
        bindings
            .create::<u32>(gpu, "page_changes", layout.entries / 8)?
            .create::<u32>(gpu, "stamps", layout.entries)?
            .create::<u32>(gpu, "requests", layout.entries)?
            .create::<u32>(gpu, "request_count", 1)?
            .create::<u32>(gpu, "granted", pages)?
            .create::<u32>(gpu, "free_pages", pages)?
            .create::<Pressure>(gpu, "pressure", 1)?;

        let overrides = layout.overrides(gpu);
        Ok(Self {
            views: layout.views,
            invalidate: Kernel::new(gpu, &programs::INVALIDATE, &overrides),
            allocate: Kernel::new(gpu, &programs::ALLOCATE, &overrides),
        })
    }

    /// Flags the pages under the scene's first `boxes` changes.
    pub fn invalidate(&mut self, pass: &mut ComputePass, boxes: u32) {
        let groups = grid(boxes, INVALIDATE_GROUP);
        let layers = (BUSY_GROUPS / groups.element_product().max(1))
            .clamp(self.views.div_ceil(MOST_VIEWS), self.views);
        pass.dispatch("invalidate", &mut self.invalidate, groups.with_z(layers));
    }

    /// Serves the requests made since the last call.
    pub fn allocate(&mut self, pass: &mut ComputePass) {
        pass.dispatch("allocate", &mut self.allocate, UVec3::ONE);
    }
}
