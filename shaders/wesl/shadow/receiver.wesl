// The surface that a pixel shows, in the light's frame: x and y across the first sun, z toward it,
// in world units from the camera.

import package::geometry::grid::NONE;

struct Frame {
    light_from_clip: mat4x4f,
    clip_from_light: mat4x4f,
    // Four planes. A ray toward any part of the light leaves the scene within its distance to each.
    exits: mat4x4f,
    light_from_world: mat3x3f,
    // For an orthographic camera, its direction, as long as all that it sees counts as far.
    sight: vec3f,
    // What the host's depth texture holds where it shows nothing: 0 or 1.
    cleared_depth: f32,
    size: vec2u,
    // Brings a surface toward the camera by what its stored depth may be off by.
    depth_doubt: f32,
    // The channels of the instances that cast for the first sun.
    channels: u32,
    // The tangent of the light's angular radius.
    spread: f32,
    // The size of a pixel at a distance of one.
    footprint: f32,
    // Added to the noise, to change it from frame to frame.
    noise_shift: vec2f,
}

var<uniform> frame: Frame;
var camera_depth: texture_depth_2d;
// Geometric normals in world space, of either sign.
var camera_normals: texture_2d<f32>;

// The depth of a pixel that shows nothing.
const SKY: f32 = 0;

// Kernels with a lane for each pixel work in squares of this size.
const PIXEL_GROUP: u32 = 16;

// How far the camera's depth may be off the true surface, in pixels. Its rasteriser snaps vertices.
const SURFACE_DOUBT: f32 = 0.01;

// The cosine under which a receiver's slope stops growing.
const GRAZING: f32 = 1e-6;

// A lamp's radius over its distance from its nearest caster, or more.
struct Nearness {
    all_around: f32,
    // Of those that may hide it from the receiver.
    ahead: f32,
}

struct Receiver {
    position: vec3f,
    // On the side that is in view.
    normal: vec3f,
    // How the surface's z changes with x and y.
    slope: vec2f,
    faces_light: bool,
    // How far a penumbra spreads for each unit of a caster's height, and the furthest that it can.
    spread: f32,
    widest: f32,
    // The rest is for perspective. What makes a difference in depth a height in texels:
    depth_scale: f32,
    // Off the axis, a round light looks narrower across this vector, by its squared length.
    squeeze: vec2f,
    nearness: Nearness,
    // The receiver's face of the lamp's cube, and the view of the first of the coarsest faces, or NONE.
    face: u32,
    cube_view: u32,
}

fn parallel_receiver(position: vec3f, normal: vec3f, spread: f32, widest: f32) -> Receiver {
    return Receiver(position, normal, -normal.xy / max(normal.z, GRAZING), normal.z > 0, spread, widest, 1, vec2f(), Nearness(), 0, NONE);
}

// Reversed, whichever way the host's depth runs.
fn depth_at(pixel: vec2u) -> f32 {
    return abs(frame.cleared_depth - textureLoad(camera_depth, pixel, 0));
}

// From the camera to a position. Its length is the same in any axes.
fn sight_line(position: vec3f) -> vec3f {
    return select(position, frame.sight, any(frame.sight != vec3f()));
}

fn pixel_size_at(position: vec3f) -> f32 {
    return frame.footprint * length(sight_line(position));
}

// In clip space. Pixel centres lie on whole numbers.
fn clip_position(pixel: vec2f, size: vec2u, depth: f32) -> vec4f {
    return vec4f((pixel + 0.5) / vec2f(size) * vec2f(2, -2) + vec2f(-1, 1), depth, 1);
}

fn light_position(pixel: vec2f, depth: f32) -> vec3f {
    let position = frame.light_from_clip * clip_position(pixel, frame.size, depth + frame.depth_doubt);
    return position.xyz / position.w;
}

fn receiver_at(pixel: vec2u, depth: f32) -> Receiver {
    let position = light_position(vec2f(pixel), depth);
    var normal = frame.light_from_world * textureLoad(camera_normals, pixel, 0).xyz;
    // Surfaces are two-sided: the side that counts is the one in view.
    normal = faceForward(normal, sight_line(position), normal);
    return parallel_receiver(position, normal, frame.spread, widest_penumbra(position));
}

// How far to the side a caster can be and still hide a part of the light.
fn widest_penumbra(position: vec3f) -> f32 {
    return widest_penumbra_in(position, vec3f());
}

// The same, or more, for any position in a box.
fn widest_penumbra_in(center: vec3f, half_size: vec3f) -> f32 {
    let rates = mat4x3f(abs(frame.exits[0].xyz), abs(frame.exits[1].xyz), abs(frame.exits[2].xyz), abs(frame.exits[3].xyz));
    let heights = vec4f(center, 1) * frame.exits + half_size * rates;
    return frame.spread * max(min(min(heights.x, heights.y), min(heights.z, heights.w)), 0);
}

// The point of the image that shows a position, with pixel centres on whole numbers, and its depth.
fn pixel_position(clip: vec4f) -> vec3f {
    return vec3f((clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * vec2f(frame.size) - 0.5, clip.z / clip.w);
}

fn is_in_image(pixel: vec2i) -> bool {
    return all(vec2u(pixel) < frame.size);
}

// How much of a disc is on one side of a straight edge, which passes at `offset` radii from its centre.
fn disc_share(offset: f32) -> f32 {
    return smoothstep(-1.0, 1.0, offset);
}

// The receiver's own plane hides the points of the light's disc, in radii, whose product with this is over one.
fn horizon_slope(receiver: Receiver) -> vec2f {
    return (receiver.slope - receiver.squeeze * dot(receiver.squeeze, receiver.slope)) * receiver.spread;
}

fn share_above_horizon(receiver: Receiver) -> f32 {
    return disc_share(1 / max(length(horizon_slope(receiver)), 0.5));
}
