// Whether something may cover a dirty page of a view, and in how much detail it is drawn there.

import package::geometry::scene::{CHANNEL_SHIFT, Detail, Placement, chunks, clusters, details, group_boxes, model_of, models};
import package::raster::{
    dirty::{dirty_texels, touches_dirty},
    view::{PAGE_SHIFT, Rect, box_texels, is_perspective, largest_scale, texel_from_mesh, views},
};

// In texels: the most that a level of detail may be off by.
override DETAIL_ERROR: f32;

// At the rim of a cube's face, texels are up to this much smaller than on its axis.
const RIM_SHRINK: f32 = 2;

fn group_is_visible(group: u32, layer: u32, view: u32) -> bool {
    let box = group_boxes[2 * group + layer];
    let world = Placement(vec4f(1, 0, 0, 0), vec4f(0, 1, 0, 0), vec4f(0, 0, 1, 0), vec3f(), 0);
    return box.half_size.x >= 0
        && touches_dirty(view, layer, box_texels(view, texel_from_mesh(world, view), box.center, box.half_size, dirty_texels(view)));
}

struct Sighting {
    // Has no clusters if the instance covers nothing.
    detail: Detail,
    // Whether it is less than half a page wide.
    is_small: bool,
}

// The level of detail depends on the instance and the view's projection alone, so pages keep.
fn sight(placement: Placement, view: u32) -> Sighting {
    var seen: Sighting;
    // A vacant slot has no channels.
    if ((placement.model_layer >> CHANNEL_SHIFT) & ~views[view].skipped) == 0 {
        return seen;
    }
    let model = models[model_of(placement)];
    let rows = texel_from_mesh(placement, view);
    if !touches_dirty(view, placement.model_layer & 1, box_texels(view, rows, model.center, model.half_size, dirty_texels(view))) {
        return seen;
    }
    let scale = largest_scale(rows);
    var texel = 1.0;
    if is_perspective(view) {
        let nearest = dot(rows[2], vec4f(model.center, 1)) - dot(abs(rows[2].xyz), model.half_size);
        texel = nearest / (RIM_SHRINK * views[view].focal);
    }
    var level = 0u;
    for (var coarser = 1u; coarser < model.detail_count; coarser++) {
        // Errors and texels are powers of two, so rounding must not decide between equals.
        level += u32(details[model.first_detail + coarser].error * scale < 1.001 * DETAIL_ERROR * texel);
    }
    return Sighting(details[model.first_detail + level], 4 * length(model.half_size) * scale < texel * f32(1u << PAGE_SHIFT));
}

fn chunk_is_visible(placement: Placement, view: u32, number: u32) -> bool {
    let texels = box_texels(view, texel_from_mesh(placement, view), chunks[number].center, chunks[number].half_size, dirty_texels(view));
    return touches_dirty(view, placement.model_layer & 1, texels);
}

// The texels around the dirty pages that a cluster may cover.
fn cluster_texels(placement: Placement, view: u32, number: u32) -> Rect {
    return box_texels(view, texel_from_mesh(placement, view), clusters[number].center, clusters[number].half_size, dirty_texels(view));
}
