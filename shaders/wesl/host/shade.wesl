// Shades the camera pass with the sun, the sky and the lamps, with haze for a sense of distance.

import package::lamps::lamp::{axis_of, is_in_reach, lamp_grid, lamp_of, lamp_tiles, lamp_visibility, lamps, tile_at, toward_lamp};
import package::shadow::receiver::clip_position;

const SHADE_GROUP: u32 = 16;

struct Shading {
    // To positions that count from the camera.
    world_from_clip: mat4x4f,
    // Zero at night.
    to_sun: vec3f,
    // Haze per unit of distance.
    haze: f32,
    // What is left of the light in full shadow.
    shadow_tint: vec3f,
    // The columns from this one on are shaded.
    first_column: u32,
    decal_color: vec3f,
    has_decal: u32,
    shows_mask: u32,
    has_overlay: u32,
}

struct LampLook {
    // For a point or a spot light, at the edge of its range if it did not fade there.
    color: vec3f,
    // The cosine of the angle within which a spot is at its brightest.
    inner_cone: f32,
}

var<uniform> shading: Shading;
var<storage> lamp_looks: array<LampLook>;
var camera_depth: texture_depth_2d;
var shading_normals: texture_2d<f32>;
var albedos: texture_2d<f32>;
var sun_mask: texture_2d<f32>;
// Of the light that is looked into.
var chosen_mask: texture_2d<f32>;
var decal: texture_2d<f32>;
var overlay: texture_2d<f32>;
var picture: texture_storage_2d<rgba8unorm, write>;

const NIGHT = vec3f(0.012, 0.017, 0.035);
const ZENITH = vec3f(0.16, 0.33, 0.72);
const HORIZON = vec3f(0.68, 0.78, 0.9);
const GROUND_GLOW = vec3f(0.2, 0.18, 0.15);

fn is_day() -> bool {
    return any(shading.to_sun != vec3f());
}

// Redder near the horizon, where the light crosses more air.
fn sun_color() -> vec3f {
    return f32(is_day()) * 2.1 * exp(-vec3f(0.03, 0.065, 0.135) / (abs(shading.to_sun.y) + 0.06));
}

fn sky_color(direction: vec3f) -> vec3f {
    let toward_sun = saturate(dot(direction, shading.to_sun));
    let glow = 0.07 * pow(toward_sun, 8.0) + 0.3 * pow(toward_sun, 400.0);
    return select(NIGHT, vec3f(1), is_day()) * mix(HORIZON, ZENITH, 1 - exp(-3.2 * abs(direction.y))) + glow * sun_color();
}

fn ambient_light(normal: vec3f) -> vec3f {
    let sky = 0.5 * mix(HORIZON, ZENITH, 0.55);
    // Light that the ground throws back keeps shaded walls apart from one another.
    let bounce = 0.06 * sun_color() * saturate(-dot(normal.xz, shading.to_sun.xz));
    return select(2.5 * NIGHT, vec3f(1), is_day()) * mix(GROUND_GLOW, sky, 0.5 + 0.5 * normal.y) + bounce;
}

fn display_color(radiance: vec3f) -> vec3f {
    let compressed = 1 - exp(-0.9 * radiance * (1 + 0.55 * radiance));
    return select(1.055 * pow(compressed, vec3f(1 / 2.4)) - 0.055, 12.92 * compressed, compressed < vec3f(0.0031308));
}

fn sun_transmission(pixel: vec2u) -> vec3f {
    if shading.has_decal != 0 {
        let coverage = textureLoad(decal, pixel, 0);
        if coverage.r != 0 {
            return mix(vec3f(1), shading.decal_color, coverage.g);
        }
    }
    return mix(shading.shadow_tint, vec3f(1), textureLoad(sun_mask, pixel, 0).x);
}

// Lamps fade with distance and angle as KHR_lights_punctual recommends.
fn lamp_light(pixel: vec2u, position: vec3f, normal: vec3f) -> vec3f {
    var light = vec3f();
    let tile = lamp_tiles[tile_at(pixel)];
    for (var pair = tile.first_pair; pair < tile.first_pair + tile.pair_count && lamp_grid.lamp_count != 0; pair++) {
        let lamp = lamps[lamp_of(pair)];
        let look = lamp_looks[lamp_of(pair)];
        let toward = toward_lamp(lamp, position);
        var strength = f32(is_in_reach(lamp, toward)) * saturate(dot(normal, toward.xyz));
        if lamp.range != 0 {
            let squared = max(toward.w / lamp.range * toward.w / lamp.range, 1e-12);
            let within = saturate((-dot(toward.xyz, axis_of(lamp)) - lamp.cone) / max(look.inner_cone - lamp.cone, 1e-3));
            strength *= saturate(1 - squared * squared) / squared * within * within;
        }
        light += look.color * strength * mix(shading.shadow_tint, vec3f(1), lamp_visibility(pair, pixel));
    }
    return light;
}

@compute @workgroup_size(SHADE_GROUP, SHADE_GROUP)
fn shade(@builtin(global_invocation_id) id: vec3u) {
    let pixel = id.xy;
    let size = textureDimensions(picture);
    if any(pixel >= size) || pixel.x < shading.first_column {
        return;
    }
    let depth = textureLoad(camera_depth, pixel, 0);
    let position = shading.world_from_clip * clip_position(vec2f(pixel), size, depth);
    var radiance = sky_color(normalize(position.xyz));
    if depth != 0 {
        let normal = normalize(textureLoad(shading_normals, pixel, 0).xyz * 2 - 1);
        let direct = saturate(dot(normal, shading.to_sun)) * sun_color() * sun_transmission(pixel);
        let light = direct + lamp_light(pixel, position.xyz / position.w, normal) + ambient_light(normal);
        radiance = mix(radiance, textureLoad(albedos, pixel, 0).rgb * light, exp(-shading.haze * length(position.xyz) / position.w));
    }
    var color = select(display_color(radiance), textureLoad(chosen_mask, pixel, 0).xxx, shading.shows_mask != 0);
    if shading.has_overlay != 0 {
        // The picture turns grey, so that the only colours are those of the legend.
        let over = textureLoad(overlay, pixel, 0);
        color = mix(vec3f(dot(color, vec3f(0.3, 0.55, 0.15))), over.rgb, over.a);
    }
    textureStore(picture, pixel, vec4f(color, 1));
}
