// Blue noise, fixed to the screen, and points on a disc.

import package::shadow::receiver::frame;

const NOISE_SIZE: u32 = 64;
const TAU: f32 = 6.283185307;
const GOLDEN_TURN: f32 = 0.381966011;

var<storage> blue_noise: array<f32>;

fn noise_texel(pixel: vec2u) -> f32 {
    return blue_noise[(pixel.y % NOISE_SIZE) * NOISE_SIZE + pixel.x % NOISE_SIZE];
}

// Two values from 0 to 1. Distant texels of blue noise have nothing to do with each other.
fn pixel_noise(pixel: vec2u) -> vec2f {
    return fract(vec2f(noise_texel(pixel), noise_texel(pixel + vec2u(29, 37))) + frame.noise_shift);
}

fn direction_of(turns: f32) -> vec2f {
    return vec2f(cos(TAU * turns), sin(TAU * turns));
}

// Point `index` of a golden spiral over the unit disc, whose spectrum is that of blue noise.
fn disc_point(index: u32, count: u32, noise: vec2f) -> vec2f {
    return sqrt((f32(index) + noise.y) / f32(count)) * direction_of(fract(f32(index) * GOLDEN_TURN + noise.x));
}

// Point `index` of an even spread over a texel. Nearest taps, so jittered, average to a bilinear one.
fn texel_jitter(index: u32, noise: vec2f) -> vec2f {
    return fract(f32(index) * vec2f(0.754877666, 0.569840291) + noise.yx * vec2f(7, 11)) - 0.5;
}
