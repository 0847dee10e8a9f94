//! Turns a frame's edits into what the GPU must hear of them.

use glam::DAffine3;
use vsm_shaders::{
    constants::{CHANNEL_SHIFT, GROUP_SIZE},
    types::Placement,
};

use super::{
    Instance, InstanceId, Placed, Scene, SceneMesh,
    batch::{VACANT, is_moving},
};
use crate::{
    Result,
    geometry::{rows_of, sort_into_runs, split_position},
    gpu::{Recorder, tracy},
};

/// The commits for which an instance must stand still to count as static again.
pub const REST_FRAMES: u64 = 60;

impl Scene {
    /// Records the work that brings the GPU up to date. Call it once a frame, after the edits and
    /// before the shadow methods, and submit what it recorded before the next edit.
    pub fn commit(&mut self, recorder: &mut Recorder) -> Result<()> {
        let _zone = tracy::zone("commit");
        self.give_slots()?;
        self.changes.begin_commit();
        self.uploads.posing.clear();
        self.gather_edits();
        self.gather_movers();
        self.extent.sweep(|id| {
            let instance =
                Some(self.instances.get(id)?.instance).filter(|instance| instance.visible)?;
            Some(self.meshes[instance.mesh].bounds.transformed(instance.world_from_mesh))
        });
        self.store.bind(&mut self.bindings);
        self.store.forget_removed();
        self.uploads.record(recorder, &mut self.changes, &mut self.bindings)
    }

    /// Records the last commit's posing of meshes again, for work that is submitted ahead of it.
    pub fn repeat_posing(&mut self, recorder: &mut Recorder) -> Result<()> {
        self.uploads.repeat_posing(recorder, &mut self.bindings)
    }

    /// Whether it has been committed since it was made and last edited.
    pub fn is_committed(&self) -> bool {
        self.changes.commit() > 0 && !self.has_edits()
    }

    fn has_edits(&self) -> bool {
        !(self.removed.is_empty() && self.posed.is_empty() && self.edited.is_empty())
    }

    /// Instances that come together get slots in order of place, so that a group's box is tight.
    fn give_slots(&mut self) -> Result<()> {
        if !self.has_new_instances {
            return Ok(());
        }
        let unslotted = |&id: &InstanceId| {
            let Placed { instance, slot: None, .. } = self.instances.get(id)? else { return None };
            let center = self.meshes[instance.mesh].bounds.or_unit().center();
            Some((instance.world_from_mesh.transform_point3(center).as_vec3(), id))
        };
        let mut new: Vec<_> = self.edited.iter().filter_map(unslotted).collect();
        sort_into_runs(&mut new, GROUP_SIZE as usize);
        for ((_, id), slot) in new.iter().zip(self.uploads.take_slots(new.len())?) {
            self.instances[*id].slot = Some(slot);
            self.extent.give_slot(slot, *id);
        }
        self.has_new_instances = false;
        Ok(())
    }

    fn gather_edits(&mut self) {
        let now = self.changes.commit();
        if self.has_edits() {
            self.changes.note_change();
        }
        self.extent.loosening_edits += self.removed.len();
        for placed in self.removed.drain(..) {
            if let Some(slot) = placed.slot {
                self.uploads.batch.place(slot, placed.drawn, VACANT);
                self.uploads.return_slot(slot);
            }
        }
        for id in self.posed.drain() {
            let mesh = &mut self.meshes[id];
            self.uploads.posing.add(mesh, now);
            let region = mesh.host.take().and_then(|host| host.changed);
            mesh.committed_bounds = mesh.bounds;
            for &id in &mesh.instances {
                let placed = &mut self.instances[id];
                if let Some((drawn, slot)) =
                    placed.drawn.zip(placed.slot).filter(|_| placed.casts_now())
                {
                    match region {
                        Some(region) => self.uploads.batch.change_region(slot, drawn, region),
                        None => placed.last_moved = now,
                    }
                }
                if !std::mem::replace(&mut placed.is_edited, true) {
                    self.edited.push(id);
                }
            }
        }
        for id in std::mem::take(&mut self.edited) {
            self.place(id);
        }
    }

    /// Lists the movers that have no new placement, and makes those that have rested static.
    fn gather_movers(&mut self) {
        if self.uploads.batch.moving.slots.len() == self.movers.len() {
            return;
        }
        let now = self.changes.commit();
        let mut rested = Vec::new();
        self.movers.retain(|&id| {
            let Some(placed) = self.instances.get(id) else { return false };
            let Some(slot) = placed.slot.filter(|_| placed.drawn.is_some_and(is_moving)) else {
                return false;
            };
            if now - placed.last_moved >= REST_FRAMES {
                rested.push(id);
                return false;
            }
            if placed.last_placed != now {
                self.uploads.batch.keep_mover(slot, placed.last_moved == now);
            }
            true
        });
        for id in rested {
            self.changes.note_change();
            self.place(id);
        }
    }

    /// Replaces what the GPU has of an instance with its present state.
    fn place(&mut self, id: InstanceId) {
        let now = self.changes.commit();
        let Some(placed @ &mut Placed { instance, slot: Some(slot), .. }) =
            self.instances.get_mut(id)
        else {
            return;
        };
        let mesh = &self.meshes[instance.mesh];
        placed.is_edited = false;
        self.extent.loosening_edits += usize::from(placed.drawn.is_some());
        if instance.visible {
            self.extent.include(mesh.bounds.transformed(instance.world_from_mesh));
        }
        if instance.visible && !instance.casts {
            self.bystanders.insert(id);
        } else if !self.bystanders.is_empty() {
            self.bystanders.remove(&id);
        }

        let mut placement = VACANT;
        if instance.visible && instance.casts && !mesh.stored.model.is_empty() {
            placement = placement_of(mesh, &instance);
            let stood = |old: Placement| Placement { model_layer: placement.model_layer, ..old };
            if placed.casts_now() && placed.drawn.map(stood) != Some(placement) {
                placed.last_moved = now;
            }
            if placed.last_moved != 0 && now - placed.last_moved < REST_FRAMES {
                placement.model_layer |= 1;
                if !placed.drawn.is_some_and(is_moving) {
                    self.movers.insert(id);
                }
            }
        }
        if placed.drawn != Some(placement) {
            self.uploads.batch.place(slot, placed.drawn.replace(placement), placement);
            placed.last_placed = now;
        }
    }
}

/// In the static layer, for the coordinates that the vertices have on the GPU.
fn placement_of(mesh: &SceneMesh, instance: &Instance) -> Placement {
    let world_from_pivot =
        instance.world_from_mesh * DAffine3::from_translation(mesh.prepared.pivot());
    let [x, y, z] = rows_of(world_from_pivot);
    let (_, low) = split_position(world_from_pivot.translation);
    Placement {
        x,
        y,
        z,
        low,
        model_layer: u32::from(instance.channels) << CHANNEL_SHIFT | mesh.number() << 1,
    }
}
