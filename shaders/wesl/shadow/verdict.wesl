// Whether the pages are sure of a pixel's shadow, or a ray must decide.

import package::geometry::grid::NONE;
import package::shadow::{
    cone::{find_cone, has_penumbra},
    lookup::{Site, blocks, clearance_of, find_site, rise_tolerance, tap_square},
    receiver::{Receiver, share_above_horizon},
};

// A texel within this many texels of the receiver's plane is taken for the receiver itself.
const OWN_SURFACE: f32 = 0.18;

override HAS_PENUMBRA: bool;

struct Verdict {
    is_sure: bool,
    visibility: f32,
}

fn verdict_of_texels(site: Site) -> Verdict {
    var blockers = 0u;
    var doubtful = 0u;
    var taps = tap_square(site, vec2i(floor(site.position.xy - 0.5)), 3);
    for (var i = 0; i < 9; i++) {
        let tap = taps[i];
        blockers += u32(blocks(site, tap));
        doubtful += u32(clearance_of(tap) > OWN_SURFACE + rise_tolerance(site) * tap.rise);
    }
    return Verdict(blockers == 9 || doubtful == 0, f32(blockers == 0));
}

fn verdict_at(receiver: Receiver, view: u32) -> Verdict {
    if !receiver.faces_light {
        return Verdict(true, 0);
    }
    let site = find_site(receiver, view);
    if site.view == NONE {
        return Verdict(true, 1);
    }
    if HAS_PENUMBRA && receiver.spread > 0 {
        let cone = find_cone(receiver, site);
        if cone.is_covered {
            return Verdict(true, 0);
        } else if has_penumbra(cone) || share_above_horizon(receiver) < 1 {
            return Verdict(false, 0);
        }
    }
    return verdict_of_texels(site);
}
