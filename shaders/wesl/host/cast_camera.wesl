// Finds the triangle that each pixel shows.

import package::geometry::{grid::NONE, scene::NO_MODEL};
import package::host::camera_rays::{CAMERA_GROUP, camera_rays, depth_at_distance, direction_through, origin_at};
import package::rays::traverse::{Ray, find_hit, ray_instances, ray_triangles};

var new_hits: texture_storage_2d<rgba32uint, write>;
// For each mesh, the indirect arguments that reach the last pixel to show it.
var<storage, read_write> mesh_extents: array<atomic<u32>>;

@compute @workgroup_size(CAMERA_GROUP, CAMERA_GROUP)
fn cast_camera(@builtin(global_invocation_id) pixel: vec3u, @builtin(workgroup_id) group: vec3u) {
    if any(pixel.xy >= camera_rays.size) {
        return;
    }
    let hit = find_hit(Ray(origin_at(pixel.xy), direction_through(pixel.xy), vec2f(camera_rays.near, 1e30), 0), true);
    var found = vec4u();
    if hit.instance != NONE {
        let mesh = ray_instances[hit.instance].channels_mesh & NO_MODEL;
        found = vec4u(hit.instance, ray_triangles[hit.triangle].source, bitcast<u32>(depth_at_distance(hit.t)), mesh + 1);
        for (var axis = 0u; axis < 3; axis++) {
            if atomicLoad(&mesh_extents[3 * mesh + axis]) <= group[axis] {
                atomicMax(&mesh_extents[3 * mesh + axis], group[axis] + 1);
            }
        }
    }
    textureStore(new_hits, pixel.xy, found);
}
