// Planar shadows (Blinn 1988): casters, pressed along the light onto a plane, drawn from the camera.

import package::geometry::{
    alpha::{open_alpha_map, sample_alpha},
    grid::NONE,
    scene::{CLUSTER_SIZE, chunks, clusters, cutout_vertices, parts, positions, unpack3},
};
import package::raster::setup::vertices_of;
import package::shadow::receiver::{camera_depth, frame, light_position};

struct Planar {
    // In the light's frame, with its normal toward the light.
    plane: vec4f,
    eye_high: vec3f,
    // Casters start this far above the plane, and surfaces this close to it receive.
    lift: f32,
    eye_low: vec3f,
    opacity: f32,
    // One over the distance from the camera at which the shadow has faded away.
    fade: f32,
    // The share of its opacity that a shadow loses from its foot to its tip.
    gradient: f32,
}

// One part of a caster. A plane in the light's frame gives 0 at its shadow's foot and 1 at the tip.
struct FlattenedPart {
    foot_to_tip: vec4f,
    part: u32,
}

var<uniform> planar: Planar;
var<storage> flattened_parts: array<FlattenedPart>;

struct FlatVaryings {
    @builtin(position) position: vec4f,
    // Texture coordinates, the factor on the alpha map, and the height over the plane.
    @location(0) cutout_height: vec4f,
    @location(1) @interpolate(flat) foot_to_tip: vec4f,
    @location(2) @interpolate(flat) alpha_map: u32,
    @location(3) @interpolate(flat) cutoff: f32,
}

@vertex
fn flatten_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> FlatVaryings {
    let part = parts[flattened_parts[instance].part];
    let cluster = clusters[chunks[part.chunk_layer >> 1].first_cluster + index / (3 * CLUSTER_SIZE)];
    let triangle = index / 3 % CLUSTER_SIZE;
    var out = FlatVaryings(vec4f(0, 0, -1, 1), vec4f(), flattened_parts[instance].foot_to_tip, cluster.alpha_map, cluster.cutoff);
    if triangle >= (cluster.counts >> 16) {
        return out;
    }
    let vertex = vertices_of(cluster, triangle)[index % 3];
    let offset = (vec3f(part.x.w, part.y.w, part.z.w) - planar.eye_high) + (part.low - planar.eye_low);
    let world = unpack3(positions[cluster.first_vertex + vertex]) * mat3x3f(part.x.xyz, part.y.xyz, part.z.xyz) + offset;
    let point = frame.light_from_world * world;
    let height = dot(planar.plane, vec4f(point, 1));
    // In homogeneous form, which divides by nothing when the light grazes the plane.
    out.position = frame.clip_from_light * (vec4f(point, 1) * planar.plane.z - vec4f(0, 0, height, 0));
    if cluster.alpha_map != NONE {
        out.cutout_height = vec4f(unpack3(cutout_vertices[cluster.first_cutout_vertex + vertex]), 0);
    }
    out.cutout_height.w = height;
    return out;
}

// Red says that the pixel is in shadow, and green is the opacity.
@fragment
fn blend_shadow(in: FlatVaryings) -> @location(0) vec4f {
    let pixel = vec2u(in.position.xy);
    let depth = textureLoad(camera_depth, pixel, 0);
    let surface = vec4f(light_position(vec2f(pixel), depth), 1);
    // The camera's own rasteriser moves a vertex by a part of a pixel.
    let lift = planar.lift + 0.05 * frame.footprint * length(surface.xyz);
    if depth == frame.sky_depth || abs(dot(planar.plane, surface)) > lift || in.cutout_height.w <= lift {
        discard;
    }
    if in.alpha_map != NONE && sample_alpha(open_alpha_map(in.alpha_map), in.cutout_height.xy) * in.cutout_height.z < in.cutoff {
        discard;
    }
    let faded = saturate(1 - planar.fade * length(surface.xyz));
    let opacity = planar.opacity * faded * (1 - planar.gradient * saturate(dot(in.foot_to_tip, surface)));
    return vec4f(1, opacity, 0, 0);
}
