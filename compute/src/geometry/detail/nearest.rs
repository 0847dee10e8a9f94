//! The triangle nearest to a point.

use std::time::Duration;

use glam::Vec3;
use obvhs::{
    BvhBuildParams,
    aabb::Aabb,
    bvh2::{Bvh2, builder::build_bvh2},
};

use crate::geometry::{
    hierarchy::{aabb, foreign},
    slab::Facet,
};

pub(super) struct FacetTree<'a> {
    facets: &'a [Facet],
    positions: &'a [Vec3],
    bvh: Bvh2,
}

impl<'a> FacetTree<'a> {
    pub fn new(facets: &'a [Facet], positions: &'a [Vec3]) -> Self {
        let around = |facet: &Facet| Aabb::from_points(&facet.points(positions).map(foreign));
        let boxes: Vec<_> = facets.iter().map(around).collect();
        let bvh = build_bvh2(&boxes, BvhBuildParams::fastest_build(), &mut Duration::default());
        Self { facets, positions, bvh }
    }

    /// Of the facets within `reach` that `counts` accepts, the nearest one's index and distance.
    pub fn nearest(
        &self,
        point: Vec3,
        reach: f32,
        counts: impl Fn(&Facet) -> bool,
    ) -> Option<(usize, f32)> {
        let mut best = None;
        let around = aabb(point - reach, point + reach);
        self.bvh.aabb_traverse(around, |bvh, leaf| {
            let leaf = &bvh.nodes[leaf as usize];
            let inside = &bvh.primitive_indices[leaf.first_index as usize..];
            for &index in &inside[..leaf.prim_count as usize] {
                let facet = &self.facets[index as usize];
                let distance = distance_to(facet.points(self.positions), point);
                if distance <= best.map_or(reach, |(_, least)| least) && counts(facet) {
                    best = Some((index as usize, distance));
                }
            }
            true
        });
        best
    }
}

fn distance_to([a, b, c]: [Vec3; 3], point: Vec3) -> f32 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let edges = [(b - a, point - a), (c - b, point - b), (a - c, point - c)];
    if edges.iter().all(|(edge, offset)| edge.cross(*offset).dot(normal) > 0.0) {
        return normal.dot(point - a).abs();
    }
    let squared = |(edge, offset): (Vec3, Vec3)| {
        let along = offset.dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE);
        offset.distance_squared(edge * along.clamp(0.0, 1.0))
    };
    edges.into_iter().map(squared).fold(f32::INFINITY, f32::min).sqrt()
}
