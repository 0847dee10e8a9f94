// Any of the filters, chosen when the kernel is compiled.

import package::geometry::grid::NONE;
import package::shadow::{
    cone::find_cone,
    lookup::find_site,
    noise::pixel_noise,
    pcf::{disc_filter, hard_filter, pcf4_filter, tent_filter},
    pcss::{FILTER_TAPS, pcss_filter},
    receiver::Receiver,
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
