// Fits each cascade to a sphere around its slice of the view, and decides whether to redraw it.

import package::cascades::cascade::{
    DRAWS_MIXED, DRAWS_STATIC, HAS_MOVING_LAYER, MAX_CASCADES, cascade_setup, cascade_work, visible_range,
};
import package::geometry::grid::NONE;
import package::pages::table::Level;
import package::raster::{pool::key_depth, view::View};
import package::shadow::receiver::frame;

// A texel's size takes this many values to an octave, so that it holds still as the range changes.
const SIZES_PER_OCTAVE: f32 = 16;
// The most room for penumbrae, as a share of the radius. Wider ones are read from the next cascade.
const MOST_PENUMBRA_ROOM: f32 = 0.15;
// A kept cascade is redrawn if it has become this much larger than it needs to be.
const MOST_OVERSIZE: f32 = 1.5;

var<storage, read_write> views: array<View>;
var<storage, read_write> levels: array<Level>;

// The depth at which cascade `index` starts.
fn split(index: u32, range: vec2f) -> f32 {
    if index == 0 {
        return range.x;
    }
    let given = cascade_setup.splits[(index - 1) / 4][(index - 1) % 4];
    let share = f32(index) / f32(cascade_setup.count);
    let worked_out = mix(mix(range.x, range.y, share), range.x * pow(range.y / range.x, share), cascade_setup.lambda);
    return select(worked_out, given, given > 0);
}

// The least sphere around a slice of the view: its centre in the light's frame, and its radius.
fn sphere_around(near: f32, far: f32) -> vec4f {
    let corner = cascade_setup.corner;
    let middle = min(0.5 * (near + far) * (1 + corner * corner), far);
    return vec4f(cascade_setup.forward * middle, length(vec2f(far - middle, far * corner + cascade_setup.girth)));
}

fn place(index: u32, center: vec3f, radius: f32) {
    let room = min(cascade_setup.penumbra_room, MOST_PENUMBRA_ROOM * radius);
    let least = (radius + room) / (0.5 * cascade_setup.resolution - cascade_setup.filter_room);
    let texel = exp2(ceil(SIZES_PER_OCTAVE * log2(least)) / SIZES_PER_OCTAVE);
    // Snaps to texels that are fixed in the world. `fma` takes the eye's remainder without rounding.
    let high = cascade_setup.eye_across_high;
    let phase = fma(-round(high / texel), vec2f(texel), high) + cascade_setup.eye_across_low;
    let anchor = vec3f(round((center.xy + phase) / texel) * texel - phase, center.z);

    let world_from_light = transpose(frame.light_from_world);
    var view: View;
    view.x = world_from_light[0] / texel;
    view.y = world_from_light[1] / texel;
    view.z = world_from_light[2] / texel;
    view.table = index << (2 * cascade_setup.table_shift);
    view.shift = cascade_setup.table_shift;
    view.window_size = cascade_setup.window_size;
    view.window_origin = vec2i(-cascade_setup.window_size / 2);
    view.anchor_high = cascade_setup.eye_high;
    view.anchor_low = cascade_setup.eye_low + world_from_light * anchor;
    view.skipped = cascade_setup.skipped;
    view.depth_bias = cascade_setup.depth_bias;
    view.normal_offset = cascade_setup.normal_offset;
    views[index] = view;
    levels[index].texels_per_unit = 1 / texel;
    // The snap moves the centre by under a texel and a half.
    levels[index].radius = radius / texel + 1.5;
}

fn eye_in_texels(index: u32) -> vec3f {
    let view = views[index];
    let offset = (cascade_setup.eye_high - view.anchor_high) + (cascade_setup.eye_low - view.anchor_low);
    return offset * mat3x3f(view.x, view.y, view.z) - vec3f(0.5, 0.5, 0);
}

fn update_cascade(index: u32, range: vec2f) -> u32 {
    // A cascade reaches back over the band in which the one before fades into it.
    let near = split(index, range) * (1 - cascade_setup.blend);
    let sphere = sphere_around(near, split(index + 1, range));
    if ((cascade_setup.uncached >> index) & 1) != 0 {
        place(index, sphere.xyz, sphere.w);
        return DRAWS_STATIC | DRAWS_MIXED;
    }
    let layer = select(0, HAS_MOVING_LAYER, near < cascade_setup.mover_distance);
    let level = levels[index];
    let radius = sphere.w * (1 + cascade_setup.slack);
    let holds = length(sphere.xyz * level.texels_per_unit + eye_in_texels(index)) + sphere.w * level.texels_per_unit < level.radius
        && level.radius < MOST_OVERSIZE * radius * level.texels_per_unit
        && layer == (cascade_work[index].x & HAS_MOVING_LAYER);
    if ((cascade_setup.due >> index) & 1) == 0 && holds {
        return layer;
    }
    place(index, sphere.xyz, radius);
    return DRAWS_STATIC | select(layer, DRAWS_MIXED, layer == 0);
}

@compute @workgroup_size(MAX_CASCADES + 1)
fn fit_cascades(@builtin(local_invocation_index) index: u32) {
    if index >= cascade_setup.view_count {
        return;
    }
    if cascade_setup.is_frozen == 0 {
        var work = cascade_setup.baked_work;
        if index < cascade_setup.count {
            var range = cascade_setup.range;
            let keys = vec2u(atomicLoad(&visible_range[0]), atomicLoad(&visible_range[1]));
            if cascade_setup.fits != 0 && keys.x != 0 {
                range.y = min(1.0001 * key_depth(keys.y), range.y);
                range.x = clamp(-0.9999 * key_depth(keys.x), 1e-9 * range.y, 0.999 * range.y);
            }
            work = update_cascade(index, range);
        } else {
            views[index] = cascade_setup.baked;
            levels[index].texels_per_unit = length(cascade_setup.baked.x);
            levels[index].radius = 1e30;
        }
        cascade_work[index] = vec2u(work, cascade_work[index].x);
    }
    levels[index].eye = eye_in_texels(index);
    levels[index].coarser = select(index + 1, NONE, index + 1 == cascade_setup.view_count);
    levels[index].rank = index;
    levels[index].reserved = index * u32(cascade_setup.window_size * cascade_setup.window_size);
}
