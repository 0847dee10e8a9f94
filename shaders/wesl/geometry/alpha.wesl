// Cut-out alpha maps, all in one buffer and read at full resolution.
//
// A map is a word for its size, a word for its sampler, then a byte a texel. A border of one
// texel holds what wrapping would fetch, so the four taps need no wrapping of their own.

const WRAP_REPEAT: u32 = 0;
const WRAP_MIRROR: u32 = 1;
const WRAP_CLAMP: u32 = 2;

var<storage> alpha_maps: array<u32>;

struct AlphaMap {
    first_word: u32,
    size: vec2u,
    wrap: vec2u,
    is_nearest: bool,
}

fn open_alpha_map(at: u32) -> AlphaMap {
    let size = alpha_maps[at];
    let modes = alpha_maps[at + 1];
    return AlphaMap(at + 2, vec2u(size & 0xffff, size >> 16), vec2u(modes, modes >> 8) & vec2u(0xff), modes >> 16 != 0);
}

// The texel at `byte` and the one to its right.
fn alpha_pair(map: AlphaMap, byte: u32) -> vec2f {
    let word = map.first_word + (byte >> 2);
    var bytes = alpha_maps[word] >> ((byte & 3) * 8);
    if (byte & 3) == 3 {
        bytes |= alpha_maps[word + 1] << 8;
    }
    return vec2f(vec2u(bytes, bytes >> 8) & vec2u(0xff));
}

fn sample_alpha(map: AlphaMap, uv: vec2f) -> f32 {
    var wrapped = select(uv, fract(uv), map.wrap == vec2u(WRAP_REPEAT));
    wrapped = select(wrapped, 1 - abs(2 * fract(0.5 * uv) - 1), map.wrap == vec2u(WRAP_MIRROR));
    wrapped = select(wrapped, saturate(uv), map.wrap == vec2u(WRAP_CLAMP));
    let texel = wrapped * vec2f(map.size) + 0.5;
    let weight = select(fract(texel), step(vec2f(0.5), fract(texel)), map.is_nearest);
    let stride = map.size.x + 2;
    let byte = u32(texel.y) * stride + u32(texel.x);
    let column = mix(alpha_pair(map, byte), alpha_pair(map, byte + stride), weight.y);
    return mix(column.x, column.y, weight.x) / 255;
}
