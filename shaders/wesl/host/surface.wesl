// What the camera sees of a surface, whether it is rasterised or found by rays.

import package::geometry::pose::{Rig, posed_position, skin_rows};

struct Material {
    base_color: vec4f,
    rig: Rig,
    cutoff: f32,
    // The number of its mesh.
    mesh: u32,
}

// Not a uniform: Mesa's software driver compiles a kernel again for each value of a uniform that it
// branches on, which here would be once for each mesh.
var<storage> material: Material;
var base_color_map: texture_2d<f32>;
var base_color_sampler: sampler;

struct Surface {
    // In w, the sine of the angle by which facets may turn from the shading normal.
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

// The sine of the angle from a unit shading normal to its steepest facet's, which may be zero.
fn facet_sine(normal: vec3f, facet_normal: vec3f) -> f32 {
    return length(cross(normal, facet_normal));
}

// A vertex's `tilt` leads from its normal to that of its steepest facet: see `normals.rs`.
fn posed_facet_normal(index: u32, normal: vec3f, tilt: vec3f) -> vec3f {
    if material.rig.joint_count == 0 {
        return normal + tilt;
    }
    return turn_normal(normal + tilt, skin_rows(material.rig, index));
}

// `sight` is the direction in which the surface is seen, and `front` the normal on the side from
// which its corners run anticlockwise. `normal` is a blend of unit normals, and `sine` the same
// blend of their `facet_sine`.
fn surface_of(sight: vec3f, front: vec3f, normal: vec3f, sine: f32, albedo: vec3f) -> Surface {
    // As glTF has it, the side in view decides whether normals are reversed, not where they point.
    let side = select(-1.0, 1.0, dot(unit_or_zero(front), unit_or_zero(sight)) < 0);
    let geometric = side * unit_or_zero(front);
    let size = length(normal);
    let shading = select(geometric, side * normal / size, size > 1e-3);
    return Surface(vec4f(geometric, saturate(sine / max(size, 1e-3))), vec4f(shading * 0.5 + 0.5, 0), vec4f(albedo, 1));
}
