//! Draws what the camera sees, with the hardware rasteriser.

use glam::{DAffine3, DMat3, DVec3, UVec2, Vec4};
use hashbrown::HashMap;
use vsm::{Camera, Gpu, MeshId, Result};
use vsm_compute::{
    geometry::rows_of,
    gpu::{Bindings, List, PaintState, Uploader, cleared},
};
use vsm_scenes::Surface;
use vsm_shaders::{programs::CAMERA_PASS, types};
use wgpu::TextureFormat;

use crate::surface::{GpuSurface, TextureCache, Vertex};

const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// Geometric normal, shading normal and albedo.
const COLOR_FORMATS: [TextureFormat; 3] =
    [TextureFormat::Rgba16Float, TextureFormat::Rgb10a2Unorm, TextureFormat::Rgba8UnormSrgb];

type InstanceRows = [Vec4; 3];

/// What the camera pass writes.
pub struct SurfaceTargets {
    pub size: UVec2,
    pub depth: wgpu::TextureView,
    pub geometric_normals: wgpu::TextureView,
    pub shading_normals: wgpu::TextureView,
    pub albedos: wgpu::TextureView,
}

impl SurfaceTargets {
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let target = |label, format| {
            gpu.texture(label, size, format, wgpu::TextureUsages::RENDER_ATTACHMENT)
        };
        Ok(Self {
            size,
            depth: target("depth", DEPTH_FORMAT)?,
            geometric_normals: target("geometric normals", COLOR_FORMATS[0])?,
            shading_normals: target("shading normals", COLOR_FORMATS[1])?,
            albedos: target("albedos", COLOR_FORMATS[2])?,
        })
    }
}

pub struct CameraPass {
    gpu: Gpu,
    /// For solid surfaces, and for those with cut-outs.
    pipelines: [wgpu::RenderPipeline; 2],
    shared: Bindings,
    uploader: Uploader,
    instances: List<InstanceRows>,
    textures: TextureCache,
    surfaces: HashMap<MeshId, (GpuSurface, wgpu::BindGroup)>,
}

impl CameraPass {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut shared = Bindings::default();
        shared.create::<types::CameraPass>(gpu, "camera_pass", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            pipelines: [false, true].map(|cuts_out| pipeline(gpu, cuts_out)),
            shared,
            uploader: Uploader::new(gpu),
            instances: List::new(gpu, "instances", 1)?,
            textures: TextureCache::new(),
            surfaces: HashMap::new(),
        })
    }

    pub fn add_surface(&mut self, id: MeshId, surface: &Surface) -> Result<()> {
        let surface = GpuSurface::new(&self.gpu, surface, &mut self.textures)?;
        let layout = self.pipelines[usize::from(surface.cuts_out)].get_bind_group_layout(0);
        let group = Bindings::group(
            &self.gpu,
            &layout,
            &CAMERA_PASS.bindings(),
            &[&self.shared, &surface.bindings],
        );
        self.surfaces.insert(id, (surface, group));
        Ok(())
    }

    pub fn remove_surface(&mut self, id: MeshId) {
        self.surfaces.remove(&id);
    }

    pub fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &vsm::Scene,
        camera: &Camera,
        targets: &SurfaceTargets,
    ) -> Result<()> {
        let mut visible = in_frustum(scene, camera, targets.size);
        visible.retain(|(mesh, _)| self.surfaces.contains_key(mesh));
        visible.sort_by_key(|&(mesh, _)| mesh);
        let rows: Vec<_> = visible.iter().map(|&(_, rows)| rows).collect();
        self.instances.write(&self.gpu, &mut self.uploader, encoder, &rows)?;
        let clip_from_world = camera.clip_from_relative(targets.size).as_mat4();
        self.uploader.write(
            encoder,
            self.shared.buffer("camera_pass"),
            &[types::CameraPass { clip_from_world }],
        );
        self.uploader.finish(encoder);

        let colors =
            [&targets.geometric_normals, &targets.shading_normals, &targets.albedos].map(cleared);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &targets.depth,
                depth_ops: Some(wgpu::Operations::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_vertex_buffer(1, self.instances.buffer().slice(..));
        let mut first = 0;
        for run in visible.chunk_by(|a, b| a.0 == b.0) {
            let (surface, group) = &self.surfaces[&run[0].0];
            scene.mesh(run[0].0).inspect(|mesh| surface.set_pose(&self.gpu, &mesh.pose));
            pass.set_pipeline(&self.pipelines[usize::from(surface.cuts_out)]);
            pass.set_bind_group(0, group, &[]);
            pass.set_vertex_buffer(0, surface.vertices.slice(..));
            pass.set_index_buffer(surface.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(
                0..surface.indices.size() as u32 / 4,
                0,
                first..first + run.len() as u32,
            );
            first += run.len() as u32;
        }
        Ok(())
    }
}

/// The instances that may be in view, with transforms that count from the eye.
fn in_frustum(scene: &vsm::Scene, camera: &Camera, size: UVec2) -> Vec<(MeshId, InstanceRows)> {
    let half = camera.half_extent(size);
    let outward = [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y].map(|side| {
        DMat3::from_quat(camera.world_from_view) * side.with_z(side.abs().truncate().dot(half))
    });
    let relative_from_world = DAffine3::from_translation(-camera.eye);
    let test = |(instance, mesh): (&vsm::Instance, &vsm::SceneMesh)| {
        let transform = relative_from_world * instance.world_from_mesh;
        let bounds = mesh.bounds.transformed(transform);
        let is_inside =
            |normal: &DVec3| normal.dot(bounds.center()) <= normal.abs().dot(bounds.half_size());
        let from_pivot = || rows_of(transform * DAffine3::from_translation(mesh.prepared.pivot()));
        outward.iter().all(is_inside).then(|| (instance.mesh, from_pivot()))
    };
    scene.visible_instances().filter_map(test).collect()
}

fn pipeline(gpu: &Gpu, cuts_out: bool) -> wgpu::RenderPipeline {
    let buffers = [
        Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &Vertex::ATTRIBUTES,
        }),
        Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<InstanceRows>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4],
        }),
    ];
    let nearest = wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(true),
        depth_compare: Some(wgpu::CompareFunction::Greater),
        stencil: Default::default(),
        bias: Default::default(),
    };
    let state = PaintState {
        buffers: &buffers,
        targets: &COLOR_FORMATS.map(|format| Some(format.into())),
        depth_stencil: Some(nearest),
    };
    gpu.render_pipeline(&CAMERA_PASS, &[("CUTS_OUT", cuts_out.into())], state)
}
