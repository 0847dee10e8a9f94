// Planar shadows (Blinn 1988): casters, pressed along the light onto a plane, drawn from the camera.

import package::geometry::{
    alpha::{open_alpha_map, sample_alpha},
    grid::NONE,
    scene::{CLUSTER_SIZE, clusters, cutout_vertices, details, model_of, models, placements, positions, unpack3},
};
import package::lamps::lamp::{find_pair, is_in_reach, lamps, lane_at, toward_lamp, visibility_word};
import package::raster::setup::{packed_triangle, vertices_in};
import package::shadow::receiver::{SKY, depth_at, frame, light_position, pixel_size_at};

struct Planar {
    // In the light's frame.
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

// A caster under one light. A plane in the light's frame gives 0 at its shadow's foot and 1 at the tip.
struct FlatCaster {
    foot_to_tip: vec4f,
    // In homogeneous form, in the light's frame.
    light: vec4f,
    slot: u32,
    // NONE for the first sun.
    lamp: u32,
}

var<uniform> planar: Planar;
var<storage> flat_casters: array<FlatCaster>;
var<storage, read_write> lamp_visibilities: array<atomic<u32>>;

struct FlatVaryings {
    @builtin(position) position: vec4f,
    // Texture coordinates, the factor on the alpha map, and the height over the plane.
    @location(0) cutout_height: vec4f,
    @location(1) @interpolate(flat) item: u32,
    @location(2) @interpolate(flat) alpha_map: u32,
    @location(3) @interpolate(flat) cutoff: f32,
}

@vertex
fn flatten_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> FlatVaryings {
    let placement = placements[flat_casters[instance].slot];
    let cluster = clusters[details[models[model_of(placement)].first_detail].first_cluster + index / (3 * CLUSTER_SIZE)];
    let triangle = index / 3 % CLUSTER_SIZE;
    var out = FlatVaryings(vec4f(0, 0, -1, 1), vec4f(), instance, cluster.alpha_map, cluster.cutoff);
    if triangle >= (cluster.counts >> 16) {
        return out;
    }
    let vertex = vertices_in(packed_triangle(cluster, triangle))[index % 3];
    let offset = (vec3f(placement.x.w, placement.y.w, placement.z.w) - planar.eye_high) + (placement.low - planar.eye_low);
    let world = unpack3(positions[cluster.first_vertex + vertex]) * mat3x3f(placement.x.xyz, placement.y.xyz, placement.z.xyz) + offset;
    let point = frame.light_from_world * world;
    let light = flat_casters[instance].light;
    // Heights count toward the light's side.
    let plane = planar.plane * sign(dot(planar.plane, light));
    let height = dot(plane, vec4f(point, 1));
    // In homogeneous form, which divides by nothing when the light grazes the plane.
    out.position = frame.clip_from_light * (vec4f(point, 1) * dot(plane, light) - light * height);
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
    let depth = depth_at(pixel);
    let surface = vec4f(light_position(vec2f(pixel), depth), 1);
    // The camera's own rasteriser moves a vertex by a part of a pixel.
    let lift = planar.lift + 0.05 * pixel_size_at(surface.xyz);
    if depth == SKY || abs(dot(planar.plane, surface)) > lift || in.cutout_height.w <= planar.lift {
        discard;
    }
    if in.alpha_map != NONE && sample_alpha(open_alpha_map(in.alpha_map), in.cutout_height.xy) * in.cutout_height.z < in.cutoff {
        discard;
    }
    let item = flat_casters[in.item];
    if item.lamp != NONE {
        let pair = find_pair(pixel, item.lamp);
        let is_reached = is_in_reach(lamps[item.lamp], toward_lamp(lamps[item.lamp], surface.xyz * frame.light_from_world));
        // What is higher than the lamp lands on the plane too, but behind it.
        if pair != NONE && is_reached && in.cutout_height.w * item.light.w < abs(dot(planar.plane, item.light)) {
            atomicAnd(&lamp_visibilities[visibility_word(pair, lane_at(pixel))], ~(0xffu << (8 * (lane_at(pixel) % 4))));
        }
        discard;
    }
    let faded = saturate(1 - planar.fade * length(surface.xyz));
    let opacity = planar.opacity * faded * (1 - planar.gradient * saturate(dot(item.foot_to_tip, surface)));
    return vec4f(1, opacity, 0, 0);
}
