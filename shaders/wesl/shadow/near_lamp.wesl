// Casters so near a lamp that their penumbra is wider than one face of its cube can search.
//
// They are read from the lamp's coarsest maps, which have every face. Distances and heights are in
// the receiver's own texels, as if its face went on without end.

import package::geometry::grid::NONE;
import package::pages::table::{levels, page_at};
import package::raster::pool::key_depth;
import package::shadow::{
    cube::{face_toward, from_face, in_face},
    lookup::{granted_entry, key_in_page},
    receiver::Receiver,
};

// The sine of the widest angle from the receiver's direction that is searched.
const WIDEST_SINE: f32 = 0.95;
// A caster must clear the receiver's plane by this share of the receiver's distance from the lamp.
const PLANE_CLEARANCE: f32 = 5e-3;

// How far a lamp's maps are from the receiver's direction for a tangent of one, in texels.
fn texels_per_tangent(receiver: Receiver, focal: f32) -> f32 {
    return focal * (1 + dot(receiver.position.xy, receiver.position.xy));
}

// No caster further off hides any of the lamp. One at a distance d from the lamp's centre does so
// only within asin(radius / d) of the receiver's direction.
fn near_lamp_radius(receiver: Receiver, focal: f32) -> f32 {
    let sine = min(receiver.nearness.ahead, WIDEST_SINE);
    return select(texels_per_tangent(receiver, focal) * sine * inverseSqrt(1 - sine * sine), 0, receiver.cube_view == NONE);
}

// The height of the caster at an offset, or zero if there is none.
fn near_lamp_height(receiver: Receiver, focal: f32, offset: vec2f) -> f32 {
    let secant = length(vec3f(receiver.position.xy, 1));
    let axis = vec3f(receiver.position.xy, 1) / secant;
    let tangent = offset / texels_per_tangent(receiver, focal);
    // The shortest turn from the face's axis to the receiver's direction takes the tangent along.
    let aside = vec3f(tangent, 0) - (axis + vec3f(0, 0, 1)) * dot(axis.xy, tangent) / (1 + axis.z);
    let direction = from_face(axis + aside, receiver.face);

    let face = face_toward(direction, 0);
    let level = levels[receiver.cube_view + face];
    let turned = in_face(direction, face);
    let texel = floor(turned.xy / turned.z * level.texels_per_unit + level.eye.xy + 0.5);
    let entry = granted_entry(receiver.cube_view + face, page_at(texel));
    if entry == 0 {
        return 0;
    }
    let key = key_in_page(entry, vec2i(texel));
    if key == 0 {
        return 0;
    }
    // In the receiver's face, and in units of its distance from the lamp.
    let caster = in_face(from_face(vec3f(texel - level.eye.xy, level.texels_per_unit), face), receiver.face)
        * (receiver.position.z / (secant * key_depth(key)));
    let along = max(dot(caster, axis), 1e-6);
    return select(0, max(1 / along - 1, 0) * focal, dot(receiver.normal, caster - axis) > PLANE_CLEARANCE);
}
