//! Rays against a whole scene.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use hashbrown::HashMap;
use rayon::prelude::*;
use vsm::{Bounds, MeshId, Scene, SceneMesh};

use super::{
    bvh::{Bvh, Ray, Search},
    shape::Shape,
};

/// A shadow ray starts a small step along itself, so that faces which coincide with its own but for
/// the rounding of their vertices do not count. The step is the lesser of these shares of the
/// scene's size and of the size of the object that it leaves.
const STEP_OF_SCENE: f64 = 1e-6;
const STEP_OF_OBJECT: f64 = 1e-4;

struct Placed {
    shape: Arc<Shape>,
    shape_from_world: DAffine3,
    /// Those in which it casts.
    channels: u8,
    size: f64,
}

/// A point that a ray found.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    /// Where it is.
    pub position: DVec3,
    /// The unit geometric normal, turned toward the ray.
    pub normal: DVec3,
    first_step: f64,
}

/// A scene as it stood at one moment, ready for rays. It needs no GPU, and any thread can use it.
pub struct Tracer {
    shapes: HashMap<MeshId, Arc<Shape>>,
    placed: Vec<Placed>,
    bvh: Bvh,
    size: f64,
}

impl Tracer {
    /// Reuses what it can of an earlier tracer.
    pub fn new(scene: &Scene, earlier: Option<&Self>) -> Self {
        let instances = || {
            scene.visible_instances().filter(|(_, mesh)| !mesh.prepared.mesh().triangles.is_empty())
        };
        let build = |mesh: &SceneMesh, transform| {
            Arc::new(Shape::new(mesh.prepared.mesh().clone(), mesh.pose.clone(), transform))
        };
        let shape = |(id, mesh): (MeshId, &SceneMesh)| {
            let kept = earlier.and_then(|earlier| earlier.shapes.get(&id));
            let kept = kept.filter(|shape| {
                Arc::ptr_eq(&shape.mesh, mesh.prepared.mesh()) && shape.pose == mesh.pose
            });
            (id, kept.cloned().unwrap_or_else(|| build(mesh, DAffine3::IDENTITY)))
        };
        let meshes: HashMap<_, _> =
            instances().map(|(instance, mesh)| (instance.mesh, mesh)).collect();
        let shapes = HashMap::from_iter(
            Vec::from_iter(meshes).into_par_iter().map(shape).collect::<Vec<_>>(),
        );

        let place = |(instance, mesh): (&vsm::Instance, &SceneMesh)| {
            let linear = instance.world_from_mesh.matrix3;
            // A ray cannot be taken into the space of an instance that is scaled flat.
            let is_flat = linear.determinant().abs()
                <= 1e-12 * (linear.abs() * DVec3::ONE).max_element().powi(3);
            let (shape, world_from_shape) = match is_flat {
                true => (build(mesh, instance.world_from_mesh), DAffine3::IDENTITY),
                false => (shapes[&instance.mesh].clone(), instance.world_from_mesh),
            };
            let bounds = shape.bounds.transformed(world_from_shape);
            let shape_from_world = world_from_shape.inverse();
            (
                Placed {
                    shape,
                    shape_from_world,
                    channels: instance.channels * u8::from(instance.casts),
                    size: bounds.diagonal(),
                },
                bounds,
            )
        };
        let (placed, boxes): (Vec<_>, Vec<_>) = instances().map(place).unzip();
        Self { bvh: Bvh::new(&boxes), size: Bounds::from_iter(boxes).diagonal(), shapes, placed }
    }

    fn trace(&self, ray: Ray, search: Search, channels: u8) -> Option<(f64, (&Placed, usize))> {
        self.bvh.trace(ray, search, |index, ray| {
            let placed = Some(&self.placed[index])
                .filter(|placed| placed.channels & channels != 0 || search == Search::Nearest)?;
            let local = Ray {
                origin: placed.shape_from_world.transform_point3(ray.origin),
                direction: placed.shape_from_world.transform_vector3(ray.direction),
                ..ray
            };
            placed.shape.trace(local, search).map(|(t, triangle)| (t, (placed, triangle)))
        })
    }

    /// The first surface along a unit direction, from `start` on.
    pub fn first_surface(
        &self,
        origin: DVec3,
        direction: DVec3,
        start: f64,
    ) -> Option<SurfacePoint> {
        let (t, (placed, triangle)) =
            self.trace(Ray { origin, direction, start, end: f64::INFINITY }, Search::Nearest, 0)?;
        let [a, b, c] = placed.shape.corners(triangle);
        let normal = (placed.shape_from_world.matrix3.transpose() * (b - a).cross(c - a))
            .normalize_or(direction);
        Some(SurfacePoint {
            position: origin + direction * t,
            normal: normal * -normal.dot(direction).signum(),
            first_step: (STEP_OF_SCENE * self.size).min(STEP_OF_OBJECT * placed.size),
        })
    }

    /// Whether the point's side of its surface sees as far as `end` along a direction, past all
    /// that casts in `channels`.
    pub fn sees(&self, point: &SurfacePoint, direction: DVec3, end: f64, channels: u8) -> bool {
        let ray = Ray { origin: point.position, direction, start: point.first_step, end };
        point.normal.dot(direction) > 0.0 && self.trace(ray, Search::Any, channels).is_none()
    }
}
