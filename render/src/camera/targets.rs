//! The textures that the camera pass writes.

use std::sync::LazyLock;

use glam::UVec2;
use vsm::{Gpu, Result};
use vsm_compute::gpu::{PaintState, cleared};
use wgpu::TextureFormat;

const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// Geometric normal, shading normal and albedo.
const COLOR_FORMATS: [TextureFormat; 3] =
    [TextureFormat::Rgba16Float, TextureFormat::Rgb10a2Unorm, TextureFormat::Rgba8UnormSrgb];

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

    /// Clears them, and starts to draw.
    pub(super) fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let colors = [&self.geometric_normals, &self.shading_normals, &self.albedos].map(cleared);
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    /// The state of a pipeline that keeps the nearest surface in them.
    pub(super) fn state<'a>(buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>]) -> PaintState<'a> {
        static TARGETS: LazyLock<[Option<wgpu::ColorTargetState>; 3]> =
            LazyLock::new(|| COLOR_FORMATS.map(|format| Some(format.into())));
        let nearest = wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        };
        PaintState { buffers, targets: &*TARGETS, depth_stencil: Some(nearest) }
    }
}
