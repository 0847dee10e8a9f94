// Works out the normals and the colour of the pixels that show one mesh.

import package::host::{
    camera_rays::{CAMERA_GROUP, MeshExtent, camera_hits, camera_rays, direction_through, origin_at},
    surface::{base_color_map, base_color_sampler, facet_sine, material, posed_facet_normal, posed_vertex, surface_of, unit_or_zero},
};
import package::rays::{bvh::RayInstance, traverse::{origin_in, ray_instances}, triangle::largest_of};

// A position, a normal, texture coordinates, a colour and a tilt.
const VERTEX_WORDS: u32 = 10;

var<storage> surface_vertices: array<u32>;
var<storage> surface_indices: array<u32>;
var<storage> mesh_extents: array<MeshExtent>;
var new_surfaces: texture_storage_2d<rgba32uint, write>;

fn vector_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(surface_vertices[word], surface_vertices[word + 1], surface_vertices[word + 2]));
}

// The corners' weights where a pixel's ray meets their plane.
fn weights_at(pixel: vec2u, instance: RayInstance, corners: mat3x3f) -> vec3f {
    let direction = unit_or_zero(direction_through(pixel) * mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz));
    // In the triangle's own unit, products of lengths fit an f32.
    let unit = max(largest_of(corners[1] - corners[0]), largest_of(corners[2] - corners[0]));
    let to_second = (corners[1] - corners[0]) / unit;
    let to_third = (corners[2] - corners[0]) / unit;
    let side = cross((corners[0] - origin_in(instance, origin_at(pixel))) / unit, direction);
    let later = vec2f(-dot(side, to_third), dot(side, to_second)) / dot(cross(to_second, to_third), -direction);
    return vec3f(1 - later.x - later.y, later);
}

@compute @workgroup_size(CAMERA_GROUP, CAMERA_GROUP)
fn resolve_camera(@builtin(global_invocation_id) id: vec3u) {
    let extent = mesh_extents[material.mesh];
    let pixel = min(id.xy + CAMERA_GROUP * ~vec2u(extent.not_first_column, extent.not_first_row), camera_rays.size - 1);
    let hit = textureLoad(camera_hits, pixel, 0);
    if hit.w != material.mesh + 1 {
        return;
    }
    let instance = ray_instances[hit.x];
    let rows = mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz);
    var corners: mat3x3f;
    var sines: vec3f;
    var normals: mat3x3f;
    var uvs: mat3x2f;
    var colors: mat3x4f;
    for (var corner = 0u; corner < 3; corner++) {
        let index = surface_indices[3 * hit.y + corner];
        let normal = vector_at(VERTEX_WORDS * index + 3);
        let posed = posed_vertex(index, vector_at(VERTEX_WORDS * index), normal);
        let tilt = unpack4x8snorm(surface_vertices[VERTEX_WORDS * index + 9]).xyz;
        corners[corner] = posed[0];
        normals[corner] = unit_or_zero(rows * posed[1]);
        sines[corner] = facet_sine(normals[corner], unit_or_zero(rows * posed_facet_normal(index, normal, tilt)));
        uvs[corner] = vector_at(VERTEX_WORDS * index + 6).xy;
        colors[corner] = unpack4x8unorm(surface_vertices[VERTEX_WORDS * index + 8]);
    }
    let weights = weights_at(pixel, instance, corners);
    let uv = uvs * weights;
    let beside = uvs * weights_at(pixel + vec2u(1, 0), instance, corners);
    let below = uvs * weights_at(pixel + vec2u(0, 1), instance, corners);
    let texel = textureSampleGrad(base_color_map, base_color_sampler, uv, beside - uv, below - uv);
    let surface = surface_of(
        direction_through(pixel),
        rows * cross(unit_or_zero(corners[1] - corners[0]), unit_or_zero(corners[2] - corners[0])),
        normals * weights,
        dot(sines, weights),
        (material.base_color * (colors * weights) * texel).rgb,
    );
    textureStore(new_surfaces, pixel, vec4u(
        pack2x16snorm(surface.geometric_normal.xy),
        pack2x16snorm(surface.geometric_normal.zw),
        dot(vec3u(round(1023 * surface.shading_normal.xyz)), vec3u(1, 1 << 10, 1 << 20)),
        pack4x8unorm(sqrt(saturate(surface.albedo))),
    ));
}
