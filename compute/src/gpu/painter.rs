//! Render pipelines, bound by the names that their shaders use.

use vsm_shaders::Program;

use super::{
    Bindings, Gpu,
    kernel::{BoundGroup, constants_of},
};

/// What a render pipeline reads and draws into.
#[derive(Clone, Default)]
pub struct PaintState<'a> {
    /// Its vertex buffers. None, if the shader fetches its own vertices.
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    /// Its colour targets.
    pub targets: &'a [Option<wgpu::ColorTargetState>],
    /// Its depth and stencil tests.
    pub depth_stencil: Option<wgpu::DepthStencilState>,
}

/// A render pipeline whose resources are bound by name. A clone has a bind group of its own.
#[derive(Clone)]
pub struct Painter {
    pipeline: wgpu::RenderPipeline,
    group: BoundGroup,
}

impl Painter {
    /// Compiles a program with a vertex and a fragment stage, for two-sided triangles.
    pub fn new(gpu: &Gpu, program: &Program, overrides: &[(&str, f64)], state: PaintState) -> Self {
        let (module, constants) = (&gpu.shader(program), &constants_of(program, overrides));
        let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(program.name),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: options(),
                buffers: state.buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: options(),
                targets: state.targets,
            }),
            primitive: wgpu::PrimitiveState::default(),
            depth_stencil: state.depth_stencil,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Self { group: BoundGroup::new(gpu, program, pipeline.get_bind_group_layout(0)), pipeline }
    }

    /// Sets the pipeline, and its resources from `sets`.
    pub fn bind(&mut self, pass: &mut wgpu::RenderPass, sets: &[&Bindings]) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, self.group.get(sets), &[]);
    }
}

/// A colour attachment that starts out as zero.
pub fn cleared(view: &wgpu::TextureView) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    Some(wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations::default(),
    })
}

/// The memory that a texture takes.
pub fn texture_bytes(view: &wgpu::TextureView) -> u64 {
    view.texture().format().theoretical_memory_footprint(view.texture().size())
}
