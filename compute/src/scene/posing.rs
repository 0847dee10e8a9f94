//! Deforms the meshes that one commit gives a new shape.

use std::ops::Range;

use vsm_shaders::{
    programs,
    types::{Chunk, DeformJob, Model, Rig},
};

use super::SceneMesh;
use crate::{
    Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel, List, Uploader, grid},
};

#[derive(Default)]
struct Work {
    jobs: Vec<DeformJob>,
    poses: Vec<f32>,
    /// The bytes of hosts' buffers that are copied in after the poses.
    copies: Vec<(wgpu::Buffer, Range<u64>)>,
    copied_bytes: u64,
}

pub(super) struct Posing {
    gpu: Gpu,
    work: Work,
    jobs: List<DeformJob>,
    poses: List<f32>,
    kernel: Option<Kernel>,
}

impl Posing {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            work: Work::default(),
            jobs: List::new(gpu, "deform_jobs", 1)?,
            poses: List::new(gpu, "poses", 1)?,
            kernel: None,
        })
    }

    pub fn clear(&mut self) {
        self.work = Work::default();
    }

    pub fn job_count(&self) -> u32 {
        self.work.jobs.len() as u32
    }

    pub fn first_host_word(&self) -> u32 {
        self.work.poses.len() as u32
    }

    pub fn add(&mut self, mesh: &SceneMesh, commit: u64) {
        let Work { jobs, poses, copies, copied_bytes } = &mut self.work;
        let mut rig = Rig {
            first_word: mesh.stored.rest_vertices.start,
            first_pose: poses.len() as u32,
            morph_count: mesh.pose.morph_weights.len() as u32,
            joint_count: mesh.pose.joints.len() as u32,
        };
        poses.extend(mesh.pose.to_floats());
        if let Some(host) = &mesh.host {
            let bytes = host.bytes(mesh.prepared.mesh().positions.len());
            rig.first_pose = (*copied_bytes / 4) as u32;
            copies.push((host.buffer.clone(), host.offset..host.offset + bytes));
            *copied_bytes += bytes;
        }
        let is_local = mesh.host.as_ref().is_some_and(|host| host.changed.is_some());
        let model = Model {
            earlier_center: mesh.committed_bounds.center().as_vec3(),
            earlier_half_size: mesh.committed_bounds.half_size().as_vec3(),
            posed_in: if is_local { 0 } else { commit as u32 },
            ..mesh.stored.model_in(mesh.bounds)
        };
        for (chunk, at_rest) in mesh.stored.chunks.clone().zip(&mesh.prepared.clustered.chunks) {
            jobs.push(DeformJob {
                rig,
                posed: Chunk {
                    center: model.center,
                    half_size: model.half_size,
                    first_cluster: mesh.stored.clusters.start + at_rest.first_cluster,
                    cluster_count: at_rest.cluster_count,
                },
                posed_model: model,
                chunk,
                model: mesh.stored.model.start,
                mesh_first_vertex: mesh.stored.positions.start,
                host_stride: mesh.host.as_ref().map_or(0, |host| (host.stride / 4) as u32),
            });
        }
    }

    pub fn upload(
        &mut self,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
        bindings: &mut Bindings,
    ) -> Result<()> {
        let Work { jobs, poses, copies, copied_bytes } = &self.work;
        self.jobs.write(&self.gpu, uploader, encoder, jobs)?;
        let mut end = size_of_val(poses.as_slice()) as u64;
        self.poses.reserve(&self.gpu, ((end + copied_bytes) / 4).try_into().unwrap_or(u32::MAX))?;
        uploader.write(encoder, self.poses.buffer(), poses);
        for (buffer, bytes) in copies {
            let size = bytes.end - bytes.start;
            encoder.copy_buffer_to_buffer(buffer, bytes.start, self.poses.buffer(), end, size);
            end += size;
        }
        self.jobs.bind(bindings);
        self.poses.bind(bindings);
        Ok(())
    }

    pub fn deform(&mut self, pass: &mut ComputePass) {
        if !self.work.jobs.is_empty() {
            let fullest = self.work.jobs.iter().map(|job| job.posed.cluster_count).max();
            let groups = grid(self.job_count(), 1).with_z(fullest.unwrap_or(0));
            let compile = || Kernel::new(&self.gpu, &programs::DEFORM, &[]);
            pass.dispatch("deform", self.kernel.get_or_insert_with(compile), groups);
        }
    }
}
