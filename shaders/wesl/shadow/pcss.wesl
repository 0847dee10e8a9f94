// Percentage-closer soft shadows (Fernando 2005): the casters' mean height sets a filter's width.

import package::shadow::{
    cone::{Caster, Cone, NO_PENUMBRA, SeenLight, caster_at, is_low, outer_caster_at},
    hidden::CentralCaster,
    lookup::lit_share,
    noise::{disc_point, texel_jitter},
    receiver::share_above_horizon,
};

override SEARCH_TAPS: u32;
override FILTER_TAPS: u32;

// Whether a caster is high enough to hide a part of the light from this far off. A wall beside
// the receiver is not, and must not darken it.
fn is_in_cone(cone: Cone, height: f32, distance: f32) -> bool {
    return height > 0 && height * cone.receiver.spread + 1 > distance;
}

fn any_caster_at(cone: Cone, offset: vec2f, distance: f32) -> Caster {
    if cone.outer_radius > 0 && distance > cone.searched {
        return outer_caster_at(cone, offset);
    }
    return caster_at(cone, offset, distance);
}

// The mean height of the casters that hide a part of the light, or zero.
fn search_blockers(cone: Cone, noise: vec2f) -> f32 {
    var heights = 0.0;
    var casters = 0.0;
    for (var i = 0u; i < SEARCH_TAPS; i++) {
        // Denser toward the middle, where low casters are found.
        var offset = disc_point(i, SEARCH_TAPS, noise);
        offset *= length(offset) * select(cone.radius, cone.outer_radius, cone.outer_radius > 0 && i % 2 == 1);
        let height = any_caster_at(cone, offset, length(offset)).height;
        if is_in_cone(cone, height, length(offset)) {
            heights += height;
            casters += 1;
        }
    }
    return heights / max(casters, 1);
}

// `hard` is the visibility of the light's centre.
fn pcss_filter(cone: Cone, central: CentralCaster, hard: f32, noise: vec2f) -> SeenLight {
    let spread = cone.receiver.spread;
    let above_horizon = share_above_horizon(cone.receiver);
    var mean = search_blockers(cone, noise);
    if central.height > 0 {
        // Further off, every ray has passed through that caster's plane, and light there is another's.
        let crossed = central.height / (1 + min(length(central.gradient) * spread, 1));
        mean = select(crossed, min(mean, crossed), mean > 0);
    }
    let radius = min(spread * mean, max(cone.radius, cone.outer_radius));
    if radius < NO_PENUMBRA {
        return SeenLight(above_horizon * hard, vec2f());
    }
    var weights = vec2f();
    var open = vec2f();
    for (var i = 0u; i < FILTER_TAPS; i++) {
        let offset = radius * disc_point(i, FILTER_TAPS, noise.yx);
        let caster = any_caster_at(cone, offset + texel_jitter(i, noise), length(offset));
        // Where the receiver's own plane has risen past the casters, a tap cannot see them. A caster
        // that is too low to hide the light from so far off says nothing either.
        let is_lit = caster.height == 0 && caster.floor < 0.5 * mean;
        weights += vec2f(f32(is_lit), f32(is_lit || !is_low(cone, caster.height, length(offset))));
        open += f32(is_lit) * offset;
    }
    return SeenLight(above_horizon * select(lit_share(weights), f32(central.height == 0), weights.y == 0), open);
}
