//! Meshes in GPU memory.

use std::{ops::Range, sync::Arc};

use bytemuck::Pod;
use glam::Vec3;
use hashbrown::HashMap;
use vsm_shaders::{
    constants::{INDEX_BITS, NO_MODEL, NONE},
    types::{Chunk, Cluster, Detail, Model},
};

use crate::{
    Error, Result,
    geometry::{AlphaMap, Bounds, PreparedMesh},
    gpu::{Arena, Bindings, Gpu},
};

/// Where one mesh lies in the store's buffers.
#[derive(Debug, Default)]
pub(crate) struct StoredMesh {
    /// Empty for a mesh with no triangles.
    pub model: Range<u32>,
    details: Range<u32>,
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

impl StoredMesh {
    /// `bounds` count from the pivot.
    pub fn model_in(&self, bounds: Bounds) -> Model {
        Model {
            center: bounds.center().as_vec3(),
            half_size: bounds.half_size().as_vec3(),
            first_detail: self.details.start,
            detail_count: self.details.len() as u32,
            ..Default::default()
        }
    }
}

struct StoredMap {
    words: Range<u32>,
    users: usize,
}

pub(super) struct MeshStore {
    models: Arena<Model>,
    /// The next commit reads these, to tell where their instances were.
    removed_models: Vec<Range<u32>>,
    details: Arena<Detail>,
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
            models: Arena::new(gpu, "models")?,
            removed_models: Vec::new(),
            details: Arena::new(gpu, "details")?,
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

    pub fn insert(
        &mut self,
        gpu: &Gpu,
        prepared: &PreparedMesh,
        bounds: Bounds,
    ) -> Result<StoredMesh> {
        let mut stored = StoredMesh::default();
        match self.fill(gpu, prepared, bounds, &mut stored) {
            Ok(()) => Ok(stored),
            Err(error) => {
                self.remove(stored);
                Err(error)
            }
        }
    }

    fn fill(
        &mut self,
        gpu: &Gpu,
        prepared: &PreparedMesh,
        bounds: Bounds,
        stored: &mut StoredMesh,
    ) -> Result<()> {
        let (mesh, clustered) = (prepared.mesh(), &prepared.clustered);
        let vertices = || clustered.vertices.iter().copied();
        stored.positions =
            insert(&mut self.positions, gpu, vertices().map(|v| prepared.position(v)))?;
        stored.triangles = self.triangles.insert(gpu, &clustered.triangles)?;
        if prepared.is_host_deformed() {
            stored.rest_vertices = self.rest_vertices.insert(gpu, &clustered.vertices)?;
        } else if prepared.deforms() {
            stored.rest_vertices = self.rest_vertices.insert(gpu, &mesh.rest_words(vertices()))?;
        }
        if let Some(cutout) = &mesh.cutout {
            // The vertices that coarse levels add are solid.
            let value = |v: usize| Some(cutout.uvs.get(v)?.extend(cutout.factors[v]));
            let values = vertices().map(|v| value(v as usize).unwrap_or_default());
            stored.cutout_vertices = insert(&mut self.cutout_vertices, gpu, values)?;
            stored.cutout = Some((self.share_map(gpu, &cutout.map)?, cutout.threshold()));
            stored.alpha_map = Some(cutout.map.clone());
        }
        let clusters = clustered.clusters.iter().map(|cluster| {
            let (alpha_map, cutoff) =
                stored.cutout.filter(|_| cluster.alpha_map != NONE).unwrap_or((NONE, 0.0));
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
        Error::check_limit("clusters of triangles", stored.clusters.end.into(), 1 << INDEX_BITS)?;
        let chunks = clustered.chunks.iter().map(|chunk| Chunk {
            first_cluster: chunk.first_cluster + stored.clusters.start,
            ..*chunk
        });
        stored.chunks = insert(&mut self.chunks, gpu, chunks)?;
        let details = clustered.details.iter().map(|detail| Detail {
            first_chunk: detail.first_chunk + stored.chunks.start,
            first_cluster: detail.first_cluster + stored.clusters.start,
            ..*detail
        });
        stored.details = insert(&mut self.details, gpu, details)?;
        if !stored.details.is_empty() {
            let bounds = Bounds::centered(bounds.center() - prepared.pivot(), bounds.half_size());
            stored.model = self.models.insert(gpu, &[stored.model_in(bounds)])?;
            Error::check_limit("meshes", stored.model.end.into(), NO_MODEL.into())?;
        }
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
        self.removed_models.push(stored.model);
        self.details.free(stored.details);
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

    pub fn forget_removed(&mut self) {
        self.removed_models.drain(..).for_each(|model| self.models.free(model));
    }

    pub fn used_bytes(&self) -> u64 {
        self.details.used_bytes()
            + self.chunks.used_bytes()
            + self.clusters.used_bytes()
            + self.positions.used_bytes()
            + self.rest_vertices.used_bytes()
            + self.cutout_vertices.used_bytes()
            + self.triangles.used_bytes()
            + self.alpha_maps.used_bytes()
    }

    pub fn bind(&mut self, bindings: &mut Bindings) {
        self.models.bind(bindings);
        self.details.bind(bindings);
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
