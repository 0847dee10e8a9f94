// What lies on a ray. For a shadow any hit will do, so children are visited in no order. For the
// nearest hit they are visited roughly from front to back, by the ray's octant.

import package::geometry::{grid::NONE, scene::CHANNEL_SHIFT};
import package::raster::view::ROUNDING;
import package::rays::{
    bvh::{FIRST_NODE_BIT, RayInstance, RayTriangle, WideNode, child_node},
    triangle::{crossing_of, edge_probe, is_solid_at, largest_of, plane_of, surface_tolerance},
};

const RAY_STACK: u32 = 40;
// The end of the span of a ray that has none.
const NO_END: f32 = 3e38;

struct RayWorld {
    eye_high: vec3f,
    // The top levels of the static and of the moving instances, or NONE.
    static_root: u32,
    eye_low: vec3f,
    moving_root: u32,
    // The eye in the top levels' coordinates.
    eye_in_tree: vec3f,
}

var<uniform> ray_world: RayWorld;
var<storage> ray_nodes: array<WideNode>;
var<storage> ray_triangles: array<RayTriangle>;
var<storage> ray_instances: array<RayInstance>;

// The points origin + t × direction, for t within `span`.
struct Ray {
    origin: vec3f,
    direction: vec3f,
    span: vec2f,
    // It meets the instances that have any of these channels. The nearest hit is of any instance.
    channels: u32,
}

fn slowness_of(direction: vec3f) -> vec3f {
    let size = abs(direction);
    return select(vec3f(-1), vec3f(1), direction >= vec3f()) / max(size, vec3f(1e-18 * largest_of(size)));
}

// Each byte as 1 + byte / 256, made without a conversion, which GPUs do slowly.
fn byte_fractions(word: u32) -> vec4f {
    return bitcast<vec4f>((vec4u(word << 15, word << 7, word >> 1, word >> 9) & vec4u(0x7f8000)) | vec4u(0x3f800000));
}

fn hits_of_four(entries: vec3u, exits: vec3u, scale: vec3f, early: vec3f, late: vec3f, span: vec2f, children: u32, octant: u32) -> u32 {
    let enter = max(
        max(byte_fractions(entries.x) * scale.x + early.x, byte_fractions(entries.y) * scale.y + early.y),
        max(byte_fractions(entries.z) * scale.z + early.z, vec4f(span.x)),
    );
    let leave = min(
        min(byte_fractions(exits.x) * scale.x + late.x, byte_fractions(exits.y) * scale.y + late.y),
        min(byte_fractions(exits.z) * scale.z + late.z, vec4f(span.y)),
    );
    // Only the byte of a child that is a node has both of the bits 3 and 4.
    let ordered = children ^ (((children >> 3) & (children >> 4) & 0x01010101) * octant);
    let bytes = vec4u(ordered, ordered >> 8, ordered >> 16, ordered >> 24);
    let bits = select(vec4u(), ((bytes >> vec4u(5)) & vec4u(7)) << (bytes & vec4u(31)), enter <= leave);
    return bits.x | bits.y | bits.z | bits.w;
}

fn hits_in_node(node: WideNode, origin: vec3f, slowness: vec3f, span: vec2f, octant: u32) -> u32 {
    let exponents = vec3u(node.exponents_inner, node.exponents_inner >> 8, node.exponents_inner >> 16) & vec3u(0xff);
    let scale = 256 * bitcast<vec3f>(exponents << vec3u(23)) * slowness;
    let to_corner = (node.corner - origin) * slowness;
    // Boxes grow by what rounding may take from them, so that no ray slips between two.
    let doubt = 2 * ROUNDING * (abs(to_corner) + abs(scale));
    let early = to_corner - scale - doubt;
    let late = to_corner - scale + doubt;
    let x = select(node.x, node.x.zwxy, slowness.x < 0);
    let y = select(node.y, node.y.zwxy, slowness.y < 0);
    let z = select(node.z, node.z.zwxy, slowness.z < 0);
    return hits_of_four(vec3u(x.x, y.x, z.x), vec3u(x.z, y.z, z.z), scale, early, late, span, node.children.x, octant)
        | hits_of_four(vec3u(x.y, y.y, z.y), vec3u(x.w, y.w, z.w), scale, early, late, span, node.children.y, octant);
}

// Takes a vector to two coordinates across a direction, and its t along it.
fn basis_along(direction: vec3f) -> mat3x3f {
    let unit = normalize(direction / largest_of(direction));
    let across = normalize(cross(unit, select(vec3f(1, 0, 0), vec3f(0, 1, 0), abs(unit.x) > 0.6)));
    return mat3x3f(across, cross(unit, across), unit) * (1 / dot(unit, direction));
}

// Work is kept in groups: a first index and a word. For nodes, the word has the hits in its top
// byte and the parent's inner children in its low one. For leaves it has the hits alone.
fn group_of_root(root: u32) -> vec2u {
    return vec2u(root, select(0, 1u << FIRST_NODE_BIT, root != NONE));
}

fn has_nodes(group: vec2u) -> bool {
    return group.y >> FIRST_NODE_BIT != 0;
}

