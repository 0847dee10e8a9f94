// What the camera sees of a surface, whether it is rasterised or found by rays.

import package::geometry::pose::{Rig, posed_position, skin_rows};

struct Material {
    base_color: vec4f,
    rig: Rig,
    cutoff: f32,
    // The number of its mesh.
    mesh: u32,
}

var<uniform> material: Material;
var base_color_map: texture_2d<f32>;
var base_color_sampler: sampler;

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

// A vertex's position and normal in its mesh's pose.
fn posed_vertex(index: u32, position: vec3f, normal: vec3f) -> mat2x3f {
    if material.rig.morph_count + material.rig.joint_count == 0 {
        return mat2x3f(position, normal);
    }
    return mat2x3f(posed_position(material.rig, index), turn_normal(normal, skin_rows(material.rig, index)));
}

// The position counts from the eye. Neither normal needs a length of one, or the right sign.
fn surface_of(position: vec3f, across: vec3f, normal: vec3f, albedo: vec3f) -> Surface {
    var geometric = unit_or_zero(across);
    geometric = faceForward(geometric, position, geometric);
    var shading = unit_or_zero(normal);
    shading = select(shading * sign(dot(shading, geometric)), geometric, abs(dot(shading, geometric)) < 0.1);
    return Surface(vec4f(geometric, 0), vec4f(shading * 0.5 + 0.5, 0), vec4f(albedo, 1));
}
