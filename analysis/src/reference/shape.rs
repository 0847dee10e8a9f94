//! Rays against one posed mesh.
//!
//! The triangle test is that of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection".

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use hashbrown::HashSet;
use vsm::{Bounds, Cutout, Mesh, Pose, TextureFilter};
use vsm_compute::geometry::hierarchy::{Hierarchy, Split};

use super::ray::{ROUNDING, Ray, Search};

pub struct Shape {
    pub mesh: Arc<Mesh>,
    pub pose: Pose,
    pub bounds: Bounds,
    positions: Vec<DVec3>,
    /// The triangle in each of the hierarchy's boxes.
    triangles: Vec<usize>,
    hierarchy: Hierarchy,
}

impl Shape {
    pub fn new(mesh: Arc<Mesh>, pose: Pose, transform: DAffine3) -> Self {
        let positions: Vec<_> =
            mesh.posed(&pose).map(|point| transform.transform_point3(point)).collect();
        let corners = |triangle: usize| mesh.triangles[triangle].map(|at| positions[at as usize]);
        // A ray that just misses a triangle would try each of its exact copies in turn.
        let mut distinct = HashSet::with_capacity(mesh.triangles.len());
        let is_new = |&triangle: &usize| {
            let given = mesh.triangles[triangle].map(|at| mesh.positions[at as usize]);
            let is_plain = mesh.cutout.is_none() && mesh.rig.is_rigid();
            !is_plain || distinct.insert(given.map(|corner| corner.to_array().map(f32::to_bits)))
        };
        let triangles: Vec<_> = (0..mesh.triangles.len()).filter(is_new).collect();
        drop(distinct);
        let boxes = triangles.iter().map(|&triangle| Bounds::around(corners(triangle)));
        let hierarchy = Hierarchy::new(boxes, Split::ByArea);
        Self { bounds: hierarchy.bounds(), mesh, pose, positions, triangles, hierarchy }
    }

    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.mesh.triangles[triangle].map(|vertex| self.positions[vertex as usize])
    }

    /// The ray's parameter at a hit, and the triangle.
    pub fn trace(&self, ray: Ray, search: Search) -> Option<(f64, usize)> {
        // Shears space so that the ray runs along an axis. Neighbouring triangles then work out
        // their shared edge from the same numbers, and no ray passes between them.
        let along = ray.direction.abs().max_position();
        let permute = |v: DVec3| DVec3::new(v[(along + 1) % 3], v[(along + 2) % 3], v[along]);
        let direction = permute(ray.direction);
        let shear = direction.xy() / direction.z;
        ray.trace(&self.hierarchy, search, |index, ray| {
            let triangle = self.triangles[index];
            let corners = self.corners(triangle).map(|corner| permute(corner - ray.origin));
            let [a, b, c] = corners.map(|corner| corner.xy() - shear * corner.z);
            let areas = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            if areas.min_element() < 0.0 && areas.max_element() > 0.0 {
                return None;
            }
            let weights = areas / areas.element_sum();
            let (t, error) = meet_plane(self.corners(triangle), ray);
            let is_solid = |cutout| is_solid(cutout, self.mesh.triangles[triangle], weights);
            (t - error > ray.start && t < ray.end && self.mesh.cutout.as_ref().is_none_or(is_solid))
                .then_some((t, triangle))
        })
    }
}

/// The ray's parameter at a triangle's plane, and its rounding error. Both are free of the
/// triangle's size if it lies along the axes, as wide ground does.
fn meet_plane(corners: [DVec3; 3], ray: Ray) -> (f64, f64) {
    let mut edges = [0, 1, 2].map(|corner| corners[(corner + 1) % 3] - corners[corner]);
    // The two long edges of a sliver are too nearly parallel to tell its normal.
    edges.sort_unstable_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let ([u, v, _], to_corner) = (edges, corners[0] - ray.origin);
    let (normal, terms) = (u.cross(v), (u.yzx() * v.zxy()).abs() + (u.zxy() * v.yzx()).abs());
    let approach = normal.dot(ray.direction);
    let error = terms.dot(ROUNDING * to_corner.abs()) + normal.abs().dot(ray.origin_error);
    (normal.dot(to_corner) / approach, error / approach.abs())
}

fn is_solid(cutout: &Cutout, triangle: [u32; 3], weights: DVec3) -> bool {
    let corner = |i: usize| {
        cutout.uvs[triangle[i] as usize].extend(cutout.factors[triangle[i] as usize]).as_dvec3()
    };
    let blend = corner(0) * weights.x + corner(1) * weights.y + corner(2) * weights.z;
    let point = blend.xy() * cutout.map.size.as_dvec2() - 0.5;
    let point = match cutout.map.filter {
        TextureFilter::Linear => point,
        TextureFilter::Nearest => (point + 0.5).floor(),
    };
    let (first, DVec2 { x: right, y: down }) = (point.floor().as_i64vec2(), point - point.floor());
    let row = |y: i64| {
        f64::from(cutout.map.texel(first.x, y)) * (1.0 - right)
            + f64::from(cutout.map.texel(first.x + 1, y)) * right
    };
    (row(first.y) * (1.0 - down) + row(first.y + 1) * down) / 255.0 * blend.z
        >= f64::from(cutout.threshold())
}
