//! Cuts a face into triangles.

use earcut::Earcut;
use glam::DVec3;

/// Gives `emit` the n - 2 triangles of an outline of n corners, as indices into it.
pub(super) fn triangulate(outline: &[DVec3], mut emit: impl FnMut([usize; 3])) {
    let count = outline.len();
    if count == 3 {
        return emit([0, 1, 2]);
    }
    let from_first = |corner: usize| outline[corner] - outline[0];
    let fan_area = |corner: usize| from_first(corner).cross(from_first(corner + 1));
    let normal: DVec3 = (1..count - 1).map(fan_area).sum();
    // A fan covers the face exactly if none of its triangles folds back.
    if (1..count - 1).all(|corner| fan_area(corner).dot(normal) >= 0.0) {
        return (1..count - 1).for_each(|corner| emit([0, corner, corner + 1]));
    }

    // Dropping an axis keeps the coordinates exact, so corners that are in line stay so.
    let axis = normal.abs().max_position();
    let flat = outline.iter().map(|point| [point[(axis + 1) % 3], point[(axis + 2) % 3]]);
    let mut corners = Vec::new();
    Earcut::new().earcut(flat, &[], &mut corners);
    // It drops triangles that have no area. Other programs count them.
    corners.resize(3 * (count - 2), 0);
    corners.as_chunks().0.iter().copied().for_each(emit);
}
