//! Takes a frame's edits to the GPU, and notes the boxes in which the scene changed.

use std::ops::Range;

use glam::DAffine3;
use vsm_shaders::{
    constants::{
        CHUNK_SIZE, MOVING_CHANGED, MOVING_PRESENT, NO_CHUNK, STATIC_CHANGED, UPDATE_GROUP,
    },
    programs,
    types::{Change, Chunk, CommitCounts, DeformJob, Part, PartUpdate, Rig},
};

use super::{Instance, InstanceId, Scene, SceneMesh};
use crate::{
    Result,
    geometry::{Bounds, rows_of, split_position},
    gpu::{Arena, Gpu, Kernel, List, Recorder, Uploader, grid, tracy},
};

/// The commits for which an instance must stand still to count as static again.
pub const REST_FRAMES: u64 = 60;

/// A state of a scene, as one commit left it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    scene: u64,
    commit: u64,
}

/// What one commit changed, for caches to act on.
#[derive(Debug)]
pub struct Changes {
    /// The state after the commit.
    pub revision: Revision,
    /// The number of boxes in the `changes` buffer: where casters were, are, and are moving.
    pub boxes: u32,
    /// The last commit that changed anything, and the last such commit before this one.
    last_change: u64,
    earlier_change: u64,
    last_static_change: u64,
}

impl Changes {
    pub(super) fn new(scene: u64) -> Self {
        Self {
            revision: Revision { scene, commit: 0 },
            boxes: 0,
            last_change: 0,
            earlier_change: 0,
            last_static_change: 0,
        }
    }

    /// Whether the boxes tell all that has changed since `seen`.
    pub fn are_all_since(&self, seen: Revision) -> bool {
        seen.scene == self.revision.scene && self.earlier_change <= seen.commit
    }

    /// Whether the scene is still as it was at `seen`.
    pub fn are_none_since(&self, seen: Revision) -> bool {
        seen.scene == self.revision.scene && self.last_change <= seen.commit
    }

    /// Whether the static casters are still as they were at `seen`.
    pub fn are_none_static_since(&self, seen: Revision) -> bool {
        seen.scene == self.revision.scene && self.last_static_change <= seen.commit
    }

    fn begin_commit(&mut self) {
        self.revision.commit += 1;
        self.earlier_change = self.last_change;
    }

    fn note_change(&mut self) {
        self.last_change = self.revision.commit;
    }
}

/// An instance as the GPU has it.
#[derive(Clone, Copy)]
pub(super) struct Drawn {
    instance: Instance,
    /// Its box, with no flags.
    outline: Change,
    pub is_moving: bool,
}

impl Drawn {
    fn flagged(&self, flags: u32) -> Change {
        Change { flags, ..self.outline }
    }

    fn change(&self) -> Change {
        self.flagged(if self.is_moving { MOVING_CHANGED } else { STATIC_CHANGED })
    }
}

/// The lists that a commit fills, and the kernels that take them in.
pub(super) struct Uploads {
    uploader: Uploader,
    parts: Arena<Part>,
    counts: wgpu::Buffer,
    part_updates: List<PartUpdate>,
    changes: List<Change>,
    deform_jobs: List<DeformJob>,
    poses: List<f32>,
    update: Kernel,
    deform: Option<Kernel>,
}

impl Uploads {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            uploader: Uploader::new(gpu),
            parts: Arena::new(gpu, "parts")?,
            counts: gpu.buffer::<CommitCounts>("commit_counts", 1)?,
            part_updates: List::new(gpu, "part_updates", 1)?,
            changes: List::new(gpu, "changes", 1)?,
            deform_jobs: List::new(gpu, "deform_jobs", 1)?,
            poses: List::new(gpu, "poses", 1)?,
            update: Kernel::new(gpu, &programs::UPDATE, &[]),
            deform: None,
        })
    }
}

/// One commit's lists, as they are filled.
#[derive(Default)]
struct Batch {
    part_updates: Vec<PartUpdate>,
    changes: Vec<Change>,
    deform_jobs: Vec<DeformJob>,
    poses: Vec<f32>,
    /// Freed after the commit, so that no slot is written twice in one dispatch.
    vacated: Vec<Range<u32>>,
}

impl Batch {
    fn vacate(&mut self, parts: Range<u32>) {
        let part = Part { chunk_layer: NO_CHUNK << 1, ..Default::default() };
        self.part_updates.extend(parts.clone().map(|slot| PartUpdate {
            part,
            slot,
            ..Default::default()
        }));
        self.vacated.push(parts);
    }

