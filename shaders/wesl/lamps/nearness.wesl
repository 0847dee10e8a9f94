// How close a lamp is to its nearest casters, from the depth bounds of its coarsest maps.

import package::geometry::grid::NONE;
import package::lamps::{lamp::{Lamp, LampTile, TILE_PIXELS}, lamp_map::{LampMap, coarsest_view}};
import package::pages::table::levels;
import package::raster::{bounds::CELL_SHIFT, pool::key_depth, view::{PAGE_SHIFT, views}};
import package::shadow::{cone::cell_bounds, cube::{CUBE_FACES, from_face}, lookup::granted_entry, receiver::Nearness};

// A caster that is further off than this hides the lamp only within what any face searches.
const LEAST_NEARNESS: f32 = 0.03;

// The bits of the two fields of a `Nearness`. Floats that are not negative compare as their bits do.
var<workgroup> nearest: array<atomic<u32>, 2>;

// Takes in a square of 2^shift texels of one face.
fn weigh_cell(lamp: Lamp, tile: LampTile, view: u32, face: u32, shift: u32, cell: vec2i) {
    let key = cell_bounds(granted_entry(view, cell >> vec2u(PAGE_SHIFT - shift)), shift, cell).y;
    let focal = levels[view].texels_per_unit;
    if key == 0 || lamp.radius * key_depth(key) < LEAST_NEARNESS * focal {
        return;
    }
    let side = f32(1u << shift);
    let middle = ((vec2f(cell) + 0.5) * side - 0.5 - levels[view].eye.xy) / focal;
    let half_diagonal = 0.71 * side / focal;
    // The secant of the least angle from the face's axis turns a depth into a distance.
    let secant = length(vec2f(max(length(middle) - half_diagonal, 0), 1));
    let nearness = lamp.radius * key_depth(key) / (focal * secant);
    atomicMax(&nearest[0], bitcast<u32>(nearness));

    // A caster hides the lamp only within asin(nearness) of a receiver's direction.
    let to_tile = tile.center - lamp.position;
    let angle = acos(clamp(dot(normalize(from_face(vec3f(middle, 1), face)), normalize(to_tile)), -1, 1));
    let reach = asin(min(vec2f(nearness, tile.radius / length(to_tile)), vec2f(1)));
    if angle < reach.x + reach.y + half_diagonal / secant || tile.radius >= length(to_tile) {
        atomicMax(&nearest[1], bitcast<u32>(nearness));
    }
}

// All zero for a sun. For every lane of a tile to call.
fn lamp_nearness(lamp: Lamp, map: LampMap, tile: LampTile, lane: u32) -> Nearness {
    if lane < 2 {
        atomicStore(&nearest[lane], 0);
    }
    workgroupBarrier();
    if lamp.radius > 0 && lamp.range != 0 && map.first_view != NONE {
        let first = coarsest_view(map);
        let size = u32(views[first].clip.high.x - views[first].clip.low.x + 1);
        // About five squares across a face, and one more where a face does not start on one.
        let shift = clamp(firstLeadingBit(size), CELL_SHIFT + 2, PAGE_SHIFT + 2) - 2;
        let across = ((size - 1) >> shift) + 1 + u32(size % (1u << shift) != 0);
        for (var i = lane; i < select(1, CUBE_FACES, map.is_cube != 0) * across * across; i += TILE_PIXELS) {
            let face = i / (across * across);
            let corner = views[first + face].clip.low >> vec2u(shift);
            weigh_cell(lamp, tile, first + face, face, shift, corner + vec2i(vec2u(i, i / across) % across));
        }
    }
    workgroupBarrier();
    return Nearness(bitcast<f32>(atomicLoad(&nearest[0])), bitcast<f32>(atomicLoad(&nearest[1])));
}
