// Averages the lamps' visibilities over frames.

import package::geometry::grid::{NONE, group_number};
import package::lamps::{
    lamp::{
        LAMP_BITS, Lamp, LampTile, MAX_LAMPS, TILE_PIXELS, lamp_of, lamp_pairs, lamp_tiles, lane_at, spread_of, tile_at, toward_lamp,
    },
    pair::{has_pair, lighting_in, load_visibility, pixel_in, store_visibility},
};
import package::pages::invalidate::changes;
import package::rays::traverse::basis_along;
import package::screen::history::{
    PastPixels, SHADOW_BLUR, accumulation, averaged, changed_box, find_past, gather, is_real_change, past_pixel,
};
import package::shadow::receiver::{frame, pixel_size_at};

// Each lamp's number in the last frame, or NONE if it was not there as it is now.
var<storage> last_lamps: array<u32>;
var<storage> last_tiles: array<LampTile>;
var<storage> last_pairs: array<u32>;
// For each pixel of each pair, a mean and a number of frames in 16 bits each. These follow the
// demand late, and the pairs past their end have no history.
var<storage> last_means: array<u32>;
var<storage, read_write> means: array<u32>;

var<workgroup> pair_changed: atomic<u32>;

// Whether a box touches the beam from a tile to a lamp.
fn reaches_beam(index: u32, tile: LampTile, lamp: Lamp) -> bool {
    let toward = toward_lamp(lamp, tile.center);
    let turn = transpose(basis_along(toward.xyz));
    let box = changed_box(changes[index], turn);
    let middle = box[0] - turn * tile.center;
    let width = tile.radius + SHADOW_BLUR * pixel_size_at(tile.center);
    let height = clamp(middle.z + box[1].z, 0, toward.w);
    return middle.z + box[1].z > -width && middle.z - box[1].z < toward.w + width
        && all(abs(middle.xy) - box[1].xy < vec2f(width + height * spread_of(lamp, toward)));
}

fn last_mean(pixel: vec2u, lamp: u32) -> vec2f {
    let tile = last_tiles[tile_at(pixel)];
    for (var pair = tile.first_pair; pair < min(tile.first_pair + tile.pair_count, arrayLength(&last_means) / TILE_PIXELS); pair++) {
        if last_pairs[pair] % MAX_LAMPS == lamp {
            return unpack2x16unorm(last_means[pair * TILE_PIXELS + lane_at(pixel)]) * vec2f(1, 65535);
        }
    }
    return vec2f();
}

@compute @workgroup_size(TILE_PIXELS)
fn accumulate_lamps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !has_pair(group) {
        return;
    }
    let pair = group_number(group);
    let lighting = lighting_in(pair, lane);
    atomicStore(&pair_changed, 0);
    workgroupBarrier();
    for (var i = lane; i < accumulation.change_count && atomicLoad(&pair_changed) == 0; i += TILE_PIXELS) {
        if is_real_change(changes[i]) && reaches_beam(i, lamp_tiles[lamp_pairs[pair] >> LAMP_BITS], lighting.lamp) {
            atomicStore(&pair_changed, 1);
        }
    }
    workgroupBarrier();

    let lamp = last_lamps[lamp_of(pair)];
    var past: PastPixels;
    var sum = vec3f();
    if lighting.is_open && lamp != NONE && accumulation.max_frames > 0 && atomicLoad(&pair_changed) == 0 {
        past = find_past(pixel_in(pair, lane), frame.light_from_world * lighting.surface.position, frame.light_from_world * lighting.surface.normal);
        for (var i = 0; i < 4; i++) {
            if past.weights[i] > 0 {
                sum = gather(sum, last_mean(vec2u(past_pixel(past, i)), lamp), past.weights[i]);
            }
        }
    }
    let mean = averaged(sum, past.is_still, accumulation.max_frames, load_visibility(pair, lane));
    if pair < arrayLength(&means) / TILE_PIXELS {
        means[pair * TILE_PIXELS + lane] = pack2x16unorm(vec2f(mean.x, select(0, mean.y / 65535, lighting.is_open)));
    }
    store_visibility(pair, lane, mean.x);
}
