// Sun-and-sky shading of the camera pass, with haze for a sense of distance.

const SHADE_GROUP: u32 = 16;

struct Shading {
    // To positions that count from the camera.
    world_from_clip: mat4x4f,
    to_sun: vec3f,
    // Haze per unit of distance.
    haze: f32,
    // What is left of the light in full shadow.
    shadow_tint: vec3f,
    // Columns from this one on show the second method.
    wipe: u32,
    // For each method, the colour of its decal, and whether it has one.
    decals: array<vec4f, 2>,
    shows_mask: u32,
    has_overlay: u32,
}

var<uniform> shading: Shading;
var camera_depth: texture_depth_2d;
var shading_normals: texture_2d<f32>;
var albedos: texture_2d<f32>;
var first_mask: texture_2d<f32>;
var second_mask: texture_2d<f32>;
var first_decal: texture_2d<f32>;
var second_decal: texture_2d<f32>;
var overlay: texture_2d<f32>;
var picture: texture_storage_2d<rgba8unorm, write>;

const ZENITH = vec3f(0.16, 0.33, 0.72);
const HORIZON = vec3f(0.68, 0.78, 0.9);
const GROUND_GLOW = vec3f(0.2, 0.18, 0.15);

// Redder near the horizon, where the light crosses more air.
fn sun_color() -> vec3f {
    return 2.1 * exp(-vec3f(0.03, 0.065, 0.135) / (abs(shading.to_sun.y) + 0.06));
}

fn sky_color(direction: vec3f) -> vec3f {
    let toward_sun = saturate(dot(direction, shading.to_sun));
    let glow = 0.07 * pow(toward_sun, 8.0) + 0.3 * pow(toward_sun, 400.0);
    return mix(HORIZON, ZENITH, 1 - exp(-3.2 * abs(direction.y))) + glow * sun_color();
}

fn ambient_light(normal: vec3f) -> vec3f {
    let sky = 0.62 * mix(HORIZON, ZENITH, 0.55);
    // Light that the ground throws back keeps shaded walls apart from one another.
    let bounce = 0.06 * sun_color() * saturate(-dot(normal.xz, shading.to_sun.xz));
    return mix(GROUND_GLOW, sky, 0.5 + 0.5 * normal.y) + bounce;
}

fn display_color(radiance: vec3f) -> vec3f {
    let compressed = 1 - exp(-1.25 * radiance * (1 + 0.35 * radiance));
    return select(1.055 * pow(compressed, vec3f(1 / 2.4)) - 0.055, 12.92 * compressed, compressed < vec3f(0.0031308));
}

fn visibility_at(pixel: vec2u) -> f32 {
    if pixel.x < shading.wipe {
        return textureLoad(first_mask, pixel, 0).x;
    }
    return textureLoad(second_mask, pixel, 0).x;
}

// What the shadows leave of the light.
fn transmission(pixel: vec2u) -> vec3f {
    let is_second = pixel.x >= shading.wipe;
    let decal = shading.decals[u32(is_second)];
    if decal.a != 0 {
        let coverage = select(textureLoad(first_decal, pixel, 0), textureLoad(second_decal, pixel, 0), is_second);
        if coverage.r != 0 {
            return mix(vec3f(1), decal.rgb, coverage.g);
        }
    }
    return mix(shading.shadow_tint, vec3f(1), visibility_at(pixel));
}

@compute @workgroup_size(SHADE_GROUP, SHADE_GROUP)
fn shade(@builtin(global_invocation_id) id: vec3u) {
    let pixel = id.xy;
    let size = textureDimensions(picture);
    if any(pixel >= size) {
        return;
    }
    let depth = textureLoad(camera_depth, pixel, 0);
    let ndc = (vec2f(pixel) + 0.5) / vec2f(size) * vec2f(2, -2) + vec2f(-1, 1);
    let position = shading.world_from_clip * vec4f(ndc, depth, 1);
    var radiance = sky_color(normalize(position.xyz));
    if depth != 0 {
        let normal = normalize(textureLoad(shading_normals, pixel, 0).xyz * 2 - 1);
        let direct = saturate(dot(normal, shading.to_sun)) * transmission(pixel);
        let lit = textureLoad(albedos, pixel, 0).rgb * (direct * sun_color() + ambient_light(normal));
        radiance = mix(radiance, lit, exp(-shading.haze * length(position.xyz) / position.w));
    }
    var color = select(display_color(radiance), vec3f(visibility_at(pixel)), shading.shows_mask != 0);
    if shading.has_overlay != 0 {
        // The picture turns grey, so that the only colours are those of the legend.
        let over = textureLoad(overlay, pixel, 0);
        color = mix(vec3f(dot(color, vec3f(0.3, 0.55, 0.15))), over.rgb, over.a);
    }
    textureStore(picture, pixel, vec4f(color, 1));
}
