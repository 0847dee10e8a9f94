//! A mesh in the form that the rasteriser draws.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use hashbrown::HashSet;
use meshopt::VertexStream;

use super::{
    Bounds, Mesh, Pose,
    clusters::{Clustered, cut},
    detail::Coarsening,
    rig::PoseBounds,
    slab::{Facet, sorted},
};
use crate::{Error, Result};

/// The share of the last level's size up to which a level of so many triangles is worth its memory.
fn worthwhile(triangles: usize) -> f32 {
    if triangles > 1 << 18 { 0.3 } else { 0.7 }
}

/// A mesh cut into clusters, at several levels of detail unless it deforms. Preparing needs no
/// device, so any thread can.
#[derive(Debug)]
pub struct PreparedMesh {
    mesh: Arc<Mesh>,
    pivot: DVec3,
    is_host_deformed: bool,
    pose_bounds: PoseBounds,
    pub(crate) clustered: Clustered,
    /// The vertices that only coarse levels have. They are numbered after the mesh's own.
    added: Vec<Vec3>,
}

impl PreparedMesh {
    /// Checks a mesh and prepares it.
    pub fn new(mesh: impl Into<Arc<Mesh>>) -> Result<Self> {
        Self::with_progress(mesh, |_| ())
    }

    /// The same. `progress` hears of each further share of the work that is done.
    pub fn with_progress(mesh: impl Into<Arc<Mesh>>, progress: impl Fn(f32)) -> Result<Self> {
        Self::prepare(mesh.into(), false, progress)
    }

    /// For a mesh that the host deforms on the GPU, and hands in through
    /// [`Scene::set_vertices`](crate::scene::Scene::set_vertices). It has no rig.
    pub fn host_deformed(mesh: impl Into<Arc<Mesh>>) -> Result<Self> {
        let mesh = mesh.into();
        Error::require(mesh.rig.is_rigid(), "a mesh that the host deforms has no rig")?;
        Self::prepare(mesh, true, |_| ())
    }

    fn prepare(mesh: Arc<Mesh>, is_host_deformed: bool, progress: impl Fn(f32)) -> Result<Self> {
        mesh.validate()?;
        let mut prepared = Self {
            pivot: if is_host_deformed { DVec3::ZERO } else { mesh.pivot() },
            is_host_deformed,
            pose_bounds: PoseBounds::new(&mesh),
            mesh,
            clustered: Clustered::default(),
            added: Vec::new(),
        };
        let mut left = 1.0;
        if !prepared.mesh.triangles.is_empty() {
            prepared.add_details(|| {
                progress(0.3 * left);
                left *= 0.7;
            });
        }
        progress(left);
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

    /// How many clusters it has at full detail.
    pub fn cluster_count(&self) -> u32 {
        self.clustered.details.first().map_or(0, |detail| detail.cluster_count)
    }

    /// A box that holds the mesh in a pose. Exact for a rigid mesh.
    pub fn bounds_in(&self, pose: &Pose) -> Bounds {
        self.pose_bounds.in_pose(pose)
    }

    pub(crate) fn is_host_deformed(&self) -> bool {
        self.is_host_deformed
    }

    pub(crate) fn deforms(&self) -> bool {
        self.is_host_deformed || !self.mesh.rig.is_rigid()
    }

    /// The triangles, with the vertices that are one to a shadow joined.
    pub(crate) fn welded_indices(&self) -> Vec<u32> {
        match self.is_host_deformed {
            true => self.mesh.triangles.as_flattened().to_vec(),
            false => welded_indices(&self.mesh),
        }
    }

    /// A vertex at rest, counted from the pivot.
    pub(crate) fn position(&self, vertex: u32) -> Vec3 {
        match self.mesh.positions.get(vertex as usize) {
            Some(position) => position - self.pivot.as_vec3(),
            None => self.added[vertex as usize - self.mesh.positions.len()],
        }
    }

    fn add_details(&mut self, mut note_step: impl FnMut()) {
        let (mesh, count) = (&self.mesh, self.mesh.positions.len());
        // Squared areas are worked out in `f32`. In this unit they fit, whatever the mesh's size.
        let unit = (mesh.bounds().binary_unit() / 256.0) as f32;
        let own: Vec<_> = (0..count as u32).map(|vertex| self.position(vertex) / unit).collect();
        let mut facets: Vec<_> = (self.welded_indices().as_chunks().0.iter())
            .map(|&corners| Facet { corners, error: 0.0 })
            .collect();
        // Copies of a triangle add nothing to a shadow. Many of them make hubs of its corners.
        if Facet::hubs(&facets, count).is_some() {
            let mut distinct = HashSet::with_capacity(facets.len());
            facets.retain(|facet| distinct.insert(sorted(facet.corners)));
        }
        let is_cut_out = mesh.cutout.is_some();
        let full = cut(&facets, &own, 0.0, is_cut_out);
        let (mut clusters, mut triangles) = (full.len(), facets.len());
        self.clustered.add_detail(0.0, full, unit);
        note_step();
        // A cluster costs about the same however few triangles it has. No error holds in every pose.
        if clusters == 1 || self.deforms() {
            return;
        }

        let (mut coarse, mut all) =
            (Coarsening::new(&own, facets, mesh.cutout.as_ref()), own.clone());
        while clusters > 1 && coarse.can_go_on() {
            coarse.step();
            note_step();
            let (patches, kept) = (coarse.patches(), all.len());
            let left = coarse.facets.len() + 2 * patches.len();
            if left == 0 || left as f32 > worthwhile(left) * triangles as f32 {
                continue;
            }
            let mut solid = Vec::new();
            for (corners, error) in patches {
                let first = all.len() as u32;
                all.extend(corners);
                let halves = [[0, 1, 2], [0, 2, 3]].map(|half| half.map(|corner| first + corner));
                solid.extend(halves.map(|corners| Facet { corners, error }));
            }
            let cut_out = if is_cut_out { &coarse.facets[..] } else { &[] };
            solid.extend(&coarse.facets[cut_out.len()..]);
            let mut level = cut(&solid, &all, coarse.error, false);
            level.extend(cut(cut_out, &all, coarse.error, true));
            if level.len() as f32 <= worthwhile(left) * clusters as f32 {
                (clusters, triangles) = (level.len(), left);
                self.clustered.add_detail(coarse.error, level, unit);
            } else {
                all.truncate(kept);
            }
        }
        self.added = all[count..].iter().map(|position| position * unit).collect();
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

#[cfg(test)]
mod tests;
