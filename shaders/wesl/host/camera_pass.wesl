// The host's camera pass, with the hardware rasteriser: depth, normals and colour of the nearest surface.

import package::host::surface::{
    Surface, base_color_map, base_color_sampler, facet_sine, material, posed_facet_normal, posed_vertex, surface_of,
    turn_normal, unit_or_zero,
};

struct CameraPass {
    // World positions count from the camera.
    clip_from_world: mat4x4f,
    // The direction of an orthographic camera, and else zero.
    sight: vec3f,
}

override CUTS_OUT: bool;

var<uniform> camera_pass: CameraPass;

struct VertexInput {
    @builtin(vertex_index) index: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) tilt: vec4f,
    // Rows of the instance's world_from_mesh.
    @location(5) x: vec4f,
    @location(6) y: vec4f,
    @location(7) z: vec4f,
}

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) facet_sine: f32,
}

@vertex
fn place_vertex(input: VertexInput) -> Varyings {
    let posed = posed_vertex(input.index, input.position, input.normal);
    let rows = mat3x4f(input.x, input.y, input.z);
    let world = vec4f(posed[0], 1) * rows;
    let normal = turn_normal(posed[1], rows);
    let facet_normal = turn_normal(posed_facet_normal(input.index, input.normal, input.tilt.xyz), rows);
    return Varyings(camera_pass.clip_from_world * vec4f(world, 1), world, normal, input.uv, input.color, facet_sine(normal, facet_normal));
}

@fragment
fn write_surface(input: Varyings, @builtin(front_facing) is_front: bool) -> Surface {
    let color = material.base_color * input.color;
    let albedo = color.rgb * textureSample(base_color_map, base_color_sampler, input.uv).rgb;
    let across = cross(unit_or_zero(dpdx(input.position)), unit_or_zero(dpdy(input.position)));
    // At full resolution, as the shadows cut it.
    if CUTS_OUT && color.a * textureSampleLevel(base_color_map, base_color_sampler, input.uv, 0).a < material.cutoff {
        discard;
    }
    let sight = select(unit_or_zero(input.position), camera_pass.sight, any(camera_pass.sight != vec3f()));
    let front = faceForward(across, sight, across) * select(-1.0, 1.0, is_front);
    return surface_of(sight, front, input.normal, input.facet_sine, albedo);
}
