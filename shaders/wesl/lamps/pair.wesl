// For kernels with a workgroup for each pair, and a lane for each of its pixels.

import package::geometry::grid::{FilledQueue, group_number};
import package::lamps::lamp::{
    LAMP_BITS, LAMP_TILE, Lamp, TILE_PIXELS, is_in_reach, lamp_grid, lamp_of, lamp_pairs, lamps, toward_lamp,
    visibility_in_word, visibility_word,
};
import package::shadow::receiver::{SKY, depth_at, frame, receiver_at};

// A lamp may all but touch a surface, and then lies closer to its plane than a host's normal is
// right. So close a call counts as facing the lamp.
const NORMAL_DOUBT: f32 = 1e-3;

var<storage> pair_queue: FilledQueue;
var<storage, read_write> lamp_visibilities: array<u32>;

var<workgroup> lane_bytes: array<u32, TILE_PIXELS>;

// A pixel's surface, in world axes from the camera.
struct SeenSurface {
    is_there: bool,
    position: vec3f,
    normal: vec3f,
}

fn surface_at(pixel: vec2u) -> SeenSurface {
    let inside = min(pixel, frame.size - 1);
    let depth = depth_at(inside);
    let receiver = receiver_at(inside, depth);
    let to_world = transpose(frame.light_from_world);
    return SeenSurface(all(inside == pixel) && depth != SKY, to_world * receiver.position, to_world * receiver.normal);
}

// A surface as one lamp sees it.
struct Lighting {
    surface: SeenSurface,
    lamp: Lamp,
    toward: vec4f,
    // Whether the lamp would light it if nothing were in the way.
    is_open: bool,
    // Its visibility with no casters: 0 if it faces away within reach, and else 1.
    unshadowed: f32,
}

fn lighting_of(surface: SeenSurface, lamp: Lamp) -> Lighting {
    let toward = toward_lamp(lamp, surface.position);
    let is_reached = surface.is_there && is_in_reach(lamp, toward);
    let faces = dot(surface.normal, toward.xyz) > -NORMAL_DOUBT;
    return Lighting(surface, lamp, toward, is_reached && faces, f32(faces || !is_reached));
}

fn has_pair(group: vec3u) -> bool {
    return group_number(group) < pair_queue.demand;
}

fn pixel_in(pair: u32, lane: u32) -> vec2u {
    let tile = lamp_pairs[pair] >> LAMP_BITS;
    return vec2u(tile % lamp_grid.tiles.x, tile / lamp_grid.tiles.x) * LAMP_TILE + vec2u(lane % LAMP_TILE, lane / LAMP_TILE);
}

fn lighting_in(pair: u32, lane: u32) -> Lighting {
    return lighting_of(surface_at(pixel_in(pair, lane)), lamps[lamp_of(pair)]);
}

fn load_visibility(pair: u32, lane: u32) -> f32 {
    return visibility_in_word(lamp_visibilities[visibility_word(pair, lane)], lane);
}

// For every lane to call.
fn store_visibility(pair: u32, lane: u32, visibility: f32) {
    lane_bytes[lane] = u32(round(255 * visibility));
    workgroupBarrier();
    if lane < TILE_PIXELS / 4 {
        let first = 4 * lane;
        lamp_visibilities[visibility_word(pair, first)] =
            lane_bytes[first] | (lane_bytes[first + 1] << 8) | (lane_bytes[first + 2] << 16) | (lane_bytes[first + 3] << 24);
    }
}
