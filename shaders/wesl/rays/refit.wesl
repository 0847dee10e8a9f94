// Fits a deformed mesh's hierarchy to its vertices, a workgroup for each mesh, from the leaves up.

import package::geometry::{grid::group_number, scene::{positions, unpack3}};
import package::rays::bvh::{RayTriangle, WideNode, child_node, vertices_in_mesh};

const REFIT_GROUP: u32 = 256;

struct RefitJob {
    first_node: u32,
    // Zero for a job that only fills up the dispatch.
    node_count: u32,
    first_box: u32,
    first_position: u32,
    depth: u32,
}

// The exact box of a deforming mesh's node, and how deep in its tree it is.
struct NodeBox {
    low: vec3f,
    depth: u32,
    high: vec3f,
}

var<storage> refit_jobs: array<RefitJob>;
var<storage, read_write> ray_nodes: array<WideNode>;
var<storage, read_write> ray_triangles: array<RayTriangle>;
var<storage, read_write> node_boxes: array<NodeBox>;

const NO_BOX = NodeBox(vec3f(3e38), 0, vec3f(-3e38));

// Also brings the child's triangles up to date.
fn child_box(job: RefitJob, node: WideNode, slot: u32) -> NodeBox {
    let inner = node.exponents_inner >> 24;
    if ((inner >> slot) & 1) != 0 {
        return node_boxes[job.first_box + child_node(node.first_child, inner, slot) - job.first_node];
    }
    let byte = (node.children[slot / 4] >> (8 * (slot % 4))) & 0xff;
    var box = NO_BOX;
    for (var i = 0u; i < countOneBits(byte >> 5); i++) {
        let index = node.first_leaf + (byte & 31) + i;
        var triangle = ray_triangles[index];
        let vertices = job.first_position + vertices_in_mesh(triangle);
        triangle.a = unpack3(positions[vertices.x]);
        triangle.b = unpack3(positions[vertices.y]);
        triangle.c = unpack3(positions[vertices.z]);
        ray_triangles[index] = triangle;
        box.low = min(min(box.low, triangle.a), min(triangle.b, triangle.c));
        box.high = max(max(box.high, triangle.a), max(triangle.b, triangle.c));
    }
    return box;
}

fn refit_node(job: RefitJob, number: u32) {
    var node = ray_nodes[job.first_node + number];
    var boxes: array<NodeBox, 8>;
    var whole = NO_BOX;
    for (var slot = 0u; slot < 8; slot++) {
        boxes[slot] = child_box(job, node, slot);
        whole.low = min(whole.low, boxes[slot].low);
        whole.high = max(whole.high, boxes[slot].high);
    }
    // The least power of two of which 255 steps span the box.
    let exponents = (bitcast<vec3u>(max((whole.high - whole.low) / 254, vec3f(1e-20))) >> vec3u(23)) + 1;
    let step = bitcast<vec3f>(exponents << vec3u(23));
    var sides = array<vec4u, 3>();
    for (var slot = 0u; slot < 8; slot++) {
        let low = vec3u(clamp(floor((boxes[slot].low - whole.low) / step), vec3f(), vec3f(255))) << vec3u(8 * (slot % 4));
        let high = vec3u(clamp(ceil((boxes[slot].high - whole.low) / step), vec3f(), vec3f(255))) << vec3u(8 * (slot % 4));
        for (var axis = 0; axis < 3; axis++) {
            sides[axis] |= select(vec4u(0, low[axis], 0, high[axis]), vec4u(low[axis], 0, high[axis], 0), slot < 4);
        }
    }
    node.corner = whole.low;
    node.exponents_inner = (node.exponents_inner & 0xff000000) | exponents.x | (exponents.y << 8) | (exponents.z << 16);
    node.x = sides[0];
    node.y = sides[1];
    node.z = sides[2];
    ray_nodes[job.first_node + number] = node;
    node_boxes[job.first_box + number].low = whole.low;
    node_boxes[job.first_box + number].high = whole.high;
}

@compute @workgroup_size(REFIT_GROUP)
fn refit(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = refit_jobs[group_number(group)];
    for (var depth = job.depth; depth > 0; depth--) {
        for (var number = lane; number < job.node_count; number += REFIT_GROUP) {
            if node_boxes[job.first_box + number].depth == depth {
                refit_node(job, number);
            }
        }
        storageBarrier();
    }
}
