// Holds the first method's mask against the second's: an overlay of the error, and its totals.

import package::host::shade::{SHADE_GROUP, camera_depth, chosen_mask, geometric_normals, shading};
import package::lamps::lamp::{is_in_reach, lamps, toward_lamp};
import package::geometry::grid::NONE;
import package::shadow::receiver::clip_position;

// Squared errors are summed in units of one over this.
const SQUARES_SCALE: u32 = 4096;

struct Scoring {
    // The lamp that the masks are of, or NONE for the sun.
    lamp: u32,
    // A pixel is scored if the cosine between its normal and the light is above this.
    least_cosine: f32,
    leak_color: vec3f,
    false_shadow_color: vec3f,
}

struct ErrorTotals {
    scored: atomic<u32>,
    leaked: atomic<u32>,
    false_shadow: atomic<u32>,
    // The sum's low 8 bits and the rest are kept apart, so that a large image does not overflow it.
    squares_low: atomic<u32>,
    squares_high: atomic<u32>,
}

var<uniform> scoring: Scoring;
var second_mask: texture_2d<f32>;
var overlay: texture_storage_2d<rgba8unorm, write>;
var<storage, read_write> error_totals: ErrorTotals;

var<workgroup> group_totals: array<atomic<u32>, 4>;

fn is_scored(pixel: vec2u) -> bool {
    let depth = textureLoad(camera_depth, pixel, 0);
    var toward = vec4f(shading.to_sun, 0);
    if scoring.lamp != NONE {
        let position = shading.world_from_clip * clip_position(vec2f(pixel), textureDimensions(overlay), depth);
        toward = toward_lamp(lamps[scoring.lamp], position.xyz / position.w);
        toward *= f32(is_in_reach(lamps[scoring.lamp], toward));
    }
    return depth != 0 && dot(textureLoad(geometric_normals, pixel, 0).xyz, toward.xyz) > scoring.least_cosine;
}

@compute @workgroup_size(SHADE_GROUP, SHADE_GROUP)
fn score(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane < 4 {
        atomicStore(&group_totals[lane], 0);
    }
    workgroupBarrier();
    if all(id.xy < textureDimensions(overlay)) {
        var error = 0.0;
        if is_scored(id.xy) {
            error = textureLoad(chosen_mask, id.xy, 0).x - textureLoad(second_mask, id.xy, 0).x;
            atomicAdd(&group_totals[0], 1);
            atomicAdd(&group_totals[1], u32(error > 0.5));
            atomicAdd(&group_totals[2], u32(error < -0.5));
            atomicAdd(&group_totals[3], u32(round(error * error * f32(SQUARES_SCALE))));
        }
        textureStore(overlay, id.xy, vec4f(select(scoring.false_shadow_color, scoring.leak_color, error > 0), saturate(2 * abs(error))));
    }
    workgroupBarrier();
    if lane == 0 {
        let squares = atomicLoad(&group_totals[3]);
        atomicAdd(&error_totals.scored, atomicLoad(&group_totals[0]));
        atomicAdd(&error_totals.leaked, atomicLoad(&group_totals[1]));
        atomicAdd(&error_totals.false_shadow, atomicLoad(&group_totals[2]));
        atomicAdd(&error_totals.squares_low, squares & 0xff);
        atomicAdd(&error_totals.squares_high, squares >> 8);
    }
}
