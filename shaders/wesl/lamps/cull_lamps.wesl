// Lists the lamps that light each tile: first by the tile's box, then pixel by pixel.

import package::geometry::grid::{Queue, rows_after_append};
import package::lamps::{
    lamp::{LAMP_BITS, LAMP_TILE, LampTile, MAX_LAMPS, TILE_PIXELS, lamp_grid, lamps},
    pair::{lighting_of, surface_at},
};
import package::raster::pool::{depth_key, key_depth};

const LAMP_WORDS: u32 = MAX_LAMPS / 32;

var<storage, read_write> pair_queue: Queue;
var<storage, read_write> lamp_tiles: array<LampTile>;
// Has room for every tile in each lamp's rectangle on the screen.
var<storage, read_write> lamp_pairs: array<u32>;

// Keys of minus the box's least corner, then of its greatest.
var<workgroup> box_keys: array<atomic<u32>, 6>;
var<workgroup> candidate_count: atomic<u32>;
var<workgroup> candidates: array<u32, MAX_LAMPS>;
var<workgroup> lighting_bits: array<atomic<u32>, LAMP_WORDS>;
var<workgroup> first_pair: u32;

fn grow_box(index: u32, value: f32) {
    if depth_key(value) > atomicLoad(&box_keys[index]) {
        atomicMax(&box_keys[index], depth_key(value));
    }
}

fn box_corner(first: u32) -> vec3f {
    return vec3f(key_depth(atomicLoad(&box_keys[first])), key_depth(atomicLoad(&box_keys[first + 1])), key_depth(atomicLoad(&box_keys[first + 2])));
}

fn lamps_before(word: u32) -> u32 {
    var count = 0u;
    for (var i = 0u; i < word; i++) {
        count += countOneBits(atomicLoad(&lighting_bits[i]));
    }
    return count;
}

@compute @workgroup_size(LAMP_TILE, LAMP_TILE)
fn cull_lamps(@builtin(workgroup_id) group: vec3u, @builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane < LAMP_WORDS {
        atomicStore(&box_keys[lane % 6], 0);
        atomicStore(&lighting_bits[lane], 0);
        atomicStore(&candidate_count, 0);
    }
    let surface = surface_at(id.xy);
    workgroupBarrier();
    for (var axis = 0u; axis < 3 && surface.is_there; axis++) {
        grow_box(axis, -surface.position[axis]);
        grow_box(axis + 3, surface.position[axis]);
    }
    workgroupBarrier();

    let low = -box_corner(0);
    let high = box_corner(3);
    for (var index = lane; index < lamp_grid.lamp_count && atomicLoad(&box_keys[0]) != 0; index += TILE_PIXELS) {
        let gap = clamp(lamps[index].position, low, high) - lamps[index].position;
        if lamps[index].range == 0 || length(gap / lamps[index].range) < 1 {
            candidates[atomicAdd(&candidate_count, 1)] = index;
        }
    }
    workgroupBarrier();

    for (var i = 0u; i < atomicLoad(&candidate_count); i++) {
        let index = candidates[i];
        let bit = 1u << (index % 32);
        if (atomicLoad(&lighting_bits[index / 32]) & bit) == 0 && lighting_of(surface, lamps[index]).is_open {
            atomicOr(&lighting_bits[index / 32], bit);
        }
    }
    workgroupBarrier();

    let tile = group.y * lamp_grid.tiles.x + group.x;
    let words = (lamp_grid.lamp_count + 31) / 32;
    if lane == 0 {
        let count = lamps_before(words);
        first_pair = atomicAdd(&pair_queue.demand, count);
        lamp_tiles[tile] = LampTile(0.5 * (low + high), 0.5 * distance(low, high), first_pair, count);
        let rows = rows_after_append(first_pair, count, arrayLength(&lamp_pairs), 1);
        if rows != 0 {
            atomicMax(&pair_queue.rows, rows);
        }
    }
    workgroupBarrier();
    if lane < words {
        var pair = first_pair + lamps_before(lane);
        for (var bits = atomicLoad(&lighting_bits[lane]); bits != 0; bits &= bits - 1) {
            lamp_pairs[pair] = (tile << LAMP_BITS) | (32 * lane + firstTrailingBit(bits));
            pair++;
        }
    }
}
