//! Adds a shadow method, and holds it against the others and against ray tracing. The method takes
//! each caster for its bounding box, as games once did with blobs.
//!
//! `cargo run --release -p vsm-analysis --example new_method`
//!
//! To give a method a name on the command line and in the viewer, list it in `src/methods.rs`.

use anyhow::{Result, ensure};
use glam::{DAffine3, DMat4, Mat4};
use vsm::{Frame, Gpu, Recorder, ShadowMethod};
use vsm_analysis::{Session, Setup, reference::Tracer, settings::Layers};
use vsm_scenes::{Scene, Shape};

const SHADER: &str = "
@group(0) @binding(0) var depths: texture_depth_2d;
@group(0) @binding(1) var mask: texture_storage_2d<r32float, write>;
// The world from clip space, the sun's direction in a first column, then each box from the world.
@group(0) @binding(2) var<storage> matrices: array<mat4x4f>;

@compute @workgroup_size(8, 8) fn shadow(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(mask);
    let pixel = min(id.xy, size - 1);
    let depth = textureLoad(depths, pixel, 0);
    let point = matrices[0] * vec4f(((vec2f(pixel) + 0.5) / vec2f(size) - 0.5) * vec2f(2, -2), depth, 1);
    var is_lit = true;
    for (var i = 2u; i < arrayLength(&matrices) && depth != 0; i++) {
        let origin = (matrices[i] * point).xyz / point.w;
        let direction = (matrices[i] * matrices[1][0]).xyz;
        let enters = (-sign(direction) - origin) / direction;
        let leaves = (sign(direction) - origin) / direction;
        let first = max(enters.x, max(enters.y, enters.z));
        is_lit &= first < 0.01 || first > min(leaves.x, min(leaves.y, leaves.z));
    }
    textureStore(mask, pixel, vec4f(f32(is_lit)));
}";

struct BoxShadows {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
}

impl BoxShadows {
    fn new(gpu: &Gpu) -> Self {
        let source = wgpu::ShaderSource::Wgsl(SHADER.into());
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &gpu
                .device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { gpu: gpu.clone(), pipeline }
    }
}

impl ShadowMethod for BoxShadows {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> vsm::Result<()> {
        frame.validate()?;
        let Some(sun) = frame.sun else { return Ok(()) };
        let boxes = frame.scene.casters().map(|caster| {
            let bounds = caster.mesh.bounds;
            let world_from_box = caster.instance.world_from_mesh
                * DAffine3::from_translation(bounds.center())
                * DAffine3::from_scale(bounds.half_size() + 1e-4);
            DMat4::from(world_from_box.inverse() * DAffine3::from_translation(frame.camera.eye))
        });
        let toward = DMat4 { x_axis: sun.direction().extend(0.0), ..DMat4::ZERO };
        let first = [frame.camera.clip_from_relative(frame.size()).inverse(), toward];
        let matrices: Vec<Mat4> =
            first.into_iter().chain(boxes).map(|matrix| matrix.as_mat4()).collect();
        let matrices = self.gpu.buffer_of("matrices", &matrices);

        let [depth, mask] = [frame.depth, frame.mask].map(wgpu::BindingResource::TextureView);
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let group = self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[(0, depth), (1, mask), (2, matrices.as_entire_binding())].map(entry),
        });
        let mut pass = recorder.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(frame.size().x.div_ceil(8), frame.size().y.div_ceil(8), 1);
        Ok(())
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }
}

fn main() -> Result<()> {
    let mut scene = Scene::default();
    scene.add(Shape::of(|shape| shape.ground(14.0)), DAffine3::IDENTITY);
    scene.add(
        Shape::of(|shape| shape.block([-3.0, 0.0, -1.0], [-1.0, 3.0, 1.0])),
        DAffine3::IDENTITY,
    );
    scene.add(Shape::of(|shape| shape.ball([2.0, 2.0, 0.0], 1.2, 24)), DAffine3::IDENTITY);
    let mut settings = Layers::default();
    for assignment in [
        "size=480,270",
        "sun.angle=0",
        "sun.direction=-1,1.2,-1",
        "camera.eye=4,6,9",
        "csm.resolution=1024",
    ] {
        settings.assign(assignment)?;
    }
    let gpu = Gpu::headless()?;
    let mut session = Session::new(&gpu, Setup::new(scene, settings.finish()?)?)?;
    let (shot, size) = (session.setup.shot()?, session.setup.size());
    let truth = Tracer::new(&session.stage.world.scene, None).truth(
        &shot.camera,
        size,
        session.lights(shot)[0],
        1,
        0,
    );

    let mut methods: Vec<(_, Box<dyn ShadowMethod>)> =
        vec![("boxes", Box::new(BoxShadows::new(&gpu)))];
    for name in ["vsm", "csm", "vsm+exact"] {
        methods.push((
            name,
            name.parse::<vsm_analysis::methods::Method>()?.create(&gpu, &session.setup)?,
        ));
    }
    println!("{:<10} {:>8} {:>10}", "method", "wrong, %", "GPU, ms");
    for (name, mut method) in methods {
        session.draw(shot, &mut *method)?;
        let time =
            session.draw(shot, &mut *method)?.shadows.map_or(f64::NAN, |span| span.milliseconds());
        let wrong = truth.score(&session.renderer.read_mask()?).wrong_percent;
        println!("{name:<10} {wrong:>8.3} {time:>10.3}");
        ensure!(wrong < 15.0, "{name} is far from the truth");
    }
    Ok(())
}
