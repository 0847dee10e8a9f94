//! Hierarchies as the shaders hold them: compressed nodes of eight children, made by `obvhs`.
//!
//! `obvhs` takes any of several versions of glam, and in a project that already has another than
//! ours, it takes that one. So vectors cross to it and back as arrays.

use std::ops::Range;

use glam::{DVec3, Vec3};
use obvhs::{
    aabb::Aabb,
    bvh2::{Bvh2, node::Bvh2Node},
    cwbvh::bvh2_to_cwbvh::{Bvh2Converter, Decision, DecisionKind},
    splits::{split_aabbs_precise, split_aabbs_preset},
    triangle::Triangle,
};
use vsm_shaders::{constants::RAY_STACK, types::WideNode};

use crate::{
    Result,
    geometry::{
        Bounds,
        hierarchy::{self, Hierarchy, Split},
    },
    gpu::{Arena, Gpu},
};

/// The most levels of a tree. A ray's stack holds a top level and a mesh's tree, and besides the
/// other top level's root and the instances left in one node.
const MAX_DEPTH: u32 = (RAY_STACK - 2) / 2;
const _: () = assert!(hierarchy::MAX_DEPTH <= 3 * MAX_DEPTH);

/// A mesh is crowded if a ray through its box meets the boxes of more triangles than this, on
/// average. The slivers of a large fan are.
const CROWDED: f32 = 256.0;
/// A crowded mesh's boxes are halved, and halved again, while that leaves no more than so many.
const MOST_HALVED: usize = 1 << 20;

pub(super) struct WideTree {
    /// The root comes first, and children after their parents.
    nodes: Vec<WideNode>,
    /// The box or triangle in each leaf.
    pub order: Vec<u32>,
}

impl WideTree {
    /// Over at least one box, with up to `leaf_size` of them, at most 3, in a leaf.
    pub fn of_boxes(boxes: &[Bounds], leaf_size: u32) -> Self {
        let binary = Hierarchy::new(boxes.iter().copied(), Split::ByArea);
        // `obvhs` weighs areas in `f32`, so it gets the boxes in a unit near their own size.
        let unit = binary.bounds().binary_unit();
        let node = |node: hierarchy::Node| {
            let min = (node.bounds.min / unit).to_array().map(|side| -rounded_up(-side));
            let max = (node.bounds.max / unit).to_array().map(rounded_up);
            Bvh2Node::new(Aabb::new(min.into(), max.into()), node.is_leaf.into(), node.index)
        };
        let binary = Bvh2 {
            nodes: binary.nodes.into_iter().map(node).collect(),
            primitive_indices: (0..boxes.len() as u32).collect(),
            ..Default::default()
        };
        let cheapest = Self::widen(&binary, unit, |wide| wide.calculate_cost(leaf_size));
        if cheapest.depths().into_iter().all(|depth| depth <= MAX_DEPTH) {
            return cheapest;
        }
        Self::widen(&binary, unit, take_three_levels)
    }

    /// Over at least one triangle. The boxes of long ones are split, so those are in several leaves.
    pub fn of_split_triangles(triangles: &[[Vec3; 3]]) -> Self {
        let whole = Bounds::around(triangles.as_flattened().iter().copied());
        let unit = whole.binary_unit();
        let foreign = |corners: &[Vec3; 3]| {
            let [v0, v1, v2] = corners.map(|corner| (corner / unit as f32).to_array().into());
            Triangle { v0, v1, v2 }
        };
        let triangles: Vec<_> = triangles.iter().map(foreign).collect();
        let mut boxes: Vec<_> = triangles.iter().map(Triangle::aabb).collect();
        let mut owners: Vec<_> = (0..triangles.len() as u32).collect();
        let areas = || boxes.iter().map(Aabb::half_area);
        let mean = (areas().map(f64::from).sum::<f64>() / boxes.len() as f64) as f32;
        let largest = areas().fold(0.0, f32::max);
        split_aabbs_preset(&mut boxes, &mut owners, &triangles, mean, largest);
        let whole = Aabb::new(
            [0.0; 3].into(),
            ((whole.max - whole.min) / unit).as_vec3().to_array().into(),
        );
        if mean * triangles.len() as f32 > CROWDED * whole.half_area() {
            // The preset splits only boxes that are larger than most.
            let (rounds, gain) = ((MOST_HALVED / boxes.len()).clamp(1, 4).ilog2(), 1.5);
            split_aabbs_precise(
                &mut boxes,
                &mut owners,
                &triangles,
                0.0,
                0.0,
                gain,
                gain,
                rounds,
                2,
            );
        }

        let own = |aabb: Aabb| {
            let corners = [aabb.min.to_array(), aabb.max.to_array()];
            Bounds::around(corners.map(|corner| unit * DVec3::from(corner.map(f64::from))))
        };
        let mut tree = Self::of_boxes(&Vec::from_iter(boxes.into_iter().map(own)), 3);
        tree.order.iter_mut().for_each(|index| *index = owners[*index as usize]);
        tree
    }

