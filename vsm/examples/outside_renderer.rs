//! A whole renderer that gets its shadows from the `vsm` crate. It has its own device, Z up,
//! standard depth and no normals. Surfaces read the mask, and fog looks shadows up along each ray.
//!
//! `cargo run -p vsm --example outside_renderer -- picture.png`

use std::{error::Error, fs::File};

use vsm::{
    Camera, DepthNormals, DepthOrder, Frame, Gpu, Instance, LampMasks, Lookup, Mesh, PreparedMesh,
    Recorder, Scene, ShadowMethod, Sun, VirtualShadowMap,
    glam::{DAffine3, DVec3, UVec2, Vec3, dcamera::rh, dvec3},
    wgpu::{self, TextureFormat, TextureUsages, util::DeviceExt},
};

const SIZE: UVec2 = UVec2::new(480, 270);

const SHADER: &str = "
@group(0) @binding(0) var mask: texture_2d<f32>;

struct Point { @builtin(position) @invariant clip: vec4f, @location(0) from_eye: vec3f }

@vertex fn place(@location(0) clip: vec4f, @location(1) from_eye: vec3f) -> Point {
    return Point(clip, from_eye);
}

@fragment fn shade(point: Point) -> @location(0) vec4f {
    var haze = 0.0;
    for (var step = 0.5; step < 24; step += 1) {
        haze += vsm_sun_visibility(point.from_eye * step / 24, vec3f()) / 24;
    }
    let surface = mix(vec3f(0.02, 0.03, 0.05), vec3f(0.5, 0.42, 0.3), textureLoad(mask, vec2u(point.clip.xy), 0).x);
    return vec4f(mix(surface, haze * vec3f(1, 0.9, 0.7), 1 - exp(-0.025 * length(point.from_eye))), 1);
}";

fn main() -> Result<(), Box<dyn Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let descriptor =
        wgpu::DeviceDescriptor { required_limits: Gpu::limits(&adapter), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    let gpu = Gpu::new(device.clone(), queue.clone())?;

    // The casters: a floor, and a roof of slats.
    let corners =
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| Vec3::new(x, y, 0.0));
    let square = Mesh {
        positions: corners.into(),
        triangles: vec![[0, 1, 2], [0, 2, 3]],
        ..Default::default()
    };
    let placed = |at, size| DAffine3::from_translation(at) * DAffine3::from_scale(size);
    let slats =
        (-3..=3).map(|slat| placed(dvec3(2.5 * f64::from(slat), 0.0, 5.0), dvec3(0.8, 9.0, 1.0)));
    let places: Vec<_> = slats.chain([placed(DVec3::ZERO, DVec3::splat(40.0))]).collect();
    let mut scene = Scene::new(&gpu)?;
    let mesh = scene.add_mesh(PreparedMesh::new(square.clone())?)?;
    for &place in &places {
        scene.add_instance(Instance::new(mesh, place))?;
    }

    let mut shadows = VirtualShadowMap::new(&gpu, Default::default(), Default::default())?;
    let mut lookup = Lookup::new(&gpu, &mut shadows, 1);
    let (mut normals, lamps) = (DepthNormals::new(&gpu)?, &LampMasks::new(&gpu)?);
    let depth =
        &gpu.texture("depth", SIZE, TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT)?;
    let mask = &gpu.texture("mask", SIZE, vsm::MASK_FORMAT, TextureUsages::STORAGE_BINDING)?;
    let picture = gpu.texture(
        "picture",
        SIZE,
        TextureFormat::Rgba8UnormSrgb,
        TextureUsages::RENDER_ATTACHMENT,
    )?;
    let painter = Painter::new(&device, &lookup, mask);

    // A frame.
    let view = rh::view::look_at_mat4(dvec3(3.0, -17.0, 2.0), dvec3(0.0, 0.0, 1.0), DVec3::Z);
    let projection = rh::proj::directx::perspective(0.8, 16.0 / 9.0, 0.1, 200.0);
    let camera = Camera::from_matrices(view, projection, DepthOrder::Standard)?;
    let mut vertices = Vec::new();
    for (place, &corner) in places
        .iter()
        .flat_map(|place| square.triangles.as_flattened().iter().map(move |c| (place, c)))
    {
        let point = place.transform_point3(corners[corner as usize].into());
        vertices.extend((projection * view * point.extend(1.0)).as_vec4().to_array());
        vertices.extend((point - camera.eye).as_vec3().to_array());
    }
    let vertices = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(&vertices),
        usage: wgpu::BufferUsages::VERTEX,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    painter.draw(&mut encoder, &vertices, depth, None);
    let recorder = &mut Recorder::new(&mut encoder, None);
    scene.commit(recorder)?;
    let (sun, normals) =
        (Some(Sun::new(dvec3(0.5, 0.2, 1.0), 0.0)?), normals.record(recorder, &camera, depth)?);
    let frame = Frame {
        scene: &scene,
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
    shadows.record(recorder, &frame)?;
    painter.draw(
        &mut encoder,
        &vertices,
        depth,
        Some((&picture, lookup.bind_group(&shadows, lamps)?)),
    );
    queue.submit([encoder.finish()]);

    let shadowed =
        gpu.read_texture::<f32>(mask.texture())?.iter().filter(|&&value| value < 0.5).count();
    let share = shadowed as f32 / SIZE.element_product() as f32;
    assert!((0.1..0.5).contains(&share), "the slats shadow {share} of the picture");
    let path = std::env::args().nth(1).unwrap_or("outside_renderer.png".into());
    let mut file = png::Encoder::new(File::create(&path)?, SIZE.x, SIZE.y);
    file.set_color(png::ColorType::Rgba);
    file.write_header()?
        .write_image_data(gpu.read_texture::<[u8; 4]>(picture.texture())?.as_flattened())?;
    println!("{path}: {:.0}% in shadow", 100.0 * share);
    Ok(())
}

