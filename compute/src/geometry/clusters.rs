//! Cutting a mesh into clusters, and grouping those into chunks.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use meshopt::{VertexDataAdapter, VertexStream};
use vsm_shaders::{
    constants::{CHUNK_SIZE, CLUSTER_SIZE, NONE},
    types::{Chunk, Cluster},
};

use super::{Bounds, Mesh, Pose, rig::PoseBounds};
use crate::Result;

/// A mesh in the form that the rasteriser draws. Preparing needs no device, so any thread can.
#[derive(Debug)]
pub struct PreparedMesh {
    mesh: Arc<Mesh>,
    pivot: DVec3,
    pose_bounds: PoseBounds,
    /// Offsets in these count from the mesh's own start.
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) clusters: Vec<Cluster>,
    /// The mesh's vertices, cluster by cluster.
    pub(crate) vertices: Vec<u32>,
    pub(crate) triangles: Vec<u32>,
}

impl PreparedMesh {
    /// Checks a mesh and cuts it into clusters.
    pub fn new(mesh: impl Into<Arc<Mesh>>) -> Result<Self> {
        let mesh = mesh.into();
        mesh.validate()?;
        let mut prepared = Self {
            pivot: mesh.pivot(),
            pose_bounds: PoseBounds::new(&mesh),
            mesh,
            chunks: Vec::new(),
            clusters: Vec::new(),
            vertices: Vec::new(),
            triangles: Vec::new(),
        };
        if !prepared.mesh.triangles.is_empty() {
            prepared.cut();
        }
        Ok(prepared)
    }

    /// The mesh as it was given.
    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.mesh
    }

    /// The mesh's [`Mesh::pivot`].
    pub fn pivot(&self) -> DVec3 {
        self.pivot
    }

    /// How many clusters each of its chunks has.
    pub fn clusters_by_chunk(&self) -> impl Iterator<Item = u32> {
        self.chunks.iter().map(|chunk| chunk.cluster_count)
    }

    /// A box that holds the mesh in a pose. Exact for a rigid mesh.
    pub fn bounds_in(&self, pose: &Pose) -> Bounds {
        self.pose_bounds.in_pose(pose)
    }

    /// A vertex at rest, counted from the pivot.
    pub(crate) fn position(&self, vertex: u32) -> Vec3 {
        self.mesh.positions[vertex as usize] - self.pivot.as_vec3()
    }

    fn cut(&mut self) {
        let positions = bytemuck::cast_slice(&self.mesh.positions);
        let adapter =
            VertexDataAdapter::new(positions, size_of::<Vec3>(), 0).expect("whole vertices");
        let size = CLUSTER_SIZE as usize;
        let meshlets =
            meshopt::build_meshlets(&welded_indices(&self.mesh), &adapter, size, size, 0.0);

        let mut pieces: Vec<_> = (meshlets.iter())
            .map(|meshlet| {
                (Bounds::around(meshlet.vertices.iter().map(|&v| self.position(v))), meshlet)
            })
            .collect();
        sort_into_chunks(&mut pieces);
        for chunk in pieces.chunks(CHUNK_SIZE as usize) {
            let bounds: Bounds = chunk.iter().map(|(bounds, _)| *bounds).collect();
            self.chunks.push(Chunk {
                center: bounds.center().as_vec3(),
                half_size: bounds.half_size().as_vec3(),
                first_cluster: self.clusters.len() as u32,
                cluster_count: chunk.len() as u32,
            });
            for (bounds, meshlet) in chunk {
                self.clusters.push(Cluster {
                    center: bounds.center().as_vec3(),
                    half_size: bounds.half_size().as_vec3(),
                    first_vertex: self.vertices.len() as u32,
                    first_triangle: self.triangles.len() as u32,
                    counts: (meshlet.vertices.len() | (meshlet.triangles.len() / 3) << 16) as u32,
                    alpha_map: NONE,
                    ..Default::default()
                });
                self.vertices.extend(meshlet.vertices);
                let pack =
                    |corners: &[u8]| u32::from_le_bytes([corners[0], corners[1], corners[2], 0]);
                self.triangles.extend(meshlet.triangles.chunks(3).map(pack));
            }
        }
    }
}

/// Joins the vertices that differ only in what a shadow cannot see, such as their normals.
fn welded_indices(mesh: &Mesh) -> Vec<u32> {
    /// The most streams that meshoptimizer compares.
    const MAX_STREAMS: usize = 16;
    let mut streams = vec![VertexStream::new(mesh.positions.as_ptr())];
    if let Some(cutout) = &mesh.cutout {
        streams.extend([
            VertexStream::new(cutout.uvs.as_ptr()),
            VertexStream::new(cutout.factors.as_ptr()),
        ]);
    }
    if !mesh.rig.influences.is_empty() {
        streams.push(VertexStream::new(mesh.rig.influences.as_ptr()));
    }
    streams.extend(mesh.rig.morph_targets.iter().map(|target| VertexStream::new(target.as_ptr())));
    let indices = mesh.triangles.as_flattened();
    if streams.len() > MAX_STREAMS {
        return indices.to_vec();
    }
    meshopt::generate_shadow_indices_multi(indices, mesh.positions.len(), &streams)
}

/// Splits along the longest axis, again and again, so that each run of a chunk's length is compact.
fn sort_into_chunks<T>(pieces: &mut [(Bounds, T)]) {
    let chunks = pieces.len().div_ceil(CHUNK_SIZE as usize);
    if chunks > 1 {
        let axis = Bounds::around(pieces.iter().map(|(bounds, _)| bounds.center()))
            .half_size()
            .max_position();
        let middle = chunks / 2 * CHUNK_SIZE as usize;
        pieces.select_nth_unstable_by(middle, |a, b| {
            a.0.center()[axis].total_cmp(&b.0.center()[axis])
        });
        let (first, second) = pieces.split_at_mut(middle);
        sort_into_chunks(first);
        sort_into_chunks(second);
    }
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;

    #[test]
    fn clusters_hold_every_triangle_once() {
        let corners = |i: u32| {
            [0.0, 0.3, 0.6].map(|step| vec3((i % 100) as f32 + step, step * step, (i / 100) as f32))
        };
        let mesh = Mesh {
            positions: (0..10_000).flat_map(corners).collect(),
            triangles: (0..10_000).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect(),
            ..Default::default()
        };
        let prepared = PreparedMesh::new(mesh.clone()).unwrap();
        let mut found = Vec::new();
        for cluster in &prepared.clusters {
            for packed in &prepared.triangles[cluster.first_triangle as usize..]
                [..cluster.counts as usize >> 16]
            {
                let mut triangle = [0, 8, 16].map(|shift| {
                    prepared.vertices[(cluster.first_vertex + (packed >> shift & 0xff)) as usize]
                });
                triangle.sort();
                found.push(triangle);
            }
        }
        found.sort();
        assert_eq!(found, mesh.triangles);
        assert!(prepared.chunks.len() > 1);
        assert_eq!(
            prepared.chunks.iter().map(|chunk| chunk.cluster_count as usize).sum::<usize>(),
            prepared.clusters.len()
        );
    }
}
