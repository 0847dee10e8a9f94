//! Rays against a whole scene.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use vsm::{MeshId, Scene, SceneMesh};
use vsm_compute::geometry::hierarchy::{Hierarchy, Split};

use super::{
    ray::{ROUNDING, Ray, Search},
    shape::Shape,
};

/// A shadow ray starts a small step along itself, so that faces which coincide with its own but for
/// the rounding of their vertices do not count. The step is the least of these shares: of the
/// scene's size, of the size of the object that it leaves, of the distance from which the point was
/// seen, and of its pixel. The last two keep it small on wide ground.
const STEP_OF_SCENE: f64 = 1e-6;
const STEP_OF_OBJECT: f64 = 1e-4;
const STEP_OF_DISTANCE: f64 = 1e-4;
const STEP_OF_PIXEL: f64 = 0.05;

struct Placed {
    shape: Arc<Shape>,
    origin: DVec3,
    shape_from_world: DMat3,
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
    /// The position again, as the ray's origin and the way from there. Far from the world's origin
    /// their sum would be too coarse.
    parts: [DVec3; 2],
    first_step: f64,
}

impl SurfacePoint {
    /// The same point, shown by a pixel that is so wide there.
    pub(super) fn in_pixel(self, width: f64) -> Self {
        Self { first_step: self.first_step.min(STEP_OF_PIXEL * width), ..self }
    }
}

/// A scene as it stood at one moment, ready for rays. It needs no GPU, and any thread can use it.
pub struct Tracer {
    shapes: HashMap<MeshId, Arc<Shape>>,
    placed: Vec<Placed>,
    hierarchy: Hierarchy,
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
            let shape_from_world = world_from_shape.matrix3.inverse();
            (
                Placed {
                    shape,
                    origin: world_from_shape.translation,
                    shape_from_world,
                    channels: instance.channels * u8::from(instance.casts),
                    size: bounds.diagonal(),
                },
                bounds,
            )
        };
        // A ray that just misses an instance would try each of its exact copies in turn.
        let mut distinct = HashSet::new();
        let is_new = |(instance, _): &(&vsm::Instance, _)| {
            let transform = instance.world_from_mesh.to_cols_array().map(f64::to_bits);
            distinct.insert((instance.mesh, transform, instance.casts, instance.channels))
        };
        let (placed, boxes): (Vec<_>, Vec<_>) = instances().filter(is_new).map(place).unzip();
        let hierarchy = Hierarchy::new(boxes, Split::ByArea);
        Self { size: hierarchy.bounds().diagonal(), shapes, placed, hierarchy }
    }

    /// The ray starts from the sum of `base` and `offset`.
    fn trace(
        &self,
        [base, offset]: [DVec3; 2],
        direction: DVec3,
        [start, end]: [f64; 2],
        search: Search,
        channels: u8,
    ) -> Option<(f64, (&Placed, usize))> {
        let origin_error = ROUNDING * (base.abs() + offset.abs());
        let ray = Ray { origin: base + offset, direction, start, end, origin_error };
        ray.trace(&self.hierarchy, search, |index, ray| {
            let placed = Some(&self.placed[index])
                .filter(|placed| placed.channels & channels != 0 || search == Search::Nearest)?;
            let (matrix, base) = (placed.shape_from_world, base - placed.origin);
            let local = Ray {
                origin: matrix * (base + offset),
                direction: matrix * direction,
                origin_error: ROUNDING * (matrix.abs() * (base.abs() + offset.abs())),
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
        let (t, (placed, triangle)) = self.trace(
            [origin, DVec3::ZERO],
            direction,
            [start, f64::INFINITY],
            Search::Nearest,
            0,
        )?;
        let [a, b, c] = placed.shape.corners(triangle);
        let normal =
            (placed.shape_from_world.transpose() * (b - a).cross(c - a)).normalize_or(direction);
        Some(SurfacePoint {
            position: origin + direction * t,
            normal: normal * -normal.dot(direction).signum(),
            parts: [origin, direction * t],
            first_step: (STEP_OF_SCENE * self.size)
                .min(STEP_OF_OBJECT * placed.size)
                .min(STEP_OF_DISTANCE * t),
        })
    }

    /// Whether the point's side of its surface sees as far as `end` along a direction, past all
    /// that casts in `channels`.
    pub fn sees(&self, point: &SurfacePoint, direction: DVec3, end: f64, channels: u8) -> bool {
        let span = [point.first_step, end];
        point.normal.dot(direction) > 0.0
            && self.trace(point.parts, direction, span, Search::Any, channels).is_none()
    }
}
