//! The work lists between culling and rasterising. They grow to the demand that the GPU reports.

use bytemuck::Pod;
use glam::{IVec2, UVec4};
use vsm_shaders::{
    constants::{GRID_WIDTH, GROUP_SIZE, TIERS},
    types::{LargeTriangle, RasterSetup, TiledCluster, Visible},
};

pub use vsm_shaders::types::RasterDemand;

use super::{
    RasterLayout, Tuning,
    capacity::{Capacity, STRIPS_PER_SLOT},
};
use crate::{
    Error, Result,
    gpu::{Bindings, Gpu, List, Uploader},
    scene::SceneSize,
};

/// The most workgroups that a grid can have.
const MAX_GROUPS: u32 = GRID_WIDTH * u16::MAX as u32;

/// Indirect arguments, each with the length of its list.
pub(super) struct Queues {
    pub groups: wgpu::Buffer,
    pub chunks: wgpu::Buffer,
    pub clusters: wgpu::Buffer,
    pub spill: wgpu::Buffer,
    pub strips: wgpu::Buffer,
    pub tiles: wgpu::Buffer,
}

pub(super) struct WorkLists {
    gpu: Gpu,
    layout: RasterLayout,
    pub queues: Queues,
    groups: List<Visible>,
    chunks: List<Visible>,
    clusters: List<Visible>,
    tiles: List<IVec2>,
    large_triangles: List<LargeTriangle>,
    strips: List<u32>,
    wanted: Capacity,
    pub setup: RasterSetup,
}

impl WorkLists {
    pub fn new(gpu: &Gpu, layout: RasterLayout, bindings: &mut Bindings) -> Result<Self> {
        bindings.create::<RasterSetup>(gpu, "raster_setup", 1)?;
        bindings.create::<u32>(gpu, "large_demand", TIERS)?;
        bindings.create::<TiledCluster>(gpu, "tiled_clusters", tiled_clusters(layout))?;
        let mut queue = |name| bindings.create_queue(gpu, name).buffer(name).clone();
        Ok(Self {
            gpu: gpu.clone(),
            layout,
            queues: Queues {
                groups: queue("group_queue"),
                chunks: queue("chunk_queue"),
                clusters: queue("cluster_queue"),
                spill: queue("spill_queue"),
                strips: queue("strip_queue"),
                tiles: queue("tile_queue"),
            },
            groups: List::new(gpu, "visible_groups", 1)?,
            chunks: List::new(gpu, "visible_chunks", 1)?,
            clusters: List::new(gpu, "visible_clusters", 1)?,
            tiles: List::new(gpu, "visible_tiles", 1)?,
            large_triangles: List::new(gpu, "large_triangles", 1)?,
            strips: List::new(gpu, "strips", 1)?,
            wanted: Capacity::default(),
            setup: RasterSetup::default(),
        })
    }

    pub fn prepare(
        &mut self,
        scene: SceneSize,
        demand: RasterDemand,
        bindings: &mut Bindings,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        let tests_groups = scene.has_groups && self.layout.shortcuts.groups;
        let groups_per_view = scene.slots.div_ceil(GROUP_SIZE.pow(1 + u32::from(tests_groups)));
        let culling = u64::from(groups_per_view) * u64::from(self.layout.views);
        Error::check_limit("workgroups to cull the instances", culling, (MAX_GROUPS / 2).into())?;
        let tuning = Tuning::of(&self.gpu);
        self.wanted = self.wanted.grown(&self.layout, tuning.lanes, scene, demand);
        let setup = RasterSetup {
            slot_count: scene.slots,
            tests_groups: tests_groups.into(),
            groups_per_view,
            spill_shares: spill_shares(scene, tuning),
            tiled_clusters: tiled_clusters(self.layout),
            ..self.fit()?
        };
        if std::mem::replace(&mut self.setup, setup) != setup {
            uploader.write(encoder, bindings.buffer("raster_setup"), &[setup]);
            self.bind(bindings);
        }
        Ok(())
    }

    /// Brings the lists as close to what is wanted as they may come, and tells their lengths.
    fn fit(&mut self) -> Result<RasterSetup> {
        let Capacity { groups, chunks, clusters, tiers } = self.wanted.within(&self.layout);
        let gpu = &self.gpu;
        let clusters = grow(&mut self.clusters, gpu, clusters)?;
        grow(&mut self.tiles, gpu, clusters * u32::from(self.layout.uses_hardware))?;
        let (slots, strips) = (tiers.element_sum(), tiers.dot(STRIPS_PER_SLOT));
        // Both at once: as the tiers shift, one may have to shrink for the two to keep their budget.
        if slots > self.large_triangles.capacity() || strips > self.strips.capacity() {
            self.large_triangles = List::new(gpu, "large_triangles", slots)?;
            self.strips = List::new(gpu, "strips", strips)?;
        }
        let tier_starts = UVec4::new(0, tiers.x, tiers.x + tiers.y, tiers.x + tiers.y + tiers.z);
        Ok(RasterSetup {
            groups: grow(&mut self.groups, gpu, groups)?,
            chunks: grow(&mut self.chunks, gpu, chunks)?,
            clusters,
            strips: self.strips.capacity(),
            tier_starts,
            tier_ends: tier_starts + tiers,
            strips_per_slot: STRIPS_PER_SLOT,
            ..Default::default()
        })
    }

    fn bind(&self, bindings: &mut Bindings) {
        self.groups.bind(bindings);
        self.chunks.bind(bindings);
        self.clusters.bind(bindings);
        self.tiles.bind(bindings);
        self.large_triangles.bind(bindings);
        self.strips.bind(bindings);
    }
}

/// The length of the list of clusters that are drawn in tiles. It takes over where the others are
/// full, so it follows the pool and no setting.
fn tiled_clusters(layout: RasterLayout) -> u32 {
    (layout.pool.texels() / 256).min(1 << 18) as u32
}

/// Over how many workgroups `spill` shares out each instance.
fn spill_shares(scene: SceneSize, tuning: Tuning) -> u32 {
    let average = (scene.triangles / tuning.spill_triangles).div_ceil(scene.slots.max(1).into());
    // One mesh may hold nearly all the triangles, among many instances of small ones.
    average.max(scene.distinct_triangles / (64 * tuning.spill_triangles)).clamp(1, 512) as u32
}

/// Grows a list toward `length` as far as a grid and the device let it, and returns its capacity.
fn grow<T: Pod>(list: &mut List<T>, gpu: &Gpu, length: u32) -> Result<u32> {
    list.reserve_exact(gpu, length.min(MAX_GROUPS).min(List::<T>::max_capacity(gpu)))?;
    Ok(list.capacity())
}
