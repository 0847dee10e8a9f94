// The host's camera pass: depth, normals and colour of the nearest surface.

import package::geometry::pose::{Rig, posed_position, skin_rows};

struct CameraPass {
    // World positions count from the camera.
    clip_from_world: mat4x4f,
}

struct Material {
    base_color: vec4f,
    rig: Rig,
    cutoff: f32,
}

override CUTS_OUT: bool;

var<uniform> camera_pass: CameraPass;
var<uniform> material: Material;
var base_color_map: texture_2d<f32>;
var base_color_sampler: sampler;

struct VertexInput {
    @builtin(vertex_index) index: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    // Rows of the instance's world_from_mesh.
    @location(4) x: vec4f,
    @location(5) y: vec4f,
    @location(6) z: vec4f,
}

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

struct Surface {
    @location(0) geometric_normal: vec4f,
    @location(1) shading_normal: vec4f,
    @location(2) albedo: vec4f,
}

// Transforms a normal by the cofactors, which is right under uneven scale. The sign is left open.
fn turn_normal(normal: vec3f, rows: mat3x4f) -> vec3f {
    let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    return unit_or_zero(normal * cofactors);
}

// Scales first: the squared length of a tiny or huge vector does not fit an f32.
fn unit_or_zero(vector: vec3f) -> vec3f {
    let largest = max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
    return select(vec3f(), normalize(vector / largest), largest > 0);
}

@vertex
fn place_vertex(input: VertexInput) -> Varyings {
    var position = input.position;
    var normal = input.normal;
    if material.rig.morph_count + material.rig.joint_count != 0 {
        position = posed_position(material.rig, input.index);
        normal = turn_normal(normal, skin_rows(material.rig, input.index));
    }
    let rows = mat3x4f(input.x, input.y, input.z);
    let world = vec4f(position, 1) * rows;
    return Varyings(camera_pass.clip_from_world * vec4f(world, 1), world, turn_normal(normal, rows), input.uv, input.color);
}

@fragment
fn write_surface(input: Varyings) -> Surface {
    let color = material.base_color * input.color;
    let albedo = color.rgb * textureSample(base_color_map, base_color_sampler, input.uv).rgb;
    var geometric = unit_or_zero(cross(unit_or_zero(dpdx(input.position)), unit_or_zero(dpdy(input.position))));
    geometric = faceForward(geometric, input.position, geometric);
    // At full resolution, as the shadows cut it.
    if CUTS_OUT && color.a * textureSampleLevel(base_color_map, base_color_sampler, input.uv, 0).a < material.cutoff {
        discard;
    }
    var shading = unit_or_zero(input.normal);
    shading = select(shading * sign(dot(shading, geometric)), geometric, abs(dot(shading, geometric)) < 0.1);
    return Surface(vec4f(geometric, 0), vec4f(shading * 0.5 + 0.5, 0), vec4f(albedo, 1));
}
