// Writes each pixel's visibility of the first sun, from the shadow maps of any source.

import package::geometry::grid::NONE;
import package::pages::table::{levels, paging};
import package::shadow::{
    filters::visibility_in,
    lookup::{CASCADED, cascade_around, depth_in_sphere, wanted_view},
    receiver::{PIXEL_GROUP, SKY, depth_at, frame, receiver_at},
};

var mask: texture_storage_2d<r32float, write>;

fn visibility_at(pixel: vec2u) -> f32 {
    let depth = depth_at(pixel);
    if depth == SKY {
        return 1;
    }
    let receiver = receiver_at(pixel, depth);
    if !receiver.faces_light {
        return 0;
    }
    var view = wanted_view(receiver.position);
    var fade = 0.0;
    var next = NONE;
    if CASCADED && view != NONE && paging.blend > 0 {
        next = cascade_around(levels[view].coarser, receiver.position);
        fade = select(max(1 - (1 - depth_in_sphere(view, receiver.position)) / paging.blend, 0), 0, next == NONE);
    }
    // A loop, so that the filter is compiled once.
    var visibility = 0.0;
    var weight = 1.0;
    loop {
        visibility = mix(visibility, visibility_in(view, receiver, pixel), weight);
        if fade == 0 {
            break;
        }
        view = next;
        weight = fade;
        fade = 0;
    }
    return visibility;
}

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn project(@builtin(global_invocation_id) pixel: vec3u) {
    if all(pixel.xy < frame.size) {
        textureStore(mask, pixel.xy, vec4f(visibility_at(pixel.xy)));
    }
}
