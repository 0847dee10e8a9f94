// Rays marched through the shadow map.
//
// All rays toward one radius of the light's disc pass over the same line of texels, at different
// heights. So one march along that line serves 32 of them, a bit for each. A caster at height h,
// from s0 to s1 along the line, stops the rays aimed from s0 to s1 over h × spread of the radius.
//
// The map shows only the topmost caster. Casters that follow one another on the line are taken as
// one sheet, which no ray slips through. A ray under a sheet is free only once it has been seen to
// pass the sheet's edge.

import package::shadow::{
    cone::{Caster, Cone, SeenLight, caster_at, caster_in, is_low, outer_caster_at},
    lookup::{is_unsure, lit_share, tap_downhill, tap_nearest},
    noise::{GOLDEN_TURN, direction_of, texel_jitter},
    receiver::horizon_slope,
};

override MARCHES: u32;
override STEPS: u32;

const RAYS: f32 = 32;
const ALL_RAYS: u32 = 0xffffffff;
// How far along the line the first tap stands for, in texels.
const FIRST_STEP: f32 = 0.35;
// The most that a step's end is of its start, so that low casters stay sharp in a wide penumbra.
const MOST_GROWTH: f32 = 4;
// Steps past the receiver's face, where a caster is near a lamp.
const OUTER_STEPS: u32 = 4;
// In texels: how much further a sheet may seem to fall between two taps, since each is rounded to a texel.
const FALL_TOLERANCE: f32 = 2;

// The rays aimed within `radius` of the disc's centre. Each stands for the same area.
fn rays_within(radius: f32, jitter: f32) -> u32 {
    let count = u32(min(RAYS * radius * radius + jitter, RAYS));
    return select((1u << count) - 1, ALL_RAYS, count == u32(RAYS));
}

struct March {
    stopped: u32,
    // The rays from the first that the present sheet hides on, and those up to its last. None with no sheet.
    from_sheet: u32,
    up_to_sheet: u32,
    // The last tap's distance and the height of its caster, in texels.
    distance: f32,
    height: f32,
}

// Takes in a tap at `distance`, which stands for the line over `stretch`.
fn advance(cone: Cone, last: March, caster: Caster, distance: f32, stretch: vec2f, jitter: f32) -> March {
    let spread = cone.receiver.spread;
    // A sheet that could have fallen this far, no steeper than the flattest ray, has shown no edge.
    let goes_on = last.height > 0 && (last.height - max(caster.height, caster.floor) - FALL_TOLERANCE) * spread < distance - last.distance;
    if caster.height == 0 || (!goes_on && is_low(cone, caster.height, stretch.x)) {
        return March(last.stopped | select(0, last.from_sheet, goes_on), 0, 0, distance, 0);
    }
    let hidden = stretch / (caster.height * spread);
    let from_sheet = last.from_sheet | ~rays_within(hidden.x, jitter);
    let up_to_sheet = last.up_to_sheet | rays_within(hidden.y, jitter);
    return March(last.stopped | (from_sheet & up_to_sheet), from_sheet, up_to_sheet, distance, caster.height);
}

// Returns the rays that are stopped.
fn march(cone: Cone, origin: vec2f, direction: vec2f, first: Caster, jitter: f32) -> u32 {
    let below_horizon = ~rays_within(1 / max(dot(horizon_slope(cone.receiver), direction), 0.5), jitter);
    var state = advance(cone, March(below_horizon, 0, 0, 0, 0), first, 0, vec2f(0, FIRST_STEP), jitter);
    let steps = min(u32(ceil(cone.radius)), STEPS);
    var start = FIRST_STEP;
    for (var step = 1u; step <= steps && state.stopped != ALL_RAYS;) {
        // Steps grow, so that low casters stay sharp beneath high ones.
        let share = f32(step) / f32(steps);
        let wanted = mix(FIRST_STEP, cone.radius, share * sqrt(share));
        let limit = MOST_GROWTH * start + 1;
        let end = min(wanted, limit);
        step += u32(!(wanted > limit));
        let distance = mix(start, end, jitter);
        state = advance(cone, state, caster_at(cone, origin + direction * distance, distance), distance, vec2f(start, end), jitter);
        start = end;
    }
    if cone.outer_radius > 0 {
        let growth = pow(cone.outer_radius / cone.searched, 1 / f32(OUTER_STEPS));
        var stretch = vec2f(1, growth) * cone.searched;
        for (var step = 0u; step < OUTER_STEPS && state.stopped != ALL_RAYS; step++) {
            let distance = mix(stretch.x, stretch.y, jitter);
            state = advance(cone, state, outer_caster_at(cone, direction * distance), distance, stretch, jitter);
            stretch *= growth;
        }
    }
    return state.stopped | state.from_sheet;
}

fn smrt_filter(cone: Cone, noise: vec2f) -> SeenLight {
    var lit = 0.0;
    var open = vec2f();
    for (var i = 0u; i < MARCHES; i++) {
        let origin = texel_jitter(i, noise);
        var first = tap_nearest(cone.fine, origin);
        if is_unsure(cone.fine, first) {
            first = tap_downhill(cone.fine);
        }
        let direction = direction_of((f32(i) + noise.x) / f32(MARCHES));
        let free = f32(countOneBits(~march(cone, origin, direction, caster_in(cone.fine, first, 1), fract(noise.y + f32(i) * GOLDEN_TURN))));
        lit += free;
        open += free * direction;
    }
    return SeenLight(lit_share(vec2f(lit, RAYS * f32(MARCHES))), open);
}
