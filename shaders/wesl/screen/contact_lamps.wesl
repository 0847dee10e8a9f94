// Contact shadows of the lamps.

import package::geometry::grid::group_number;
import package::lamps::{lamp::{TILE_PIXELS, spread_of}, pair::{has_pair, lighting_in, load_visibility, pixel_in, store_visibility}};
import package::rays::traverse::basis_along;
import package::screen::contact::{contact, contact_visibility};
import package::shadow::receiver::frame;

@compute @workgroup_size(TILE_PIXELS)
fn contact_lamps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !has_pair(group) {
        return;
    }
    let pair = group_number(group);
    let lighting = lighting_in(pair, lane);
    var visibility = select(lighting.unshadowed, load_visibility(pair, lane), contact.combines != 0);
    if lighting.is_open && visibility > 0 {
        let turn = frame.light_from_world;
        let marched = contact_visibility(
            pixel_in(pair, lane),
            turn * lighting.surface.position,
            turn * lighting.surface.normal,
            basis_along(turn * lighting.toward.xyz),
            spread_of(lighting.lamp, lighting.toward),
            lighting.toward.w,
        );
        visibility = min(visibility, marched);
    }
    store_visibility(pair, lane, visibility);
}
