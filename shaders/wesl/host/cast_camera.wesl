// Finds the triangle that each pixel shows.

import package::geometry::{grid::NONE, scene::NO_MODEL};
import package::host::camera_rays::{CAMERA_GROUP, camera_rays, depth_at_distance, direction_through, origin_at};
import package::rays::traverse::{NO_END, Ray, find_hit, ray_instances, ray_triangles};

var new_hits: texture_storage_2d<rgba32uint, write>;
// Each mesh's `MeshExtent`, whose columns and rows here count from the image's corner.
var<storage, read_write> mesh_extents: array<array<atomic<u32>, 5>>;

@compute @workgroup_size(CAMERA_GROUP, CAMERA_GROUP)
fn cast_camera(@builtin(global_invocation_id) pixel: vec3u, @builtin(workgroup_id) group: vec3u) {
    if any(pixel.xy >= camera_rays.size) {
        return;
    }
    let hit = find_hit(Ray(origin_at(pixel.xy), direction_through(pixel.xy), vec2f(camera_rays.near, NO_END), 0), true);
    var found = vec4u();
    if hit.instance != NONE {
        let mesh = ray_instances[hit.instance].channels_mesh & NO_MODEL;
        found = vec4u(hit.instance, ray_triangles[hit.triangle].source, bitcast<u32>(depth_at_distance(hit.t)), mesh + 1);
        var extent = array(group.x + 1, group.y + 1, 1, ~group.x, ~group.y);
        for (var word = 0u; word < 5; word++) {
            if atomicLoad(&mesh_extents[mesh][word]) < extent[word] {
                atomicMax(&mesh_extents[mesh][word], extent[word]);
            }
        }
    }
    textureStore(new_hits, pixel.xy, found);
}
