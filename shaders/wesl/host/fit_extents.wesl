// Turns each mesh's last square of pixels into the number of squares from its first.

import package::geometry::grid::group_number;
import package::host::camera_rays::MeshExtent;

const EXTENT_GROUP: u32 = 64;

var<storage, read_write> mesh_extents: array<MeshExtent>;

@compute @workgroup_size(EXTENT_GROUP)
fn fit_extents(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let mesh = group_number(group) * EXTENT_GROUP + lane;
    if mesh < arrayLength(&mesh_extents) && mesh_extents[mesh].columns != 0 {
        mesh_extents[mesh].columns -= ~mesh_extents[mesh].not_first_column;
        mesh_extents[mesh].rows -= ~mesh_extents[mesh].not_first_row;
    }
}
