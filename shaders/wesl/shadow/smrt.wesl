// Rays marched through the shadow map.
//
// All rays toward one radius of the light's disc pass over the same line of texels, at different
// heights. So one march along that line serves 32 of them, a bit for each. A caster at height h,
// from s0 to s1 along the line, stops the rays aimed from s0 to s1 over h × spread of the radius.
//
// The map shows only the topmost caster. Casters that follow one another on the line are taken as
// one sheet, which no ray slips through, and a low one is taken to go on beneath a higher one.

import package::shadow::{
    cone::{Cone, caster_height},
    lookup::{blocks, lit_share, tap_nearest, weigh},
    noise::{GOLDEN_TURN, direction_of, texel_jitter},
    receiver::frame,
};

override MARCHES: u32;
override STEPS: u32;

const RAYS: f32 = 32;
// The share of the way under a higher caster that a hidden one is taken to go on.
const HIDDEN_REACH: f32 = 0.5;
const POWER: f32 = 1.5;
const FIRST: f32 = 0.35;

// The rays aimed within `radius` of the disc's centre. Each stands for the same area.
fn rays_within(radius: f32, jitter: f32) -> u32 {
    let count = u32(min(RAYS * radius * radius + jitter, RAYS));
    return select((1u << count) - 1, 0xffffffff, count == u32(RAYS));
}

// Returns the rays that are stopped.
fn march(cone: Cone, origin: vec2f, direction: vec2f, first_height: f32, steps: u32, jitter: f32) -> u32 {
    var stopped = 0u;
    // The part of the light's radius that the present sheet hides.
    var near = 0.0;
    var far = 0.0;
    // The most of that radius that a texel along the line has stood for, in this sheet.
    var lowest = 0.0;
    var start = 0.0;
    var height = first_height;
    for (var step = 0u; step <= steps; step++) {
        let end = mix(FIRST, cone.radius, pow(f32(step) / f32(steps), POWER));
        if step > 0 {
            let distance = mix(start, end, jitter);
            height = caster_height(cone, origin + direction * distance, distance);
        }
        if height > 0 {
            let per_texel = 1 / (height * frame.spread);
            near = select(min(near, start * per_texel), start * per_texel, lowest == 0);
            lowest = max(lowest, per_texel);
            far = max(far + HIDDEN_REACH * (end - start) * lowest, end * per_texel);
            stopped |= rays_within(far, jitter) & ~rays_within(near, jitter);
        } else {
            lowest = 0;
            far = 0;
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
