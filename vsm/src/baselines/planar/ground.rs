//! Finding the plane that planar shadows fall on.

use glam::{DVec3, I64Vec3};
use hashbrown::HashMap;
use vsm_compute::{
    geometry::Mesh,
    scene::{MeshId, Revision, Scene},
};

use crate::Plane;

/// A triangle is level if its normal is this close to the vertical, in radians.
const LEVEL: f64 = 2e-3;
/// Surfaces this close, as a share of the scene's size, are one.
const SAME_HEIGHT: f64 = 1e-6;
/// Areas this close, as a share, are a tie.
const SAME_AREA: f64 = 1e-3;

/// A height, and the area that lies level there.
type Flat = (f64, f64);

/// The scene's largest level surface, found again only when the static casters change.
#[derive(Default)]
pub(super) struct GroundFinder {
    /// For each mesh and each direction that is up in it, its flats in its own units.
    flats: HashMap<(MeshId, I64Vec3), Vec<Flat>>,
    found: Option<(Revision, Plane)>,
}

impl GroundFinder {
    pub fn ground(&mut self, scene: &Scene) -> Plane {
        let changes = scene.changes();
        match self.found {
            Some((seen, plane)) if changes.are_none_static_since(seen) => plane,
            _ => {
                let plane = Plane { point: DVec3::Y * self.height(scene), normal: DVec3::Y };
                self.found.insert((changes.revision, plane)).1
            }
        }
    }

    /// The topmost on a tie. With no level surface at all, the scene's bottom.
    fn height(&mut self, scene: &Scene) -> f64 {
        let (mut known, mut all) = (std::mem::take(&mut self.flats), Vec::new());
        for (instance, mesh) in
            scene.visible_instances().filter(|(_, mesh)| mesh.prepared.mesh().rig.is_rigid())
        {
            let linear = instance.world_from_mesh.matrix3;
            let Some(up) = linear.row(1).try_normalize() else { continue };
            let key = (instance.mesh, (up * 1e6).round().as_i64vec3());
            let flats = self.flats.entry(key).or_insert_with(|| {
                known.remove(&key).unwrap_or_else(|| flats_of(mesh.prepared.mesh(), up))
            });
            let (u, v) = up.any_orthonormal_pair();
            let (rise, growth) = (linear.row(1).length(), (linear * u).cross(linear * v).length());
            all.extend(flats.iter().map(|(height, area)| {
                (height * rise + instance.world_from_mesh.translation.y, area * growth)
            }));
        }
        let bounds = scene.bounds().or_unit();
        let all = merged(all, SAME_HEIGHT * bounds.diagonal());
        let largest = all.iter().map(|flat| flat.1).fold(0.0, f64::max);
        all.iter()
            .rfind(|flat| flat.1 >= largest * (1.0 - SAME_AREA))
            .map_or(bounds.min.y, |flat| flat.0)
    }
}

fn flats_of(mesh: &Mesh, up: DVec3) -> Vec<Flat> {
    let flat = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
        let normal = 0.5 * (b - a).cross(c - a);
        (normal.cross(up).length() < LEVEL * normal.length())
            .then(|| (up.dot(a + b + c) / 3.0, normal.length()))
    };
    merged(
        mesh.triangles.iter().filter_map(flat).collect(),
        SAME_HEIGHT * mesh.bounds().or_unit().diagonal(),
    )
}

/// From the lowest up, with those joined that are within `tolerance` of their neighbours.
fn merged(mut flats: Vec<Flat>, tolerance: f64) -> Vec<Flat> {
    flats.sort_by(|a, b| a.0.total_cmp(&b.0));
    let join = |run: &[Flat]| {
        let area: f64 = run.iter().map(|flat| flat.1).sum();
        (run[0].0 + run.iter().map(|flat| (flat.0 - run[0].0) * flat.1).sum::<f64>() / area, area)
    };
    flats.chunk_by(|a, b| b.0 - a.0 <= tolerance).map(join).collect()
}
