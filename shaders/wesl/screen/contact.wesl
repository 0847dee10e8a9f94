// Contact shadows: a march from each pixel toward the light, through the camera's own depth.

import package::shadow::{
    noise::{disc_point, pixel_noise},
    receiver::{SKY, depth_at, disc_share, frame, is_in_image, light_position, pixel_position, sight_line},
};

struct Contact {
    // Each is a length in world units, plus a share of the pixel's distance.
    length: vec2f,
    thickness: vec2f,
    steps: u32,
    // Whether near misses fade the light. If not, the ray is jittered over its disc.
    traces_sphere: u32,
    // Whether the mask holds another method's shadows, to be kept.
    combines: u32,
}

// A surface counts once it is this many pixels clear of the receiver's plane.
const CLEARANCE: f32 = 0.75;

var<uniform> contact: Contact;

// All in the frame's axes. `basis` has z toward the light, which is `light_distance` away.
fn contact_visibility(pixel: vec2u, position: vec3f, normal: vec3f, basis: mat3x3f, spread: f32, light_distance: f32) -> f32 {
    let noise = pixel_noise(pixel);
    let distance = length(sight_line(position));
    let reach = min(dot(contact.length, vec2f(1, distance)), light_distance);
    let thickness = dot(contact.thickness, vec2f(1, distance));
    let traces_sphere = contact.traces_sphere != 0 && spread > 0;
    let direction = basis * vec3f(select(spread * disc_point(0, 1, noise), vec2f(), traces_sphere), 1);
    // Without a light's size there is nothing to average, and jitter would only fray the edges.
    let phase = select(0.5, fract(noise.x + 17 * noise.y), spread > 0 && !traces_sphere);

    var visibility = 1.0;
    for (var step = 0u; step < contact.steps && visibility > 0; step++) {
        // Steps grow, so that the contact itself is sharp.
        let along = reach * pow((f32(step) + phase) / f32(contact.steps), 1.5);
        let point = position + direction * along;
        let clip = frame.clip_from_light * vec4f(point, 1);
        let seen_at = vec2i(round(pixel_position(clip).xy));
        if clip.w <= 0 || !is_in_image(seen_at) {
            break;
        }
        let depth = depth_at(vec2u(seen_at));
        let surface = light_position(vec2f(seen_at), depth);
        if depth == SKY || dot(surface - position, normal) < CLEARANCE * frame.footprint * distance {
            continue;
        }
        // The surface is taken as a slab. This is how far the point is outside it.
        let behind = select(length(point) - length(surface), dot(point - surface, frame.sight) / distance, any(frame.sight != vec3f()));
        let miss = max(-behind, behind - thickness);
        visibility = min(visibility, select(f32(miss > 0), disc_share(miss / (along * spread)), traces_sphere));
    }
    return visibility;
}
