// The surface that a pixel shows, in the light's frame: x and y across the light, z toward it,
// in world units from the camera.

struct Frame {
    light_from_clip: mat4x4f,
    light_from_world: mat3x3f,
    size: vec2u,
    // The depth of a pixel that shows nothing.
    sky_depth: f32,
    number: u32,
}

var<uniform> frame: Frame;
var camera_depth: texture_depth_2d;
// Geometric normals in world space, of either sign.
var camera_normals: texture_2d<f32>;

// The cosine under which a receiver's slope stops growing.
const GRAZING: f32 = 0.02;

struct Receiver {
    position: vec3f,
    // How the surface's z changes with x and y.
    slope: vec2f,
    faces_light: bool,
}

fn light_position(pixel: vec2f, depth: f32) -> vec3f {
    let ndc = (pixel + 0.5) / vec2f(frame.size) * vec2f(2, -2) + vec2f(-1, 1);
    let position = frame.light_from_clip * vec4f(ndc, depth, 1);
    return position.xyz / position.w;
}

fn receiver_at(pixel: vec2u, depth: f32) -> Receiver {
    let position = light_position(vec2f(pixel), depth);
    var normal = frame.light_from_world * textureLoad(camera_normals, pixel, 0).xyz;
    // Surfaces are two-sided: the side that counts is the one in view.
    normal = faceForward(normal, position, normal);
    return Receiver(position, -normal.xy / max(normal.z, GRAZING), normal.z > 0);
}
