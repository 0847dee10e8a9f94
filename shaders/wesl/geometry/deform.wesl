// Poses the vertices of one cluster in each workgroup, and fits the cluster's bounds to them.
// The grid lists the chunks, and has a layer for each cluster of the fullest.

import package::geometry::{
    enclose::enclose,
    grid::group_number,
    pose::{Rig, posed_position, poses, rest_vertices},
    scene::{CLUSTER_SIZE, Chunk, Cluster, Model, Packed3},
    commit::commit_counts,
};

// One chunk to pose.
struct DeformJob {
    rig: Rig,
    // The chunk and its model, with their bounds in the new pose.
    posed: Chunk,
    posed_model: Model,
    chunk: u32,
    model: u32,
    mesh_first_vertex: u32,
    // Zero unless the host deformed it. Then its rest vertices are numbers in the host's order, and
    // its pose is the host's vertices, so many words apart.
    host_stride: u32,
}

var<storage> deform_jobs: array<DeformJob>;
var<storage, read_write> models: array<Model>;
var<storage, read_write> chunks: array<Chunk>;
var<storage, read_write> clusters: array<Cluster>;
var<storage, read_write> positions: array<Packed3>;

fn position_in(job: DeformJob, vertex: u32) -> vec3f {
    if job.host_stride == 0 {
        return posed_position(job.rig, vertex);
    }
    let at = commit_counts.first_host_word + job.rig.first_pose + rest_vertices[job.rig.first_word + vertex] * job.host_stride;
    return vec3f(poses[at], poses[at + 1], poses[at + 2]);
}

@compute @workgroup_size(CLUSTER_SIZE)
fn deform(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group) >= commit_counts.deform_jobs {
        return;
    }
    let job = deform_jobs[group_number(group)];
    if group.z >= job.posed.cluster_count {
        return;
    }
    let cluster = job.posed.first_cluster + group.z;
    let count = clusters[cluster].counts & 0xffff;
    let index = clusters[cluster].first_vertex + min(lane, count - 1);
    let position = position_in(job, index - job.mesh_first_vertex);
    if lane < count {
        positions[index] = Packed3(position.x, position.y, position.z);
    }

    let box = enclose(lane, CLUSTER_SIZE, position, position);
    if lane == 0 {
        clusters[cluster].center = box.center;
        clusters[cluster].half_size = box.half_size;
        if group.z == 0 {
            chunks[job.chunk] = job.posed;
            models[job.model] = job.posed_model;
        }
    }
}
