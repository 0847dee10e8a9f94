//! Meshes in GPU memory.

use std::{ops::Range, sync::Arc};

use bytemuck::Pod;
use glam::Vec3;
use hashbrown::HashMap;
use vsm_shaders::types::{Chunk, Cluster};

use crate::{
    Result,
    geometry::{AlphaMap, PreparedMesh},
    gpu::{Arena, Bindings, Gpu},
};

/// Where one mesh lies in the store's buffers.
#[derive(Debug, Default)]
pub(crate) struct StoredMesh {
    pub chunks: Range<u32>,
    pub clusters: Range<u32>,
    pub positions: Range<u32>,
    pub rest_vertices: Range<u32>,
    pub cutout_vertices: Range<u32>,
    /// Where its alpha map starts, and its cutoff.
    pub cutout: Option<(u32, f32)>,
    triangles: Range<u32>,
    alpha_map: Option<Arc<AlphaMap>>,
}

struct StoredMap {
    words: Range<u32>,
    users: usize,
}

pub(super) struct MeshStore {
    chunks: Arena<Chunk>,
    clusters: Arena<Cluster>,
    positions: Arena<Vec3>,
    rest_vertices: Arena<u32>,
    cutout_vertices: Arena<Vec3>,
    triangles: Arena<u32>,
    alpha_maps: Arena<u32>,
    /// By the address of the map, which its users keep alive.
    stored_maps: HashMap<usize, StoredMap>,
}

impl MeshStore {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            chunks: Arena::new(gpu, "chunks")?,
            clusters: Arena::new(gpu, "clusters")?,
            positions: Arena::new(gpu, "positions")?,
            rest_vertices: Arena::new(gpu, "rest_vertices")?,
            cutout_vertices: Arena::new(gpu, "cutout_vertices")?,
            triangles: Arena::new(gpu, "triangles")?,
            alpha_maps: Arena::new(gpu, "alpha_maps")?,
            stored_maps: HashMap::new(),
        })
    }

    pub fn insert(&mut self, gpu: &Gpu, prepared: &PreparedMesh) -> Result<StoredMesh> {
        let mut stored = StoredMesh::default();
        match self.fill(gpu, prepared, &mut stored) {
            Ok(()) => Ok(stored),
            Err(error) => {
                self.remove(stored);
                Err(error)
            }
        }
    }

    fn fill(&mut self, gpu: &Gpu, prepared: &PreparedMesh, stored: &mut StoredMesh) -> Result<()> {
        let mesh = prepared.mesh();
        let vertices = || prepared.vertices.iter().copied();
        stored.positions =
            insert(&mut self.positions, gpu, vertices().map(|v| prepared.position(v)))?;
        stored.triangles = self.triangles.insert(gpu, &prepared.triangles)?;
        if !mesh.rig.is_rigid() {
            stored.rest_vertices = self.rest_vertices.insert(gpu, &mesh.rest_words(vertices()))?;
        }
        if let Some(cutout) = &mesh.cutout {
            let values =
                vertices().map(|v| cutout.uvs[v as usize].extend(cutout.factors[v as usize]));
            stored.cutout_vertices = insert(&mut self.cutout_vertices, gpu, values)?;
            stored.cutout = Some((self.share_map(gpu, &cutout.map)?, cutout.cutoff));
            stored.alpha_map = Some(cutout.map.clone());
        }
        let clusters = prepared.clusters.iter().map(|cluster| {
            let (alpha_map, cutoff) = stored.cutout.unwrap_or((cluster.alpha_map, 0.0));
            Cluster {
                first_vertex: cluster.first_vertex + stored.positions.start,
                first_cutout_vertex: cluster.first_vertex + stored.cutout_vertices.start,
                first_triangle: cluster.first_triangle + stored.triangles.start,
                alpha_map,
                cutoff,
                ..*cluster
            }
        });
        stored.clusters = insert(&mut self.clusters, gpu, clusters)?;
        let chunks = prepared.chunks.iter().map(|chunk| Chunk {
            first_cluster: chunk.first_cluster + stored.clusters.start,
            ..*chunk
        });
        stored.chunks = insert(&mut self.chunks, gpu, chunks)?;
        Ok(())
    }

    /// Uploads a map unless another mesh has, and returns where it starts.
    fn share_map(&mut self, gpu: &Gpu, map: &Arc<AlphaMap>) -> Result<u32> {
        let key = Arc::as_ptr(map).addr();
        if let Some(stored) = self.stored_maps.get_mut(&key) {
            stored.users += 1;
            return Ok(stored.words.start);
        }
        let words = self.alpha_maps.insert(gpu, &map.to_words())?;
        let start = words.start;
        self.stored_maps.insert(key, StoredMap { words, users: 1 });
        Ok(start)
    }

    pub fn remove(&mut self, stored: StoredMesh) {
        self.chunks.free(stored.chunks);
        self.clusters.free(stored.clusters);
        self.positions.free(stored.positions);
        self.rest_vertices.free(stored.rest_vertices);
        self.cutout_vertices.free(stored.cutout_vertices);
        self.triangles.free(stored.triangles);
        let key = stored.alpha_map.map_or(0, |map| Arc::as_ptr(&map).addr());
        if let Some(map) = self.stored_maps.get_mut(&key) {
            map.users -= 1;
            if map.users == 0 {
                self.alpha_maps.free(map.words.clone());
                self.stored_maps.remove(&key);
            }
        }
    }

    pub fn used_bytes(&self) -> u64 {
        self.chunks.used_bytes()
            + self.clusters.used_bytes()
            + self.positions.used_bytes()
            + self.rest_vertices.used_bytes()
            + self.cutout_vertices.used_bytes()
            + self.triangles.used_bytes()
            + self.alpha_maps.used_bytes()
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        self.chunks.bind(bindings);
        self.clusters.bind(bindings);
        self.positions.bind(bindings);
        self.rest_vertices.bind(bindings);
        self.cutout_vertices.bind(bindings);
        self.triangles.bind(bindings);
        self.alpha_maps.bind(bindings);
    }
}

fn insert<T: Pod>(
    arena: &mut Arena<T>,
    gpu: &Gpu,
    values: impl Iterator<Item = T>,
) -> Result<Range<u32>> {
    arena.insert(gpu, &values.collect::<Vec<_>>())
}
