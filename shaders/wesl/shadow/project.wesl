// Writes each pixel's visibility of the light, from the shadow maps of any source.

import package::geometry::grid::NONE;
import package::pages::table::{levels, paging};
import package::shadow::{
    cone::find_cone,
    lookup::{CASCADED, cascade_around, depth_in_sphere, find_site, wanted_view},
    noise::pixel_noise,
    pcf::{disc_filter, hard_filter, pcf4_filter, tent_filter},
    pcss::{FILTER_TAPS, pcss_filter},
    receiver::{PIXEL_GROUP, Receiver, camera_depth, frame, receiver_at},
    smrt::smrt_filter,
};

const FILTER_HARD: u32 = 0;
const FILTER_PCF4: u32 = 1;
const FILTER_TENT: u32 = 2;
const FILTER_DISC: u32 = 3;
const FILTER_PCSS: u32 = 4;
const FILTER_SMRT: u32 = 5;

override FILTER: u32;
// In texels.
override DISC_RADIUS: f32;

var mask: texture_storage_2d<r32float, write>;

fn visibility_in(view: u32, receiver: Receiver, pixel: vec2u) -> f32 {
    let site = find_site(receiver, view);
    if site.view == NONE {
        return 1;
    }
    if FILTER == FILTER_HARD {
        return hard_filter(site);
    } else if FILTER == FILTER_PCF4 {
        return pcf4_filter(site);
    } else if FILTER == FILTER_TENT {
        return tent_filter(site);
    } else if FILTER == FILTER_DISC {
        return disc_filter(site, DISC_RADIUS, FILTER_TAPS, pixel_noise(pixel));
    } else if FILTER == FILTER_PCSS || FILTER == FILTER_SMRT {
        let cone = find_cone(receiver, site);
        if cone.is_covered {
            return 0;
        } else if cone.radius > 0 && FILTER == FILTER_PCSS {
            return pcss_filter(cone, pixel_noise(pixel));
        } else if cone.radius > 0 {
            return smrt_filter(cone, pixel_noise(pixel));
        }
    }
    return hard_filter(site);
}

fn visibility_at(pixel: vec2u) -> f32 {
    let depth = textureLoad(camera_depth, pixel, 0);
    if depth == frame.sky_depth {
        return 1;
    }
    let receiver = receiver_at(pixel, depth);
    if !receiver.faces_light {
        return 0;
    }
    let view = wanted_view(receiver.position);
    let visibility = visibility_in(view, receiver, pixel);
    if CASCADED && view != NONE && paging.blend > 0 {
        let fade = 1 - (1 - depth_in_sphere(view, receiver.position)) / paging.blend;
        let next = cascade_around(levels[view].coarser, receiver.position);
        if fade > 0 && next != NONE {
            return mix(visibility, visibility_in(next, receiver, pixel), fade);
        }
    }
    return visibility;
}

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn project(@builtin(global_invocation_id) pixel: vec3u) {
    if all(pixel.xy < frame.size) {
        textureStore(mask, pixel.xy, vec4f(visibility_at(pixel.xy)));
    }
}
