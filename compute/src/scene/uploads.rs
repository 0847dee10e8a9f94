//! The instances' slots on the GPU, and the kernels that take a commit in.

use std::ops::Range;

use glam::{DVec3, Vec3, Vec4};
use vsm_shaders::{
    constants::{
        CHUNK_SIZE, GROUP_SIZE, INDEX_BITS, MOVING_CHANGED, NO_MODEL, SLOT_IS_NEW, STATIC_CHANGED,
        UPDATE_GROUP,
    },
    programs,
    types::{Chunk, CommitCounts, DeformJob, GroupBox, Model, Placement, Rig},
};

use super::{Changes, SceneMesh};
use crate::{
    Error, Result,
    geometry::Bounds,
    gpu::{Arena, Bindings, ComputePass, Gpu, Kernel, List, Recorder, Uploader, grid},
};

/// With more edits of static instances than this, drawing everything again is the cheaper.
const MOST_TOLD: usize = 1 << 17;
/// Up to so many slots, a test of each costs less than the dispatch that their groups would add.
const FEW_SLOTS: u32 = 1 << 13;

pub(super) const VACANT: Placement = Placement {
    x: Vec4::ZERO,
    y: Vec4::ZERO,
    z: Vec4::ZERO,
    low: Vec3::ZERO,
    model_layer: NO_MODEL << 1,
};

pub(super) fn is_moving(placement: Placement) -> bool {
    placement.model_layer & 1 != 0
}

/// One commit's lists, as they are filled.
#[derive(Default)]
pub(super) struct Batch {
    /// Slots with their new placements: those that are not moving, and those that are.
    placed: [(Vec<u32>, Vec<Placement>); 2],
    kept_movers: Vec<u32>,
    /// The group boxes that no longer fit.
    stale: Vec<u32>,
    changes_static: bool,
    /// Changes that the host told of by hand.
    regions: Vec<Placement>,
    posing: Posing,
}

#[derive(Default)]
struct Posing {
    jobs: Vec<DeformJob>,
    poses: Vec<f32>,
    /// The bytes of hosts' buffers that are copied in after the poses.
    copies: Vec<(wgpu::Buffer, Range<u64>)>,
    copied_bytes: u64,
}

impl Batch {
    /// `old` is none if the slot is new to its instance.
    pub fn place(&mut self, slot: u32, old: Option<Placement>, new: Placement) {
        let (slots, placements) = &mut self.placed[usize::from(is_moving(new))];
        slots.push(slot | old.map_or(SLOT_IS_NEW, |_| 0));
        placements.push(new);
        let layers =
            [old.map_or(0, |old| old.model_layer & 1), old.map_or(1, |_| new.model_layer & 1)];
        self.stale.extend(layers.map(|layer| slot / GROUP_SIZE * 2 + layer));
        let is_static = |placement: Placement| placement != VACANT && !is_moving(placement);
        self.changes_static |= is_static(new) || old.is_some_and(is_static);
    }

    pub fn placed_movers(&self) -> usize {
        self.placed[1].0.len()
    }

    pub fn keep_mover(&mut self, slot: u32, is_posed: bool) {
        self.kept_movers.push(slot);
        self.stale.extend(is_posed.then_some(slot / GROUP_SIZE * 2 + 1));
    }

    /// `region` is in the mesh's space.
    pub fn change_region(&mut self, slot: u32, placement: Placement, region: Bounds) {
        let rows = [placement.x, placement.y, placement.z];
        let rounding = 1e-6 * region.farthest_from(DVec3::ZERO);
        let [x, y, z] = rows.map(|row| row * (region.half_size() + rounding).as_vec3().extend(1.0));
        let center = Vec3::from(rows.map(|row| row.truncate().dot(region.center().as_vec3())));
        let model_layer = if is_moving(placement) { MOVING_CHANGED } else { STATIC_CHANGED };
        self.regions.push(Placement { x, y, z, low: placement.low + center, model_layer });
        self.stale.push(slot / GROUP_SIZE * 2 + u32::from(is_moving(placement)));
        self.changes_static |= !is_moving(placement);
    }

