// Any of the filters, chosen when the kernel is compiled.

import package::geometry::grid::NONE;
import package::shadow::{
    cone::{Cone, SeenLight, find_cone, has_penumbra},
    crease::{BEFORE_CREASE, BEHIND_CREASE, side_of_crease},
    hidden::{central_caster, hides_low_caster, solidity},
    lookup::{Tap, find_site, lit_share, taps_around, weigh_square},
    noise::pixel_noise,
    pcf::{disc_filter, pcf4_filter, tent_filter},
    pcss::{FILTER_TAPS, pcss_filter},
    receiver::{Receiver, share_above_horizon},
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

// For a receiver in a penumbra. `taps` are the 2×2 texels around it, which give `hard`.
fn soft_filter(cone: Cone, taps: array<Tap, 9>, hard: f32, pixel: vec2u) -> f32 {
    let central = central_caster(cone.fine, taps, hard);
    let share = 1 - solidity(cone.receiver, cone.focal, central);
    if share == 0 {
        return 0;
    }
    var seen: SeenLight;
    if FILTER == FILTER_SMRT {
        seen = smrt_filter(cone, pixel_noise(pixel));
    } else {
        seen = pcss_filter(cone, central, hard, pixel_noise(pixel));
    }
    return select(share * seen.visibility, 0, hides_low_caster(cone, central, seen.visibility, seen.direction));
}

fn visibility_in(view: u32, receiver: Receiver, pixel: vec2u) -> f32 {
    let site = find_site(receiver, view);
    if site.view == NONE {
        return 1;
    }
    let is_soft = FILTER == FILTER_PCSS || FILTER == FILTER_SMRT;
    var cone: Cone;
    if is_soft {
        cone = find_cone(receiver, site);
        if cone.is_covered {
            return 0;
        }
    }
    let taps = taps_around(site, vec2f());
    let hard = lit_share(weigh_square(site, vec2f(), taps));
    let is_hard = FILTER == FILTER_HARD || (is_soft && !has_penumbra(cone));
    if is_hard && hard == 0 {
        return 0;
    }
    let side = side_of_crease(site, taps);
    if side == BEHIND_CREASE {
        return 0;
    } else if FILTER == FILTER_PCF4 {
        return pcf4_filter(site);
    } else if FILTER == FILTER_TENT {
        return tent_filter(site);
    } else if FILTER == FILTER_DISC {
        return disc_filter(site, DISC_RADIUS, FILTER_TAPS, pixel_noise(pixel));
    } else if !is_hard {
        return soft_filter(cone, taps, hard, pixel);
    }
    return select(hard, 1, side == BEFORE_CREASE) * select(1, share_above_horizon(receiver), is_soft);
}
