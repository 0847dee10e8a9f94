//! Tells when a triangle is too large for the rasteriser to place it.
//!
//! The rasteriser gets each corner as an `f32` in the camera's frame. On ground a million units wide
//! that moves the whole surface by a tenth of a unit, and the shadows on it too. Rays do not.

use glam::UVec2;
use vsm::{Camera, Instance, Mesh, SceneMesh};

/// A pixel counts as at least this many radians wide, so that large images keep the rasteriser.
const FINEST_PIXEL: f64 = 1e-3;

/// The longest edges of a mesh's triangles.
#[derive(Clone, Copy, Default)]
pub struct EdgeLengths {
    /// That of a quarter of them is no longer.
    fine: f64,
    longest: f64,
}

impl EdgeLengths {
    pub fn of(mesh: &Mesh) -> Self {
        let longest_edge = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
            a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
        };
        let squares = || mesh.triangles.iter().map(longest_edge);
        Self {
            fine: lower_quartile(squares().step_by(mesh.triangles.len() / 256 + 1)).sqrt(),
            longest: squares().fold(0.0, f64::max).sqrt(),
        }
    }
}

/// Whether rounding may move some surface by over a pixel. An eye that all but touches a surface
/// counts as no nearer than the scene's details are large, so that brushing a wall changes nothing.
pub(super) fn exceeds_a_pixel(
    scene: &vsm::Scene,
    edges_of: impl Fn(&Instance) -> EdgeLengths,
    camera: &Camera,
    size: UVec2,
) -> bool {
    let scale = |instance: &Instance| {
        let linear = instance.world_from_mesh.matrix3;
        [linear.x_axis, linear.y_axis, linear.z_axis]
            .map(|axis| axis.length())
            .into_iter()
            .fold(0.0, f64::max)
    };
    let sample = scene.visible_instances().take(256);
    let detail =
        lower_quartile(sample.map(|(instance, _)| edges_of(instance).fine * scale(instance)));
    let reach = camera.footprint(size).max(FINEST_PIXEL) / f64::from(f32::EPSILON);
    let is_misplaced = |(instance, mesh): (&Instance, &SceneMesh)| {
        let longest = edges_of(instance).longest * scale(instance);
        let distance = || {
            let bounds = mesh.bounds.transformed(instance.world_from_mesh);
            camera.eye.distance(camera.eye.max(bounds.min).min(bounds.max))
        };
        longest > reach * detail
            && longest > reach * camera.fixed_distance().unwrap_or_else(distance)
    };
    scene.visible_instances().any(is_misplaced)
}

/// Of the values above zero. Zero if there are none.
fn lower_quartile(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.filter(|&value| value > 0.0).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 4).copied().unwrap_or(0.0)
}
