//! The triangle nearest to a point.

use glam::Vec3;

use crate::geometry::{
    Bounds,
    hierarchy::{Hierarchy, Split},
    slab::Facet,
};

pub(super) struct FacetTree<'a> {
    facets: &'a [Facet],
    positions: &'a [Vec3],
    hierarchy: Hierarchy,
}

impl<'a> FacetTree<'a> {
    pub fn new(facets: &'a [Facet], positions: &'a [Vec3]) -> Self {
        let boxes = facets.iter().map(|facet| Bounds::around(facet.points(positions)));
        Self { facets, positions, hierarchy: Hierarchy::new(boxes, Split::ByCount) }
    }

    /// Of the facets within `reach` that `counts` accepts, the nearest one's index and distance.
    pub fn nearest(
        &self,
        point: Vec3,
        reach: f32,
        counts: impl Fn(&Facet) -> bool,
    ) -> Option<(usize, f32)> {
        let (mut best, from) = (None, point.as_dvec3());
        let gap = |bounds: &Bounds| from.distance_squared(from.max(bounds.min).min(bounds.max));
        self.hierarchy.search(f64::from(reach).powi(2).next_up(), gap, |index| {
            let facet = &self.facets[index];
            let distance = distance_to(facet.points(self.positions), point);
            (distance <= best.map_or(reach, |(_, least)| least) && counts(facet)).then(|| {
                best = Some((index, distance));
                f64::from(distance).powi(2)
            })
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
