// Contact shadows of the first sun.

import package::screen::contact::{contact, contact_visibility};
import package::shadow::receiver::{PIXEL_GROUP, SKY, depth_at, frame, receiver_at};

const UNTURNED = mat3x3f(1, 0, 0, 0, 1, 0, 0, 0, 1);

var mask: texture_storage_2d<r32float, read_write>;

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn march_contact(@builtin(global_invocation_id) id: vec3u) {
    if !all(id.xy < frame.size) {
        return;
    }
    var visibility = 1.0;
    if contact.combines != 0 {
        visibility = textureLoad(mask, id.xy).x;
    }
    let depth = depth_at(id.xy);
    if depth != SKY && visibility > 0 {
        let receiver = receiver_at(id.xy, depth);
        visibility = min(visibility, f32(receiver.faces_light));
        if receiver.faces_light {
            visibility = min(visibility, contact_visibility(id.xy, receiver.position, receiver.normal, UNTURNED, frame.spread, 1e30));
        }
    }
    textureStore(mask, id.xy, vec4f(visibility));
}
