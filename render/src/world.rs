//! What there is to draw.

use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec3;
use hashbrown::HashMap;
use rayon::prelude::*;
use vsm::{Error, Gpu, Instance, InstanceId, Lamp, MeshId, PreparedMesh, Result};
use vsm_compute::gpu::tracy;
use vsm_scenes::{Playback, Surface};

use crate::camera::CameraPass;

/// A lamp, with what only shading needs of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LitLamp {
    /// All that its shadows need.
    pub lamp: Lamp,
    /// Its light on a surface that faces it. For a local light: at the end of its range, if it did
    /// not fade there.
    pub color: Vec3,
    /// For a spot, the angle from its axis at which it starts to fade.
    pub inner_angle: f64,
}

/// The library's scene, with what the camera needs to draw each of its meshes.
pub struct World {
    /// Edit instances and poses here. The camera pass follows.
    pub scene: vsm::Scene,
    /// Every light but the first sun. Edit them freely between frames.
    pub lamps: Vec<LitLamp>,
    /// The first sun's colour, at most white.
    pub sun_tint: Vec3,
    pub(crate) camera_pass: CameraPass,
}

impl World {
    /// An empty world.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            scene: vsm::Scene::new(gpu)?,
            lamps: Vec::new(),
            sun_tint: Vec3::ONE,
            camera_pass: CameraPass::new(gpu)?,
        })
    }

    /// Uploads a surface for both the camera and the shadows.
    pub fn add_surface(&mut self, surface: &Surface) -> Result<MeshId> {
        self.add_prepared(surface, Arc::new(PreparedMesh::new(surface.mesh.clone())?))
    }

    fn add_prepared(&mut self, surface: &Surface, prepared: Arc<PreparedMesh>) -> Result<MeshId> {
        let id = self.scene.add_mesh(prepared)?;
        if let Some(mesh) = self.scene.mesh(id).filter(|_| !surface.mesh.triangles.is_empty()) {
            self.camera_pass.add_surface(id, mesh.number(), surface)?;
        }
        Ok(id)
    }

    /// Removes a surface with all of its instances.
    pub fn remove_surface(&mut self, id: MeshId) -> Result<()> {
        self.camera_pass.remove_surface(id);
        self.scene.remove_mesh(id)
    }
}

/// A world that shows a loaded scene.
pub struct Stage {
    /// The world.
    pub world: World,
    /// The mesh of each of the scene's surfaces.
    pub meshes: Vec<MeshId>,
    /// The instance of each of the scene's objects.
    pub instances: Vec<InstanceId>,
}

impl Stage {
    /// Uploads a scene as it stands in `playback`. `progress` hears of the share that is prepared.
    pub fn new(
        gpu: &Gpu,
        scene: &vsm_scenes::Scene,
        playback: &Playback,
        progress: &(dyn Fn(f32) + Sync),
    ) -> Result<Self> {
        let _zone = tracy::zone("upload");
        let key = |surface: &Surface| Arc::as_ptr(&surface.mesh).addr();
        let distinct: HashMap<_, _> = scene.surfaces.iter().map(key).zip(0..).collect();
        let work = |&index: &usize| (scene.surfaces[index].mesh.triangles.len() + 1) as f32;
        let (done, all) = (Mutex::new(0.0), distinct.values().map(work).sum::<f32>());
        let prepare = |(key, index): (usize, usize)| {
            let (mesh, share) = (scene.surfaces[index].mesh.clone(), work(&index) / all);
            let advance = |step: f32| {
                let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
                *done += step * share;
                progress(*done);
            };
            Ok((
                key,
                Arc::new(PreparedMesh::with_progress(mesh, advance).map_err(blame(scene, index))?),
            ))
        };
        let prepared: Result<Vec<_>> =
            Vec::from_iter(distinct).into_par_iter().map(prepare).collect();
        let (prepared, mut world) = (HashMap::<_, _>::from_iter(prepared?), World::new(gpu)?);

        let mut meshes = Vec::new();
        for (index, surface) in scene.surfaces.iter().enumerate() {
            meshes.push(
                world
                    .add_prepared(surface, prepared[&key(surface)].clone())
                    .map_err(blame(scene, index))?,
            );
            world
                .scene
                .set_pose(meshes[index], playback.pose(scene, index))
                .map_err(blame(scene, index))?;
        }
        let add = |(index, object): (usize, &vsm_scenes::Object)| {
            let instance = Instance {
                visible: playback.is_visible(object.node),
                ..Instance::new(meshes[object.surface], playback.world_from_object(scene, index))
            };
            world.scene.add_instance(instance).map_err(blame(scene, object.surface))
        };
        let instances = scene.objects.iter().enumerate().map(add).collect::<Result<_>>()?;
        Ok(Self { world, meshes, instances })
    }

    /// Moves and deforms whatever `playback` drives.
    pub fn follow(&mut self, scene: &vsm_scenes::Scene, playback: &Playback) -> Result<()> {
        self.update(
            scene,
            playback,
            playback.driven_surfaces().iter().copied(),
            playback.driven_objects().iter().copied(),
        )
    }

    /// Moves and deforms everything, as is needed when another playback takes over.
    pub fn pose(&mut self, scene: &vsm_scenes::Scene, playback: &Playback) -> Result<()> {
        self.update(scene, playback, 0..self.meshes.len(), 0..self.instances.len())
    }

    fn update(
        &mut self,
        scene: &vsm_scenes::Scene,
        playback: &Playback,
        surfaces: impl Iterator<Item = usize>,
        objects: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let _zone = tracy::zone("update");
        for surface in surfaces {
            self.world
                .scene
                .set_pose(self.meshes[surface], playback.pose(scene, surface))
                .map_err(blame(scene, surface))?;
        }
        for object in objects {
            let transform = playback.world_from_object(scene, object);
            let vsm_scenes::Object { node, surface, .. } = scene.objects[object];
            self.world
                .scene
                .edit_instance(self.instances[object], |instance| {
                    (instance.world_from_mesh, instance.visible) =
                        (transform, playback.is_visible(node))
                })
                .map_err(blame(scene, surface))?;
        }
        Ok(())
    }
}

/// Puts the name of a surface's mesh before an error.
fn blame(scene: &vsm_scenes::Scene, surface: usize) -> impl Fn(Error) -> Error {
    move |error| Error::Invalid(format!("{}: {error}", scene.describe_surface(surface)))
}
