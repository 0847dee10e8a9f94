// What the steps of the camera pass by rays share.

const CAMERA_GROUP: u32 = 8;

struct CameraRays {
    // Takes a pixel and 1 to the direction that goes one unit forward.
    direction_from_pixel: mat3x3f,
    // Takes them to where the ray starts, from the eye. Zero in perspective.
    origin_from_pixel: mat3x3f,
    // Takes a distance ahead and 1 to the z and w of clip space.
    clip_from_distance: vec4f,
    size: vec2u,
    near: f32,
}

// The squares of pixels around all that show one mesh. It starts with indirect arguments.
struct MeshExtent {
    columns: u32,
    rows: u32,
    layers: u32,
    // With their bits inverted, so that all start from zero and only grow.
    not_first_column: u32,
    not_first_row: u32,
}

// In storage for the same reason as `material`.
var<storage> camera_rays: CameraRays;
// The instance, the triangle, the depth, and the mesh's number plus one. All zero for the sky.
var camera_hits: texture_2d<u32>;

fn direction_through(pixel: vec2u) -> vec3f {
    return camera_rays.direction_from_pixel * vec3f(vec2f(pixel), 1);
}

fn origin_at(pixel: vec2u) -> vec3f {
    return camera_rays.origin_from_pixel * vec3f(vec2f(pixel), 1);
}

fn depth_at_distance(distance: f32) -> f32 {
    let clip = camera_rays.clip_from_distance.xy * distance + camera_rays.clip_from_distance.zw;
    return saturate(clip.x / clip.y);
}
