//! A hierarchy over each mesh's triangles. Those of deforming meshes are refitted on the GPU.

use std::{ops::Range, sync::Arc};

use hashbrown::HashMap;
use rayon::prelude::*;
use vsm_shaders::{
    programs,
    types::{NodeBox, RayTriangle, RefitJob, WideNode},
};

use super::tree::WideTree;
use crate::{
    Result,
    geometry::{Bounds, PreparedMesh, sorted},
    gpu::{Arena, Bindings, Gpu, Kernel, List, Recorder, Uploader, grid},
    scene::{Instance, MeshId, Scene, SceneMesh},
};

struct MeshTree {
    prepared: Arc<PreparedMesh>,
    nodes: Range<u32>,
    triangles: Range<u32>,
    /// Empty for a rigid mesh.
    boxes: Range<u32>,
    depth: u32,
}

pub(super) struct MeshTrees {
    gpu: Gpu,
    /// Whether each triangle has its number in its mesh.
    names_sources: bool,
    trees: HashMap<MeshId, MeshTree>,
    /// The number of the shape that each deforming mesh's tree fits, once it has been fitted.
    fitted: HashMap<MeshId, Option<u64>>,
    triangles: Arena<RayTriangle>,
    boxes: Arena<NodeBox>,
    jobs: List<RefitJob>,
    refit: Option<Kernel>,
}

impl MeshTrees {
    pub fn new(gpu: &Gpu, names_sources: bool) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            names_sources,
            trees: HashMap::new(),
            fitted: HashMap::new(),
            triangles: Arena::new(gpu, "ray_triangles")?,
            boxes: Arena::new(gpu, "node_boxes")?,
            jobs: List::new(gpu, "refit_jobs", 1)?,
            refit: None,
        })
    }

    pub fn roots(&self) -> impl Fn(MeshId) -> u32 + Sync {
        let trees = &self.trees;
        move |id| trees[&id].nodes.start
    }

    pub fn forget_removed(&mut self, scene: &Scene, nodes: &mut Arena<WideNode>) {
        let is_gone = |&id: &MeshId, tree: &mut MeshTree| {
            scene.mesh(id).is_none_or(|mesh| !Arc::ptr_eq(&mesh.prepared, &tree.prepared))
        };
        for (id, tree) in self.trees.extract_if(is_gone) {
            nodes.free(tree.nodes);
            self.triangles.free(tree.triangles);
            self.boxes.free(tree.boxes);
            self.fitted.remove(&id);
        }
    }

    pub fn add_missing(
        &mut self,
        casters: &[(&Instance, &SceneMesh)],
        nodes: &mut Arena<WideNode>,
    ) -> Result<()> {
        let missing =
            casters.iter().filter(|(instance, _)| !self.trees.contains_key(&instance.mesh));
        let missing: HashMap<_, _> =
            missing.map(|(instance, mesh)| (instance.mesh, &mesh.prepared)).collect();
        let built: Vec<_> = Vec::from_iter(missing)
            .into_par_iter()
            .map(|(id, prepared)| (id, prepared, build(prepared, self.names_sources)))
            .collect();
        for (id, prepared, (tree, leaves)) in built {
            let (depths, triangles) = (tree.depths(), self.triangles.insert(&self.gpu, &leaves)?);
            let mut boxes = 0..0;
            if prepared.deforms() {
                let unfitted: Vec<_> =
                    depths.iter().map(|&depth| NodeBox { depth, ..Default::default() }).collect();
                boxes = self.boxes.insert(&self.gpu, &unfitted)?;
                self.fitted.insert(id, None);
            }
            let nodes = tree.upload(&self.gpu, nodes, triangles.start)?;
            let depth = depths.into_iter().max().unwrap_or(0);
            self.trees.insert(
                id,
                MeshTree { prepared: prepared.clone(), nodes, triangles, boxes, depth },
            );
        }
        Ok(())
    }

    /// Refits the trees whose meshes have a new pose. `bindings` has the nodes, and gets the rest.
    pub fn refit(
        &mut self,
        recorder: &mut Recorder,
        scene: &Scene,
        uploader: &mut Uploader,
        bindings: &mut Bindings,
    ) -> Result<()> {
        let mut jobs = Vec::new();
        for (id, fitted) in &mut self.fitted {
            if let Some(mesh) = scene.mesh(*id).filter(|mesh| *fitted != Some(mesh.shapes)) {
                let tree = &self.trees[id];
                *fitted = Some(mesh.shapes);
                jobs.push(RefitJob {
                    first_node: tree.nodes.start,
                    node_count: tree.nodes.len() as u32,
                    first_box: tree.boxes.start,
                    first_position: mesh.stored.positions.start,
                    depth: tree.depth,
                });
            }
        }
        let groups = grid(jobs.len() as u32, 1);
        jobs.resize(groups.element_product() as usize, RefitJob::default());
        self.jobs.write(&self.gpu, uploader, recorder.encoder, &jobs)?;
        self.jobs.bind(bindings);
        self.triangles.bind(bindings);
        self.boxes.bind(bindings);
        if !jobs.is_empty() {
            let kernel =
                self.refit.get_or_insert_with(|| Kernel::new(&self.gpu, &programs::REFIT, &[]));
            recorder.compute(&[bindings, scene.bindings()]).dispatch("refit", kernel, groups);
        }
        Ok(())
    }
}

/// A mesh's hierarchy at rest, and its triangles in the order of the leaves.
fn build(prepared: &PreparedMesh, names_sources: bool) -> (WideTree, Vec<RayTriangle>) {
    let mut sources = HashMap::new();
    if names_sources {
        let welded = prepared.welded_indices();
        sources.extend(welded.as_chunks().0.iter().copied().map(sorted).zip(0..));
    }
    let triangle = |(first_vertex, vertices)| {
        let corners = prepared.clustered.corners((first_vertex, vertices));
        let [a, b, c] = corners.map(|vertex| prepared.position(vertex));
        let source = sources.get(&sorted(corners)).copied().unwrap_or(0);
        RayTriangle { a, b, c, first_vertex, vertices, source }
    };
    let triangles: Vec<_> = prepared.clustered.triangles_of(0).map(triangle).collect();
    let corners: Vec<_> = triangles.iter().map(|t| [t.a, t.b, t.c]).collect();
    // Splitting the boxes of long triangles pays on ropes and beams, but a refit would undo it.
    let tree = match prepared.deforms() {
        true => WideTree::of_boxes(&Vec::from_iter(corners.into_iter().map(Bounds::around)), 3),
        false => WideTree::of_split_triangles(&corners),
    };
    let leaves = tree.order.iter().map(|&index| triangles[index as usize]).collect();
    (tree, leaves)
}
