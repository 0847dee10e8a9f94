//! Ever coarser stand-ins for a rigid mesh, each within a known distance of it.
//!
//! Broad pieces lose triangles to edge collapses. Thin ones, such as ropes, bars and leaves, would
//! vanish that way. They stay as they are until they are about as short as a texel, and are then
//! pooled into patches that block as much light as they did.

mod collapse;
mod nearest;
mod patches;
mod pieces;

use glam::Vec3;

use self::{nearest::FacetTree, patches::Patches, pieces::Pieces};
use super::{Bounds, Cutout, slab::Facet};

/// The first error is at least this share of the mesh's size, which bounds the number of steps.
const LEAST_ERROR: f32 = 1.0 / 32768.0;

/// A mesh that loses detail step by step. Each step doubles the error allowed.
pub(super) struct Coarsening<'a> {
    positions: &'a [Vec3],
    cutout: Option<&'a Cutout>,
    bounds: Bounds,
    pieces: Pieces,
    patches: Patches,
    /// What is left of the mesh's own triangles.
    pub facets: Vec<Facet>,
    /// A power of two, as the sun's texel sizes are.
    pub error: f32,
}

impl<'a> Coarsening<'a> {
    pub fn new(positions: &'a [Vec3], facets: Vec<Facet>, cutout: Option<&'a Cutout>) -> Self {
        let bounds = Bounds::around(positions.iter().copied());
        let shortest_edge = |facet: &Facet| {
            let [a, b, c] = facet.points(positions);
            a.distance(b).min(b.distance(c)).min(c.distance(a))
        };
        let mut edges: Vec<_> =
            facets.iter().step_by(facets.len() / 1024 + 1).map(shortest_edge).collect();
        edges.sort_by(f32::total_cmp);
        let fine = (edges[edges.len() / 4] / 8.0).max(LEAST_ERROR * bounds.diagonal() as f32);
        Self {
            positions,
            cutout,
            bounds,
            pieces: Pieces::new(positions, &facets),
            patches: Patches::default(),
            facets,
            error: fine.log2().floor().exp2(),
        }
    }

    /// Whether a further step could change anything.
    pub fn can_go_on(&self) -> bool {
        self.error.is_normal() && f64::from(self.error) < self.bounds.diagonal()
    }

    pub fn step(&mut self) {
        self.error *= 2.0;
        let cell = 2.0 * self.error;
        // Collapses would slide a cut-out's texture about.
        self.pieces.mark_thin(if self.cutout.is_some() { f32::INFINITY } else { self.error });
        let (thin, broad): (Vec<_>, Vec<_>) =
            self.facets.iter().partition(|facet| self.pieces.of(facet).is_thin);
        self.facets = collapse::collapse(&broad, self.positions, &mut self.pieces, self.error);
        self.facets.extend(thin);

        self.patches.widen(cell);
        let dissolves = self.pieces.better_as_patches(&self.facets, cell, self.cutout.is_some());
        for facet in self.facets.extract_if(.., |facet| dissolves[self.pieces.number(facet)]) {
            let solid_share = self.cutout.map_or(1.0, |cutout| cutout.solid_share(facet.corners));
            let weight = solid_share * self.pieces.of(&facet).sheet_share;
            self.patches.add(facet.points(self.positions), weight);
        }
    }

    /// The patches as corners and an error, without those that lie on a broad piece.
    pub fn patches(&self) -> Vec<([Vec3; 4], f32)> {
        let mut quads = self.patches.quads(self.error);
        if !quads.is_empty() {
            let is_broad = |facet: &Facet| !self.pieces.of(facet).is_thin;
            let broad: Vec<_> = self.facets.iter().copied().filter(is_broad).collect();
            let tree = FacetTree::new(&broad, self.positions);
            quads.retain(|(corners, _)| {
                let center = 0.25 * corners.iter().sum::<Vec3>();
                tree.nearest(center, 0.7 * self.error, |_| true).is_none()
            });
        }
        // Culling and invalidation go by the mesh's box.
        let (low, high) = (self.bounds.min.as_vec3(), self.bounds.max.as_vec3());
        let inside = |(corners, error): ([Vec3; 4], f32)| {
            (corners.map(|corner| corner.clamp(low, high)), error)
        };
        quads.into_iter().map(inside).collect()
    }
}
