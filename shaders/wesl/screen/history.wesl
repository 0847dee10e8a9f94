// What is known of the last frame, for averaging a noisy mask over frames.
//
// A pixel's history is found through the last frame's camera, and holds only if it lay on the same
// plane. It is dropped wherever this frame's changes can cast or receive a shadow. Those are known
// from the scene, so nothing is guessed from the image, and a still image converges without bias.

import package::geometry::{commit::{MOVING_CHANGED, STATIC_CHANGED}, scene::Placement};
import package::shadow::receiver::{clip_position, frame, is_in_image, pixel_position, pixel_size_at};

struct Accumulation {
    // From this frame's light frame to the last frame's image, and back.
    last_clip_from_light: mat4x4f,
    light_from_last_clip: mat4x4f,
    eye_high: vec3f,
    change_count: u32,
    eye_low: vec3f,
    // The most frames that count, for the first sun and for lamps. Zero drops all history.
    max_sun_frames: f32,
    max_frames: f32,
}

// History holds within this many pixels of the receiver's plane.
const PLANE_TOLERANCE: f32 = 1;
// Each resampling blurs a little, so under a moving camera history is kept short.
const MOVING_FRAMES: f32 = 8;
// A map's texels and its filter spread a shadow by up to this many pixels.
const SHADOW_BLUR: f32 = 6;

var<uniform> accumulation: Accumulation;
// The first sun's mean, the number of frames in it, and the camera's depth.
var last_history: texture_2d<f32>;

// A box's centre and half size, along the axes that `turn` leads to from the world's.
fn changed_box(placement: Placement, turn: mat3x3f) -> mat2x3f {
    let from_mesh = turn * transpose(mat3x3f(placement.x.xyz, placement.y.xyz, placement.z.xyz));
    let offset = (vec3f(placement.x.w, placement.y.w, placement.z.w) - accumulation.eye_high) + (placement.low - accumulation.eye_low);
    return mat2x3f(turn * offset, abs(from_mesh[0]) + abs(from_mesh[1]) + abs(from_mesh[2]));
}

fn is_real_change(change: Placement) -> bool {
    return (change.model_layer & (STATIC_CHANGED | MOVING_CHANGED)) != 0;
}

// The four pixels of the last frame around a point, with no weight for those of another surface.
struct PastPixels {
    first: vec2i,
    weights: vec4f,
    is_still: bool,
}

fn past_pixel(past: PastPixels, index: i32) -> vec2i {
    return past.first + vec2i(index & 1, index >> 1);
}

// The position and the normal are in the light's frame.
fn find_past(pixel: vec2u, position: vec3f, normal: vec3f) -> PastPixels {
    let clip = accumulation.last_clip_from_light * vec4f(position, 1);
    var at = pixel_position(clip).xy;
    let is_still = all(abs(at - vec2f(pixel)) < vec2f(0.01));
    at = select(at, vec2f(pixel), is_still);
    var past = PastPixels(vec2i(floor(at)), vec4f(), is_still);
    let tolerance = PLANE_TOLERANCE * pixel_size_at(position);
    for (var i = 0; i < 4 && clip.w > 0; i++) {
        let tap = past_pixel(past, i);
        if is_in_image(tap) {
            let shares = 1 - abs(vec2f(tap) - at);
            let seen = accumulation.light_from_last_clip * clip_position(vec2f(tap), frame.size, textureLoad(last_history, tap, 0).z);
            past.weights[i] = select(0, shares.x * shares.y, abs(dot(seen.xyz - position * seen.w, normal)) < tolerance * abs(seen.w));
        }
    }
    return past;
}

// Adds a pixel's past mean and number of frames, and its weight, unless it had none.
fn gather(sum: vec3f, last: vec2f, weight: f32) -> vec3f {
    return sum + select(vec3f(), weight * vec3f(last, 1), last.y > 0);
}

// The new mean, and the number of frames in it.
fn averaged(sum: vec3f, is_still: bool, max_frames: f32, value: f32) -> vec2f {
    if sum.z < 0.5 {
        return vec2f(value, 1);
    }
    let frames = max(min(sum.y / sum.z + 1, select(min(MOVING_FRAMES, max_frames), max_frames, is_still)), 1);
    return vec2f(sum.x / sum.z + (value - sum.x / sum.z) / frames, frames);
}
