// Traces shadow rays, a lane for each: from every pixel, or from those in a queue.

import package::geometry::grid::{FilledQueue, group_number};
import package::rays::traverse::NO_END;
import package::shadow::{
    noise::{disc_point, pixel_noise},
    ray::is_clear,
    receiver::{SKY, depth_at, frame, receiver_at},
};

const TRACE_GROUP: u32 = 64;
// Without a queue, pixels are taken in squares of this size.
const TRACE_TILE: u32 = 8;

override RAYS_PER_PIXEL: u32;
// Whether to trace only what the maps were unsure of.
override IS_QUEUED: bool;

// Its layers are the dispatch's, whether or not the pixels are queued.
var<storage> ray_queue: FilledQueue;
var<storage> queued_pixels: array<u32>;
var mask: texture_storage_2d<r32float, write>;

var<workgroup> lit_rays: array<atomic<u32>, TRACE_GROUP>;

// Outside the image if there is none.
fn pixel_number(number: u32) -> vec2u {
    if IS_QUEUED {
        let packed = select(0xffffffff, queued_pixels[number], number < ray_queue.demand);
        return vec2u(packed & 0xffff, packed >> 16);
    }
    let across = (frame.size.x + TRACE_TILE - 1) / TRACE_TILE;
    let tile = number / (TRACE_TILE * TRACE_TILE);
    return vec2u(tile % across, tile / across) * TRACE_TILE + vec2u(number, number / TRACE_TILE) % TRACE_TILE;
}

fn sees_light(pixel: vec2u, ray: u32) -> bool {
    let depth = depth_at(pixel);
    if depth == SKY {
        return true;
    }
    let receiver = receiver_at(pixel, depth);
    let direction = vec3f(frame.spread * disc_point(ray, RAYS_PER_PIXEL, pixel_noise(pixel)), 1);
    let to_world = transpose(frame.light_from_world);
    return is_clear(to_world * receiver.position, to_world * receiver.normal, to_world * direction, NO_END, frame.channels);
}

@compute @workgroup_size(TRACE_GROUP)
fn trace(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let per_group = TRACE_GROUP / RAYS_PER_PIXEL;
    let slot = lane / RAYS_PER_PIXEL;
    let pixel = pixel_number((group_number(group) * ray_queue.layers + group.z) * per_group + slot);
    let has_pixel = slot < per_group && all(pixel < frame.size);
    if RAYS_PER_PIXEL > 1 {
        atomicStore(&lit_rays[lane], 0);
        workgroupBarrier();
    }
    var lit = 0u;
    if has_pixel {
        lit = u32(sees_light(pixel, lane % RAYS_PER_PIXEL));
    }
    if RAYS_PER_PIXEL > 1 {
        atomicAdd(&lit_rays[slot], lit);
        workgroupBarrier();
        lit = atomicLoad(&lit_rays[slot]);
    }
    if has_pixel && lane % RAYS_PER_PIXEL == 0 {
        textureStore(mask, pixel, vec4f(select(f32(lit) / f32(RAYS_PER_PIXEL), 1, lit == RAYS_PER_PIXEL)));
    }
}