    pub fn deform(&mut self, mesh: &SceneMesh, commit: u64) {
        let Posing { jobs, poses, copies, copied_bytes } = &mut self.posing;
        let mut rig = Rig {
            first_word: mesh.stored.rest_vertices.start,
            first_pose: poses.len() as u32,
            morph_count: mesh.pose.morph_weights.len() as u32,
            joint_count: mesh.pose.joints.len() as u32,
        };
        poses.extend(mesh.pose.to_floats());
        if let Some(host) = &mesh.host {
            let bytes = host.bytes(mesh.prepared.mesh().positions.len());
            rig.first_pose = (*copied_bytes / 4) as u32;
            copies.push((host.buffer.clone(), host.offset..host.offset + bytes));
            *copied_bytes += bytes;
        }
        let is_local = mesh.host.as_ref().is_some_and(|host| host.changed.is_some());
        let model = Model {
            earlier_center: mesh.committed_bounds.center().as_vec3(),
            earlier_half_size: mesh.committed_bounds.half_size().as_vec3(),
            posed_in: if is_local { 0 } else { commit as u32 },
            ..mesh.stored.model_in(mesh.bounds)
        };
        for (chunk, at_rest) in mesh.stored.chunks.clone().zip(&mesh.prepared.clustered.chunks) {
            jobs.push(DeformJob {
                rig,
                posed: Chunk {
                    center: model.center,
                    half_size: model.half_size,
                    first_cluster: mesh.stored.clusters.start + at_rest.first_cluster,
                    cluster_count: at_rest.cluster_count,
                },
                posed_model: model,
                chunk,
                model: mesh.stored.model.start,
                mesh_first_vertex: mesh.stored.positions.start,
                host_stride: mesh.host.as_ref().map_or(0, |host| (host.stride / 4) as u32),
            });
        }
    }
}

pub(super) struct Uploads {
    gpu: Gpu,
    uploader: Uploader,
    placements: Arena<Placement>,
    group_boxes: Arena<GroupBox>,
    free_slots: Vec<u32>,
    /// Kept until the scene is large enough for its groups to be used.
    stale: Vec<u32>,
    is_stale: Vec<bool>,
    counts: (wgpu::Buffer, CommitCounts),
    posing: Posing,
    listed_slots: List<u32>,
    new_placements: List<Placement>,
    changes: List<Placement>,
    stale_groups: List<u32>,
    deform_jobs: List<DeformJob>,
    poses: List<f32>,
    update: Kernel,
    deform: Option<Kernel>,
    bound_groups: Option<Kernel>,
}

