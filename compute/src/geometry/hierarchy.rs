//! A binary bounding volume hierarchy, in `f64`.
//!
//! It is built from the top down (Wald 2007, "On fast Construction of SAH-based Bounding Volume
//! Hierarchies"), since that can bound its depth, and so its time, for any boxes. Builders that
//! merge neighbours from the bottom up make a chain of boxes that coincide or lie within each other.

use glam::{DVec3, DVec4};

use super::Bounds;

/// No leaf lies more levels below the root.
pub(crate) const MAX_DEPTH: u32 = 57;

/// The most places that are tried for a split along each axis, plus one.
const BINS: usize = 16;
/// Fewer boxes than this are not worth another thread.
const ONE_THREAD: usize = 1 << 11;

/// How a node's boxes are shared out between its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// By the surface area heuristic, which makes rays quick.
    ByArea,
    /// Into halves, which is quick to do.
    ByCount,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub bounds: Bounds,
    /// A leaf's box among those given, or else the first of two children that lie side by side.
    pub index: u32,
    pub is_leaf: bool,
}

impl Node {
    /// Twice its centre, and its size. Splitting by size keeps a wide ground from swelling the
    /// nodes of the small things that stand on it.
    fn keys(&self) -> DVec4 {
        let Bounds { min, max } = self.bounds;
        (min + max).extend((max - min).element_sum())
    }
}

/// A tree with one box in each leaf.
#[derive(Debug)]
pub struct Hierarchy {
    /// The root comes first, and children after their parents.
    pub(crate) nodes: Vec<Node>,
}

impl Hierarchy {
    /// Over boxes that are finite and not empty.
    pub fn new(boxes: impl IntoIterator<Item = Bounds>, split: Split) -> Self {
        let leaf = |(index, bounds)| Node { bounds, index, is_leaf: true };
        let mut leaves: Vec<_> = (0..).zip(boxes).map(leaf).collect();
        let Some(&any) = leaves.first() else { return Self { nodes: Vec::new() } };
        let mut nodes = vec![any; 2 * leaves.len() - 1];
        nodes[0] = build(&mut leaves, &mut nodes[1..], 1, MAX_DEPTH, split);
        Self { nodes }
    }

    /// The box around all.
    pub fn bounds(&self) -> Bounds {
        self.nodes.first().map_or(Bounds::EMPTY, |root| root.bounds)
    }

    /// Calls `visit` with the index of each box whose `distance` is below `limit`, roughly the
    /// nearest first. It may answer with a lower limit. No box's distance may be below that of one
    /// around it.
    pub fn search(
        &self,
        mut limit: f64,
        distance: impl Fn(&Bounds) -> f64,
        mut visit: impl FnMut(usize) -> Option<f64>,
    ) {
        let Some(root) = self.nodes.first() else { return };
        let mut waiting = [(0.0, root); MAX_DEPTH as usize];
        let (mut next, mut count) = ((distance(&root.bounds), root), 0);
        loop {
            let (gap, node) = next;
            if gap < limit && node.is_leaf {
                limit = visit(node.index as usize).unwrap_or(limit);
            } else if gap < limit {
                let (a, b) =
                    (&self.nodes[node.index as usize], &self.nodes[node.index as usize + 1]);
                let (a, b) = ((distance(&a.bounds), a), (distance(&b.bounds), b));
                (next, waiting[count]) = if a.0 <= b.0 { (a, b) } else { (b, a) };
                count += usize::from(waiting[count].0 < limit);
                continue;
            }
            if count == 0 {
                return;
            }
            count -= 1;
            next = waiting[count];
        }
    }
}

/// The node over `leaves`. It fills `below`, which starts at the index `first` and may take so
/// many `levels`, with all that hangs from that node.
fn build(leaves: &mut [Node], below: &mut [Node], first: u32, levels: u32, split: Split) -> Node {
    let count = leaves.len();
    if count == 1 {
        return leaves[0];
    }
    let mut middle = 1;
    if count > 2 {
        let grow = |[low, high]: [DVec4; 2], keys: DVec4| [low.min(keys), high.max(keys)];
        let range = leaves.iter().map(Node::keys).fold([DVec4::MAX, DVec4::MIN], grow);
        // Halving from here on would still end within the levels that are left.
        let may_be_uneven = split == Split::ByArea && count.next_power_of_two().ilog2() < levels;
        let by_area = may_be_uneven.then(|| split_by_area(leaves, range)).flatten();
        middle = by_area.unwrap_or_else(|| split_by_count(leaves, range));
    }

    let (left, right) = leaves.split_at_mut(middle);
    let (children, rest) = below.split_at_mut(2);
    let (below_left, below_right) = rest.split_at_mut(2 * middle - 2);
    let mut left = || build(left, below_left, first + 2, levels - 1, split);
    let mut right = || build(right, below_right, first + 2 * middle as u32, levels - 1, split);
    (children[0], children[1]) =
        if count < ONE_THREAD { (left(), right()) } else { rayon::join(left, right) };
    Node { bounds: children[0].bounds.union(children[1].bounds), index: first, is_leaf: false }
}

