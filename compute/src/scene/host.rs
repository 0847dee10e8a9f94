//! Vertices that the host has deformed on the GPU.

use super::{MeshId, Scene};
use crate::{Error, Result, geometry::Bounds};

/// The bytes of a position.
const POSITION: u64 = 12;

/// A mesh's positions in a buffer of the host's: three `f32` for each vertex, in the mesh's order.
#[derive(Clone, Debug)]
pub struct HostVertices {
    /// It needs copy-source usage, and is read where the next commit is recorded.
    pub buffer: wgpu::Buffer,
    /// The byte at which the first position starts. A multiple of four.
    pub offset: u64,
    /// The bytes from one position to the next. A multiple of four.
    pub stride: u64,
    /// A box around all of them, in the mesh's space. What lies outside it may cast no shadow.
    pub bounds: Bounds,
    /// A box around the triangles that changed, both before and after. Only the pages under it are
    /// drawn again, and a static mesh stays static. With none, the whole mesh counts as moving.
    pub changed: Option<Bounds>,
}

impl HostVertices {
    pub(super) fn bytes(&self, vertices: usize) -> u64 {
        (vertices as u64).saturating_sub(1).saturating_mul(self.stride).saturating_add(POSITION)
    }
}

impl Scene {
    /// Gives a [host-deformed](crate::geometry::PreparedMesh::host_deformed) mesh a new shape. The
    /// scene keeps that, and its cached shadows, until the next call.
    pub fn set_vertices(&mut self, id: MeshId, mut vertices: HostVertices) -> Result<()> {
        let mesh = self.meshes.get_mut(id).ok_or(Error::NotInScene("mesh"))?;
        Error::require(
            mesh.prepared.is_host_deformed(),
            "the mesh was not prepared with `host_deformed`",
        )?;
        let HostVertices { buffer, offset, stride, bounds, changed } = &vertices;
        Error::require(
            buffer.usage().contains(wgpu::BufferUsages::COPY_SRC),
            "the vertices' buffer needs copy-source usage",
        )?;
        Error::require(
            (offset | stride) % 4 == 0 && *stride >= POSITION,
            "the vertices' offset and stride must be multiples of 4, and the stride at least 12",
        )?;
        let end = offset.saturating_add(vertices.bytes(mesh.prepared.mesh().positions.len()));
        Error::check_limit("bytes of the vertices' buffer", end, buffer.size())?;
        let is_box = |bounds: &Bounds| !bounds.is_empty() && (bounds.diagonal() as f32).is_finite();
        Error::require(
            is_box(bounds) && changed.iter().all(is_box),
            "the vertices' bounds must be finite and not empty",
        )?;

        if let Some(earlier) = &mesh.host {
            vertices.changed = vertices.changed.zip(earlier.changed).map(|(a, b)| a.union(b));
        }
        mesh.bounds = vertices.bounds;
        mesh.host = Some(vertices);
        mesh.shapes += 1;
        self.posed.insert(id);
        Ok(())
    }
}
