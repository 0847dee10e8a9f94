//! How long the work lists should be.

use glam::UVec4;
use vsm_shaders::{
    constants::{GROUP_SIZE, STRIPS_PER_SLOT},
    types::{LargeTriangle, RasterDemand, Visible},
};

use super::RasterLayout;
use crate::scene::SceneSize;

/// Past one large triangle in so many of the pool's texels, the two smallest tiers give way. So
/// many triangles fill the device with a lane for each.
const TEXELS_PER_LARGE: u64 = 192;

/// The items that each list has room for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Capacity {
    pub groups: u32,
    pub chunks: u32,
    pub clusters: u32,
    /// For each tier of large triangles.
    pub tiers: UVec4,
}

impl Capacity {
    /// What to have room for before any demand is known: one item in so many of the pool's texels,
    /// unless the scene is too small to fill that.
    fn expected(layout: &RasterLayout, lanes: u32, scene: SceneSize) -> Self {
        let (texels, lanes) = (layout.pool.texels(), u64::from(lanes));
        let one_in = |share: u64, most: u64| (texels / share).min(most).max(1 << 14) as u32;
        let (slots, per_lamp) = (u64::from(scene.slots), u64::from(layout.has_perspective));
        let chunks = (4 * slots + scene.triangles / 1024).max(per_lamp << 18);
        // However small the image, a few coarse pages may hold most of the instances.
        let far_clusters = (slots * 5 / 6 + slots * (texels >> 25)).min(1 << 22) as u32;
        let clusters = (scene.triangles / 32).clamp(1 << 17, 1 << 22).max(per_lamp << 19);
        // With fewer lanes, the last tier starts at smaller triangles.
        let huge = (texels / 32).clamp(1 << 19, 1 << 22) / lanes;
        let middling = one_in(800, 1 << 17) / 2;
        Self {
            groups: one_in(200, (4 + 64 * per_lamp) * slots / u64::from(GROUP_SIZE)),
            chunks: one_in(200, chunks),
            clusters: one_in(40, clusters).max(far_clusters),
            tiers: UVec4::splat(middling).with_w(huge as u32),
        }
    }

    /// With room for a scene and for the demand last seen. Demand is heard of some frames late, so a
    /// list grows before it is full.
    pub fn grown(
        self,
        layout: &RasterLayout,
        lanes: u32,
        scene: SceneSize,
        demand: RasterDemand,
    ) -> Self {
        let grow = |room: u32, demand: u32| match demand.min(1 << 28) {
            demand if demand + demand / 16 > room => demand + demand / 4,
            _ => room,
        };
        let least = Self::expected(layout, lanes, scene);
        let mut tiers = UVec4::from(std::array::from_fn(|tier| {
            grow(self.tiers[tier], demand.large_triangles[tier])
        }));
        tiers = tiers.max(least.tiers);
        let mut excess =
            tiers.element_sum().saturating_sub((layout.pool.texels() / TEXELS_PER_LARGE) as u32);
        for tier in 0..2 {
            let given = excess.min(tiers[tier] - least.tiers[tier] / 2);
            (tiers[tier], excess) = (tiers[tier] - given, excess - given);
        }
        Self {
            groups: grow(self.groups, demand.groups).max(least.groups),
            chunks: grow(self.chunks, demand.chunks).max(least.chunks),
            clusters: grow(self.clusters, demand.clusters).max(least.clusters),
            tiers,
        }
    }

    /// The most that a layout lets the lists hold: groups, chunks, clusters and large triangles.
    pub fn allowed(layout: &RasterLayout) -> [u32; 4] {
        let (item, large) =
            (size_of::<Visible>(), size_of::<LargeTriangle>() + 4 * STRIPS_PER_SLOT as usize);
        // Each list has so many hundredths of a budget.
        [(2, item), (5, item), (30, item), (60, large)].map(|(hundredths, bytes)| {
            let within = |budget: u64| {
                (budget / 100 * hundredths / bytes as u64).min(u32::MAX.into()) as u32
            };
            layout.list_budget.map_or(u32::MAX, within).max(1)
        })
    }
}