/// Moves the first child's leaves to the front, and tells how many they are.
fn split_by_count(leaves: &mut [Node], [low, high]: [DVec4; 2]) -> usize {
    let (axis, middle) = ((high - low).truncate().max_position(), leaves.len() / 2);
    let key = |leaf: &Node| leaf.bounds.min[axis] + leaf.bounds.max[axis];
    leaves.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b)));
    middle
}

/// The same. None if nothing tells the boxes apart.
fn split_by_area(leaves: &mut [Node], [low, high]: [DVec4; 2]) -> Option<usize> {
    let used = leaves.len().min(BINS);
    let scale = (used as f64 - 1e-3) / (high - low).max(DVec4::splat(1e-300));
    let bins_of = |leaf: &Node| ((leaf.keys() - low) * scale).as_uvec4();
    let mut bins = [[Bin::EMPTY; BINS]; 4];
    for leaf in &*leaves {
        let at = bins_of(leaf).to_array();
        for axis in 0..4 {
            bins[axis][at[axis] as usize].add(Bin { bounds: leaf.bounds, count: 1 });
        }
    }

    let (mut least, mut best) = (f64::INFINITY, None);
    for (axis, bins) in bins.iter().enumerate() {
        let (mut before, mut after, mut costs_after) = (Bin::EMPTY, Bin::EMPTY, [0.0; BINS]);
        for border in (1..used).rev() {
            after.add(bins[border]);
            costs_after[border] = after.cost();
        }
        for border in 1..used {
            before.add(bins[border - 1]);
            let cost = before.cost() + costs_after[border];
            if cost < least && (1..leaves.len()).contains(&before.count) {
                (least, best) = (cost, Some((axis, border as u32)));
            }
        }
    }

    let ((axis, border), mut middle) = (best?, 0);
    for index in 0..leaves.len() {
        if bins_of(&leaves[index])[axis] < border {
            leaves.swap(index, middle);
            middle += 1;
        }
    }
    Some(middle)
}

#[derive(Clone, Copy)]
struct Bin {
    bounds: Bounds,
    count: usize,
}

impl Bin {
    const EMPTY: Self = Self { bounds: Bounds::EMPTY, count: 0 };

    fn add(&mut self, more: Self) {
        *self = Self { bounds: self.bounds.union(more.bounds), count: self.count + more.count };
    }

    /// In proportion to the tests of its boxes that a random ray makes.
    fn cost(&self) -> f64 {
        let DVec3 { x, y, z } = self.bounds.max - self.bounds.min;
        (x * y + (x + y) * z) * self.count as f64
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::cell::Cell;

    use super::*;

    /// Sets of 3,000 boxes that make chains of other builders' trees.
    pub fn awkward_sets() -> [Vec<Bounds>; 6] {
        let set = |place: fn(f64) -> (f64, f64)| {
            let cube = |(x, half): (f64, f64)| Bounds::centered(x * DVec3::X, DVec3::splat(half));
            (0..3000).map(f64::from).map(place).map(cube).collect()
        };
        [
            set(|_| (0.0, 1.0)),
            set(|_| (5.0, 0.0)),
            set(|at| (at, 0.5)),
            set(|at| (0.0, 1.0 + at)),
            set(|at| (0.0, 1e-30 * 1.045_f64.powf(at))),
            set(|at| (1e-30 * 1.045_f64.powf(at), 1e-32 * 1.045_f64.powf(at))),
        ]
    }

    #[test]
    fn every_box_is_found_once_and_no_tree_is_too_deep() {
        for boxes in awkward_sets() {
            for split in [Split::ByArea, Split::ByCount] {
                let (tree, mut found) = (Hierarchy::new(boxes.iter().copied(), split), Vec::new());
                tree.search(
                    1.0,
                    |_| 0.0,
                    |index| {
                        found.push(index);
                        None
                    },
                );
                found.sort_unstable();
                assert!(found.into_iter().eq(0..boxes.len()));
                let mut depths = vec![0; tree.nodes.len()];
                for (index, node) in tree.nodes.iter().enumerate().filter(|(_, n)| !n.is_leaf) {
                    let depth = depths[index] + 1;
                    depths[node.index as usize..][..2].fill(depth);
                }
                assert!(depths.iter().all(|&depth| depth <= MAX_DEPTH));
            }
        }
    }

    #[test]
    fn a_stray_box_and_a_wide_one_cost_a_search_few_steps() {
        let small = |center: DVec3| Bounds::centered(center, DVec3::splat(0.3));
        let field = (0..4096).map(|at| small(glam::ivec3(at % 64, 0, at / 64).as_dvec3()));
        let ground = Bounds::centered(DVec3::new(30.0, -1.0, 30.0), DVec3::new(1e12, 0.0, 1e12));
        let tree = Hierarchy::new(field.chain([ground, small(DVec3::splat(1e15))]), Split::ByArea);
        let (point, steps, mut nearest) = (DVec3::new(7.0, 0.0, 2.0), Cell::new(0), None);
        let distance = |bounds: &Bounds| {
            steps.update(|steps| steps + 1);
            point.distance(point.clamp(bounds.min, bounds.max))
        };
        tree.search(0.1, distance, |index| {
            nearest = Some(index);
            None
        });
        assert!(nearest == Some(135) && steps.get() < 36, "{nearest:?} in {steps:?}");
    }
}
