// Rays marched through the shadow map.
//
// All rays toward one radius of the light's disc pass over the same line of texels, at different
// heights. So one march along that line serves 32 of them, a bit for each. A caster at height h,
// from s0 to s1 along the line, stops the rays aimed from s0 to s1 over h × spread of the radius.
//
// The map shows only the topmost caster. Casters that follow one another on the line are taken as
// one sheet, which no ray slips through.

import package::shadow::{
    cone::{Cone, caster_height},
    lookup::{blocks, lit_share, tap_nearest, weigh},
    noise::{GOLDEN_TURN, direction_of, texel_jitter},
};

override MARCHES: u32;
override STEPS: u32;

const RAYS: f32 = 32;
const NO_SHEET = vec2f(1e30, 0);
// How far along the line the first tap stands for, in texels.
const FIRST_STEP: f32 = 0.35;

// The rays aimed within `radius` of the disc's centre. Each stands for the same area.
fn rays_within(radius: f32, jitter: f32) -> u32 {
    let count = u32(min(RAYS * radius * radius + jitter, RAYS));
    return select((1u << count) - 1, 0xffffffff, count == u32(RAYS));
}

// Returns the rays that are stopped.
fn march(cone: Cone, origin: vec2f, direction: vec2f, first_height: f32, steps: u32, jitter: f32) -> u32 {
    var stopped = 0u;
    // The part of the light's radius that the present sheet hides.
    var sheet = NO_SHEET;
    var start = 0.0;
    var height = first_height;
    for (var step = 0u; step <= steps; step++) {
        // Steps grow, so that low casters stay sharp beneath high ones.
        let share = f32(step) / f32(steps);
        let end = mix(FIRST_STEP, cone.radius, share * sqrt(share));
        if step > 0 {
            let distance = mix(start, end, jitter);
            height = caster_height(cone, origin + direction * distance, distance);
        }
        if height > 0 {
            let hidden = vec2f(start, end) / (height * cone.spread);
            sheet = vec2f(min(sheet.x, hidden.x), max(sheet.y, hidden.y));
            stopped |= rays_within(sheet.y, jitter) & ~rays_within(sheet.x, jitter);
        } else {
            sheet = NO_SHEET;
        }
        start = end;
    }
    return stopped;
}

fn smrt_filter(cone: Cone, noise: vec2f) -> f32 {
    let steps = min(u32(ceil(cone.radius)), STEPS);
    var sum = vec2f();
    for (var i = 0u; i < MARCHES; i++) {
        let origin = texel_jitter(i, noise);
        let first = tap_nearest(cone.fine, origin);
        let direction = direction_of((f32(i) + noise.x) / f32(MARCHES));
        let height = select(0, first.height, blocks(cone.fine, first));
        let stopped = march(cone, origin, direction, height, steps, fract(noise.y + f32(i) * GOLDEN_TURN));
        sum += weigh(cone.fine, first).y * vec2f(f32(countOneBits(~stopped)) / RAYS, 1);
    }
    return lit_share(sum);
}