    fn deform(&mut self, mesh: &SceneMesh) {
        let rig = Rig {
            first_word: mesh.stored.rest_vertices.start,
            first_pose: self.poses.len() as u32,
            morph_count: mesh.pose.morph_weights.len() as u32,
            joint_count: mesh.pose.joints.len() as u32,
        };
        self.poses.extend(mesh.pose.to_floats());
        for (chunk, at_rest) in mesh.stored.chunks.clone().zip(&mesh.prepared.chunks) {
            self.deform_jobs.push(DeformJob {
                rig,
                posed: Chunk {
                    center: mesh.bounds.center().as_vec3(),
                    half_size: mesh.bounds.half_size().as_vec3(),
                    first_cluster: mesh.stored.clusters.start + at_rest.first_cluster,
                    cluster_count: at_rest.cluster_count,
                },
                chunk,
                mesh_first_vertex: mesh.stored.positions.start,
                ..Default::default()
            });
        }
    }
}

impl Scene {
    /// Records the work that brings the GPU up to date. Call it once a frame, after the edits and
    /// before the shadow methods, and submit what it recorded before the next edit.
    pub fn commit(&mut self, recorder: &mut Recorder) -> Result<()> {
        let _zone = tracy::zone("commit");
        self.changes.begin_commit();
        let mut batch = Batch::default();
        self.gather_edits(&mut batch)?;
        self.gather_movers(&mut batch)?;
        self.refresh_bounds();
        for parts in std::mem::take(&mut batch.vacated) {
            self.uploads.parts.free(parts);
        }
        self.changes.boxes = batch.changes.len() as u32;
        if batch.changes.iter().any(|change| change.flags & STATIC_CHANGED != 0) {
            self.changes.last_static_change = self.changes.revision.commit;
        }
        self.upload(recorder, &batch)
    }

    /// Whether it has been committed since it was made and last edited.
    pub fn is_committed(&self) -> bool {
        self.changes.revision.commit > 0 && !self.has_edits()
    }

    fn has_edits(&self) -> bool {
        !(self.removed.is_empty() && self.posed.is_empty() && self.edited.is_empty())
    }

    /// How many slots of the `parts` buffer culling must look at.
    pub fn part_count(&self) -> u32 {
        self.uploads.parts.extent()
    }

    fn gather_edits(&mut self, batch: &mut Batch) -> Result<()> {
        let now = self.changes.revision.commit;
        if self.has_edits() {
            self.changes.note_change();
        }
        self.loosening_edits += self.removed.len();
        for placed in self.removed.drain(..) {
            batch.changes.extend(placed.drawn.map(|drawn| drawn.change()));
            batch.vacate(placed.parts);
        }
        for id in self.posed.drain() {
            batch.deform(&self.meshes[id]);
            for &id in &self.meshes[id].instances {
                let placed = &mut self.instances[id];
                if placed.drawn.is_some() {
                    placed.last_moved = now;
                }
                if !std::mem::replace(&mut placed.is_edited, true) {
                    self.edited.push(id);
                }
            }
        }
        while let Some(&id) = self.edited.last() {
            if let Some(placed) = self.instances.get_mut(id) {
                if placed.drawn.is_some_and(|drawn| {
                    drawn.instance.world_from_mesh != placed.instance.world_from_mesh
                }) {
                    placed.last_moved = now;
                }
                self.place(id, batch)?;
            }
            self.edited.pop();
        }
        Ok(())
    }

    /// Notes where the movers are, and makes those that have rested static.
    fn gather_movers(&mut self, batch: &mut Batch) -> Result<()> {
        let now = self.changes.revision.commit;
        let mut rested = Vec::new();
        self.movers.retain(|&id| {
            let Some(placed) = self.instances.get(id) else { return false };
            let Some(drawn) = placed.drawn.filter(|drawn| drawn.is_moving) else { return false };
            if now - placed.last_moved >= REST_FRAMES {
                rested.push(id);
                return false;
            }
            batch.changes.push(drawn.flagged(
                MOVING_PRESENT | if placed.last_placed == now { MOVING_CHANGED } else { 0 },
            ));
            true
        });
        for id in rested {
            self.changes.note_change();
            self.place(id, batch)?;
        }
        Ok(())
    }

