//! The instances' slots on the GPU, and the kernels that take a commit in.

use vsm_shaders::{
    constants::{GROUP_SIZE, INDEX_BITS, UPDATE_GROUP},
    programs,
    types::{CommitCounts, GroupBox, Placement},
};

use super::{
    Changes,
    batch::{Batch, Placings},
    posing::Posing,
};
use crate::{
    Error, Result,
    gpu::{Arena, Bindings, Gpu, Kernel, List, Recorder, Uploader, grid},
};

/// With more edits of static instances than this, drawing everything again is the cheaper.
const MOST_TOLD: usize = 1 << 17;
/// Up to so many slots, a test of each costs less than the dispatch that their groups would add.
const FEW_SLOTS: u32 = 1 << 13;

pub(super) struct Uploads {
    pub batch: Batch,
    pub posing: Posing,
    gpu: Gpu,
    uploader: Uploader,
    placements: Arena<Placement>,
    group_boxes: Arena<GroupBox>,
    free_slots: Vec<u32>,
    counts: CommitCounts,
    counts_buffer: wgpu::Buffer,
    listed_slots: List<u32>,
    new_placements: List<Placement>,
    changes: List<Placement>,
    stale_groups: List<u32>,
    update: Kernel,
    bound_groups: Option<Kernel>,
}

impl Uploads {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            batch: Batch::default(),
            posing: Posing::new(gpu)?,
            gpu: gpu.clone(),
            uploader: Uploader::new(gpu),
            placements: Arena::new(gpu, "placements")?,
            group_boxes: Arena::new(gpu, "group_boxes")?,
            free_slots: Vec::new(),
            counts: CommitCounts::default(),
            counts_buffer: gpu.buffer::<CommitCounts>("commit_counts", 1)?,
            listed_slots: List::new(gpu, "listed_slots", 1)?,
            new_placements: List::new(gpu, "new_placements", 1)?,
            changes: List::new(gpu, "changes", 1)?,
            stale_groups: List::new(gpu, "stale_groups", 1)?,
            update: Kernel::new(gpu, &programs::UPDATE, &[]),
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

    /// Takes the batch and the posing to the GPU, and tells `changes` of them.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        changes: &mut Changes,
        bindings: &mut Bindings,
    ) -> Result<()> {
        self.count(changes);
        self.changes.reserve(&self.gpu, changes.boxes)?;
        self.upload_batch(recorder.encoder, changes.boxes)?;
        self.batch.clear(self.has_groups());
        self.upload_posing(recorder.encoder, bindings)?;
        self.bind(bindings);
        if self.has_work() {
            let sets = [&*bindings];
            let mut pass = recorder.compute(&sets);
            self.posing.deform(&mut pass);
            pass.dispatch("update", &mut self.update, grid(self.counts.listed, UPDATE_GROUP));
            if self.counts.stale_groups > 0 {
                let compile = || Kernel::new(&self.gpu, &programs::BOUND_GROUPS, &[]);
                let kernel = self.bound_groups.get_or_insert_with(compile);
                pass.dispatch("update", kernel, grid(self.counts.stale_groups, 1));
            }
        }
        if self.counts.untold > 0 {
            // The memory for a whole scene's edits is not needed again.
            self.batch.resting = Placings::default();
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
        if self.posing.job_count() > 0 {
            self.upload_posing(recorder.encoder, bindings)?;
            self.posing.deform(&mut recorder.compute(&[bindings]));
        }
        Ok(())
    }

    fn has_work(&self) -> bool {
        self.counts.listed + self.counts.deform_jobs > 0
    }

    fn count(&mut self, changes: &mut Changes) {
        let Batch { resting, moving, kept_movers, regions, stale, .. } = &self.batch;
        let untold = if resting.slots.len() > MOST_TOLD { resting.slots.len() } else { 0 };
        let placed = resting.slots.len() + moving.slots.len();
        let listed = placed + kept_movers.len();
        changes.boxes = (2 * (listed - untold) + regions.len()) as u32;
        if self.batch.changes_static {
            changes.note_static_change();
        }
        if untold > 0 {
            changes.note_untold_change();
        }
        self.counts = CommitCounts {
            commit: changes.commit() as u32,
            slot_count: self.slot_count(),
            listed: listed as u32,
            placed: placed as u32,
            untold: untold as u32,
            deform_jobs: self.posing.job_count(),
            stale_groups: if self.has_groups() { stale.len() as u32 } else { 0 },
            first_host_word: self.posing.first_host_word(),
        };
    }

    fn upload_batch(&mut self, encoder: &mut wgpu::CommandEncoder, boxes: u32) -> Result<()> {
        let Batch { resting, moving, kept_movers, regions, stale, .. } = &self.batch;
        let (gpu, uploader) = (&self.gpu, &mut self.uploader);
        uploader.write_at(encoder, self.changes.buffer(), boxes as usize - regions.len(), regions);
        let slots = [&resting.slots[..], &moving.slots, kept_movers];
        self.listed_slots.write_joined(gpu, uploader, encoder, &slots)?;
        let placements = [&resting.placements[..], &moving.placements];
        self.new_placements.write_joined(gpu, uploader, encoder, &placements)?;
        let fitted = &stale[..self.counts.stale_groups as usize];
        self.stale_groups.write(gpu, uploader, encoder, fitted)
    }

    /// Ends the uploads into this encoder.
    fn upload_posing(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        bindings: &mut Bindings,
    ) -> Result<()> {
        if self.has_work() {
            self.uploader.write(encoder, &self.counts_buffer, &[self.counts]);
        }
        self.posing.upload(&mut self.uploader, encoder, bindings)?;
        self.uploader.finish(encoder);
        Ok(())
    }

    fn bind(&mut self, bindings: &mut Bindings) {
        bindings.set("commit_counts", &self.counts_buffer);
        self.placements.bind(bindings);
        self.group_boxes.bind(bindings);
        self.listed_slots.bind(bindings);
        self.new_placements.bind(bindings);
        self.changes.bind(bindings);
        self.stale_groups.bind(bindings);
    }
}
