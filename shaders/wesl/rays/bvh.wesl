// A two-level hierarchy of compressed wide nodes (Ylitie, Karras and Laine 2017), as obvhs builds it.

// A child's box is given in bytes, which count steps of 2^exponent from the node's corner.
struct WideNode {
    corner: vec3f,
    // A biased exponent for each axis, then a bit for each child that is a node.
    exponents_inner: u32,
    first_child: u32,
    first_leaf: u32,
    // A byte for each child. Its top three bits, shifted up by its low five, are the child's bits in
    // a word of hits: one of the top eight for a node, and one for each of its leaves below those.
    children: vec2u,
    // The low sides of the eight children, then their high sides.
    x: vec4u,
    y: vec4u,
    z: vec4u,
}

struct RayTriangle {
    a: vec3f,
    // Its cluster's first vertex within its mesh, and its own three counted from there.
    first_vertex: u32,
    b: vec3f,
    vertices: u32,
    c: vec3f,
    // Its number in the mesh as that was given. Only for the camera's rays.
    source: u32,
}

struct RayInstance {
    // Rows of mesh_from_world. The instance's position is a sum of two f32: `w` here, and `low`.
    x: vec4f,
    y: vec4f,
    z: vec4f,
    low: vec3f,
    root: u32,
    first_cutout_vertex: u32,
    alpha_map: u32,
    cutoff: f32,
    // A byte of its channels above the number of its mesh.
    channels_mesh: u32,
}

const FIRST_NODE_BIT: u32 = 24;

fn vertices_in_mesh(triangle: RayTriangle) -> vec3u {
    return triangle.first_vertex + (vec3u(triangle.vertices, triangle.vertices >> 8, triangle.vertices >> 16) & vec3u(0xff));
}

// The node that is child number `slot`.
fn child_node(first_child: u32, inner: u32, slot: u32) -> u32 {
    return first_child + countOneBits(inner & ((1u << slot) - 1));
}
