// Requests the pages of the lamps that each tile's pixels will read.

import package::geometry::grid::NONE;
import package::lamps::{
    lamp::{LAMP_TILE, lamp_of, lamp_tiles, lamps, tile_at},
    lamp_map::{coarsest_view, lamp_maps, lamp_receiver, lamp_view},
    pair::{lighting_of, surface_at},
};
import package::pages::{marking::{DISTANCE_DOUBT, begin_marking, mark_position, request_once}, table::paging};

@compute @workgroup_size(LAMP_TILE, LAMP_TILE)
fn mark_lamps(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    begin_marking(lane);
    let surface = surface_at(id.xy);
    let tile = lamp_tiles[tile_at(id.xy)];
    workgroupBarrier();
    for (var pair = tile.first_pair; pair < tile.first_pair + tile.pair_count; pair++) {
        let lighting = lighting_of(surface, lamps[lamp_of(pair)]);
        if !lighting.is_open {
            continue;
        }
        let map = lamp_maps[lamp_of(pair)];
        // Casters near a lamp that has a size are read from the page that has all of its faces.
        if paging.cone_reach != 0 && lighting.lamp.radius > 0 && lighting.lamp.range != 0 {
            request_once(coarsest_view(map), vec2i());
        }
        let other = lamp_view(lighting, map, DISTANCE_DOUBT);
        var view = lamp_view(lighting, map, -DISTANCE_DOUBT);
        while view != NONE {
            let receiver = lamp_receiver(lighting, map, view);
            mark_position(view, receiver.position, 0, receiver.widest);
            if view == other {
                break;
            }
            view = other;
        }
    }
}
