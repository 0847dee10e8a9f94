//! The buffers that hold physical pages.

use std::ops::Range;

use vsm_shaders::constants::CELL_SHIFT;

use crate::{
    Error, Result,
    gpu::{Bindings, Gpu},
};

const NAMES: [&str; 4] = ["pool_0", "pool_1", "pool_2", "pool_3"];
const MAX_POOL_BINDINGS: u32 = NAMES.len() as u32;

/// How many physical pages there are, and how they are split over buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolLayout {
    /// A page has 2^`page_shift` texels on a side.
    pub page_shift: u32,
    pages: u32,
    /// A buffer holds 2^`binding_shift` texels.
    binding_shift: u32,
}

impl PoolLayout {
    /// Fails if the device cannot hold so many pages.
    pub fn new(gpu: &Gpu, page_size: u32, pages: u32) -> Result<Self> {
        let what = format!("physical pages of {page_size}² texels");
        Error::check_limit(&what, pages.into(), Self::max_pages(gpu, page_size).into())?;
        Ok(Self { page_shift: page_size.ilog2(), pages, binding_shift: binding_shift(gpu) })
    }

    /// The most pages of this size that a pool can have.
    pub fn max_pages(gpu: &Gpu, page_size: u32) -> u32 {
        let per_binding = (1 << binding_shift(gpu)) / (page_size * page_size);
        (per_binding * MAX_POOL_BINDINGS).min(vsm_shaders::constants::PHYSICAL_MASK)
    }

    /// How many physical pages there are.
    pub fn pages(&self) -> u32 {
        self.pages
    }

    /// The pipeline constants of a shader that reads any pool with pages of this size.
    pub fn overrides_for_any(gpu: &Gpu, page_size: u32) -> [(&'static str, f64); 3] {
        let binding_shift = binding_shift(gpu);
        let pages = (MAX_POOL_BINDINGS << (binding_shift - 2 * page_size.ilog2())) - 1;
        Self { page_shift: page_size.ilog2(), pages, binding_shift }.overrides()
    }

    pub(super) fn texels(&self) -> u64 {
        u64::from(self.pages) << (2 * self.page_shift)
    }

    pub(super) fn overrides(&self) -> [(&'static str, f64); 3] {
        [
            ("PAGE_SHIFT", self.page_shift.into()),
            ("POOL_SHIFT", self.binding_shift.into()),
            ("POOL_BINDINGS", self.texels().div_ceil(1 << self.binding_shift) as f64),
        ]
    }

    pub(super) fn create(&self, gpu: &Gpu, bindings: &mut Bindings) -> Result<()> {
        for (index, name) in (0..).zip(NAMES) {
            let texels = self
                .texels()
                .saturating_sub(index << self.binding_shift)
                .min(1 << self.binding_shift);
            bindings.create::<[u32; 4]>(gpu, name, texels as u32 / 4)?;
        }
        // A page has a cell for every 8² texels, and the coarser cells above those.
        let cells = (4 << (2 * (self.page_shift - CELL_SHIFT))) / 3;
        bindings.create::<[u32; 2]>(gpu, "page_bounds", self.pages * cells)?;
        Ok(())
    }

    /// The buffer that holds a page, counted from zero, and the byte at which the page starts.
    fn locate<'a>(&self, bindings: &'a Bindings, page: u32) -> (&'a wgpu::Buffer, u64) {
        let texel = u64::from(page) << (2 * self.page_shift);
        (
            bindings.buffer(NAMES[(texel >> self.binding_shift) as usize]),
            4 * (texel % (1 << self.binding_shift)),
        )
    }

    /// Waits for the GPU and reads some pages, counted from zero, one after another.
    pub fn read_pages(
        &self,
        gpu: &Gpu,
        bindings: &Bindings,
        pages: Range<u32>,
    ) -> Result<Vec<u32>> {
        let buffers = NAMES.iter().map(|name| gpu.read_buffer::<u32>(bindings.buffer(name)));
        let [start, end] =
            [pages.start, pages.end].map(|page| (page as usize) << (2 * self.page_shift));
        Ok(buffers.collect::<Result<Vec<_>>>()?.concat()[start..end].to_vec())
    }

    /// Replaces the pages from `first` on, before the next submitted work.
    pub fn write_pages(&self, gpu: &Gpu, bindings: &Bindings, first: u32, texels: &[u32]) {
        for (page, texels) in (first..).zip(texels.chunks(1 << (2 * self.page_shift))) {
            let (buffer, offset) = self.locate(bindings, page);
            gpu.queue.write_buffer(buffer, offset, bytemuck::cast_slice(texels));
        }
    }
}

/// All bindings together must stay within a 32-bit texel address.
fn binding_shift(gpu: &Gpu) -> u32 {
    (gpu.max_binding_bytes() / 4).ilog2().min(u32::BITS - MAX_POOL_BINDINGS.ilog2())
}
