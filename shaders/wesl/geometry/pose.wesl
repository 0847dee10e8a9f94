// Morph targets and linear-blend skinning, as glTF defines them.

// Words of a vertex's influences: four 16-bit joints, then four weights.
const INFLUENCE_WORDS: u32 = 6;

// A vertex is its rest position, its offset in each morph target, then its influences.
var<storage> rest_vertices: array<u32>;
// A pose is a weight for each morph target, then three rows for each joint.
var<storage> poses: array<f32>;

struct Rig {
    first_word: u32,
    first_pose: u32,
    morph_count: u32,
    joint_count: u32,
}

fn rest_vector(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(rest_vertices[at], rest_vertices[at + 1], rest_vertices[at + 2]));
}

fn pose_row(at: u32) -> vec4f {
    return vec4f(poses[at], poses[at + 1], poses[at + 2], poses[at + 3]);
}

fn rest_vertex_start(rig: Rig, index: u32) -> u32 {
    let stride = 3 + 3 * rig.morph_count + select(0, INFLUENCE_WORDS, rig.joint_count > 0);
    return rig.first_word + index * stride;
}

// The blend of a vertex's joints. Columns hold rows: multiply with the vector on the left.
fn skin_rows(rig: Rig, index: u32) -> mat3x4f {
    if rig.joint_count == 0 {
        return mat3x4f(vec4f(1, 0, 0, 0), vec4f(0, 1, 0, 0), vec4f(0, 0, 1, 0));
    }
    let influences = rest_vertex_start(rig, index) + 3 + 3 * rig.morph_count;
    var rows = mat3x4f();
    for (var i = 0u; i < 4; i++) {
        let joint = (rest_vertices[influences + i / 2] >> (16 * (i & 1))) & 0xffff;
        let weight = bitcast<f32>(rest_vertices[influences + 2 + i]);
        let at = rig.first_pose + rig.morph_count + 12 * joint;
        rows += weight * mat3x4f(pose_row(at), pose_row(at + 4), pose_row(at + 8));
    }
    return rows;
}

fn posed_position(rig: Rig, index: u32) -> vec3f {
    let start = rest_vertex_start(rig, index);
    var position = rest_vector(start);
    for (var i = 0u; i < rig.morph_count; i++) {
        position += poses[rig.first_pose + i] * rest_vector(start + 3 + 3 * i);
    }
    return vec4f(position, 1) * skin_rows(rig, index);
}
