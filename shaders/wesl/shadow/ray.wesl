// A shadow ray from a surface that the camera sees.

import package::rays::traverse::{Ray, is_blocked};
import package::shadow::receiver::{SURFACE_DOUBT, pixel_size_at};

// In pixels: the longest step along a ray. A longer one could pass through a caster.
const LONGEST_STEP: f32 = 0.05;

// All in world axes, from the camera. The direction's length is about one.
fn is_clear(position: vec3f, normal: vec3f, direction: vec3f, end: f32, channels: u32) -> bool {
    let cosine = dot(normal, direction);
    // The ray leaves by a step along itself. A step along the normal would move the shadow, so it
    // only makes up what a grazing ray lacks.
    let step = SURFACE_DOUBT / max(cosine, SURFACE_DOUBT / LONGEST_STEP);
    let lift = max(SURFACE_DOUBT - step * cosine, 0);
    let pixel = pixel_size_at(position);
    return cosine > 0 && !is_blocked(Ray(position + normal * (lift * pixel), direction, vec2f(step * pixel, end), channels));
}
