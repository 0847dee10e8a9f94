//! The library's hierarchies, as the shaders hold them.

use std::ops::Range;

use obvhs::cwbvh::CwBvh;
use vsm_shaders::types::WideNode;

use crate::{
    Result,
    gpu::{Arena, Gpu},
};

/// How deep each node lies. The root's depth is one.
pub(super) fn depths(bvh: &CwBvh) -> Vec<u32> {
    let mut depths = vec![1; bvh.nodes.len()];
    // Children come after their parents.
    for (index, node) in bvh.nodes.iter().enumerate() {
        let depth = depths[index] + 1;
        depths[node.child_base_idx as usize..][..node.imask.count_ones() as usize].fill(depth);
    }
    depths
}

/// Stores the nodes, whose leaves start at `first_leaf`. The root comes first.
pub(super) fn upload(
    gpu: &Gpu,
    arena: &mut Arena<WideNode>,
    bvh: &CwBvh,
    first_leaf: u32,
) -> Result<Range<u32>> {
    let range = arena.allocate(gpu, bvh.nodes.len())?;
    let mut nodes: Vec<WideNode> = bytemuck::pod_collect_to_vec(&bvh.nodes);
    for node in &mut nodes {
        node.first_child += range.start;
        node.first_leaf += first_leaf;
    }
    arena.write(gpu, range.start, &nodes);
    Ok(range)
}
