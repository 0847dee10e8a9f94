// Averages the first sun's mask over frames.

import package::pages::invalidate::changes;
import package::raster::pool::{depth_key, key_depth};
import package::screen::history::{
    PastPixels, SHADOW_BLUR, accumulation, averaged, changed_box, find_past, gather, is_real_change, last_history, past_pixel,
};
import package::shadow::receiver::{PIXEL_GROUP, SKY, depth_at, frame, pixel_size_at, receiver_at};

var noisy: texture_2d<f32>;
var history: texture_storage_2d<rgba32float, write>;
var mask: texture_storage_2d<r32float, write>;

// Keys of the tile's box in the light's frame: minus its least x, y and z, then its greatest x and y.
var<workgroup> tile_box: array<atomic<u32>, 5>;
var<workgroup> tile_changed: atomic<u32>;

fn tile_side(index: u32) -> f32 {
    return key_depth(atomicLoad(&tile_box[index]));
}

fn reaches_tile(box: mat2x3f) -> bool {
    let middle = box[0];
    let size = box[1];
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
        let blur = SHADOW_BLUR * pixel_size_at(position);
        var sides = array(-position.x, -position.y, -position.z, position.x, position.y);
        for (var i = 0u; i < 5; i++) {
            atomicMax(&tile_box[i], depth_key(sides[i] + blur));
        }
    }
    workgroupBarrier();
    for (var i = lane; i < accumulation.change_count && atomicLoad(&tile_changed) == 0; i += PIXEL_GROUP * PIXEL_GROUP) {
        if is_real_change(changes[i]) && reaches_tile(changed_box(changes[i], frame.light_from_world)) {
            atomicStore(&tile_changed, 1);
        }
    }
    workgroupBarrier();
    return atomicLoad(&tile_changed) != 0;
}

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn accumulate(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pixel = min(id.xy, frame.size - 1);
    let depth = depth_at(pixel);
    let receiver = receiver_at(pixel, depth);
    let is_surface = depth != SKY && receiver.faces_light;
    var has_history = is_surface && accumulation.max_sun_frames > 0;
    if accumulation.change_count != 0 {
        let is_changed = is_tile_changed(lane, is_surface, receiver.position);
        has_history = has_history && !is_changed;
    }
    if any(id.xy != pixel) {
        return;
    }
    var past: PastPixels;
    var sum = vec3f();
    if has_history {
        past = find_past(pixel, receiver.position, receiver.normal);
        for (var i = 0; i < 4; i++) {
            if past.weights[i] > 0 {
                sum = gather(sum, textureLoad(last_history, past_pixel(past, i), 0).xy, past.weights[i]);
            }
        }
    }
    let mean = averaged(sum, past.is_still, accumulation.max_sun_frames, textureLoad(noisy, pixel, 0).x);
    textureStore(history, pixel, vec4f(mean.x, select(0, mean.y, is_surface), depth, 0));
    textureStore(mask, pixel, vec4f(mean.x));
}
