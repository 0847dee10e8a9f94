//! What shading needs to know of how a mesh's vertex normals relate to its facets.

use std::borrow::Cow;

use glam::{I8Vec3, Vec3};
use hashbrown::HashMap;
use vsm::Mesh;

/// Between these mean angles from a normal to its facets, in radians, a surface stops counting as
/// smooth. An icosahedron has 0.65, and a cube with shared normals 0.96.
const SMOOTH_ANGLES: [f32; 2] = [0.7, 0.87];

/// A triangle's unit normal, by its winding, and its area.
fn facet(mesh: &Mesh, triangle: [u32; 3]) -> (Vec3, f64) {
    let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
    let across = (b - a).cross(c - a);
    (across.normalize_or_zero().as_vec3(), 0.5 * across.length())
}

/// The triangles, wound so that their fronts are on the side of their normals. Many files wind
/// theirs either way. If the normals have little to do with the facets, they cannot tell the
/// front, and the file's winding stands.
pub(crate) fn wound_to_normals<'a>(mesh: &'a Mesh, normals: &[Vec3]) -> Cow<'a, [[u32; 3]]> {
    if normals.is_empty() {
        return (&mesh.triangles).into();
    }
    let alignment = |triangle: [u32; 3]| {
        let mean: Vec3 = triangle.iter().map(|&vertex| normals[vertex as usize]).sum();
        let (front, area) = facet(mesh, triangle);
        (front.dot(mean.normalize_or(front)), area)
    };
    let alignments: Vec<_> = mesh.triangles.iter().copied().map(alignment).collect();
    let area_over = |least: f32| -> f64 {
        alignments.iter().filter(|(cosine, _)| cosine.abs() >= least).map(|(_, area)| area).sum()
    };
    if area_over(0.7) < 0.8 * area_over(0.0) {
        return (&mesh.triangles).into();
    }
    let wind = |(&[a, b, c], &(cosine, _)): (&[u32; 3], &(f32, f64))| {
        if cosine < -0.5 { [a, c, b] } else { [a, b, c] }
    };
    mesh.triangles.iter().zip(&alignments).map(wind).collect()
}

/// The facets around a vertex, each turned to the side of its normal.
#[derive(Clone, Copy, Default)]
struct Fan {
    area: f64,
    /// The sum of their normals times their areas.
    normals: glam::DVec3,
    /// The normal that is furthest from the vertex's, and one minus their cosine.
    steepest: (Vec3, f32),
}

impl Fan {
    /// See [`facet_tilts`].
    fn tilt(&self, normal: Vec3) -> Vec3 {
        let angle = |cosine: f64| cosine.clamp(0.0, 1.0).acos() as f32;
        let mean = self.normals / self.area.max(f64::MIN_POSITIVE);
        // A card with bent normals, or a wide floor with a narrow bevel, is not curved.
        let curvature = 2.0 * angle(mean.length());
        let [smooth, sharp] = SMOOTH_ANGLES;
        let smoothness = (sharp - angle(mean.dot(normal.into()))) / (sharp - smooth);
        let (steepest, versine) = self.steepest;
        let tilt = angle((1.0 - versine).into()).min(curvature).min(smooth);
        steepest.reject_from_normalized(normal).normalize_or_zero()
            * (tilt * smoothness.clamp(0.0, 1.0)).tan()
    }
}

/// For each vertex of a smooth surface, what to add to its normal to get that of the steepest facet
/// around it, in 127ths. Shading hides the facets' shadow edges with it. Empty without normals.
pub(crate) fn facet_tilts(mesh: &Mesh, normals: &[Vec3]) -> Vec<I8Vec3> {
    // Vertices that a seam of the texture has split must agree, or the seam would show.
    let mut firsts = HashMap::with_capacity(normals.len());
    let weld = |(index, (position, normal)): (usize, (&Vec3, &Vec3))| {
        // Adding zero makes -0 and 0 the same.
        let key = [*position, *normal].map(|vector| (vector + 0.0).to_array().map(f32::to_bits));
        *firsts.entry(key).or_insert(index)
    };
    let welded: Vec<_> = mesh.positions.iter().zip(normals).enumerate().map(weld).collect();

    let mut fans = vec![Fan::default(); welded.len()];
    for &triangle in mesh.triangles.iter().filter(|_| !normals.is_empty()) {
        let (front, area) = facet(mesh, triangle);
        let longest = |[a, b, c]: [Vec3; 3]| a.distance(b).max(a.distance(c));
        let length = f64::from(longest(triangle.map(|vertex| mesh.positions[vertex as usize])));
        // The normal of a sliver, as at a sphere's pole, is only rounding.
        for vertex in triangle.into_iter().filter(|_| area > 1e-6 * length * length) {
            let fan = &mut fans[welded[vertex as usize]];
            let cosine = front.dot(normals[vertex as usize]);
            let (turned, versine) = (front * cosine.signum(), 1.0 - cosine.abs());
            fan.area += area;
            fan.normals += turned.as_dvec3() * area;
            if versine > fan.steepest.1 {
                fan.steepest = (turned, versine);
            }
        }
    }
    let tilt = |&first: &usize| (127.0 * fans[first].tilt(normals[first])).round().as_i8vec3();
    welded.iter().map(tilt).collect()
}

#[cfg(test)]
mod tests {
    use glam::vec3;
    use vsm_scenes::{Shape, Surface};

    use super::*;

    fn largest_tilt(shape: Shape) -> f32 {
        let surface = Surface::from(shape);
        let tilts = facet_tilts(&surface.mesh, &surface.vertices.normals);
        tilts.iter().map(|tilt| tilt.as_vec3().length() / 127.0).fold(0.0, f32::max)
    }

    #[test]
    fn only_a_curved_surface_has_a_tilt() {
        let rod = largest_tilt(Shape::of(|shape| shape.rod(Vec3::ZERO, Vec3::Y, 1.0)));
        assert!((rod.atan().to_degrees() - 22.5).abs() < 0.5, "{rod}");

        let bent = vec3(0.0, 0.8, 0.6);
        let card = Shape::of(|shape| shape.sheet(2, 2, |uv| (vec3(uv.x, 0.0, uv.y), bent)));
        assert_eq!(largest_tilt(card), 0.0);
    }
}
