// Writes one lamp's visibility into a texture, as a sun has it.

import package::geometry::grid::NONE;
import package::lamps::{lamp::{LAMP_TILE, find_pair, lamp_visibility, lamps}, pair::{lighting_of, surface_at}};
import package::shadow::receiver::frame;

var<uniform> chosen_lamp: u32;
var mask: texture_storage_2d<r32float, write>;

@compute @workgroup_size(LAMP_TILE, LAMP_TILE)
fn extract_lamp(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < frame.size) {
        var visibility = lighting_of(surface_at(id.xy), lamps[chosen_lamp]).unshadowed;
        let pair = find_pair(id.xy, chosen_lamp);
        if pair != NONE {
            visibility = lamp_visibility(pair, id.xy);
        }
        textureStore(mask, id.xy, vec4f(visibility));
    }
}
