//! The camera pass with the hardware rasteriser.

use glam::{DAffine3, DMat3, DVec3, UVec2, Vec4};
use hashbrown::HashMap;
use vsm::{Camera, Gpu, MeshId, Result};
use vsm_compute::{
    geometry::rows_of,
    gpu::{Bindings, List, Painter, Uploader},
};
use vsm_shaders::{programs::CAMERA_PASS, types};

use super::{
    SurfaceTargets,
    surface::{GpuSurface, Vertex},
};

type InstanceRows = [Vec4; 3];

pub(super) struct RasterPass {
    gpu: Gpu,
    /// For solid surfaces, and for those with cut-outs. Each is compiled when it is first needed.
    painters: [Option<Painter>; 2],
    shared: Bindings,
    uploader: Uploader,
    instances: List<InstanceRows>,
}

impl RasterPass {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut shared = Bindings::default();
        shared.create::<types::CameraPass>(gpu, "camera_pass", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            painters: [None, None],
            shared,
            uploader: Uploader::new(gpu),
            instances: List::new(gpu, "instances", 1)?,
        })
    }

    pub fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &vsm::Scene,
        surfaces: &mut HashMap<MeshId, GpuSurface>,
        camera: &Camera,
        targets: &SurfaceTargets,
    ) -> Result<()> {
        let mut visible = in_frustum(scene, camera, targets.size);
        visible.sort_by_key(|&(mesh, _)| mesh);
        let rows: Vec<_> = visible.iter().map(|&(_, rows)| rows).collect();
        self.instances.write(&self.gpu, &mut self.uploader, encoder, &rows)?;
        let clip_from_world = camera.clip_from_relative(targets.size).as_mat4();
        let sight = camera.fixed_distance().map(|_| camera.forward().as_vec3()).unwrap_or_default();
        self.uploader.write(
            encoder,
            self.shared.buffer("camera_pass"),
            &[types::CameraPass { clip_from_world, sight, ..Default::default() }],
        );
        self.uploader.finish(encoder);

        let mut pass = targets.begin(encoder);
        pass.set_vertex_buffer(1, self.instances.buffer().slice(..));
        let mut first = 0;
        for run in visible.chunk_by(|a, b| a.0 == b.0) {
            let instances = first..first + run.len() as u32;
            first = instances.end;
            let Some(surface) = surfaces.get_mut(&run[0].0) else { continue };
            let shared = self.painters[usize::from(surface.cuts_out)]
                .get_or_insert_with(|| painter(&self.gpu, surface.cuts_out));
            let own = surface.painter.get_or_insert_with(|| shared.clone());
            own.bind(&mut pass, &[&self.shared, &surface.bindings]);
            let indices = surface.bindings.slice("surface_indices");
            pass.set_vertex_buffer(0, surface.bindings.slice("surface_vertices"));
            pass.set_index_buffer(indices, wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..indices.size() as u32 / 4, 0, instances);
        }
        Ok(())
    }
}

/// The instances that may be in view, with transforms that count from the eye.
fn in_frustum(scene: &vsm::Scene, camera: &Camera, size: UVec2) -> Vec<(MeshId, InstanceRows)> {
    let half = camera.half_extent(size);
    // The outward normal of each side of the view, and how far along it that side lies.
    let sides = [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y].map(|side| {
        let reach = side.abs().truncate().dot(half);
        let (slope, offset) =
            camera.fixed_distance().map_or((reach, 0.0), |distance| (0.0, reach * distance));
        (DMat3::from_quat(camera.world_from_view) * side.with_z(slope), offset)
    });
    let relative_from_world = DAffine3::from_translation(-camera.eye);
    let test = |(instance, mesh): (&vsm::Instance, &vsm::SceneMesh)| {
        let transform = relative_from_world * instance.world_from_mesh;
        let bounds = mesh.bounds.transformed(transform);
        let is_inside = |(normal, offset): &(DVec3, f64)| {
            normal.dot(bounds.center()) - offset <= normal.abs().dot(bounds.half_size())
        };
        let from_pivot = || rows_of(transform * DAffine3::from_translation(mesh.prepared.pivot()));
        sides.iter().all(is_inside).then(|| (instance.mesh, from_pivot()))
    };
    scene.visible_instances().filter_map(test).collect()
}

fn painter(gpu: &Gpu, cuts_out: bool) -> Painter {
    let buffers = [
        Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &Vertex::ATTRIBUTES,
        }),
        Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<InstanceRows>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![5 => Float32x4, 6 => Float32x4, 7 => Float32x4],
        }),
    ];
    Painter::new(
        gpu,
        &CAMERA_PASS,
        &[("CUTS_OUT", cuts_out.into())],
        SurfaceTargets::state(&buffers),
    )
}
