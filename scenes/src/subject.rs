//! The part of a scene that is worth looking at: all but stray objects far away, and very wide ground.

use glam::DVec3;
use rayon::prelude::*;
use vsm_compute::geometry::Bounds;

use crate::{Playback, Scene};

/// A part is left out if it reaches this many times as far from the middle as all nearer ones. In a
/// picture that held it, those would be a few pixels wide.
const GAP: f64 = 100.0;

impl Playback {
    /// The box around the scene's subject. For most scenes that is `whole`, their [`Self::bounds`].
    pub fn subject(&self, scene: &Scene, whole: Bounds) -> Bounds {
        // One mesh may hold it all, as in an OBJ file.
        let of_surface = |surface: usize| {
            let mesh = &scene.surfaces[surface].mesh;
            let corners: Vec<_> = mesh.posed(&self.pose(scene, surface)).collect();
            let around =
                |triangle: &[u32; 3]| Bounds::around(triangle.map(|at| corners[at as usize]));
            cluster(mesh.triangles.iter().map(around))
        };
        let surfaces: Vec<_> = (0..scene.surfaces.len()).into_par_iter().map(of_surface).collect();
        let of_object = |(index, object): (usize, &crate::Object)| {
            let bounds = surfaces[object.surface].transformed(self.world_from_object(scene, index));
            (self.is_visible(object.node) && !bounds.is_empty()).then_some(bounds)
        };
        let objects: Vec<_> = scene.objects.par_iter().enumerate().filter_map(of_object).collect();
        let subject = cluster(objects.iter().copied());
        let is_lost_in_whole =
            subject.diagonal() > 0.0 && 8.0 * subject.diagonal() < whole.diagonal();
        if is_lost_in_whole { subject } else { whole }
    }
}

/// The box around the nearer half of the parts, and around the others up to the first [`GAP`].
fn cluster(parts: impl Iterator<Item = Bounds> + Clone) -> Bounds {
    // On a tie, the origin decides.
    let median_along = |axis: usize| {
        let mut centers: Vec<_> = parts.clone().map(|part| part.center()[axis]).collect();
        centers.extend(centers.len().is_multiple_of(2).then_some(0.0));
        median(&mut centers)
    };
    let median_point = DVec3::from([0, 1, 2].map(median_along));
    // That point may lie between two clusters, so the part nearest to it is the middle.
    let by_reach = |a: &Bounds, b: &Bounds| {
        a.farthest_from(median_point).total_cmp(&b.farthest_from(median_point))
    };
    let Some(middle) = parts.clone().min_by(by_reach) else { return Bounds::EMPTY };

    let mut reaches: Vec<_> =
        parts.clone().map(|part| part.farthest_from(middle.center())).collect();
    let mut radius = median(&mut reaches);
    let within = |limit: f64| reaches.iter().copied().filter(move |&reach| reach <= limit);
    while let Some(wider) = within(GAP * radius).reduce(f64::max).filter(|&wider| wider > radius) {
        radius = wider;
    }
    parts.filter(|part| part.farthest_from(middle.center()) <= radius).collect()
}

/// The lower one, of an even count. There must be a value.
fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp).1
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, dvec3};

    use super::*;
    use crate::Shape;

    fn subject_size(shapes: Vec<(Shape, f64)>) -> DVec3 {
        let mut scene = Scene::default();
        for (shape, x) in shapes {
            scene.add(shape, DAffine3::from_translation(x * DVec3::X));
        }
        let playback = Playback::new(&scene, None);
        2.0 * playback.subject(&scene, playback.bounds(&scene)).half_size()
    }

    #[test]
    fn only_what_would_dwarf_the_rest_is_left_out() {
        let cube = || Shape::of(|shape| shape.block([0.0; 3], [1.0; 3]));
        let ground = |width| (Shape::of(|shape| shape.ground(width)), 0.0);
        let joined = Shape::of(|shape| shape.block([0.0; 3], [1.0; 3]).ground(1e6));
        for (shapes, size) in [
            (vec![ground(40.0), (cube(), 0.0)], dvec3(40.0, 1.0, 40.0)),
            (vec![ground(40.0), (cube(), 0.0), (cube(), -1e9)], dvec3(40.0, 1.0, 40.0)),
            (vec![ground(1e6), (cube(), 0.0), (cube(), 3.0)], dvec3(4.0, 1.0, 1.0)),
            (vec![(cube(), -1e9), (cube(), 0.0)], DVec3::ONE),
            (vec![(joined, 0.0)], DVec3::ONE),
            ([0.0, 2.0, 99.0, 4999.0].map(|x| (cube(), x)).into(), dvec3(5000.0, 1.0, 1.0)),
        ] {
            assert_eq!(subject_size(shapes), size);
        }
    }
}
