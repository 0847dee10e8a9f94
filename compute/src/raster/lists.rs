//! The work lists between culling and rasterising. They grow to the demand that the GPU reports.

use bytemuck::Pod;
use glam::{IVec2, UVec3};
use vsm_shaders::{
    constants::{GRID_WIDTH, GROUP_SIZE, STRIP_NUMBER_BITS, STRIPS_PER_SLOT, TIERS},
    types::{LargeTriangle, Queue, RasterSetup, Visible},
};

pub use vsm_shaders::types::RasterDemand;

use super::RasterLayout;
use crate::{
    Error, Result,
    gpu::{Bindings, Gpu, List, Uploader},
    scene::SceneSize,
};

/// The most workgroups that a grid can have.
const MAX_GROUPS: u32 = GRID_WIDTH * u16::MAX as u32;
/// A strip names its triangle in the bits that its own number leaves.
const MAX_LARGE_TRIANGLES: u32 = 1 << (u32::BITS - STRIP_NUMBER_BITS);

/// Indirect arguments, each with the length of its list.
pub(super) struct Queues {
    pub groups: wgpu::Buffer,
    pub chunks: wgpu::Buffer,
    pub clusters: wgpu::Buffer,
    pub spill: wgpu::Buffer,
    pub strips: wgpu::Buffer,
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
    /// The large triangles that each tier should have room for.
    tiers: UVec3,
    pub setup: RasterSetup,
}

impl WorkLists {
    pub fn new(gpu: &Gpu, layout: RasterLayout, bindings: &mut Bindings) -> Result<Self> {
        bindings.create::<RasterSetup>(gpu, "raster_setup", 1)?;
        bindings.create::<u32>(gpu, "large_demand", TIERS)?;
        let mut queue = |name| {
            let empty = Queue { columns: GRID_WIDTH, rows: 0, layers: 1, demand: 0 };
            bindings.set(name, &gpu.buffer_of(name, &[empty])).buffer(name).clone()
        };
        let fixed = layout.list_capacity.unwrap_or(1);
        Ok(Self {
            gpu: gpu.clone(),
            layout,
            queues: Queues {
                groups: queue("group_queue"),
                chunks: queue("chunk_queue"),
                clusters: queue("cluster_queue"),
                spill: queue("spill_queue"),
                strips: queue("strip_queue"),
            },
            groups: List::new(gpu, "visible_groups", fixed)?,
            chunks: List::new(gpu, "visible_chunks", fixed)?,
            clusters: List::new(gpu, "visible_clusters", fixed)?,
            tiles: List::new(gpu, "visible_tiles", 1)?,
            large_triangles: List::new(gpu, "large_triangles", fixed)?,
            strips: List::new(gpu, "strips", 1)?,
            tiers: UVec3::ZERO,
            setup: RasterSetup::default(),
        })
    }

    /// What to have room for before any demand is known: one item in so many of the pool's texels,
    /// unless the scene is too small to fill that.
    fn expected(&self, scene: SceneSize) -> RasterDemand {
        let texels = u64::from(self.layout.pool.pages()) << (2 * self.layout.pool.page_shift);
        let one_in = |share: u64, most: u64| (texels / share).min(most).max(1 << 14) as u32;
        let (slots, per_lamp) = (u64::from(scene.slots), u64::from(self.layout.has_perspective));
        let chunks = (4 * slots + scene.triangles / 1024).max(per_lamp << 18);
        // However small the image, a few coarse pages may hold most of the instances.
        let far_clusters = (slots * 2 / 3 + slots * (texels >> 25)).min(1 << 22) as u32;
        let clusters = (scene.triangles / 32).clamp(1 << 17, 1 << 22).max(per_lamp << 19);
        RasterDemand {
            groups: one_in(256, (4 + 64 * per_lamp) * slots / u64::from(GROUP_SIZE)),
            chunks: one_in(256, chunks),
            clusters: one_in(48, clusters).max(far_clusters),
            // A GPU only loses time when the last tier is full. A software driver can lose a triangle.
            large_triangles: match self.gpu.is_software() {
                true => [1 << 13, 1 << 13, one_in(512, 1 << 18).max(1 << 15)],
                false => [one_in(1000, 1 << 16), one_in(1000, 1 << 16), one_in(8192, 1 << 16) / 2],
            },
        }
    }