    /// `decide` says which nodes of the binary tree, whose lengths count in `unit`, become wide ones.
    fn widen(binary: &Bvh2, unit: f64, decide: impl FnOnce(&mut Bvh2Converter)) -> Self {
        let mut converter = Bvh2Converter::new(binary, true, false);
        decide(&mut converter);
        converter.convert_to_cwbvh();
        let shift = unit.log2().round() as i8;
        for node in &mut converter.nodes {
            node.p *= unit as f32;
            node.e = node.e.map(|exponent| exponent.saturating_add_signed(shift).max(1));
        }
        let nodes = bytemuck::pod_collect_to_vec(&converter.nodes);
        Self { nodes, order: converter.primitive_indices }
    }

    /// How deep each node lies. The root's depth is one.
    pub fn depths(&self) -> Vec<u32> {
        let mut depths = vec![1; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            let (depth, inner) = (depths[index] + 1, (node.exponents_inner >> 24).count_ones());
            depths[node.first_child as usize..][..inner as usize].fill(depth);
        }
        depths
    }

    /// Stores the nodes, whose leaves start at `first_leaf`.
    pub fn upload(
        &self,
        gpu: &Gpu,
        arena: &mut Arena<WideNode>,
        first_leaf: u32,
    ) -> Result<Range<u32>> {
        let range = arena.allocate(gpu, self.nodes.len())?;
        let placed = |node: &WideNode| WideNode {
            first_child: node.first_child + range.start,
            first_leaf: node.first_leaf + first_leaf,
            ..*node
        };
        arena.write(range.start, &Vec::from_iter(self.nodes.iter().map(placed)));
        Ok(range)
    }
}

fn rounded_up(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) < value { nearest.next_up() } else { nearest }
}

/// Makes a wide node of every three levels, whatever that costs a ray.
///
/// A node has seven decisions. The first makes it a wide node or a leaf, the others dissolve it in
/// its parent, and each names the decisions that then hold for its two children.
fn take_three_levels(converter: &mut Bvh2Converter) {
    let decision =
        |kind, next| Decision { kind, distribute_left: next, distribute_right: next, cost: 0.0 };
    for (node, decisions) in converter.bvh2.nodes.iter().zip(converter.decisions.chunks_mut(7)) {
        if node.is_leaf() {
            decisions.fill(decision(DecisionKind::LEAF, 0));
        } else {
            decisions[0] = decision(DecisionKind::INTERNAL, 1);
            decisions[1] = decision(DecisionKind::DISTRIBUTE, 2);
            decisions[2] = decision(DecisionKind::DISTRIBUTE, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slivers_of_a_large_fan_are_split_and_a_small_ones_are_not() {
        let leaves_each = |count: u32| {
            let angle = |corner: u32| std::f32::consts::TAU * corner as f32 / count as f32;
            let rim = |corner| glam::Vec2::from_angle(angle(corner)).extend(0.0);
            let fan: Vec<_> = (0..count).map(|at| [Vec3::ZERO, rim(at), rim(at + 1)]).collect();
            WideTree::of_split_triangles(&fan).order.len() as f32 / count as f32
        };
        assert!(leaves_each(100) == 1.0 && leaves_each(8000) > 3.5);
    }

    #[test]
    fn any_boxes_get_a_tree_that_fits_the_stack() {
        for boxes in hierarchy::tests::awkward_sets() {
            let mut tree = WideTree::of_boxes(&boxes, 1);
            assert!(tree.depths().into_iter().all(|depth| depth <= MAX_DEPTH));
            tree.order.sort_unstable();
            assert!(tree.order.into_iter().eq(0..boxes.len() as u32));
        }
    }
}
