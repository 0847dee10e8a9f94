// Writes the mask of planar shadows: visibility alone, whatever their looks.

import package::shadow::receiver::{PIXEL_GROUP, SKY, depth_at, frame, receiver_at};

var coverage: texture_2d<f32>;
var mask: texture_storage_2d<r32float, write>;

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn resolve_planar(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < frame.size) {
        let depth = depth_at(id.xy);
        let is_lit = receiver_at(id.xy, depth).faces_light && textureLoad(coverage, id.xy, 0).x == 0;
        textureStore(mask, id.xy, vec4f(f32(is_lit || depth == SKY)));
    }
}
