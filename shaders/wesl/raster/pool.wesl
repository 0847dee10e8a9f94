// Physical pages of depth, in up to four buffers since a device limits the size of one binding.
//
// A texel is a float's bits reordered to compare as an integer, so `atomicMax` keeps the nearest
// surface, zero is empty, and depth needs no range. Pages are numbered from 1: zero means none.

import package::raster::view::PAGE_SHIFT;

override POOL_BINDINGS: u32;
// A binding holds 2^POOL_SHIFT texels.
override POOL_SHIFT: u32;

fn depth_key(depth: f32) -> u32 {
    let bits = bitcast<u32>(depth);
    return bits ^ (u32(i32(bits) >> 31) | 0x80000000);
}

fn key_depth(key: u32) -> f32 {
    return bitcast<f32>(key ^ (u32(i32(~key) >> 31) | 0x80000000));
}

fn texel_address(physical: u32, texel: vec2i) -> u32 {
    let inside = vec2u(texel) & vec2u((1u << PAGE_SHIFT) - 1);
    return ((((physical - 1) << PAGE_SHIFT) + inside.y) << PAGE_SHIFT) + inside.x;
}

// The binding, and the place in it.
fn split_address(address: u32) -> vec2u {
    if POOL_BINDINGS == 1 {
        return vec2u(0, address);
    }
    return vec2u(min(address >> POOL_SHIFT, POOL_BINDINGS - 1), address & ((1u << POOL_SHIFT) - 1));
}

var<storage> pool_0: array<u32>;
var<storage> pool_1: array<u32>;
var<storage> pool_2: array<u32>;
var<storage> pool_3: array<u32>;

fn load_texel(address: u32) -> u32 {
    let at = split_address(address);
    if at.x == 0 {
        return pool_0[at.y];
    } else if at.x == 1 || POOL_BINDINGS == 2 {
        return pool_1[at.y];
    } else if at.x == 2 {
        return pool_2[at.y];
    }
    return pool_3[at.y];
}