impl Uploads {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            uploader: Uploader::new(gpu),
            placements: Arena::new(gpu, "placements")?,
            group_boxes: Arena::new(gpu, "group_boxes")?,
            free_slots: Vec::new(),
            stale: Vec::new(),
            is_stale: Vec::new(),
            counts: (gpu.buffer::<CommitCounts>("commit_counts", 1)?, CommitCounts::default()),
            posing: Posing::default(),
            listed_slots: List::new(gpu, "listed_slots", 1)?,
            new_placements: List::new(gpu, "new_placements", 1)?,
            changes: List::new(gpu, "changes", 1)?,
            stale_groups: List::new(gpu, "stale_groups", 1)?,
            deform_jobs: List::new(gpu, "deform_jobs", 1)?,
            poses: List::new(gpu, "poses", 1)?,
            update: Kernel::new(gpu, &programs::UPDATE, &[]),
            deform: None,
            bound_groups: None,
        })
    }

    pub fn slot_count(&self) -> u32 {
        self.placements.extent()
    }

    /// Whether the groups' boxes are kept up to date.
    pub fn has_groups(&self) -> bool {
        self.slot_count() > FEW_SLOTS
    }

    /// In rising order.
    pub fn take_slots(&mut self, count: usize) -> Result<Vec<u32>> {
        let kept = self.free_slots.len().saturating_sub(count);
        let more = count - (self.free_slots.len() - kept);
        let most = List::<Placement>::max_capacity(&self.gpu).min(1 << INDEX_BITS);
        Error::check_limit("instances", u64::from(self.slot_count()) + more as u64, most.into())?;
        let added = self.placements.allocate(&self.gpu, more)?;
        let boxes = 2 * self.slot_count().div_ceil(GROUP_SIZE) - self.group_boxes.extent();
        self.group_boxes.allocate(&self.gpu, boxes as usize)?;
        let mut slots = self.free_slots.split_off(kept);
        slots.sort_unstable();
        slots.extend(added);
        Ok(slots)
    }

    pub fn return_slot(&mut self, slot: u32) {
        self.free_slots.push(slot);
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        batch: Batch,
        changes: &mut Changes,
        bindings: &mut Bindings,
    ) -> Result<()> {
        let [(mut slots, resting), (moved_slots, moved)] = batch.placed;
        let untold = if slots.len() > MOST_TOLD { slots.len() } else { 0 };
        slots.extend(moved_slots.into_iter().chain(batch.kept_movers));
        self.is_stale.resize(self.group_boxes.extent() as usize, false);
        let is_new = |&number: &u32| !std::mem::replace(&mut self.is_stale[number as usize], true);
        self.stale.extend(batch.stale.into_iter().filter(is_new));
        let stale = match self.has_groups() {
            true => std::mem::take(&mut self.stale),
            false => Vec::new(),
        };
        stale.iter().for_each(|&number| self.is_stale[number as usize] = false);
        let told = 2 * (slots.len() - untold);
        changes.boxes = (told + batch.regions.len()) as u32;
        if batch.changes_static {
            changes.note_static_change();
        }
        if untold > 0 {
            changes.note_untold_change();
        }
        self.posing = batch.posing;
        self.counts.1 = CommitCounts {
            commit: changes.commit() as u32,
            slot_count: self.slot_count(),
            listed: slots.len() as u32,
            placed: (resting.len() + moved.len()) as u32,
            untold: untold as u32,
            deform_jobs: self.posing.jobs.len() as u32,
            stale_groups: stale.len() as u32,
            first_host_word: self.posing.poses.len() as u32,
        };

        let (gpu, uploader, encoder) = (&self.gpu, &mut self.uploader, &mut *recorder.encoder);
        self.changes.reserve(gpu, changes.boxes)?;
        uploader.write_at(encoder, self.changes.buffer(), told, &batch.regions);
        self.listed_slots.write(gpu, uploader, encoder, &slots)?;
        self.new_placements.reserve(gpu, self.counts.1.placed)?;
        uploader.write(encoder, self.new_placements.buffer(), &resting);
        uploader.write_at(encoder, self.new_placements.buffer(), resting.len(), &moved);
        self.stale_groups.write(gpu, uploader, encoder, &stale)?;
        let has_work = !(slots.is_empty() && self.posing.jobs.is_empty());
        self.upload_posing(recorder, bindings, has_work)?;
        if has_work {
            let (counts, sets) = (self.counts.1, [&*bindings]);
            let mut pass = recorder.compute(&sets);
            self.deform.iter_mut().for_each(|kernel| deform(&mut pass, kernel, counts));
            pass.dispatch("update", &mut self.update, grid(counts.listed, UPDATE_GROUP));
            if counts.stale_groups > 0 {
                let compile = || Kernel::new(&self.gpu, &programs::BOUND_GROUPS, &[]);
                let kernel = self.bound_groups.get_or_insert_with(compile);
                pass.dispatch("update", kernel, grid(counts.stale_groups, 1));
            }
        }
        if untold > 0 {
            // The memory for a whole scene's edits is not needed again.
            self.uploader = Uploader::new(&self.gpu);
            self.new_placements = List::new(&self.gpu, "new_placements", 1)?;
        }
        Ok(())
    }

    pub fn repeat_posing(
        &mut self,
        recorder: &mut Recorder,
        bindings: &mut Bindings,
    ) -> Result<()> {
        if !self.posing.jobs.is_empty() {
            self.upload_posing(recorder, bindings, true)?;
            let sets = [&*bindings];
            let mut pass = recorder.compute(&sets);
            self.deform.iter_mut().for_each(|kernel| deform(&mut pass, kernel, self.counts.1));
        }
        Ok(())
    }

    /// Ends the uploads, and names the buffers as they then are.
    fn upload_posing(
        &mut self,
        recorder: &mut Recorder,
        bindings: &mut Bindings,
        with_counts: bool,
    ) -> Result<()> {
        let (gpu, uploader, encoder) = (&self.gpu, &mut self.uploader, &mut *recorder.encoder);
        if with_counts {
            uploader.write(encoder, &self.counts.0, &[self.counts.1]);
        }
        self.deform_jobs.write(gpu, uploader, encoder, &self.posing.jobs)?;
        let mut end = size_of_val(self.posing.poses.as_slice()) as u64;
        self.poses
            .reserve(gpu, ((end + self.posing.copied_bytes) / 4).try_into().unwrap_or(u32::MAX))?;
        uploader.write(encoder, self.poses.buffer(), &self.posing.poses);
        for (buffer, bytes) in &self.posing.copies {
            encoder.copy_buffer_to_buffer(
                buffer,
                bytes.start,
                self.poses.buffer(),
                end,
                bytes.end - bytes.start,
            );
            end += bytes.end - bytes.start;
        }
        uploader.finish(encoder);
        if !self.posing.jobs.is_empty() {
            self.deform.get_or_insert_with(|| Kernel::new(gpu, &programs::DEFORM, &[]));
        }
        bindings.set("commit_counts", &self.counts.0);
        self.placements.bind(bindings);
        self.group_boxes.bind(bindings);
        self.listed_slots.bind(bindings);
        self.new_placements.bind(bindings);
        self.changes.bind(bindings);
        self.stale_groups.bind(bindings);
        self.deform_jobs.bind(bindings);
        self.poses.bind(bindings);
        Ok(())
    }
}

fn deform(pass: &mut ComputePass, kernel: &mut Kernel, counts: CommitCounts) {
    pass.dispatch("deform", kernel, grid(counts.deform_jobs * CHUNK_SIZE, 1));
}
