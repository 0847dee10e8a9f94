//! Cuts a face into triangles.

mod crossings;
mod edge;
mod monotone;

use earcut::Earcut;
use glam::{DVec2, DVec3};

/// A convex face of up to so many corners becomes a fan, as in other programs.
const SMALL_FACE: usize = 32;
/// A face counts as convex if no more than this share of it folds back: rounding makes small dents.
const FOLDED_SHARE: f64 = 1e-6;
/// Clipping ears makes the fewest slivers, but takes quadratic time on a face with many spikes.
const MOST_EARS: usize = 4096;
/// Clipping ears takes up to cubic time on an outline that crosses itself all along. One with more
/// crossings than this has no clear inside, and only so many of its corners decide its shape.
const MOST_CROSSINGS: usize = 32;
const TANGLE_CORNERS: usize = 512;

/// Gives `emit` the n - 2 triangles of an outline of n corners, as indices into it.
pub(super) fn triangulate(outline: &[DVec3], mut emit: impl FnMut([usize; 3])) {
    let count = outline.len();
    if count == 3 {
        return emit([0, 1, 2]);
    }
    let area = |[a, b, c]: [usize; 3]| (outline[b] - outline[a]).cross(outline[c] - outline[a]);
    let fan = || (1..count - 1).map(|corner| [0, corner, corner + 1]);
    let normal: DVec3 = fan().map(area).sum();
    // Triangles with the outline as their border cover the face exactly if none folds back.
    let folded = |triangle| (-area(triangle).dot(normal)).max(0.0);
    if count <= SMALL_FACE {
        if fan().all(|triangle| folded(triangle) == 0.0) {
            return fan().for_each(emit);
        }
    } else {
        let mut all_folded = 0.0;
        halve(0, count - 1, &mut |triangle| all_folded += folded(triangle));
        if all_folded <= FOLDED_SHARE * normal.length_squared() {
            return halve(0, count - 1, &mut emit);
        }
    }

    // Dropping an axis keeps the coordinates exact, so corners that are in line stay so.
    let axis = normal.abs().max_position();
    // Mirrored if need be, the outline runs counter-clockwise.
    let flat = |point: &DVec3| {
        DVec2::new(point[(axis + 1) % 3] * normal[axis].signum(), point[(axis + 2) % 3])
    };
    let flat: Vec<_> = outline.iter().map(flat).collect();
    if count > MOST_EARS
        && let Some(triangles) = monotone::triangulate(&flat)
    {
        return triangles.into_iter().for_each(emit);
    }
    let is_tangled = count > TANGLE_CORNERS && crossings::count(&flat) > MOST_CROSSINGS;
    let step = if is_tangled { count.div_ceil(TANGLE_CORNERS) } else { 1 };
    let kept: Vec<_> = (0..count - 1).step_by(step).chain([count - 1]).collect();
    kept.array_windows().for_each(|&[first, last]| halve(first, last, &mut emit));

    let mut corners = Vec::<usize>::new();
    Earcut::new().earcut(kept.iter().map(|&corner| flat[corner].to_array()), &[], &mut corners);
    // It drops triangles that have no area. Other programs count them.
    corners.resize(3 * (kept.len() - 2), 0);
    corners.as_chunks().0.iter().for_each(|triangle| emit(triangle.map(|at| kept[at])));
}

/// Fills the part of an outline between two corners with ever smaller triangles. A fan's are all
/// long, so that a ray lies in the boxes of thousands.
fn halve(first: usize, last: usize, emit: &mut impl FnMut([usize; 3])) {
    if last - first > 1 {
        let middle = first.midpoint(last);
        emit([first, middle, last]);
        halve(first, middle, emit);
        halve(middle, last, emit);
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{PI, TAU};

    use super::*;

    fn ring(count: usize, radius: impl Fn(usize) -> f64) -> Vec<DVec2> {
        let angle = |corner: usize| TAU * corner as f64 / count as f64;
        (0..count).map(|corner| radius(corner) * DVec2::from_angle(angle(corner))).collect()
    }

    /// The area of the triangles, and the length of all their edges.
    fn cut(outline: &[DVec2]) -> (f64, f64) {
        let (mut area, mut length, mut count) = (0.0, 0.0, 0);
        let points: Vec<_> = outline.iter().map(|point| point.extend(0.0)).collect();
        triangulate(&points, |triangle| {
            let [a, b, c] = triangle.map(|corner| outline[corner]);
            area += 0.5 * (b - a).perp_dot(c - a).abs();
            length += a.distance(b) + b.distance(c) + c.distance(a);
            count += 1;
        });
        assert_eq!(count, outline.len() - 2);
        (area, length)
    }

    #[test]
    fn a_large_disc_with_rounded_corners_has_few_long_edges() {
        let disc = ring(100_000, |_| 1.0).into_iter().map(|point| (point * 1e7).round() / 1e7);
        let (area, length) = cut(&Vec::from_iter(disc));
        assert!((area - PI).abs() < 1e-5 && length < 250.0, "{area} and {length}");
    }

    #[test]
    fn a_large_gear_with_a_hole_is_covered_exactly() {
        let gear = ring(5000, |corner| 2.0 + (corner % 2) as f64);
        let hole = ring(1000, |_| 1.0);
        let outline = [&gear, &gear[..1], &hole[..1], &Vec::from_iter(hole.iter().rev().copied())];
        let outline = outline.concat();
        assert_eq!(crossings::count(&outline), 0);
        let expected = 15000.0 * (TAU / 5000.0).sin() - 500.0 * (TAU / 1000.0).sin();
        assert!((cut(&outline).0 - expected).abs() < 1e-9);
    }

    #[test]
    fn the_sweep_covers_any_jagged_outline() {
        let mut dice = fastrand::Rng::with_seed(2);
        for count in (4..200).chain([20_000]) {
            let radii: Vec<_> = (0..count).map(|_| 0.1 + dice.f64()).collect();
            let outline = ring(count, |corner| radii[corner]);
            let wedge = |at: usize| 0.5 * outline[at].perp_dot(outline[(at + 1) % count]);
            assert!(monotone::triangulate(&outline).is_some(), "{count} corners");
            assert!((cut(&outline).0 - (0..count).map(wedge).sum::<f64>()).abs() < 1e-6);
        }
        // A comb, whose corners share their coordinates.
        let tooth = |at: i32| [[0, 1], [0, 9], [-1, 9], [-1, 1]].map(|[x, y]| [x - 2 * at, y]);
        let comb = (0..50).flat_map(tooth).chain([[-99, 0], [0, 0]]);
        let comb: Vec<_> = comb.map(|point| DVec2::from(point.map(f64::from))).collect();
        assert!(monotone::triangulate(&comb).is_some());
        assert!(monotone::triangulate(&Vec::from_iter(comb.iter().map(|at| at.perp()))).is_some());
    }

    #[test]
    fn a_tangled_outline_keeps_its_rough_shape() {
        let (mut outline, mut dice) = (ring(50_000, |_| 1.0), fastrand::Rng::with_seed(1));
        outline.iter_mut().for_each(|point| *point += 1e-3 * DVec2::new(dice.f64(), dice.f64()));
        assert!(crossings::count(&outline) > 1000);
        assert!((cut(&outline).0 - PI).abs() < 0.05);
    }
}
