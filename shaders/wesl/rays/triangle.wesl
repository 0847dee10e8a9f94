// A ray against one triangle, in its mesh's space.
//
// Both steps work from the triangle's own edges, not from its corners as the ray sees them. So an
// edge or a plane along the mesh's axes is exact, however far away the corners are.

import package::geometry::{
    alpha::{open_alpha_map, sample_alpha},
    grid::NONE,
    scene::{cutout_vertices, unpack3},
};
import package::raster::view::ROUNDING;
import package::rays::bvh::{RayInstance, RayTriangle, vertices_in_mesh};

// A length whose square need not fit an f32.
fn largest_of(vector: vec3f) -> f32 {
    let size = abs(vector);
    return max(size.x, max(size.y, size.z));
}

// A ray's direction, divided by a length of the ray's own. The edge test multiplies it by two
// lengths, which alone would overflow in a huge scene and vanish in a tiny one.
fn edge_probe(direction: vec3f, start: f32) -> vec3f {
    let size = largest_of(direction);
    return direction / size / (size * select(1, start, start > 0));
}

// Which side of an edge the ray passes, and the rounding error of that. The two triangles of an
// edge get exactly opposite values, so no ray passes between them.
fn side_of(edge: vec3f, sum_of_ends: vec3f, probe: vec3f) -> vec2f {
    let across = cross(probe, edge);
    return vec2f(dot(across, sum_of_ends), dot(abs(across), abs(sum_of_ends)));
}

struct Crossing {
    is_inside: bool,
    // In proportion to the corners' weights.
    areas: vec3f,
}

// Whether a ray's line passes through a triangle, by Plücker coordinates.
fn crossing_of(triangle: RayTriangle, origin: vec3f, probe: vec3f) -> Crossing {
    let a = triangle.a - origin;
    let b = triangle.b - origin;
    let c = triangle.c - origin;
    let sides = transpose(mat3x2f(
        side_of(triangle.c - triangle.b, b + c, probe),
        side_of(triangle.a - triangle.c, c + a, probe),
        side_of(triangle.b - triangle.a, a + b, probe),
    ));
    let areas = sides[0];
    let tolerance = ROUNDING * sides[1];
    return Crossing(areas.x + areas.y + areas.z != 0 && (all(areas >= -tolerance) || all(areas <= tolerance)), areas);
}

struct TrianglePlane {
    normal: vec3f,
    // The rounding error of each of the normal's components.
    error: vec3f,
}

fn plane_of(triangle: RayTriangle) -> TrianglePlane {
    let edges = mat3x3f(triangle.c - triangle.b, triangle.a - triangle.c, triangle.b - triangle.a);
    let lengths = vec3f(largest_of(edges[0]), largest_of(edges[1]), largest_of(edges[2]));
    let longest = largest_of(lengths);
    // The two long edges of a sliver are too nearly parallel to tell its normal.
    let u = select(edges[0], edges[2], lengths.x == longest) / longest;
    let v = select(edges[1], edges[2], lengths.x != longest && lengths.y == longest) / longest;
    return TrianglePlane(cross(u, v), 2 * ROUNDING * (abs(u.yzx * v.zxy) + abs(u.zxy * v.yzx)));
}

// How far a shadow ray's origin may lie behind a triangle's plane and still be on that triangle,
// times the length of the plane's normal. `position` is that origin from the eye, and `to_eye` is
// the eye from the instance, both in world axes. `rows` takes those axes to the mesh's.
fn surface_tolerance(triangle: RayTriangle, plane: TrianglePlane, origin: vec3f, rows: mat3x3f, position: vec3f, to_eye: vec3f) -> f32 {
    let to_corner = triangle.a - origin;
    let origin_size = (abs(position) + abs(to_eye)) * mat3x3f(abs(rows[0]), abs(rows[1]), abs(rows[2]));
    let own = dot(plane.error, abs(to_corner)) + ROUNDING * dot(abs(plane.normal), origin_size);
    // The camera's rasteriser may misplace a triangle by the rounding of its farthest corner. That
    // can be the case only if its plane lies between the eye and what the eye saw.
    let height = dot(plane.normal, to_corner);
    if (height > 0) == (height + dot(plane.normal, position * rows) > 0) {
        return own;
    }
    let farthest = max(abs(to_corner), max(abs(triangle.b - origin), abs(triangle.c - origin)));
    let in_world = largest_of(farthest / vec3f(largest_of(rows[0]), largest_of(rows[1]), largest_of(rows[2])));
    return own + 2 * ROUNDING * in_world * dot(abs(rows * plane.normal), vec3f(1));
}

fn is_solid_at(triangle: RayTriangle, instance: RayInstance, origin: vec3f, probe: vec3f) -> bool {
    if instance.alpha_map == NONE {
        return true;
    }
    let vertices = instance.first_cutout_vertex + vertices_in_mesh(triangle);
    let corners = mat3x3f(unpack3(cutout_vertices[vertices.x]), unpack3(cutout_vertices[vertices.y]), unpack3(cutout_vertices[vertices.z]));
    let areas = crossing_of(triangle, origin, probe).areas;
    let cutout = corners * (areas / (areas.x + areas.y + areas.z));
    return sample_alpha(open_alpha_map(instance.alpha_map), cutout.xy) * cutout.z >= instance.cutoff;
}