struct Hit {
    // NONE for a miss.
    instance: u32,
    triangle: u32,
    t: f32,
}

// From an instance's origin to the eye, in world axes.
fn to_eye_from(instance: RayInstance) -> vec3f {
    return (ray_world.eye_high - vec3f(instance.x.w, instance.y.w, instance.z.w)) + (ray_world.eye_low - instance.low);
}

// A ray's origin in an instance's own space.
fn origin_in(instance: RayInstance, origin: vec3f) -> vec3f {
    return (origin + to_eye_from(instance)) * mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz);
}

// For a triangle that the ray's line crosses: t if it is a hit below `end`, and else `end`. The origin
// and the probe are in the mesh's space.
fn hit_on_triangle(triangle: RayTriangle, number: u32, origin: vec3f, probe: vec3f, ray: Ray, end: f32, nearest: bool) -> f32 {
    let instance = ray_instances[number];
    let rows = mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz);
    let direction = ray.direction * rows;
    let plane = plane_of(triangle);
    let approach = dot(plane.normal, direction);
    let t = dot(plane.normal, triangle.a - origin) / approach;
    // A ray within a triangle's plane does not meet it, and a triangle with no area has no plane.
    if !(abs(approach) > dot(plane.error, abs(direction)) && t > ray.span.x && t < end) {
        return end;
    }
    if !nearest && (t - ray.span.x) * abs(approach) <= surface_tolerance(triangle, plane, origin, rows, ray.origin, to_eye_from(instance)) {
        return end;
    }
    return select(end, t, is_solid_at(triangle, instance, origin, probe));
}

fn is_blocked(ray: Ray) -> bool {
    return find_hit(ray, false).instance != NONE;
}

// The ray's origin counts from the eye.
fn find_hit(ray: Ray, nearest: bool) -> Hit {
    var hit = Hit(NONE, 0, ray.span.y);
    var stack: array<vec2u, RAY_STACK>;
    stack[0] = group_of_root(ray_world.moving_root);
    var depth = u32(ray_world.moving_root != NONE);
    var group = group_of_root(ray_world.static_root);
    var origin = ray.origin + ray_world.eye_in_tree;
    var slowness = slowness_of(ray.direction);
    var probe: vec3f;
    var instance = NONE;
    var instance_depth = 0u;
    loop {
        var leaves = group;
        if has_nodes(group) {
            let bit = firstLeadingBit(group.y);
            let octant = select(0, dot(vec3u(slowness > vec3f()), vec3u(4, 2, 1)), nearest);
            let node = ray_nodes[child_node(group.x, group.y, (bit - FIRST_NODE_BIT) ^ octant)];
            group.y ^= 1u << bit;
            if has_nodes(group) {
                stack[depth] = group;
                depth++;
            }
            let hits = hits_in_node(node, origin, slowness, vec2f(ray.span.x, hit.t), octant);
            leaves = vec2u(node.first_leaf, hits & ((1u << FIRST_NODE_BIT) - 1));
            group = vec2u(node.first_child, (hits ^ leaves.y) | (node.exponents_inner >> 24));
        }

        if instance != NONE {
            // Few triangles are crossed. Those get a loop of their own, which lanes then share.
            for (var left = leaves.y; left != 0; left &= left - 1) {
                let bit = firstTrailingBit(left);
                leaves.y ^= u32(!crossing_of(ray_triangles[leaves.x + bit], origin, probe).is_inside) << bit;
            }
            for (; leaves.y != 0; leaves.y &= leaves.y - 1) {
                let triangle = leaves.x + firstTrailingBit(leaves.y);
                let t = hit_on_triangle(ray_triangles[triangle], instance, origin, probe, ray, hit.t, nearest);
                if t < hit.t {
                    hit = Hit(instance, triangle, t);
                    if !nearest {
                        return hit;
                    }
                }
            }
        } else if leaves.y != 0 {
            instance = leaves.x + firstTrailingBit(leaves.y);
            leaves.y &= leaves.y - 1;
            if has_nodes(group) {
                stack[depth] = group;
                depth++;
            }
            if leaves.y != 0 {
                stack[depth] = leaves;
                depth++;
            }
            instance_depth = depth;
            let entered = ray_instances[instance];
            let rows = mat3x3f(entered.x.xyz, entered.y.xyz, entered.z.xyz);
            origin = origin_in(entered, ray.origin);
            slowness = slowness_of(ray.direction * rows);
            probe = edge_probe(ray.direction * rows, ray.span.x);
            group = group_of_root(select(NONE, entered.root, nearest || ((entered.channels_mesh >> CHANNEL_SHIFT) & ray.channels) != 0));
        }

        if !has_nodes(group) {
            if depth == 0 {
                break;
            }
            if instance != NONE && depth == instance_depth {
                instance = NONE;
                origin = ray.origin + ray_world.eye_in_tree;
                slowness = slowness_of(ray.direction);
            }
            depth--;
            group = stack[depth];
        }
    }
    // Mesa's software driver breaks off a lane's loops after 65,535 steps. A ray that it has cut
    // short is not known to be clear.
    if !nearest && (depth != 0 || has_nodes(group)) {
        hit.instance = 0;
    }
    return hit;
}
