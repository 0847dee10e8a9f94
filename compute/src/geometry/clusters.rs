//! Cutting triangles into clusters, and grouping those into chunks.

use glam::Vec3;
use hashbrown::HashMap;
use rayon::prelude::*;
use vsm_shaders::{
    constants::{CHUNK_SIZE, CLUSTER_SIZE, NONE},
    types::{Chunk, Cluster, Detail},
};

use super::{
    Bounds,
    slab::{Facet, Slab, sorted},
    spatial::sort_into_runs,
};

/// A cluster that has no place in a mesh yet.
pub(super) struct Loose {
    bounds: Bounds,
    vertices: Vec<u32>,
    triangles: Vec<u32>,
    is_cut_out: bool,
}

/// Cuts facets whose errors are at most `error`.
pub(super) fn cut(
    facets: &[Facet],
    positions: &[Vec3],
    error: f32,
    is_cut_out: bool,
) -> Vec<Loose> {
    let cut_slab = |slab: Slab| {
        let errors: HashMap<_, _> = (slab.facets.iter().filter(|facet| facet.error > 0.0))
            .map(|facet| (sorted(facet.corners), (255.0 * facet.error / error).ceil() as u8))
            .collect();
        let size = CLUSTER_SIZE as usize;
        let (indices, vertices) = (Facet::indices(&slab.facets), slab.adapter());
        // Growing a cluster from neighbour to neighbour fills it best, but is quadratic at a hub.
        let meshlets = match Facet::hubs(&slab.facets, slab.positions.len()) {
            None => meshopt::build_meshlets(&indices, &vertices, size, size, 0.0),
            Some(_) => {
                meshopt::build_meshlets_spatial(&indices, &vertices, size, size / 2, size, 0.5)
            }
        };
        let loose = |meshlet: meshopt::Meshlet| {
            let pack = |&[a, b, c]: &[u8; 3]| {
                let corners = sorted([a, b, c].map(|corner| meshlet.vertices[usize::from(corner)]));
                u32::from_le_bytes([a, b, c, errors.get(&corners).copied().unwrap_or(0)])
            };
            let vertices = || meshlet.vertices.iter().map(|&vertex| vertex as usize);
            Loose {
                bounds: Bounds::around(vertices().map(|vertex| slab.positions[vertex])),
                vertices: vertices().map(|vertex| slab.vertices[vertex]).collect(),
                triangles: meshlet.triangles.as_chunks().0.iter().map(pack).collect(),
                is_cut_out,
            }
        };
        meshlets.iter().map(loose).collect::<Vec<_>>()
    };
    Slab::split(facets, positions).into_par_iter().flat_map_iter(cut_slab).collect()
}

/// A mesh's levels of detail, finest first. Offsets count from the mesh's own start.
#[derive(Debug, Default)]
pub(crate) struct Clustered {
    pub details: Vec<Detail>,
    pub chunks: Vec<Chunk>,
    /// An alpha map of zero stands for the mesh's own.
    pub clusters: Vec<Cluster>,
    /// The mesh's vertices, cluster by cluster.
    pub vertices: Vec<u32>,
    pub triangles: Vec<u32>,
}

impl Clustered {
    /// The error and the clusters' boxes count in `unit`.
    pub(super) fn add_detail(&mut self, error: f32, mut clusters: Vec<Loose>, unit: f32) {
        let error = error * unit;
        for Loose { bounds, .. } in &mut clusters {
            bounds.min *= f64::from(unit);
            bounds.max *= f64::from(unit);
        }
        self.details.push(Detail {
            error,
            first_chunk: self.chunks.len() as u32,
            first_cluster: self.clusters.len() as u32,
            cluster_count: clusters.len() as u32,
        });
        let mut placed: Vec<_> =
            clusters.into_iter().map(|loose| (loose.bounds.center().as_vec3(), loose)).collect();
        sort_into_runs(&mut placed, CHUNK_SIZE as usize);
        for chunk in placed.chunks(CHUNK_SIZE as usize) {
            let bounds: Bounds = chunk.iter().map(|(_, loose)| loose.bounds).collect();
            self.chunks.push(Chunk {
                center: bounds.center().as_vec3(),
                half_size: bounds.half_size().as_vec3(),
                first_cluster: self.clusters.len() as u32,
                cluster_count: chunk.len() as u32,
            });
            for (center, loose) in chunk {
                self.clusters.push(Cluster {
                    center: *center,
                    half_size: loose.bounds.half_size().as_vec3(),
                    first_vertex: self.vertices.len() as u32,
                    first_triangle: self.triangles.len() as u32,
                    counts: (loose.vertices.len() | loose.triangles.len() << 16) as u32,
                    alpha_map: if loose.is_cut_out { 0 } else { NONE },
                    error,
                    ..Default::default()
                });
                self.vertices.extend(&loose.vertices);
                self.triangles.extend(&loose.triangles);
            }
        }
    }

    /// Each triangle of a level of detail: its cluster's first vertex, and its packed corners.
    pub fn triangles_of(&self, detail: usize) -> impl Iterator<Item = (u32, u32)> {
        let detail = self.details.get(detail).copied().unwrap_or_default();
        let clusters = &self.clusters[detail.first_cluster as usize..];
        clusters[..detail.cluster_count as usize].iter().flat_map(|cluster| {
            let triangles = &self.triangles[cluster.first_triangle as usize..];
            let own = &triangles[..cluster.counts as usize >> 16];
            own.iter().map(|&packed| (cluster.first_vertex, packed))
        })
    }

    /// The numbers that such a triangle's corners have in the mesh.
    pub fn corners(&self, (first_vertex, packed): (u32, u32)) -> [u32; 3] {
        [0, 8, 16].map(|shift| self.vertices[(first_vertex + (packed >> shift & 0xff)) as usize])
    }
}
