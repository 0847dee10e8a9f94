//! Pools small pieces by the cells of a grid, as quads of the same area.
//!
//! This is stochastic simplification (Cook, Halstead, Planck and Ryu 2007) on a grid: a tree keeps
//! the density of its shade, and a roof of loose tiles stays closed.

use std::collections::BTreeMap;

use glam::{IVec3, Vec2, Vec3};

/// A quad that fills this share of its cell is taken for solid, and overlaps its neighbours.
const SOLID: f32 = 0.8;
const OVERLAP: f32 = 1.15;

/// Sums over the surface in a cell that faces mostly along one axis. Each is weighted by area.
#[derive(Clone, Copy, Default)]
struct Facing {
    area: f32,
    normal: Vec3,
    center: Vec3,
    /// No sum: the normal of the largest triangle, as long as its area.
    largest: Vec3,
}

impl Facing {
    fn add(&mut self, more: Self) {
        self.area += more.area;
        self.normal += more.normal;
        self.center += more.center;
        if more.largest.length_squared() > self.largest.length_squared() {
            self.largest = more.largest;
        }
    }
}

#[derive(Clone, Copy)]
struct Cell {
    facings: [Facing; 3],
    low: Vec3,
    high: Vec3,
}

#[derive(Default)]
pub(super) struct Patches {
    size: f32,
    cells: BTreeMap<[i32; 3], Cell>,
}

impl Patches {
    /// Goes on to cells twice as large.
    pub fn widen(&mut self, size: f32) {
        self.size = size;
        for (key, cell) in std::mem::take(&mut self.cells) {
            self.join(IVec3::from(key) >> 1, cell);
        }
    }

    fn join(&mut self, key: IVec3, more: Cell) {
        let join = |cell: &mut Cell| {
            (cell.low, cell.high) = (cell.low.min(more.low), cell.high.max(more.high));
            cell.facings.iter_mut().zip(more.facings).for_each(|(facing, more)| facing.add(more));
        };
        self.cells.entry(key.into()).and_modify(join).or_insert(more);
    }

    /// Adds a triangle, of whose area the share `weight` counts.
    pub fn add(&mut self, corners: [Vec3; 3], weight: f32) {
        let [low, high] = extent(&corners).map(|point| (point / self.size).floor().as_ivec3());
        self.add_polygon(&corners, low, high, weight);
    }

    /// Halves a convex polygon that lies in the cells from `low` to `high`, until it lies in one.
    fn add_polygon(&mut self, corners: &[Vec3], low: IVec3, high: IVec3, weight: f32) {
        if corners.len() < 3 {
            return;
        }
        if low != high {
            let axis = (high - low).max_position();
            let (mut below, mut above) = (high, low);
            below[axis] = low[axis] + (high[axis] - low[axis]) / 2;
            above[axis] = below[axis] + 1;
            let [first, second] = split(corners, axis, above[axis] as f32 * self.size);
            self.add_polygon(&first, low, below, weight);
            return self.add_polygon(&second, above, high, weight);
        }
        let mut facings = [Facing::default(); 3];
        for edge in corners[1..].windows(2) {
            let vector = 0.5 * weight * (edge[0] - corners[0]).cross(edge[1] - corners[0]);
            let axis = vector.abs().max_position();
            let (area, normal) = (vector.length(), vector * vector[axis].signum());
            let center = area * (corners[0] + edge[0] + edge[1]) / 3.0;
            facings[axis].add(Facing { area, normal, center, largest: normal });
        }
        if facings.iter().any(|facing| facing.area > 0.0) {
            let [least, greatest] = extent(corners);
            self.join(low, Cell { facings, low: least, high: greatest });
        }
    }

    /// Corners in order around each quad, and how far it lies from what it stands for, up to `most`.
    pub fn quads(&self, most: f32) -> Vec<([Vec3; 4], f32)> {
        let (mut quads, mut dice) = (Vec::new(), fastrand::Rng::with_seed(0));
        for cell in self.cells.values() {
            let mut axes = [0, 1, 2];
            axes.sort_by(|&a, &b| cell.facings[b].area.total_cmp(&cell.facings[a].area));
            let area: f32 = cell.facings.iter().map(|facing| facing.area).sum();
            // Unless most of the cell is one sheet, each way gets its turn in proportion to its area.
            let most_facing = cell.facings[axes[0]];
            if most_facing.area < 0.5 * cell.room(axes[0], most_facing.normal) {
                let turns = cell.facings.map(|facing| -(1.0 - dice.f32()).ln() / facing.area);
                axes.sort_by(|&a, &b| turns[a].total_cmp(&turns[b]));
            }
            // One quad takes all the area that it has room for, and the next what is left.
            let mut left = area;
            for axis in axes.into_iter().filter(|&axis| cell.facings[axis].area > 0.0) {
                let Facing { normal, largest, .. } = cell.facings[axis];
                let room = cell.room(axis, normal);
                // Sparse quads are turned and placed at random: in rows they would hide each other.
                let (normal, scale) = match left > SOLID * room {
                    true => (normal, OVERLAP),
                    false => (largest, (left / cell.room(axis, largest)).sqrt().min(1.0)),
                };
                let shift =
                    Vec2::from([(); 2].map(|()| 2.0 * dice.f32() - 1.0)) * (1.0 - scale).max(0.0);
                let (center, [u, v]) = cell.section(axis, normal);
                let center = center + shift.x * u + shift.y * v;
                let corners = [-u - v, u - v, u + v, v - u].map(|offset| center + scale * offset);
                quads.push((
                    corners,
                    (0.5 * (cell.high - cell.low).dot(normal.normalize().abs())).min(most),
                ));
                left -= room;
                if left < 0.25 * area {
                    break;
                }
            }
        }
        quads.retain(|(corners, _)| corners.iter().all(|corner| corner.is_finite()));
        quads
    }
}

impl Cell {
    /// The centre and the half sides of its section by a plane through the surface that faces `axis`.
    fn section(&self, axis: usize, normal: Vec3) -> (Vec3, [Vec3; 2]) {
        let others = [1, 2].map(|step| (axis + step) % 3);
        let in_plane = |offset: Vec3| {
            others.map(|other| {
                (Vec3::AXES[other] - Vec3::AXES[axis] * normal[other] / normal[axis])
                    * offset[other]
            })
        };
        let mean = self.facings[axis].center / self.facings[axis].area;
        let [u, v] = in_plane(self.low.midpoint(self.high) - mean);
        (mean + u + v, in_plane(0.5 * (self.high - self.low)))
    }

    fn room(&self, axis: usize, normal: Vec3) -> f32 {
        let (_, [u, v]) = self.section(axis, normal);
        4.0 * u.cross(v).length()
    }
}

fn extent(points: &[Vec3]) -> [Vec3; 2] {
    points.iter().fold([Vec3::MAX, Vec3::MIN], |[low, high], &p| [low.min(p), high.max(p)])
}

/// The parts of a convex polygon below and above a plane.
fn split(corners: &[Vec3], axis: usize, at: f32) -> [Vec<Vec3>; 2] {
    let mut parts = [Vec::new(), Vec::new()];
    for (index, &point) in corners.iter().enumerate() {
        let next = corners[(index + 1) % corners.len()];
        parts[usize::from(point[axis] >= at)].push(point);
        if (point[axis] >= at) != (next[axis] >= at) {
            let crossing = point.lerp(next, (at - point[axis]) / (next[axis] - point[axis]));
            parts.iter_mut().for_each(|part| part.push(crossing));
        }
    }
    parts
}
