// Writes each pixel's visibility of the light.

import package::geometry::grid::NONE;
import package::pages::table::view_for_distance;
import package::shadow::{lookup::{compare_bilinear, find_site}, receiver::{camera_depth, frame, receiver_at}};

const PROJECT_GROUP: u32 = 16;

var mask: texture_storage_2d<r32float, write>;

fn visibility_at(pixel: vec2u) -> f32 {
    let depth = textureLoad(camera_depth, pixel, 0);
    if depth == frame.sky_depth {
        return 1;
    }
    let receiver = receiver_at(pixel, depth);
    if !receiver.faces_light {
        return 0;
    }
    let site = find_site(receiver, view_for_distance(length(receiver.position)));
    if site.view == NONE {
        return 1;
    }
    return compare_bilinear(site, site.position.xy);
}

@compute @workgroup_size(PROJECT_GROUP, PROJECT_GROUP)
fn project(@builtin(global_invocation_id) pixel: vec3u) {
    if all(pixel.xy < frame.size) {
        textureStore(mask, pixel.xy, vec4f(visibility_at(pixel.xy)));
    }
}
