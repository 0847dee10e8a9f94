//! How long the work lists should be.

use glam::UVec4;
use vsm_shaders::{
    constants::{GROUP_SIZE, STRIP_NUMBER_BITS},
    types::{LargeTriangle, RasterDemand, Visible},
};

use super::RasterLayout;
use crate::scene::SceneSize;

/// The strips that a slot of each tier of large triangles brings room for.
pub(super) const STRIPS_PER_SLOT: UVec4 = UVec4::new(8, 8, 16, 64);
/// A strip names its triangle in the bits that its own number leaves, and any device must be able to
/// bind the strips of so many.
const MAX_LARGE_TRIANGLES: u32 = 1 << (u32::BITS - STRIP_NUMBER_BITS - 1);

fn bytes_of(tiers: UVec4) -> u64 {
    let slot = size_of::<LargeTriangle>() as u32 + 4 * STRIPS_PER_SLOT;
    tiers.as_u64vec4().dot(slot.as_u64vec4())
}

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
        let huge = (texels / 64).clamp(1 << 19, 1 << 20) / lanes;
        let middling = one_in(1000, 1 << 16);
        Self {
            groups: one_in(200, (4 + 64 * per_lamp) * slots / u64::from(GROUP_SIZE)),
            chunks: one_in(200, chunks),
            clusters: one_in(40, clusters).max(far_clusters),
            tiers: UVec4::new(middling / 2, middling / 2, middling, huge as u32),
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
        for (tier, one) in UVec4::AXES.into_iter().enumerate().take(2) {
            let excess = bytes_of(tiers).saturating_sub(layout.large_bytes.unwrap_or(u64::MAX));
            tiers[tier] -=
                (excess / bytes_of(one)).min((tiers[tier] - least.tiers[tier] / 2).into()) as u32;
        }
        Self {
            groups: grow(self.groups, demand.groups).max(least.groups),
            chunks: grow(self.chunks, demand.chunks).max(least.chunks),
            clusters: grow(self.clusters, demand.clusters).max(least.clusters),
            tiers,
        }
    }

    /// As much of it as a layout lets the lists have.
    pub fn within(self, layout: &RasterLayout) -> Self {
        // Each list has so many hundredths of a budget.
        let bytes = |hundredths| layout.list_budget.map_or(u64::MAX, |all| all / 100 * hundredths);
        let length = |wanted: u32, hundredths| {
            let most = bytes(hundredths) / size_of::<Visible>() as u64;
            most.clamp(1, layout.list_capacity.unwrap_or(wanted).into()) as u32
        };
        let slots = layout.list_capacity.unwrap_or(u32::MAX).min(MAX_LARGE_TRIANGLES);
        let share = (f64::from(slots) / f64::from(self.tiers.element_sum()))
            .min(bytes(60) as f64 / bytes_of(self.tiers) as f64);
        Self {
            groups: length(self.groups, 2),
            chunks: length(self.chunks, 5),
            clusters: length(self.clusters, 30),
            tiers: (self.tiers.as_dvec4() * share.min(1.0)).as_uvec4(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{gpu::Gpu, raster::PoolLayout};

    fn layout(list_budget: Option<u64>, large_bytes: Option<u64>) -> RasterLayout {
        RasterLayout {
            pool: PoolLayout::new(&Gpu::headless().unwrap(), 128, 1900).unwrap(),
            views: 1,
            entries: 64,
            list_capacity: None,
            list_budget,
            large_bytes,
            has_perspective: false,
            uses_hardware: false,
            counts_overdraw: false,
            shortcuts: Default::default(),
        }
    }

    #[test]
    fn the_small_tiers_give_way_to_the_huge_and_then_hold_still() {
        let layout = layout(None, Some(24 << 20));
        let demand = RasterDemand {
            large_triangles: [500_000, 100_000, 40_000, 12_000],
            ..Default::default()
        };
        let grown = |from: Capacity| from.grown(&layout, 64, SceneSize::default(), demand);
        let first = grown(Capacity::default());
        assert!(
            bytes_of(first.tiers) <= (24 << 20) + 160
                && first.tiers.z > 40_000
                && first.tiers.w > 12_000
        );
        assert!(first.tiers.x < first.tiers.y);
        assert_eq!(grown(first), first);
    }

    #[test]
    fn no_demand_passes_a_budget() {
        let layout = layout(Some(1 << 20), None);
        let large_triangles = [u32::MAX; 4];
        let demand = RasterDemand {
            groups: u32::MAX,
            chunks: u32::MAX,
            clusters: u32::MAX,
            large_triangles,
        };
        let Capacity { groups, chunks, clusters, tiers } =
            Capacity::default().grown(&layout, 64, SceneSize::default(), demand).within(&layout);
        let bytes =
            bytes_of(tiers) + u64::from(groups + chunks + clusters) * size_of::<Visible>() as u64;
        assert!((900_000..=1 << 20).contains(&bytes), "{bytes}");
    }
}
