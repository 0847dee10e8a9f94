// Copies what the camera's rays found into its targets, since only a render pass can write depth.

import package::host::camera_rays::camera_hits;

var camera_surfaces: texture_2d<u32>;

struct Targets {
    @location(0) geometric_normal: vec4f,
    @location(1) shading_normal: vec4f,
    @location(2) albedo: vec4f,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn cover_image(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1, index >> 1)) * 4 - 1, 0, 1);
}

@fragment
fn copy_pixel(@builtin(position) position: vec4f) -> Targets {
    let hit = textureLoad(camera_hits, vec2u(position.xy), 0);
    let words = select(vec4u(), textureLoad(camera_surfaces, vec2u(position.xy), 0), hit.w != 0);
    let root = unpack4x8unorm(words.w);
    let normal = vec3f((words.zzz >> vec3u(0, 10, 20)) & vec3u(1023)) / 1023;
    return Targets(vec4f(unpack2x16snorm(words.x), unpack2x16snorm(words.y)), vec4f(normal, 0), root * root, bitcast<f32>(hit.z));
}