    /// Replaces what the GPU has of an instance with its present state.
    fn place(&mut self, id: InstanceId, batch: &mut Batch) -> Result<()> {
        let now = self.changes.revision.commit;
        let placed = &mut self.instances[id];
        let instance = placed.instance;
        let mesh = &self.meshes[instance.mesh];
        let chunks =
            if instance.visible && instance.casts { mesh.stored.chunks.clone() } else { 0..0 };
        if chunks.len() != placed.parts.len() {
            let parts = self.uploads.parts.allocate(&self.gpu, chunks.len())?;
            batch.vacate(std::mem::replace(&mut placed.parts, parts));
        }
        placed.is_edited = false;
        placed.last_placed = now;
        if let Some(drawn) = placed.drawn.take() {
            batch.changes.push(drawn.change());
            self.loosening_edits += 1;
        }
        if instance.visible {
            self.bounds = self.bounds.union(mesh.bounds.transformed(instance.world_from_mesh));
        }
        if chunks.is_empty() {
            return Ok(());
        }

        let drawn = Drawn {
            instance,
            outline: outline(mesh, instance.world_from_mesh),
            is_moving: placed.last_moved != 0 && now - placed.last_moved < REST_FRAMES,
        };
        placed.drawn = Some(drawn);
        if drawn.is_moving {
            self.movers.insert(id);
        } else {
            batch.changes.push(drawn.change());
        }
        for (slot, chunk) in placed.parts.clone().zip(chunks) {
            let part = Part {
                chunk_layer: chunk << 1 | u32::from(drawn.is_moving),
                ..drawn.outline.placement
            };
            batch.part_updates.push(PartUpdate { part, slot, ..Default::default() });
        }
        Ok(())
    }

    /// Tightens the bounds once there have been enough edits to pay for a look at every instance.
    fn refresh_bounds(&mut self) {
        if self.loosening_edits > self.instances.len() {
            self.loosening_edits = 0;
            let boxes = self
                .visible_instances()
                .map(|(instance, mesh)| mesh.bounds.transformed(instance.world_from_mesh));
            self.bounds = boxes.collect::<Bounds>();
        }
    }

    fn upload(&mut self, recorder: &mut Recorder, batch: &Batch) -> Result<()> {
        let (gpu, uploads) = (&self.gpu, &mut self.uploads);
        let counts = CommitCounts {
            part_updates: batch.part_updates.len() as u32,
            deform_jobs: batch.deform_jobs.len() as u32,
        };
        let has_work = counts != CommitCounts::default();
        let uploader = &mut uploads.uploader;
        if has_work {
            uploader.write(recorder.encoder, &uploads.counts, &[counts]);
        }
        uploads.part_updates.write(gpu, uploader, recorder.encoder, &batch.part_updates)?;
        uploads.changes.write(gpu, uploader, recorder.encoder, &batch.changes)?;
        uploads.deform_jobs.write(gpu, uploader, recorder.encoder, &batch.deform_jobs)?;
        uploads.poses.write(gpu, uploader, recorder.encoder, &batch.poses)?;
        uploader.finish(recorder.encoder);

        self.bindings.set("commit_counts", &uploads.counts);
        self.store.bind(&mut self.bindings);
        uploads.parts.bind(&mut self.bindings);
        uploads.part_updates.bind(&mut self.bindings);
        uploads.changes.bind(&mut self.bindings);
        uploads.deform_jobs.bind(&mut self.bindings);
        uploads.poses.bind(&mut self.bindings);

        if has_work {
            let sets = [&self.bindings];
            let mut pass = recorder.compute(&sets);
            pass.dispatch("update", &mut uploads.update, grid(counts.part_updates, UPDATE_GROUP));
            if counts.deform_jobs > 0 {
                let deform =
                    uploads.deform.get_or_insert_with(|| Kernel::new(gpu, &programs::DEFORM, &[]));
                pass.dispatch("deform", deform, grid(counts.deform_jobs * CHUNK_SIZE, 1));
            }
        }
        Ok(())
    }
}

/// An instance's box, in the coordinates that its vertices have on the GPU.
fn outline(mesh: &SceneMesh, world_from_mesh: DAffine3) -> Change {
    let pivot = mesh.prepared.pivot();
    let world_from_pivot = world_from_mesh * DAffine3::from_translation(pivot);
    let [x, y, z] = rows_of(world_from_pivot);
    let (_, low) = split_position(world_from_pivot.translation);
    Change {
        placement: Part { x, y, z, low, chunk_layer: 0 },
        center: (mesh.bounds.center() - pivot).as_vec3(),
        half_size: mesh.bounds.half_size().as_vec3(),
        ..Default::default()
    }
}
