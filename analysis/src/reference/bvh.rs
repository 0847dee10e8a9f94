//! The library's `f32` hierarchy, made safe for `f64` rays: it may offer too many candidates, and
//! never too few.

use std::time::Duration;

use glam::DVec3;
use obvhs::{
    BvhBuildParams,
    bvh2::{Bvh2, builder::build_bvh2},
    ray::RayHit,
};
use vsm::Bounds;
use vsm_compute::geometry::hierarchy::{aabb, foreign};

/// Boxes grow by this share of the whole, which is more than `f32` traversal can be off by.
const PADDING: f64 = 1e-6;

/// The points `origin + t × direction` for `t` from `start` to `end`.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
    pub start: f64,
    pub end: f64,
}

/// Whether any hit will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Nearest,
    Any,
}

/// It holds its boxes scaled into a ball of diameter one.
pub struct Bvh {
    tree: Bvh2,
    center: DVec3,
    scale: f64,
}

impl Bvh {
    pub fn new(boxes: &[Bounds]) -> Self {
        let whole = boxes.iter().copied().collect::<Bounds>().or_unit();
        let (center, scale) = (whole.center(), whole.diagonal().recip());
        let corner = |point: DVec3, padding: f64| ((point - center) * scale + padding).as_vec3();
        let boxes: Vec<_> = boxes
            .iter()
            .map(|bounds| aabb(corner(bounds.min, -PADDING), corner(bounds.max, PADDING)))
            .collect();
        let tree = build_bvh2(&boxes, BvhBuildParams::medium_build(), &mut Duration::default());
        Self { tree, center, scale }
    }

    /// `test` takes a box's index and the ray as far as it still matters, and returns a hit on it.
    pub fn trace<H>(
        &self,
        mut ray: Ray,
        search: Search,
        mut test: impl FnMut(usize, Ray) -> Option<(f64, H)>,
    ) -> Option<(f64, H)> {
        let (origin, speed) =
            ((ray.origin - self.center) * self.scale, ray.direction.length() * self.scale);
        let direction = ray.direction.normalize();
        // Starting near the boxes keeps the rounding small, however far off the origin is.
        let skipped = (-origin.dot(direction) - 1.0).max(ray.start * speed);
        let distance = |t: f64| (t * speed - skipped + PADDING) as f32;
        let start = foreign((origin + direction * skipped).as_vec3());
        let rough =
            obvhs::ray::Ray::new(start, foreign(direction.as_vec3()), 0.0, distance(ray.end));

        let mut found = None;
        let mut visit = |_: &obvhs::ray::Ray, leaf: usize| {
            let Some(hit) = test(self.tree.primitive_indices[leaf] as usize, ray) else {
                return f32::INFINITY;
            };
            ray.end = hit.0;
            found = Some(hit);
            if search == Search::Any { f32::NEG_INFINITY } else { distance(ray.end) }
        };
        match search {
            Search::Nearest => self.tree.ray_traverse(rough, &mut RayHit::none(), &mut visit),
            Search::Any => self.tree.ray_traverse_miss(rough, &mut visit),
        };
        found
    }
}
