//! The fixed-function rasteriser as a back end for the culled clusters.

use glam::{UVec2, UVec3};
use vsm_shaders::{constants::TILE_SHIFT, programs};

use crate::{
    Result,
    gpu::{
        Bindings, ComputePass, Gpu, Kernel, PaintState, Painter, Recorder, cleared, texture_bytes,
    },
};

const TARGET_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R8Unorm;

pub(super) struct HardwareRaster {
    count_instances: Kernel,
    painter: Painter,
    /// A pass needs a target to have a size. Nothing is written to it.
    target: wgpu::TextureView,
    arguments: wgpu::Buffer,
}

impl HardwareRaster {
    pub fn new(
        gpu: &Gpu,
        overrides: &[(&'static str, f64)],
        bindings: &mut Bindings,
    ) -> Result<Self> {
        let unwritten = wgpu::ColorTargetState {
            write_mask: wgpu::ColorWrites::empty(),
            ..TARGET_FORMAT.into()
        };
        let state = PaintState { targets: &[Some(unwritten)], ..Default::default() };
        Ok(Self {
            count_instances: Kernel::new(gpu, &programs::COUNT_INSTANCES, overrides),
            painter: Painter::new(gpu, &programs::HARDWARE, overrides, state),
            target: gpu.texture(
                "tile",
                UVec2::splat(1 << TILE_SHIFT),
                TARGET_FORMAT,
                wgpu::TextureUsages::RENDER_ATTACHMENT,
            )?,
            arguments: bindings
                .create::<[u32; 4]>(gpu, "cluster_draw", 1)?
                .buffer("cluster_draw")
                .clone(),
        })
    }

    pub fn count(&mut self, pass: &mut ComputePass) {
        pass.dispatch("cull", &mut self.count_instances, UVec3::ONE);
    }

    pub fn draw(&mut self, recorder: &mut Recorder, sets: &[&Bindings]) {
        recorder.span("raster", |recorder| {
            let mut pass = recorder.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[cleared(&self.target)],
                ..Default::default()
            });
            self.painter.bind(&mut pass, sets);
            pass.draw_indirect(&self.arguments, 0);
        });
    }

    pub fn bytes(&self) -> u64 {
        texture_bytes(&self.target)
    }
}
