// What lies beneath the topmost caster, which is all that a map holds.
//
// A receiver under a caster's edge sees a part of the light past it, unless something that the map
// does not show is in the way. These are the two cases in which the map gives a hint of that.

import package::shadow::{
    cone::{Cone, caster_at, is_low},
    lookup::{Site, Tap, blocks},
    receiver::Receiver,
};

// Under a penumbra narrower than this, in texels, too little can hide.
const LEAST_HIDING_RADIUS: f32 = 4;
// The share of the light that is lost for each radius of the penumbra inward from a straight edge.
const PENUMBRA_SLOPE: f32 = 0.55;
const PROBES: u32 = 3;
// A lamp's radius over its distance from a caster's plane, from which the caster is taken for solid.
const SOLID_SIZE: f32 = 0.6;
// A plane is trusted to go on until it is this many times closer to the lamp.
const TRUSTED_APPROACH: f32 = 5;

// The caster between a receiver and the light's centre, in texels.
struct CentralCaster {
    // Zero if any of the four texels around the receiver is lit.
    height: f32,
    gradient: vec2f,
}

// `taps` are those four, and `hard` is the visibility that they give.
fn central_caster(site: Site, taps: array<Tap, 9>, hard: f32) -> CentralCaster {
    var least = 1e30;
    for (var i = 0; i < 4; i++) {
        least = select(least, min(least, taps[i].height), blocks(site, taps[i]));
    }
    return CentralCaster(select(0, least, hard < 1e-3), vec2f(taps[1].height, taps[2].height) - taps[0].height);
}

// Whether a low caster comes out from under the central one's edge, and so far that it is likely
// to reach in to the receiver. `open` points to where the filter found `visibility` of the light.
fn hides_low_caster(cone: Cone, central: CentralCaster, visibility: f32, open: vec2f) -> bool {
    let radius = central.height * cone.receiver.spread;
    if radius < LEAST_HIDING_RADIUS || all(open == vec2f()) {
        return false;
    }
    let edge = max(0.5 - visibility, 0) / PENUMBRA_SLOPE * radius;
    // The distance and the height of the first and the last probe that find one.
    var first = vec2f();
    var last = vec2f();
    for (var i = 0u; i < PROBES; i++) {
        let distance = min(edge + (0.08 * radius + edge) * f32(i + 1) / f32(PROBES), cone.radius);
        let caster = caster_at(cone, normalize(open) * distance, distance);
        if caster.height > 0 && is_low(cone, caster.height, distance) {
            last = vec2f(distance, caster.height);
            first = select(first, last, first.y == 0);
        }
    }
    // The line through those two must pass over the receiver. A wall that rises beside it does not.
    return first.y * last.x - last.y * first.x > 0.25 * first.y * (last.x - first.x);
}

// A lamp that is large against its distance from a wall sees around it, onto sides that the map
// does not hold. The wall could as well be the front of a closed room, and is taken for one.
// Returns how sure that is, from 0 to 1. `focal` is in texels.
fn solidity(receiver: Receiver, focal: f32, central: CentralCaster) -> f32 {
    let off_axis = receiver.position.xy;
    let secant = length(vec3f(off_axis, 1));
    // Each is the receiver's depth over a distance from the lamp: the caster's depth, and its plane's.
    let to_caster = 1 + central.height / focal;
    let to_plane = length(vec3f(central.gradient, to_caster - dot(central.gradient, off_axis)));
    let size = receiver.spread / secant * min(to_plane, TRUSTED_APPROACH * to_caster / secant);
    return select(0, smoothstep(0.8 * SOLID_SIZE, SOLID_SIZE, min(size, receiver.nearness.all_around)), central.height > 0);
}
