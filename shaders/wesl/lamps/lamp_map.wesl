// Which of a lamp's maps serves a surface, and the surface as that map sees it.
//
// A point light has a map for each face of a cube, and a narrow spot or a far light has one. Each sees well past
// its face, so that only the widest penumbrae cross into the next.

import package::geometry::grid::NONE;
import package::lamps::pair::Lighting;
import package::pages::table::{Ring, exponent_of, paging, view_for_distance};
import package::shadow::{
    cube::{CUBE_FACES, face_toward, in_face},
    receiver::{GRAZING, Nearness, Receiver, SURFACE_DOUBT, frame, parallel_receiver, pixel_size_at, sight_line},
};

// How far around a receiver its own face is searched for casters, as a tangent.
const WIDEST_TANGENT: f32 = 0.33;

struct LampMap {
    // Unless it has a cube.
    face_from_world: mat3x3f,
    // For a sun, its levels. Otherwise `scale` is a pixel's size at a distance of one, and `count`
    // the number of mips, which the fallback follows. Classic maps are a fallback with no mips.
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

// The first face of a local light's coarsest maps.
fn coarsest_view(map: LampMap) -> u32 {
    return map.first_view + u32(map.ring.count) * CUBE_FACES;
}

fn in_lamp_view(map: LampMap, face: u32, vector: vec3f) -> vec3f {
    if map.is_cube != 0 {
        return in_face(vector, face);
    }
    return map.face_from_world * vector;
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
    let depth = in_lamp_view(map, face, offset).z;
    // No face is this wide, so the surface is beside a single one, where there is no caster.
    if depth < 0.5 * lighting.toward.w {
        return NONE;
    }
    let wanted_focal = depth / (map.ring.scale * distance * coarsening);
    let mip = select(clamp(exponent_of(map.finest_focal / wanted_focal), 0, map.ring.count - 1), map.ring.count, wanted_focal <= map.fallback_focal);
    return map.first_view + u32(mip) * CUBE_FACES + face;
}

fn lamp_receiver(lighting: Lighting, map: LampMap, view: u32) -> Receiver {
    let face = (view - map.first_view) % CUBE_FACES;
    let normal = in_lamp_view(map, face, lighting.surface.normal);
    var point = in_lamp_view(map, face, lighting.surface.position - lighting.lamp.position);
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
    let cube_view = select(NONE, coarsest_view(map), map.is_cube != 0);
    return Receiver(position, normal, slope, true, radius * secant / point.z, select(0, WIDEST_TANGENT, radius > 0), point.z, squeeze, Nearness(), face, cube_view);
}
