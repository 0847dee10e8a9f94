//! Bounding volume hierarchies, built by the `obvhs` library.
//!
//! `obvhs` takes any of several versions of glam, and in a project that already has another than
//! ours, it takes that one. So vectors cross to it and back as arrays.

use glam::Vec3;
use obvhs::aabb::Aabb;

/// One of our vectors as one of `obvhs`'s.
pub fn foreign<V: From<[f32; 3]>>(vector: Vec3) -> V {
    vector.to_array().into()
}

/// The box between two corners.
pub fn aabb(min: Vec3, max: Vec3) -> Aabb {
    Aabb::new(foreign(min), foreign(max))
}
