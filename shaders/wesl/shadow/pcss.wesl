// Percentage-closer soft shadows (Fernando 2005): the casters' mean height sets a filter's width.

import package::shadow::{
    cone::{Cone, NO_PENUMBRA, caster_height},
    noise::{disc_point, texel_jitter},
    pcf::hard_filter,
};

override SEARCH_TAPS: u32;
override FILTER_TAPS: u32;

// Whether a caster is high enough to hide a part of the light from this far off. A wall beside
// the receiver is not, and must not darken it.
fn is_in_cone(cone: Cone, height: f32, distance: f32) -> bool {
    return height > 0 && height * cone.spread + 1 > distance;
}

fn pcss_filter(cone: Cone, noise: vec2f) -> f32 {
    var heights = 0.0;
    var casters = 0.0;
    for (var i = 0u; i < SEARCH_TAPS; i++) {
        // Denser toward the middle, where low casters are found.
        var offset = disc_point(i, SEARCH_TAPS, noise);
        offset *= length(offset) * cone.radius;
        let height = caster_height(cone, offset, length(offset));
        if is_in_cone(cone, height, length(offset)) {
            heights += height;
            casters += 1;
        }
    }
    let radius = min(cone.spread * heights / max(casters, 1), cone.radius);
    if radius < NO_PENUMBRA {
        return hard_filter(cone.fine);
    }
    var hidden = 0.0;
    for (var i = 0u; i < FILTER_TAPS; i++) {
        let offset = radius * disc_point(i, FILTER_TAPS, noise.yx);
        hidden += f32(caster_height(cone, offset + texel_jitter(i, noise), length(offset)) > 0);
    }
    return 1 - hidden / f32(FILTER_TAPS);
}
