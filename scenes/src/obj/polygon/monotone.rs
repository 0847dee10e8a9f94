//! Cuts an outline that does not cross itself into triangles in one sweep, in n log n time.
//!
//! It is the usual cut into monotone pieces, with each piece filled as the sweep passes over it.

use std::collections::BTreeMap;

use glam::DVec2;

use super::edge::{Edge, sweep_order};

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Lower,
    Upper,
}

/// The corners of a piece that still lack triangles. All but the first lie on one side of it.
struct Chain {
    corners: Vec<usize>,
    side: Side,
}

impl Chain {
    fn at(corner: usize) -> Self {
        Self { corners: vec![corner], side: Side::Lower }
    }
}

/// The inside above an edge: one piece, or from the bottom up two that have met at a corner.
type Region = Vec<Chain>;

struct Sweep<'a> {
    outline: &'a [DVec2],
    triangles: Vec<[usize; 3]>,
}

impl Sweep<'_> {
    /// Twice the area, positive if the corners run counter-clockwise.
    fn area(&self, corners: [usize; 3]) -> f64 {
        let [a, b, c] = corners.map(|corner| self.outline[corner]);
        (b - a).perp_dot(c - a)
    }

    /// Counter-clockwise, if `corner` sees the edge from `a` to `b` on that side.
    fn triangle([a, b]: [usize; 2], corner: usize, side: Side) -> [usize; 3] {
        if side == Side::Lower { [a, b, corner] } else { [b, a, corner] }
    }

    fn close(&mut self, chain: &Chain, corner: usize) {
        let edges = chain.corners.array_windows();
        self.triangles.extend(edges.map(|&edge| Self::triangle(edge, corner, chain.side)));
    }

    fn extend(&mut self, mut chain: Chain, corner: usize, side: Side) -> Chain {
        if chain.side != side {
            self.close(&chain, corner);
            chain.corners.drain(..chain.corners.len() - 1);
        }
        while let Some(&edge) = chain.corners.last_chunk()
            && self.area(Self::triangle(edge, corner, side)) > 0.0
        {
            self.triangles.push(Self::triangle(edge, corner, side));
            chain.corners.pop();
        }
        chain.corners.push(corner);
        Chain { side, ..chain }
    }

    /// Adds a corner on a region's border. Of two pieces, the one on that side ends there.
    fn advance(&mut self, mut region: Region, corner: usize, side: Side) -> Option<Chain> {
        let kept = if side == Side::Lower { region.pop()? } else { region.swap_remove(0) };
        region.iter().for_each(|chain| self.close(chain, corner));
        Some(self.extend(kept, corner, side))
    }

    /// Parts a region at a corner within it, along a line to the last corner that it has.
    fn part(&mut self, mut region: Region, corner: usize) -> Option<[Chain; 2]> {
        let (last, other) = (region.pop()?, region.pop());
        let new = Chain::at(*last.corners.last()?);
        let [lower, upper] = match other {
            Some(lower) => [lower, last],
            None if last.side == Side::Upper => [last, new],
            None => [new, last],
        };
        Some([self.extend(lower, corner, Side::Upper), self.extend(upper, corner, Side::Lower)])
    }
}

/// For a counter-clockwise outline. None if the triangles do not cover it exactly, which may be so
/// where it touches itself.
pub(super) fn triangulate(outline: &[DVec2]) -> Option<Vec<[usize; 3]>> {
    let count = outline.len();
    let order = |a: usize, b: usize| sweep_order(outline[a], outline[b]).then(a.cmp(&b));
    let edge =
        |from: usize, to: usize| Edge { start: outline[from], end: outline[to], number: from };
    let mut corners: Vec<_> = (0..count).collect();
    corners.sort_unstable_by(|&a, &b| order(a, b));

    let mut sweep = Sweep { outline, triangles: Vec::with_capacity(count - 2) };
    let mut regions = BTreeMap::<Edge, Region>::new();
    for corner in corners {
        let (before, after) = ((corner + count - 1) % count, (corner + 1) % count);
        let (arrives, leaves) = (order(before, corner).is_lt(), order(corner, after).is_lt());
        let is_convex = sweep.area([before, corner, after]) > 0.0;
        // Edges that run with the sweep have the inside above them.
        let mut above = None;
        if arrives {
            let region = regions.remove(&edge(before, corner))?;
            if !leaves && is_convex {
                region.iter().for_each(|chain| sweep.close(chain, corner));
                continue;
            }
            above = sweep.advance(region, corner, Side::Lower);
        } else if leaves && is_convex {
            above = Some(Chain::at(corner));
        }
        if !leaves || above.is_none() {
            let (_, below) = regions.range_mut(..edge(corner, corner)).next_back()?;
            let region = std::mem::take(below);
            if leaves {
                let [lower, upper] = sweep.part(region, corner)?;
                (*below, above) = (vec![lower], Some(upper));
            } else {
                below.push(sweep.advance(region, corner, Side::Upper)?);
                below.extend(above.take());
            }
        }
        if leaves {
            regions.insert(edge(corner, after), vec![above?]);
        }
    }

    let whole: f64 = (2..count).map(|corner| sweep.area([0, corner - 1, corner])).sum();
    let covered: f64 = sweep.triangles.iter().map(|&corners| sweep.area(corners).abs()).sum();
    let is_exact = sweep.triangles.len() == count - 2 && (covered - whole).abs() <= 1e-9 * whole;
    is_exact.then_some(sweep.triangles)
}
