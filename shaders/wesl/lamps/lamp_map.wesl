// Which of a lamp's maps serves a surface, and the surface as that map sees it.
//
// A point light has a map for each face of a cube, and a narrow spot has one. Each sees well past
// its face, so that no filter has to cross into the next.

import package::geometry::grid::NONE;
import package::lamps::pair::Lighting;
import package::pages::table::{Ring, exponent_of, paging, view_for_distance};
import package::shadow::receiver::{GRAZING, Receiver, SURFACE_DOUBT, frame, parallel_receiver, pixel_size_at, sight_line};

const CUBE_FACES: u32 = 6;
// The widest penumbra of a point or spot light, as a tangent.
const WIDEST_TANGENT: f32 = 0.33;

struct LampMap {
    // For a sun, its levels. Otherwise `scale` is a pixel's size at a distance of one, and `count`
    // the number of mips, which the fallback follows.
    ring: Ring,
    // NONE if it has no maps. A mip's faces lie together.
    first_view: u32,
    is_cube: u32,
    finest_focal: f32,
    fallback_focal: f32,
    // The octaves by which texels grow as the pixel's distance goes from the lamp's range to four times it.
    distant_bias: f32,
    // For a sun, the greatest z of any caster.
    top: f32,
}

var<storage> lamp_maps: array<LampMap>;

// Turns a vector so that z goes out through a face.
fn in_face(vector: vec3f, face: u32) -> vec3f {
    let turned = select(select(vector.yzx, vector.zxy, face / 2 == 1), vector, face / 2 == 2);
    return vec3f(turned.xy, select(turned.z, -turned.z, face % 2 == 1));
}

fn face_toward(offset: vec3f, doubt: f32) -> u32 {
    let size = abs(offset) * vec3f(1 - doubt, 1, 1 + doubt);
    if size.x > max(size.y, size.z) {
        return u32(offset.x < 0);
    }
    return select(4 + u32(offset.z < 0), 2 + u32(offset.y < 0), size.y > size.z);
}

fn in_lamp_view(lighting: Lighting, map: LampMap, face: u32, vector: vec3f) -> vec3f {
    if map.is_cube != 0 {
        return in_face(vector, face);
    }
    return lighting.lamp.lamp_from_world * vector;
}

// The coarsest view whose texel is no larger than the pixel. `doubt` nudges a close call either way.
fn lamp_view(lighting: Lighting, map: LampMap, doubt: f32) -> u32 {
    let distance = length(sight_line(lighting.surface.position - paging.level_origin * frame.light_from_world)) * (1 + doubt);
    if map.first_view == NONE {
        return NONE;
    } else if lighting.lamp.range == 0 {
        return map.first_view + view_for_distance(map.ring, distance);
    }
    let offset = lighting.surface.position - lighting.lamp.position;
    let face = select(0, face_toward(offset, doubt), map.is_cube != 0);
    let coarsening = exp2(map.distant_bias * saturate(0.5 * log2(distance / lighting.lamp.range)));
    let wanted_focal = in_lamp_view(lighting, map, face, offset).z / (map.ring.scale * distance * coarsening);
    let mip = select(clamp(exponent_of(map.finest_focal / wanted_focal), 0, map.ring.count - 1), map.ring.count, wanted_focal <= map.fallback_focal);
    return map.first_view + u32(mip) * CUBE_FACES + face;
}

fn lamp_receiver(lighting: Lighting, map: LampMap, view: u32) -> Receiver {
    let face = (view - map.first_view) % CUBE_FACES;
    let normal = in_lamp_view(lighting, map, face, lighting.surface.normal);
    var point = in_lamp_view(lighting, map, face, lighting.surface.position - lighting.lamp.position);
    let radius = lighting.lamp.radius;
    if lighting.lamp.range == 0 {
        return parallel_receiver(point, normal, radius, radius * max(map.top - point.z, 0));
    }
    // The slope goes with one over the lamp's height above the surface. Where that is no more than
    // the camera's depth may be off by, a surface that seems too low would shadow itself.
    point += normal * clamp(-0.5 * dot(normal, point), 0, SURFACE_DOUBT * pixel_size_at(lighting.surface.position));
    let position = vec3f(point.xy, 1) / point.z;
    let off_axis = dot(position.xy, position.xy);
    let secant = sqrt(1 + off_axis);
    let slope = -normal.xy / max(-dot(normal, vec3f(position.xy, 1)), GRAZING);
    let squeeze = vec2f(-position.y, position.x) * inverseSqrt(secant * (1 + secant));
    return Receiver(position, normal, slope, true, radius * secant / point.z, select(0, WIDEST_TANGENT, radius > 0), point.z, squeeze);
}
