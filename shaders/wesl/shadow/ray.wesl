// A shadow ray from a surface that the camera sees.

import package::rays::traverse::{Ray, is_blocked};
import package::shadow::receiver::{GRAZING, SURFACE_DOUBT, pixel_size_at};

// All in world axes, from the camera. The direction's length is about one.
fn is_clear(position: vec3f, normal: vec3f, direction: vec3f, end: f32, channels: u32) -> bool {
    let cosine = dot(normal, direction);
    // The ray leaves by a step along itself. A step along the normal would move the shadow.
    let start = SURFACE_DOUBT * pixel_size_at(position) / max(cosine, GRAZING);
    return cosine > 0 && !is_blocked(Ray(position, direction, vec2f(start, end), channels));
}
