//! A stand-in for an engine: its own matrices and textures, and the library's public API.

use glam::{DMat4, UVec2};
use vsm::{
    Camera, DepthNormals, DepthOrder, Frame, Gpu, Lamp, LampMasks, MASK_FORMAT, Recorder, Scene,
    ShadowMethod, Sun,
    wgpu::{self, TextureFormat, TextureUsages},
};
use vsm_analysis::{
    Mask,
    metrics::Truth,
    reference::{SurfacePoint, Tracer},
};

const COPY_DEPTH: &str = "
@group(0) @binding(0) var<storage> depths: array<f32>;
@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(i & 1, i >> 1)) * 4 - 1, 0, 1);
}
@fragment fn copy(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
    return depths[u32(at.y) * 256 + u32(at.x)];
}";

pub struct Host {
    pub gpu: Gpu,
    pub view: DMat4,
    pub projection: DMat4,
    pub order: DepthOrder,
    /// Up to [`Self::TEXTURES`].
    pub size: UVec2,
    pub depth: wgpu::TextureView,
    pub mask: wgpu::TextureView,
    pub lamps: LampMasks,
    normals: DepthNormals,
    surfaces: Vec<Option<SurfacePoint>>,
}

impl Host {
    pub const TEXTURES: UVec2 = UVec2::new(256, 160);

    pub fn new(gpu: &Gpu, view: DMat4, projection: DMat4, order: DepthOrder) -> Self {
        let texture = |format, usage| gpu.texture("host", Self::TEXTURES, format, usage).unwrap();
        Self {
            gpu: gpu.clone(),
            view,
            projection,
            order,
            size: Self::TEXTURES,
            depth: texture(TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT),
            mask: texture(MASK_FORMAT, TextureUsages::STORAGE_BINDING),
            lamps: LampMasks::new(gpu).unwrap(),
            normals: DepthNormals::new(gpu).unwrap(),
            surfaces: Vec::new(),
        }
    }

    pub fn camera(&self) -> Camera {
        let camera = Camera::from_matrices(self.view, self.projection, self.order).unwrap();
        Camera { viewport: Some(self.size), ..camera }
    }

    /// Fills the depth by rays that come from its own matrices alone.
    fn draw_depth(&mut self, encoder: &mut wgpu::CommandEncoder, scene: &Scene) {
        let (tracer, clip_from_world) = (Tracer::new(scene, None), self.projection * self.view);
        let cleared = f32::from(self.order == DepthOrder::Standard);
        let mut depths = vec![cleared; Self::TEXTURES.element_product() as usize];
        self.surfaces.clear();
        for (y, x) in (0..self.size.y).flat_map(|y| (0..self.size.x).map(move |x| (y, x))) {
            let point = ((UVec2::new(x, y).as_dvec2() + 0.5) / self.size.as_dvec2() - 0.5)
                * glam::dvec2(2.0, -2.0);
            let [near, further] = [1.0 - f64::from(cleared), 0.5]
                .map(|z| clip_from_world.inverse().project_point3(point.extend(z)));
            let surface = tracer.first_surface(near, (further - near).normalize(), 0.0);
            if let Some(surface) = surface {
                depths[(y * Self::TEXTURES.x + x) as usize] =
                    clip_from_world.project_point3(surface.position).z as f32;
            }
            self.surfaces.push(surface);
        }

        let device = &self.gpu.device;
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(COPY_DEPTH.into()),
        });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[],
            }),
            primitive: Default::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: TextureFormat::Depth32Float,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let group = self
            .group_of(&pipeline.get_bind_group_layout(0), &self.gpu.buffer_of("depths", &depths));
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }

    pub fn group_of(
        &self,
        layout: &wgpu::BindGroupLayout,
        buffer: &wgpu::Buffer,
    ) -> wgpu::BindGroup {
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        })
    }

    /// Draws a frame of a committed scene.
    pub fn draw(
        &mut self,
        scene: &Scene,
        method: &mut dyn ShadowMethod,
        sun: Sun,
        lamps: &[Lamp],
    ) -> vsm::Result<()> {
        let (mut encoder, camera) = (self.gpu.encoder(), self.camera());
        self.draw_depth(&mut encoder, scene);
        let (recorder, depth) = (&mut Recorder::new(&mut encoder, None), &self.depth);
        let normals = self.normals.record(recorder, &camera, depth)?;
        self.lamps.update(recorder, lamps, &camera, depth, normals)?;
        let (sun, lamps, mask) = (Some(sun), &self.lamps, &self.mask);
        let frame = Frame {
            scene,
            camera,
            sun,
            lamps,
            depth,
            normals,
            mask,
            number: 0,
            noise_seed: 0,
            ground: None,
        };
        let outcome = method.record(recorder, &frame);
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.wait()?;
        outcome
    }

    /// The sun's mask, or a lamp's.
    pub fn read_mask(&mut self, lamp: Option<usize>) -> Mask {
        if let Some(lamp) = lamp {
            let mut encoder = self.gpu.encoder();
            self.lamps.extract(&mut Recorder::new(&mut encoder, None), lamp, &self.mask).unwrap();
            self.gpu.queue.submit([encoder.finish()]);
        }
        let all: Vec<f32> = self.gpu.read_texture(self.mask.texture()).unwrap();
        Mask::from_fn(self.size.x, self.size.y, |x, y| {
            [all[(y * Self::TEXTURES.x + x) as usize]].into()
        })
    }

    pub fn truth(&self, scene: &Scene, light: Lamp) -> Truth {
        Tracer::new(scene, None).visibility(&self.surfaces, self.size, &[light], 1, 0).truth(0)
    }
}
