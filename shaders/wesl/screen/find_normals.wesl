// Works out geometric normals from the camera's depth, for a host that has none.
//
// Along each axis it takes the side on which two more pixels lie in line with this one, since
// depth is linear across a plane's pixels. So a normal does not lean over an edge.

import package::shadow::receiver::{PIXEL_GROUP, SKY, depth_at, frame, is_in_image, light_position, pixel_size_at};

// Where no side is in line, a neighbour further than this many pixels is another surface.
const FARTHEST_NEIGHBOUR: f32 = 8;

var found_normals: texture_storage_2d<rgba16float, write>;

fn depth_beside(pixel: vec2i) -> f32 {
    return select(SKY, depth_at(min(vec2u(pixel), frame.size - 1)), is_in_image(pixel));
}

// How the surface goes on over a step of one pixel, with either sign.
fn tangent(pixel: vec2i, step: vec2i, depth: f32, position: vec3f) -> vec3f {
    let next = vec2f(depth_beside(pixel + step), depth_beside(pixel - step));
    let after = vec2f(depth_beside(pixel + 2 * step), depth_beside(pixel - 2 * step));
    let bends = select(abs((next - depth) - (after - next)), vec2f(2), next == vec2f(SKY));
    let side = u32(bends.y < bends.x);
    let neighbour = vec2f(pixel + select(step, -step, side == 1));
    let along = light_position(neighbour, next[side]) - position;
    if next[side] != SKY && (bends[side] < 0.1 * abs(next[side] - depth) || length(along) < FARTHEST_NEIGHBOUR * pixel_size_at(position)) {
        return along;
    }
    return light_position(neighbour, depth) - position;
}

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn find_normals(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let depth = depth_at(id.xy);
    var normal = vec3f();
    if depth != SKY {
        let position = light_position(vec2f(id.xy), depth);
        let unit = 1 / pixel_size_at(position);
        normal = normalize(cross(unit * tangent(vec2i(id.xy), vec2i(1, 0), depth, position), unit * tangent(vec2i(id.xy), vec2i(0, 1), depth, position)));
    }
    textureStore(found_normals, id.xy, vec4f(normal, 0));
}
