// Averages a noisy mask over frames.
//
// A pixel's history is found through the last frame's camera, and holds only if it lay on the same
// plane. It is dropped wherever this frame's changes can cast or receive a shadow. Those are known
// from the scene, so nothing is guessed from the image, and a still image converges without bias.

import package::geometry::scene::Part;
import package::pages::invalidate::{MOVING_CHANGED, STATIC_CHANGED, changes};
import package::raster::pool::{depth_key, key_depth};
import package::shadow::receiver::{PIXEL_GROUP, Receiver, camera_depth, frame, is_in_image, pixel_position, receiver_at};

struct Accumulation {
    // From this frame's light frame to the last frame's image, and back.
    last_clip_from_light: mat4x4f,
    light_from_last_clip: mat4x4f,
    eye_high: vec3f,
    change_count: u32,
    eye_low: vec3f,
    // The most frames that count. Zero drops all history.
    max_frames: f32,
}

// History holds within this many pixels of the receiver's plane.
const PLANE_TOLERANCE: f32 = 1;
// Each resampling blurs a little, so under a moving camera history is kept short.
const MOVING_FRAMES: f32 = 8;
// A map's texels and its filter spread a shadow by up to this many pixels.
const SHADOW_BLUR: f32 = 6;

var<uniform> accumulation: Accumulation;
var noisy: texture_2d<f32>;
// The mean, the number of frames in it, and the camera's depth.
var last_history: texture_2d<f32>;
var history: texture_storage_2d<rgba32float, write>;
var mask: texture_storage_2d<r32float, write>;

// Keys of the tile's box in the light's frame: minus its least x, y and z, then its greatest x and y.
var<workgroup> tile_box: array<atomic<u32>, 5>;
var<workgroup> tile_changed: atomic<u32>;

fn tile_side(index: u32) -> f32 {
    return key_depth(atomicLoad(&tile_box[index]));
}

fn reaches_tile(placement: Part, center: vec3f, half_size: vec3f) -> bool {
    let light_from_mesh = frame.light_from_world * transpose(mat3x3f(placement.x.xyz, placement.y.xyz, placement.z.xyz));
    let offset = (vec3f(placement.x.w, placement.y.w, placement.z.w) - accumulation.eye_high) + (placement.low - accumulation.eye_low);
    let middle = light_from_mesh * center + frame.light_from_world * offset;
    let size = mat3x3f(abs(light_from_mesh[0]), abs(light_from_mesh[1]), abs(light_from_mesh[2])) * half_size;
    let height = middle.z + size.z + tile_side(2);
    let reach = size.xy + height * frame.spread;
    return height >= 0
        && all(middle.xy + reach >= -vec2f(tile_side(0), tile_side(1)))
        && all(middle.xy - reach <= vec2f(tile_side(3), tile_side(4)));
}

fn is_tile_changed(lane: u32, is_surface: bool, position: vec3f) -> bool {
    if lane < 5 {
        atomicStore(&tile_box[lane], 0);
        atomicStore(&tile_changed, 0);
    }
    workgroupBarrier();
    if is_surface {
        let blur = SHADOW_BLUR * frame.footprint * length(position);
        var sides = array(-position.x, -position.y, -position.z, position.x, position.y);
        for (var i = 0u; i < 5; i++) {
            atomicMax(&tile_box[i], depth_key(sides[i] + blur));
        }
    }
    workgroupBarrier();
    for (var i = lane; i < accumulation.change_count && atomicLoad(&tile_changed) == 0; i += PIXEL_GROUP * PIXEL_GROUP) {
        let change = changes[i];
        if (change.flags & (STATIC_CHANGED | MOVING_CHANGED)) != 0 && reaches_tile(change.placement, change.center, change.half_size) {
            atomicStore(&tile_changed, 1);
        }
    }
    workgroupBarrier();
    return atomicLoad(&tile_changed) != 0;
}

// The mean and the number of frames behind it.
fn find_history(pixel: vec2u, receiver: Receiver) -> vec2f {
    let clip = accumulation.last_clip_from_light * vec4f(receiver.position, 1);
    var at = pixel_position(clip).xy;
    let is_still = all(abs(at - vec2f(pixel)) < vec2f(0.01));
    at = select(at, vec2f(pixel), is_still);
    let tolerance = PLANE_TOLERANCE * frame.footprint * length(receiver.position);
    var sum = vec3f();
    for (var i = 0; i < 4 && clip.w > 0; i++) {
        let tap = vec2i(floor(at)) + vec2i(i & 1, i >> 1);
        let shares = 1 - abs(vec2f(tap) - at);
        if !is_in_image(tap) {
            continue;
        }
        let last = textureLoad(last_history, tap, 0);
        let ndc = (vec2f(tap) + 0.5) / vec2f(frame.size) * vec2f(2, -2) + vec2f(-1, 1);
        let seen = accumulation.light_from_last_clip * vec4f(ndc, last.z, 1);
        if last.y > 0 && abs(dot(seen.xyz / seen.w - receiver.position, receiver.normal)) < tolerance {
            sum += shares.x * shares.y * vec3f(last.xy, 1);
        }
    }
    if sum.z < 0.5 {
        return vec2f();
    }
    return vec2f(sum.x / sum.z, min(sum.y / sum.z, select(MOVING_FRAMES, accumulation.max_frames, is_still)));
}

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn accumulate(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pixel = min(id.xy, frame.size - 1);
    let depth = textureLoad(camera_depth, pixel, 0);
    let receiver = receiver_at(pixel, depth);
    let is_surface = depth != frame.sky_depth && receiver.faces_light;
    var has_history = is_surface && accumulation.max_frames > 0;
    if accumulation.change_count != 0 {
        let is_changed = is_tile_changed(lane, is_surface, receiver.position);
        has_history = has_history && !is_changed;
    }
    if any(id.xy != pixel) {
        return;
    }
    var past = vec2f();
    if has_history {
        past = find_history(pixel, receiver);
    }
    let frames = min(past.y, max(accumulation.max_frames - 1, 0)) + 1;
    let mean = past.x + (textureLoad(noisy, pixel, 0).x - past.x) / frames;
    textureStore(history, pixel, vec4f(mean, select(0, frames, is_surface), depth, 0));
    textureStore(mask, pixel, vec4f(mean));
}
