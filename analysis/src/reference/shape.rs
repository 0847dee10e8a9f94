//! Rays against one posed mesh.
//!
//! The triangle test is that of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection".

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use vsm::{Bounds, Cutout, Mesh, Pose, TextureFilter};

use super::bvh::{Bvh, Ray, Search};

pub struct Shape {
    pub mesh: Arc<Mesh>,
    pub pose: Pose,
    pub bounds: Bounds,
    positions: Vec<DVec3>,
    bvh: Bvh,
}

impl Shape {
    pub fn new(mesh: Arc<Mesh>, pose: Pose, transform: DAffine3) -> Self {
        let positions: Vec<_> =
            mesh.posed(&pose).map(|point| transform.transform_point3(point)).collect();
        let around =
            |triangle: &[u32; 3]| Bounds::around(triangle.map(|vertex| positions[vertex as usize]));
        let boxes: Vec<_> = mesh.triangles.iter().map(around).collect();
        Self { bvh: Bvh::new(&boxes), bounds: boxes.into_iter().collect(), mesh, pose, positions }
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
        self.bvh.trace(ray, search, |triangle, ray| {
            let corners = self.corners(triangle).map(|corner| permute(corner - ray.origin));
            let [a, b, c] = corners.map(|corner| corner.xy() - shear * corner.z);
            let areas = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            if areas.min_element() < 0.0 && areas.max_element() > 0.0 {
                return None;
            }
            let weights = areas / areas.element_sum();
            let t = weights.dot(corners.map(|corner| corner.z).into()) / direction.z;
            let is_solid = |cutout| is_solid(cutout, self.mesh.triangles[triangle], weights);
            (t > ray.start && t < ray.end && self.mesh.cutout.as_ref().is_none_or(is_solid))
                .then_some((t, triangle))
        })
    }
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
