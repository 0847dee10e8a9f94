// Sun-and-sky shading of the camera pass, with haze for a sense of distance.

const SHADE_GROUP: u32 = 16;

struct Shading {
    // To positions that count from the camera.
    world_from_clip: mat4x4f,
    to_sun: vec3f,
    // Haze per unit of distance.
    haze: f32,
}

var<uniform> shading: Shading;
var camera_depth: texture_depth_2d;
var shading_normals: texture_2d<f32>;
var albedos: texture_2d<f32>;
var visibilities: texture_2d<f32>;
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
        let direct = saturate(dot(normal, shading.to_sun)) * textureLoad(visibilities, pixel, 0).x;
        let lit = textureLoad(albedos, pixel, 0).rgb * (direct * sun_color() + ambient_light(normal));
        radiance = mix(radiance, lit, exp(-shading.haze * length(position.xyz) / position.w));
    }
    textureStore(picture, pixel, vec4f(display_color(radiance), 1));
}
