// What the three steps of the camera pass by rays share.

const CAMERA_GROUP: u32 = 8;

struct CameraRays {
    // Takes a pixel and 1 to the direction that goes one unit forward.
    direction_from_pixel: mat3x3f,
    size: vec2u,
    near: f32,
}

var<uniform> camera_rays: CameraRays;
// The instance, the triangle, the depth, and the mesh's number plus one. All zero for the sky.
var camera_hits: texture_2d<u32>;

fn direction_through(pixel: vec2u) -> vec3f {
    return camera_rays.direction_from_pixel * vec3f(vec2f(pixel), 1);
}
