//! A scene that changes: meshes, their instances, and what each frame's edits touched.

mod batch;
mod changes;
mod commit;
mod extent;
mod host;
mod posing;
mod store;
mod uploads;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use glam::DAffine3;
use hashbrown::HashSet;
use slotmap::{SlotMap, new_key_type};
use vsm_shaders::types::Placement;

use self::{
    batch::{VACANT, is_moving},
    extent::Extent,
    store::{MeshStore, StoredMesh},
    uploads::Uploads,
};
use crate::{
    Error, Result,
    geometry::{Bounds, Pose, PreparedMesh},
    gpu::{Bindings, Gpu},
};
pub use changes::{Changes, Revision};
pub use commit::REST_FRAMES;
pub use host::HostVertices;

new_key_type! {
    /// A mesh of a [`Scene`].
    pub struct MeshId;
    /// An instance of a [`Scene`].
    pub struct InstanceId;
}

/// The channels of an instance or a light, unless they are set.
pub const ALL_CHANNELS: u8 = u8::MAX;

/// A mesh, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// What it shows.
    pub mesh: MeshId,
    /// Where it stands. Mirroring and uneven scale are fine.
    pub world_from_mesh: DAffine3,
    /// A hidden instance is neither seen nor casts.
    pub visible: bool,
    /// Whether it casts shadows.
    pub casts: bool,
    /// A bit for each of eight channels. It casts for the lights that have one of them too.
    pub channels: u8,
}

impl Instance {
    /// A visible instance that casts.
    pub fn new(mesh: MeshId, world_from_mesh: DAffine3) -> Self {
        Self { mesh, world_from_mesh, visible: true, casts: true, channels: ALL_CHANNELS }
    }
}

/// A mesh of a [`Scene`], in its present pose.
#[derive(Debug)]
pub struct SceneMesh {
    /// Its geometry.
    pub prepared: Arc<PreparedMesh>,
    /// The pose that all of its instances share.
    pub pose: Pose,
    /// A box around it in that pose.
    pub bounds: Bounds,
    committed_bounds: Bounds,
    /// The vertices that the next commit takes from the host.
    host: Option<HostVertices>,
    /// How often it has changed its shape.
    pub(crate) shapes: u64,
    pub(crate) stored: StoredMesh,
    instances: HashSet<InstanceId>,
}

impl SceneMesh {
    fn triangles(&self) -> u64 {
        self.prepared.mesh().triangles.len() as u64
    }

    /// A number that no other mesh in the scene has, unless it has no triangles. They stay small.
    pub fn number(&self) -> u32 {
        self.stored.model.start
    }
}

/// An instance as the GPU has it.
#[derive(Clone, Copy, Debug)]
pub struct Caster<'a> {
    /// The instance.
    pub instance: &'a Instance,
    /// Its mesh.
    pub mesh: &'a SceneMesh,
    /// Whether it has moved or deformed lately.
    pub is_moving: bool,
    /// Its place in the `placements` buffer.
    pub slot: u32,
}

/// How much a scene holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SceneSize {
    /// The slots of the `placements` buffer that culling must look at.
    pub slots: u32,
    /// Whether their groups have boxes.
    pub has_groups: bool,
    /// The triangles of all the instances.
    pub triangles: u64,
    /// The triangles of all the meshes.
    pub distinct_triangles: u64,
}

struct Placed {
    instance: Instance,
    /// What the GPU has of it, as of the last commit.
    drawn: Option<Placement>,
    slot: Option<u32>,
    is_edited: bool,
    /// The commit in which it last moved or deformed.
    last_moved: u64,
    /// The commit that last took it to the GPU.
    last_placed: u64,
}

impl Placed {
    fn casts_now(&self) -> bool {
        self.drawn.is_some_and(|drawn| drawn != VACANT)
    }
}