    pub fn prepare(
        &mut self,
        scene: SceneSize,
        demand: RasterDemand,
        bindings: &mut Bindings,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        let (expected, gpu) = (self.expected(scene), &self.gpu);
        let grows = self.layout.list_capacity.is_none();
        let tests_groups = scene.has_groups && self.layout.shortcuts.groups;
        let groups_per_view = scene.slots.div_ceil(GROUP_SIZE.pow(1 + u32::from(tests_groups)));
        let culling = u64::from(groups_per_view) * u64::from(self.layout.views);
        Error::check_limit("workgroups to cull the instances", culling, (MAX_GROUPS / 2).into())?;
        // A list grows before it is full, since demand is heard of some frames late.
        let ahead = |demand: u32| demand.saturating_add(demand / 8);
        let needed = UVec3::from(demand.large_triangles).min(UVec3::splat(MAX_LARGE_TRIANGLES));
        let tiers = UVec3::select(
            (needed + needed / 16).cmpgt(self.tiers),
            needed + needed / 4,
            self.tiers,
        );
        self.tiers = tiers.max(expected.large_triangles.into());
        // Each list has so many hundredths of a budget, and the rest is room to spare as they grow.
        let within = |hundredths: u64, item_bytes: usize, count: u32| {
            let most =
                self.layout.list_budget.map(|bytes| bytes / 100 * hundredths / item_bytes as u64);
            most.unwrap_or(u64::MAX).min(count.into()) as u32 * u32::from(grows)
        };
        let (item, large_item) =
            (size_of::<Visible>(), size_of::<LargeTriangle>() + 4 * STRIPS_PER_SLOT as usize);
        let groups = within(2, item, ahead(demand.groups).max(expected.groups));
        let chunks = within(5, item, ahead(demand.chunks).max(expected.chunks));
        let clusters = within(26, item, ahead(demand.clusters).max(expected.clusters));
        let large = within(57, large_item, self.tiers.element_sum());
        let large = large.min(MAX_LARGE_TRIANGLES).min(List::<LargeTriangle>::max_capacity(gpu));
        if large > self.large_triangles.capacity() {
            self.large_triangles = List::new(gpu, "large_triangles", large)?;
        }
        let room = u64::from(self.large_triangles.capacity().min(MAX_LARGE_TRIANGLES));
        let up_to =
            |items: u32| (room * u64::from(items) / u64::from(self.tiers.element_sum())) as u32;
        let setup = RasterSetup {
            slot_count: scene.slots,
            tests_groups: tests_groups.into(),
            groups_per_view,
            spill_shares: (scene.triangles >> 17).div_ceil(scene.slots.max(1).into()).clamp(1, 512)
                as u32,
            groups: fit(&mut self.groups, gpu, groups, MAX_GROUPS)?,
            chunks: fit(&mut self.chunks, gpu, chunks, MAX_GROUPS)?,
            clusters: fit(&mut self.clusters, gpu, clusters, MAX_GROUPS)?,
            tier_starts: [0, self.tiers.x, self.tiers.x + self.tiers.y, self.tiers.element_sum()]
                .map(up_to)
                .into(),
            ..Default::default()
        };
        if setup != self.setup {
            self.setup = setup;
            let strips = setup.tier_starts.w * STRIPS_PER_SLOT;
            if self.strips.capacity() < strips {
                self.strips = List::new(gpu, "strips", strips)?;
            }
            self.tiles.reserve(gpu, setup.clusters * u32::from(self.layout.uses_hardware))?;
            uploader.write(encoder, bindings.buffer("raster_setup"), &[setup]);
            self.groups.bind(bindings);
            self.chunks.bind(bindings);
            self.clusters.bind(bindings);
            self.tiles.bind(bindings);
            self.large_triangles.bind(bindings);
            self.strips.bind(bindings);
        }
        Ok(())
    }
}

/// Grows a list toward `demand` as far as it can go, and returns how much of it may be used.
fn fit<T: Pod>(list: &mut List<T>, gpu: &Gpu, demand: u32, most: u32) -> Result<u32> {
    if list.capacity() < most {
        list.reserve(gpu, demand.min(most).min(List::<T>::max_capacity(gpu)))?;
    }
    Ok(list.capacity().min(most))
}
