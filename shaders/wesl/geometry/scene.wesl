// Meshes and their instances. A mesh is cut into clusters of triangles, and those are grouped into
// chunks. A part is one chunk of one instance, and is what culling starts from.

const CLUSTER_SIZE: u32 = 128;
const CHUNK_SIZE: u32 = 64;
const NO_CHUNK: u32 = 0x7fffffff;

struct Part {
    // Rows of world_from_mesh. The translation is a sum of two f32: `w` here, and `low`.
    x: vec4f,
    y: vec4f,
    z: vec4f,
    low: vec3f,
    // The chunk above the lowest bit, which is the layer: 0 for static, 1 for moving.
    chunk_layer: u32,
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

var<storage> parts: array<Part>;
var<storage> chunks: array<Chunk>;
var<storage> clusters: array<Cluster>;
var<storage> positions: array<Packed3>;
// Texture coordinates, and the factor on the alpha map.
var<storage> cutout_vertices: array<Packed3>;
// Three bytes each, counted from the cluster's first vertex.
var<storage> triangles: array<u32>;
