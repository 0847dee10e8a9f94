// Lamps, which are all lights but the first sun, and the lists through which pixels find them.
//
// The image is cut into tiles. A pair is a tile and a lamp that reaches some of its pixels, and has
// a byte of visibility for each of them. Positions are in world axes, from the camera.

import package::geometry::grid::NONE;
import package::rays::traverse::NO_END;

const LAMP_TILE: u32 = 16;
const TILE_PIXELS: u32 = LAMP_TILE * LAMP_TILE;
const LAMP_BITS: u32 = 10;
const MAX_LAMPS: u32 = 1u << LAMP_BITS;

struct Lamp {
    // Its last row is a spot's direction, or points toward a sun.
    lamp_from_world: mat3x3f,
    position: vec3f,
    // Zero for a sun.
    range: f32,
    // For a sun, the tangent of its angular radius.
    radius: f32,
    // The cosine of the angle from a spot's axis to its edge. Below -1 for a point light.
    cone: f32,
    channels: u32,
}

struct LampTile {
    // A sphere around its surfaces.
    center: vec3f,
    radius: f32,
    // Its pairs, in the order of their lamps.
    first_pair: u32,
    pair_count: u32,
}

struct LampGrid {
    tiles: vec2u,
    lamp_count: u32,
}

var<uniform> lamp_grid: LampGrid;
var<storage> lamps: array<Lamp>;
var<storage> lamp_tiles: array<LampTile>;
// The tile above the lamp's bits.
var<storage> lamp_pairs: array<u32>;
var<storage> lamp_visibilities: array<u32>;

fn axis_of(lamp: Lamp) -> vec3f {
    return transpose(lamp.lamp_from_world)[2];
}

// The unit direction toward a lamp, and its distance.
fn toward_lamp(lamp: Lamp, position: vec3f) -> vec4f {
    if lamp.range == 0 {
        return vec4f(axis_of(lamp), NO_END);
    }
    let offset = lamp.position - position;
    let distance = max(length(offset), 1e-18);
    return vec4f(offset / distance, distance);
}

fn is_in_reach(lamp: Lamp, toward: vec4f) -> bool {
    return lamp.range == 0 || ((toward.w < lamp.range) && -dot(toward.xyz, axis_of(lamp)) > lamp.cone);
}

// The tangent of a lamp's angular radius.
fn spread_of(lamp: Lamp, toward: vec4f) -> f32 {
    return select(lamp.radius / toward.w, lamp.radius, lamp.range == 0);
}

fn tile_at(pixel: vec2u) -> u32 {
    return pixel.y / LAMP_TILE * lamp_grid.tiles.x + pixel.x / LAMP_TILE;
}

fn lane_at(pixel: vec2u) -> u32 {
    return pixel.y % LAMP_TILE * LAMP_TILE + pixel.x % LAMP_TILE;
}

fn lamp_of(pair: u32) -> u32 {
    return lamp_pairs[pair] % MAX_LAMPS;
}

// NONE if the lamp lights none of the tile's pixels.
fn find_pair(pixel: vec2u, lamp: u32) -> u32 {
    let tile = lamp_tiles[tile_at(pixel)];
    for (var pair = tile.first_pair; pair < tile.first_pair + tile.pair_count; pair++) {
        if lamp_of(pair) == lamp {
            return pair;
        }
    }
    return NONE;
}

fn visibility_word(pair: u32, lane: u32) -> u32 {
    return (pair * TILE_PIXELS + lane) / 4;
}

fn visibility_in_word(word: u32, lane: u32) -> f32 {
    return f32((word >> (8 * (lane % 4))) & 0xff) / 255;
}

fn lamp_visibility(pair: u32, pixel: vec2u) -> f32 {
    return visibility_in_word(lamp_visibilities[visibility_word(pair, lane_at(pixel))], lane_at(pixel));
}