/// Meshes and instances on the GPU. Edit it freely, then [`commit`](Self::commit) once a frame.
///
/// The CPU's cost follows the edits. An instance that moves or deforms is cached apart from the
/// static ones, and joins them again once it has rested for [`REST_FRAMES`] commits.
pub struct Scene {
    gpu: Gpu,
    store: MeshStore,
    meshes: SlotMap<MeshId, SceneMesh>,
    instances: SlotMap<InstanceId, Placed>,
    edited: Vec<InstanceId>,
    has_new_instances: bool,
    removed: Vec<Placed>,
    posed: HashSet<MeshId>,
    movers: HashSet<InstanceId>,
    /// The instances that are seen and cast nothing.
    bystanders: HashSet<InstanceId>,
    triangles: u64,
    distinct_triangles: u64,
    extent: Extent,
    changes: Changes,
    uploads: Uploads,
    bindings: Bindings,
}

impl Scene {
    /// An empty scene.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        static SCENES_MADE: AtomicU64 = AtomicU64::new(0);
        Ok(Self {
            gpu: gpu.clone(),
            store: MeshStore::new(gpu)?,
            meshes: SlotMap::default(),
            instances: SlotMap::default(),
            edited: Vec::new(),
            has_new_instances: false,
            removed: Vec::new(),
            posed: HashSet::new(),
            movers: HashSet::new(),
            bystanders: HashSet::new(),
            triangles: 0,
            distinct_triangles: 0,
            extent: Extent::new(),
            changes: Changes::new(SCENES_MADE.fetch_add(1, Ordering::Relaxed)),
            uploads: Uploads::new(gpu)?,
            bindings: Bindings::default(),
        })
    }

    /// Uploads a mesh, at rest. Add one twice to pose it in two ways.
    pub fn add_mesh(&mut self, prepared: impl Into<Arc<PreparedMesh>>) -> Result<MeshId> {
        let prepared = prepared.into();
        let pose = prepared.mesh().rig.rest_pose();
        let bounds = prepared.bounds_in(&pose);
        let mesh = SceneMesh {
            stored: self.store.insert(&self.gpu, &prepared, bounds)?,
            bounds,
            committed_bounds: bounds,
            host: None,
            shapes: 0,
            prepared,
            pose,
            instances: HashSet::new(),
        };
        self.distinct_triangles += mesh.triangles();
        Ok(self.meshes.insert(mesh))
    }

    /// Removes a mesh with all of its instances. Later meshes reuse its memory.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result<()> {
        let mesh = self.meshes.remove(id).ok_or(Error::NotInScene("mesh"))?;
        self.triangles -= mesh.triangles() * mesh.instances.len() as u64;
        self.distinct_triangles -= mesh.triangles();
        for id in mesh.instances {
            self.bystanders.remove(&id);
            self.removed.extend(self.instances.remove(id));
        }
        self.posed.remove(&id);
        self.store.remove(mesh.stored);
        Ok(())
    }

    /// Deforms a mesh, in all of its instances. Joints past those that it uses are ignored.
    pub fn set_pose(&mut self, id: MeshId, mut pose: Pose) -> Result<()> {
        let mesh = self.meshes.get_mut(id).ok_or(Error::NotInScene("mesh"))?;
        pose.joints.truncate(mesh.pose.joints.len());
        let fits = pose.joints.len() == mesh.pose.joints.len()
            && pose.morph_weights.len() == mesh.pose.morph_weights.len();
        Error::require(
            fits,
            "a pose needs a weight for each morph target and a transform for each joint",
        )?;
        Error::require(pose.to_floats().all(f32::is_finite), "a pose is not finite")?;
        if pose != mesh.pose {
            mesh.bounds = mesh.prepared.bounds_in(&pose);
            mesh.pose = pose;
            mesh.shapes += 1;
            self.posed.insert(id);
        }
        Ok(())
    }

    /// Adds an instance.
    pub fn add_instance(&mut self, instance: Instance) -> Result<InstanceId> {
        self.check(&instance)?;
        let id = self.instances.insert(Placed {
            instance,
            drawn: None,
            slot: None,
            is_edited: true,
            last_moved: 0,
            last_placed: 0,
        });
        self.meshes[instance.mesh].instances.insert(id);
        self.triangles += self.meshes[instance.mesh].triangles();
        self.edited.push(id);
        self.has_new_instances = true;
        Ok(id)
    }

    /// Removes an instance.
    pub fn remove_instance(&mut self, id: InstanceId) -> Result<()> {
        let placed = self.instances.remove(id).ok_or(Error::NotInScene("instance"))?;
        self.meshes[placed.instance.mesh].instances.remove(&id);
        self.triangles -= self.meshes[placed.instance.mesh].triangles();
        self.bystanders.remove(&id);
        self.removed.push(placed);
        Ok(())
    }

    /// Moves, hides or shows an instance, swaps its mesh, or sets whether it casts. An edit that
    /// changes nothing costs nothing.
    pub fn edit_instance(
        &mut self,
        id: InstanceId,
        edit: impl FnOnce(&mut Instance),
    ) -> Result<()> {
        let before = *self.instance(id).ok_or(Error::NotInScene("instance"))?;
        let mut after = before;
        edit(&mut after);
        if after == before {
            return Ok(());
        }
        self.check(&after)?;
        if after.mesh != before.mesh {
            self.meshes[before.mesh].instances.remove(&id);
            self.meshes[after.mesh].instances.insert(id);
            self.triangles -= self.meshes[before.mesh].triangles();
            self.triangles += self.meshes[after.mesh].triangles();
        }
        let placed = &mut self.instances[id];
        placed.instance = after;
        if !std::mem::replace(&mut placed.is_edited, true) {
            self.edited.push(id);
        }
        Ok(())
    }

    fn check(&self, instance: &Instance) -> Result<()> {
        self.mesh(instance.mesh).ok_or(Error::NotInScene("mesh"))?;
        Error::require(
            instance.world_from_mesh.as_affine3().is_finite(),
            "an instance's transform is not finite",
        )
    }

    /// A mesh, if it is in the scene.
    pub fn mesh(&self, id: MeshId) -> Option<&SceneMesh> {
        self.meshes.get(id)
    }

    /// An instance, if it is in the scene.
    pub fn instance(&self, id: InstanceId) -> Option<&Instance> {
        self.instances.get(id).map(|placed| &placed.instance)
    }

    /// Every instance that is not hidden, with its mesh.
    pub fn visible_instances(&self) -> impl Iterator<Item = (&Instance, &SceneMesh)> {
        let instances = self.instances.values().map(|placed| &placed.instance);
        instances
            .filter(|instance| instance.visible)
            .map(|instance| (instance, &self.meshes[instance.mesh]))
    }

    /// Every instance that casts, as of the last commit.
    pub fn casters(&self) -> impl Iterator<Item = Caster<'_>> {
        self.instances.values().filter_map(|placed| self.caster(placed))
    }

    /// Those of them that count as moving.
    pub fn movers(&self) -> impl Iterator<Item = Caster<'_>> {
        self.movers.iter().filter_map(|&id| self.caster(self.instances.get(id)?))
    }

    /// Every instance that is seen and casts nothing, as of the last commit.
    pub fn bystanders(&self) -> impl Iterator<Item = (&Instance, &SceneMesh)> {
        let instances = self.bystanders.iter().map(|&id| &self.instances[id].instance);
        instances.map(|instance| (instance, &self.meshes[instance.mesh]))
    }

    /// How much it holds.
    pub fn size(&self) -> SceneSize {
        SceneSize {
            slots: self.uploads.slot_count(),
            has_groups: self.uploads.has_groups(),
            triangles: self.triangles,
            distinct_triangles: self.distinct_triangles,
        }
    }

    fn caster<'a>(&'a self, placed: &'a Placed) -> Option<Caster<'a>> {
        let drawn = placed.drawn.zip(placed.slot).filter(|_| placed.casts_now());
        drawn.map(|(drawn, slot)| Caster {
            instance: &placed.instance,
            mesh: &self.meshes[placed.instance.mesh],
            is_moving: is_moving(drawn),
            slot,
        })
    }

    /// A box around everything visible, as of the last commit. It may lag when the scene shrinks.
    pub fn bounds(&self) -> Bounds {
        self.extent.bounds
    }

    /// What the last commit changed.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The scene's buffers, as of the last commit.
    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }

    /// The GPU memory that the meshes occupy.
    pub fn mesh_bytes(&self) -> u64 {
        self.store.used_bytes()
    }
}
