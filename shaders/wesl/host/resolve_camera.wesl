// Works out the normals and the colour of the pixels that show one mesh.

import package::host::{
    camera_rays::{CAMERA_GROUP, camera_hits, camera_rays, direction_through},
    surface::{base_color_map, base_color_sampler, material, posed_vertex, surface_of, unit_or_zero},
};
import package::rays::traverse::{origin_in, ray_instances};

// A position, a normal, texture coordinates and a colour.
const VERTEX_WORDS: u32 = 9;

var<storage> surface_vertices: array<u32>;
var<storage> surface_indices: array<u32>;
var new_surfaces: texture_storage_2d<rgba32uint, write>;

fn vector_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(surface_vertices[word], surface_vertices[word + 1], surface_vertices[word + 2]));
}

// The corners' weights where a ray meets their plane. The first corner counts from its origin.
fn weights_at(first: vec3f, to_second: vec3f, to_third: vec3f, direction: vec3f) -> vec3f {
    let side = cross(first, direction);
    let later = vec2f(-dot(side, to_third), dot(side, to_second)) / dot(cross(to_second, to_third), -direction);
    return vec3f(1 - later.x - later.y, later);
}

@compute @workgroup_size(CAMERA_GROUP, CAMERA_GROUP)
fn resolve_camera(@builtin(global_invocation_id) id: vec3u) {
    let pixel = min(id.xy, camera_rays.size - 1);
    let hit = textureLoad(camera_hits, pixel, 0);
    if hit.w != material.mesh + 1 {
        return;
    }
    var corners: mat3x3f;
    var normals: mat3x3f;
    var uvs: mat3x2f;
    var colors: mat3x4f;
    for (var corner = 0u; corner < 3; corner++) {
        let index = surface_indices[3 * hit.y + corner];
        let posed = posed_vertex(index, vector_at(VERTEX_WORDS * index), vector_at(VERTEX_WORDS * index + 3));
        corners[corner] = posed[0];
        normals[corner] = posed[1];
        uvs[corner] = vector_at(VERTEX_WORDS * index + 6).xy;
        colors[corner] = unpack4x8unorm(surface_vertices[VERTEX_WORDS * index + 8]);
    }
    let instance = ray_instances[hit.x];
    let rows = mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz);
    let first = corners[0] - origin_in(instance, vec3f());
    let to_second = corners[1] - corners[0];
    let to_third = corners[2] - corners[0];
    let weights = weights_at(first, to_second, to_third, direction_through(pixel) * rows);
    let uv = uvs * weights;
    let beside = uvs * weights_at(first, to_second, to_third, direction_through(pixel + vec2u(1, 0)) * rows);
    let below = uvs * weights_at(first, to_second, to_third, direction_through(pixel + vec2u(0, 1)) * rows);
    let texel = textureSampleGrad(base_color_map, base_color_sampler, uv, beside - uv, below - uv);
    let surface = surface_of(
        direction_through(pixel),
        rows * cross(unit_or_zero(to_second), unit_or_zero(to_third)),
        rows * (normals * weights),
        (material.base_color * (colors * weights) * texel).rgb,
    );
    textureStore(new_surfaces, pixel, vec4u(
        pack2x16snorm(surface.geometric_normal.xy),
        pack2x16snorm(surface.geometric_normal.zw),
        pack4x8unorm(surface.shading_normal),
        pack4x8unorm(sqrt(saturate(surface.albedo))),
    ));
}