/// The renderer's own two passes: depth first, and colour once the shadows are known.
struct Painter {
    depth: wgpu::RenderPipeline,
    color: wgpu::RenderPipeline,
    mask: wgpu::BindGroup,
}

impl Painter {
    fn new(device: &wgpu::Device, lookup: &Lookup, mask: &wgpu::TextureView) -> Self {
        let source = wgpu::ShaderSource::Wgsl([lookup.source(), SHADER].concat().into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let ty = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entries = &[wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::FRAGMENT,
            ty,
            count: None,
        }];
        let own = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&own), Some(lookup.layout())],
            ..Default::default()
        });
        let attributes = &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x3];
        let buffers = &[Some(wgpu::VertexBufferLayout {
            array_stride: 28,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes,
        })];
        let targets = &[Some(TextureFormat::Rgba8UnormSrgb.into())];
        let [depth, color] = [false, true].map(|shades| {
            let fragment = wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets,
            };
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: shades.then_some(&layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers,
                },
                fragment: shades.then_some(fragment),
                primitive: Default::default(),
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: TextureFormat::Depth32Float,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::LessEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        });
        let entries = &[wgpu::BindGroupEntry {
            binding: 0,
            resource: wgpu::BindingResource::TextureView(mask),
        }];
        Self {
            depth,
            color,
            mask: device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &own,
                entries,
            }),
        }
    }

    fn draw(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        vertices: &wgpu::Buffer,
        depth: &wgpu::TextureView,
        color: Option<(&wgpu::TextureView, &wgpu::BindGroup)>,
    ) {
        let load = if color.is_some() { wgpu::LoadOp::Load } else { wgpu::LoadOp::Clear(1.0) };
        let sky = wgpu::LoadOp::Clear(wgpu::Color { r: 0.7, g: 0.65, b: 0.55, a: 1.0 });
        let target = |(view, _)| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: sky, ..Default::default() },
            })
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: color.map(target).as_slice(),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: depth,
                depth_ops: Some(wgpu::Operations { load, ..Default::default() }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(if color.is_some() { &self.color } else { &self.depth });
        if let Some((_, shadows)) = color {
            pass.set_bind_group(0, &self.mask, &[]);
            pass.set_bind_group(1, shadows, &[]);
        }
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.draw(0..vertices.size() as u32 / 28, 0..1);
    }
}
