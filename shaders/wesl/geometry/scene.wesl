// Meshes and their instances. A mesh has levels of detail. Each is cut into clusters of triangles,
// which are grouped into chunks. An instance is a placement in a slot, and slots are grouped too.

const CLUSTER_SIZE: u32 = 128;
const CHUNK_SIZE: u32 = 64;
const GROUP_SIZE: u32 = 64;
const CHANNEL_SHIFT: u32 = 24;
const NO_MODEL: u32 = (1u << (CHANNEL_SHIFT - 1)) - 1;

struct Placement {
    // Rows of world_from_mesh. The translation is a sum of two f32: `w` here, and `low`.
    x: vec4f,
    y: vec4f,
    z: vec4f,
    low: vec3f,
    // From the top: a byte of the channels that it casts in, the model, and a bit for the layer,
    // which is 0 for static and 1 for moving.
    model_layer: u32,
}

fn model_of(placement: Placement) -> u32 {
    return (placement.model_layer >> 1) & NO_MODEL;
}

// A mesh as a whole.
struct Model {
    center: vec3f,
    first_detail: u32,
    half_size: vec3f,
    detail_count: u32,
    // Its box before the last commit that posed it, and that commit.
    earlier_center: vec3f,
    posed_in: u32,
    earlier_half_size: vec3f,
}

struct Detail {
    // How far it may lie from the mesh, in the mesh's units.
    error: f32,
    first_chunk: u32,
    first_cluster: u32,
    cluster_count: u32,
}

// In the world, around the placements of one group in one layer. With none, its size is negative.
struct GroupBox {
    center: vec3f,
    half_size: vec3f,
}

struct Chunk {
    center: vec3f,
    first_cluster: u32,
    half_size: vec3f,
    cluster_count: u32,
}

struct Cluster {
    center: vec3f,
    first_vertex: u32,
    half_size: vec3f,
    first_triangle: u32,
    // Vertices in the low half, triangles in the high half.
    counts: u32,
    first_cutout_vertex: u32,
    // Where the alpha map starts in `alpha_maps`, or NONE for solid triangles.
    alpha_map: u32,
    cutoff: f32,
    // That of its level of detail.
    error: f32,
}

// Three floats without the padding of a `vec3f`.
struct Packed3 {
    x: f32,
    y: f32,
    z: f32,
}

fn unpack3(packed: Packed3) -> vec3f {
    return vec3f(packed.x, packed.y, packed.z);
}

var<storage> placements: array<Placement>;
var<storage> group_boxes: array<GroupBox>;
var<storage> models: array<Model>;
var<storage> details: array<Detail>;
var<storage> chunks: array<Chunk>;
var<storage> clusters: array<Cluster>;
var<storage> positions: array<Packed3>;
// Texture coordinates, and the factor on the alpha map.
var<storage> cutout_vertices: array<Packed3>;
// Three corners counted from the cluster's first vertex, and the triangle's share of its error.
var<storage> triangles: array<u32>;
