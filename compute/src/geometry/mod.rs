//! Geometry on the CPU.

mod bounds;
mod camera;
mod clusters;
mod detail;
pub mod hierarchy;
mod lens;
mod mesh;
mod prepared;
mod rig;
mod slab;
mod spatial;

pub use bounds::Bounds;
pub use camera::Camera;
pub use lens::{DepthOrder, Lens};
pub use mesh::{AlphaMap, Cutout, Mesh, TextureFilter, Wrap};
pub use prepared::PreparedMesh;
pub use rig::{Influences, Pose, Rig};
pub(crate) use slab::sorted;
pub(crate) use spatial::sort_into_runs;

use glam::{DAffine3, DVec3, Vec3, Vec4};

/// A position as the sum of two `f32` vectors. Differences of such pairs stay precise on the GPU.
pub fn split_position(position: DVec3) -> (Vec3, Vec3) {
    let high = position.as_vec3();
    (high, (position - high.as_dvec3()).as_vec3())
}

/// The three rows of a transform, as shaders take it.
pub fn rows_of(transform: DAffine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| transform.matrix3.row(row).extend(transform.translation[row]).as_vec4())
}
