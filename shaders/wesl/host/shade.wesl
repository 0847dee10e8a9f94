// Shades the camera pass with the sun, the sky and the lamps, with haze for a sense of distance.

import package::host::surface::unit_or_zero;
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
    // The first sun's colour, at most white.
    sun_tint: vec3f,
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
// Turned toward the eye. In w, the sine of the angle by which facets may turn from the shading normal.
var geometric_normals: texture_2d<f32>;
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
    return f32(is_day()) * 2.1 * shading.sun_tint * exp(-vec3f(0.03, 0.065, 0.135) / (abs(shading.to_sun.y) + 0.06));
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

// The share of a smooth surface's light that is left near its terminator. A mask is 0 on a facet that
// faces away from the light, where the shading normal may still face it, which would show as steps.
// No such facet has a cosine above `facet_sine`, so the light fades out about there. That only ever
// takes light away, so it cannot leak into a shadow.
fn terminator_fade(cosine: f32, facet_sine: f32) -> f32 {
    return smoothstep(0.92 * facet_sine, min(1.85 * facet_sine + 1e-6, 1), cosine);
}

fn sun_transmission(pixel: vec2u, fade: f32) -> vec3f {
    if shading.has_decal != 0 {
        let coverage = textureLoad(decal, pixel, 0);
        if coverage.r != 0 {
            return mix(vec3f(1), shading.decal_color, coverage.g);
        }
    }
    return mix(shading.shadow_tint, vec3f(1), fade * textureLoad(sun_mask, pixel, 0).x);
}

// Lamps fade with distance and angle as KHR_lights_punctual recommends.
fn lamp_light(pixel: vec2u, position: vec3f, normal: vec3f, facet_sine: f32) -> vec3f {
    var light = vec3f();
    let tile = lamp_tiles[tile_at(pixel)];
    for (var pair = tile.first_pair; pair < tile.first_pair + tile.pair_count && lamp_grid.lamp_count != 0; pair++) {
        let lamp = lamps[lamp_of(pair)];
        let look = lamp_looks[lamp_of(pair)];
        let toward = toward_lamp(lamp, position);
        let cosine = saturate(dot(normal, toward.xyz));
        var strength = f32(is_in_reach(lamp, toward)) * cosine;
        if lamp.range != 0 {
            let squared = max(toward.w / lamp.range * toward.w / lamp.range, 1e-30);
            let within = saturate((-dot(toward.xyz, axis_of(lamp)) - lamp.cone) / max(look.inner_cone - lamp.cone, 1e-3));
            strength *= saturate(1 - squared * squared) / squared * within * within;
        }
        let visibility = terminator_fade(cosine, facet_sine) * lamp_visibility(pair, pixel);
        light += look.color * strength * mix(shading.shadow_tint, vec3f(1), visibility);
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
    var radiance = sky_color(unit_or_zero(position.xyz));
    if depth != 0 {
        let normal = normalize(textureLoad(shading_normals, pixel, 0).xyz * 2 - 1);
        let facet_sine = textureLoad(geometric_normals, pixel, 0).w;
        let cosine = saturate(dot(normal, shading.to_sun));
        let direct = cosine * sun_color() * sun_transmission(pixel, terminator_fade(cosine, facet_sine));
        let light = direct + lamp_light(pixel, position.xyz / position.w, normal, facet_sine) + ambient_light(normal);
        radiance = mix(radiance, textureLoad(albedos, pixel, 0).rgb * light, exp(-length(shading.haze * position.xyz / position.w)));
    }
    var color = select(display_color(radiance), textureLoad(chosen_mask, pixel, 0).xxx, shading.shows_mask != 0);
    if shading.has_overlay != 0 {
        // The picture turns grey, so that the only colours are those of the legend.
        let over = textureLoad(overlay, pixel, 0);
        color = mix(vec3f(dot(color, vec3f(0.3, 0.55, 0.15))), over.rgb, over.a);
    }
    textureStore(picture, pixel, vec4f(color, 1));
}
