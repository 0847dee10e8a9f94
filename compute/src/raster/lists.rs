//! The work lists between culling and rasterising. They grow to the demand that the GPU reports.

use bytemuck::Pod;
use vsm_shaders::{
    constants::{GRID_WIDTH, RESERVED_SLOTS, STRIP_NUMBER_BITS, STRIPS_PER_SLOT},
    types::{LargeDemand, LargeTriangle, Queue, RasterSetup, VisibleCluster, VisiblePart},
};

pub use vsm_shaders::types::RasterDemand;

use super::RasterLayout;
use crate::{
    Result,
    gpu::{Bindings, Gpu, List, Uploader},
};

/// The most workgroups that a grid can have.
const MAX_GROUPS: u32 = GRID_WIDTH * u16::MAX as u32;
/// A strip names its triangle in the bits that its own number leaves.
const MAX_LARGE_TRIANGLES: u32 = 1 << (u32::BITS - STRIP_NUMBER_BITS);

/// Indirect arguments, each with the length of its list.
pub(super) struct Queues {
    pub parts: wgpu::Buffer,
    pub clusters: wgpu::Buffer,
    pub spill: wgpu::Buffer,
    pub strips: wgpu::Buffer,
}

pub(super) struct WorkLists {
    gpu: Gpu,
    pub queues: Queues,
    parts: List<VisiblePart>,
    clusters: List<VisibleCluster>,
    large_triangles: List<LargeTriangle>,
    strips: List<u32>,
    is_fixed: bool,
    uploaded: RasterSetup,
}

impl WorkLists {
    pub fn new(gpu: &Gpu, layout: RasterLayout, bindings: &mut Bindings) -> Result<Self> {
        bindings.create::<RasterSetup>(gpu, "raster_setup", 1)?.create::<LargeDemand>(
            gpu,
            "large_demand",
            1,
        )?;
        let mut queue = |name| {
            let empty = Queue { columns: GRID_WIDTH, rows: 0, layers: 1, demand: 0 };
            bindings.set(name, &gpu.buffer_of(name, &[empty])).buffer(name).clone()
        };
        // Lists start with room for one item in so many texels of the pool.
        let texels = u64::from(layout.pool.pages()) << (2 * layout.pool.page_shift);
        let one_in = |share: u64| {
            layout.list_capacity.unwrap_or((texels / share).clamp(1 << 14, 1 << 19) as u32)
        };
        Ok(Self {
            gpu: gpu.clone(),
            queues: Queues {
                parts: queue("part_queue"),
                clusters: queue("cluster_queue"),
                spill: queue("spill_queue"),
                strips: queue("strip_queue"),
            },
            parts: List::new(
                gpu,
                "visible_parts",
                one_in(if layout.has_perspective { 256 } else { 1024 }),
            )?,
            clusters: List::new(gpu, "visible_clusters", one_in(128))?,
            large_triangles: List::new(gpu, "large_triangles", one_in(512).min(1 << 16))?,
            strips: List::new(gpu, "strips", 1)?,
            is_fixed: layout.list_capacity.is_some(),
            uploaded: RasterSetup::default(),
        })
    }

    pub fn prepare(
        &mut self,
        part_count: u32,
        demand: RasterDemand,
        bindings: &mut Bindings,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        // Before any demand is known, expect each part in one view.
        let setup = RasterSetup {
            part_count,
            parts: fit(
                &mut self.parts,
                &self.gpu,
                self.is_fixed,
                demand.parts.max(part_count),
                MAX_GROUPS,
            )?,
            clusters: fit(
                &mut self.clusters,
                &self.gpu,
                self.is_fixed,
                demand.clusters.max(part_count),
                MAX_GROUPS,
            )?,
            large_triangles: fit(
                &mut self.large_triangles,
                &self.gpu,
                self.is_fixed,
                demand
                    .large_triangles
                    .saturating_add(RESERVED_SLOTS.min(demand.large_triangles / 3)),
                MAX_LARGE_TRIANGLES,
            )?,
        };
        if setup != self.uploaded {
            self.uploaded = setup;
            let strips = setup.large_triangles * STRIPS_PER_SLOT;
            if self.strips.capacity() < strips {
                self.strips = List::new(&self.gpu, "strips", strips)?;
            }
            uploader.write(encoder, bindings.buffer("raster_setup"), &[setup]);
            self.parts.bind(bindings);
            self.clusters.bind(bindings);
            self.large_triangles.bind(bindings);
            self.strips.bind(bindings);
        }
        Ok(())
    }
}

/// Grows a list toward `demand` as far as it can go, and returns how much of it may be used.
fn fit<T: Pod>(
    list: &mut List<T>,
    gpu: &Gpu,
    is_fixed: bool,
    demand: u32,
    most: u32,
) -> Result<u32> {
    if !is_fixed && list.capacity() < most {
        list.reserve(gpu, demand.min(most).min(List::<T>::max_capacity(gpu)))?;
    }
    Ok(list.capacity().min(most))
}
