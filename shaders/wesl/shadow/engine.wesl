// What an engine's own shaders call. The library puts `vsm_` before every name.

import package::geometry::grid::NONE;
import package::lamps::lamp::{lamp_grid, lamp_of, lamp_tiles, lamp_visibility, tile_at};
import package::shadow::{
    lookup::{find_site, wanted_view},
    pcf::hard_filter,
    receiver::{frame, parallel_receiver},
};

// The first sun's visibility at any point, with hard edges. The position counts from the camera's
// eye. The normal is the geometric one on the lit side, or zero for a point in a volume.
fn sun_visibility(position: vec3f, normal: vec3f) -> f32 {
    let turned = select(frame.light_from_world * normal, vec3f(0, 0, 1), all(normal == vec3f()));
    let receiver = parallel_receiver(frame.light_from_world * position, turned, 0, 0);
    if !receiver.faces_light {
        return 0;
    }
    let site = find_site(receiver, wanted_view(receiver.position));
    if site.view == NONE {
        return 1;
    }
    return hard_filter(site);
}

// How many lamps may light the surface that a pixel shows.
fn lamp_count(pixel: vec2u) -> u32 {
    return lamp_tiles[tile_at(pixel)].pair_count * min(lamp_grid.lamp_count, 1);
}

struct LampShadow {
    // Its place in the frame's list of lamps.
    lamp: u32,
    visibility: f32,
}

// One of those.
fn lamp_shadow(pixel: vec2u, index: u32) -> LampShadow {
    let pair = lamp_tiles[tile_at(pixel)].first_pair + index;
    return LampShadow(lamp_of(pair), lamp_visibility(pair, pixel));
}

// Only here so that the linker keeps the rest.
@compute @workgroup_size(1)
fn engine() {
    _ = sun_visibility(vec3f(), vec3f()) + lamp_shadow(vec2u(), lamp_count(vec2u())).visibility;
}
