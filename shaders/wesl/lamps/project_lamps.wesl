// Writes each pair's visibility, from the shadow maps of any source.

import package::geometry::grid::group_number;
import package::lamps::{
    lamp::{TILE_PIXELS, lamp_of, lamp_tiles, tile_at},
    lamp_map::{lamp_maps, lamp_receiver, lamp_view},
    nearness::lamp_nearness,
    pair::{has_pair, lighting_in, pixel_in, store_visibility},
    trace_lamps::UNDECIDED,
};
import package::shadow::{filters::visibility_in, receiver::Nearness, verdict::{HAS_PENUMBRA, verdict_at}};

// Whether to leave the pixels that the maps are unsure of to `trace_lamps`.
override CLASSIFIES: bool;

@compute @workgroup_size(TILE_PIXELS)
fn project_lamps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !has_pair(group) {
        return;
    }
    let pair = group_number(group);
    let lighting = lighting_in(pair, lane);
    var visibility = lighting.unshadowed;
    let map = lamp_maps[lamp_of(pair)];
    var nearness: Nearness;
    if HAS_PENUMBRA {
        nearness = lamp_nearness(lighting.lamp, map, lamp_tiles[tile_at(pixel_in(pair, 0))], lane);
    }
    if lighting.is_open {
        let view = lamp_view(lighting, map, 0);
        var receiver = lamp_receiver(lighting, map, view);
        receiver.nearness = nearness;
        if CLASSIFIES {
            let verdict = verdict_at(receiver, view);
            visibility = select(UNDECIDED, verdict.visibility, verdict.is_sure);
        } else {
            visibility = visibility_in(view, receiver, pixel_in(pair, lane));
        }
    }
    store_visibility(pair, lane, visibility);
}
