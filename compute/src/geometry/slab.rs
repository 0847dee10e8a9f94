//! A mesh's triangles in compact batches, for threads to work on side by side.

use glam::Vec3;
use hashbrown::HashMap;
use meshopt::VertexDataAdapter;
use rayon::prelude::*;

use super::spatial::sort_into_runs;

const SLAB_TRIANGLES: usize = 1 << 15;

/// A vertex of more facets than this is a hub, as the middle of a large fan is. For each facet,
/// meshoptimizer goes through all the others at its corners.
const MOST_AT_A_VERTEX: u16 = 512;

/// A triangle of some level of detail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Facet {
    pub corners: [u32; 3],
    /// How far it may lie from the surface that it stands for.
    pub error: f32,
}

impl Facet {
    pub fn indices(facets: &[Self]) -> Vec<u32> {
        facets.iter().flat_map(|facet| facet.corners).collect()
    }

    /// For each of so many vertices, whether it is a hub. None if no vertex is.
    pub fn hubs(facets: &[Self], vertices: usize) -> Option<Vec<bool>> {
        let mut counts = vec![0_u16; vertices];
        for vertex in facets.iter().flat_map(|facet| facet.corners) {
            counts[vertex as usize] = counts[vertex as usize].saturating_add(1);
        }
        let hubs: Vec<_> = counts.into_iter().map(|count| count > MOST_AT_A_VERTEX).collect();
        hubs.contains(&true).then_some(hubs)
    }

    pub fn points(&self, positions: &[Vec3]) -> [Vec3; 3] {
        self.corners.map(|vertex| positions[vertex as usize])
    }

    /// Its normal, as long as its area.
    pub fn area_vector(&self, positions: &[Vec3]) -> Vec3 {
        let [a, b, c] = self.points(positions);
        0.5 * (b - a).cross(c - a)
    }
}

/// Some facets, with their vertices numbered afresh.
pub(super) struct Slab {
    pub facets: Vec<Facet>,
    pub positions: Vec<Vec3>,
    /// The number that each vertex has in the mesh.
    pub vertices: Vec<u32>,
}

impl Slab {
    pub fn split(facets: &[Facet], positions: &[Vec3]) -> Vec<Self> {
        let place = |facet: &Facet| (facet.points(positions).iter().sum(), *facet);
        let mut placed: Vec<_> = facets.par_iter().map(place).collect();
        sort_into_runs(&mut placed, SLAB_TRIANGLES);
        let slab = |run: &[(Vec3, Facet)]| {
            let (mut numbers, mut vertices) = (HashMap::with_capacity(run.len()), Vec::new());
            let mut renumber = |vertex| {
                *numbers.entry(vertex).or_insert_with(|| {
                    vertices.push(vertex);
                    vertices.len() as u32 - 1
                })
            };
            let facets = (run.iter())
                .map(|(_, facet)| Facet { corners: facet.corners.map(&mut renumber), ..*facet })
                .collect();
            let positions = vertices.iter().map(|&vertex| positions[vertex as usize]).collect();
            Self { facets, positions, vertices }
        };
        placed.par_chunks(SLAB_TRIANGLES).map(slab).collect()
    }

    pub fn adapter(&self) -> VertexDataAdapter<'_> {
        VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), size_of::<Vec3>(), 0)
            .expect("whole vertices")
    }

    /// One of its facets, with the mesh's numbers.
    pub fn in_mesh(&self, facet: &Facet) -> Facet {
        Facet { corners: facet.corners.map(|vertex| self.vertices[vertex as usize]), ..*facet }
    }
}

/// The same for a triangle whichever corner comes first.
pub(crate) fn sorted(mut corners: [u32; 3]) -> [u32; 3] {
    corners.sort_unstable();
    corners
}
