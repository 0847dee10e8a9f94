//! The library as other engines use it.

use glam::{
    DAffine3, DMat4, DQuat, DVec3, UVec2, Vec3, Vec4,
    dcamera::{lh, rh},
    dvec3,
};
use vsm::{
    Bounds, Camera, DepthOrder, Error, HostVertices, Instance, Lamp, LocalLight, Lookup,
    PreparedMesh, Recorder, ShadowMethod, Sun, VirtualShadowMap, VsmSettings, wgpu,
};
use vsm_scenes::{Shape, Surface};

use crate::{
    host::Host,
    lab::{
        Lab, assert_has_shadow, assert_matches, assert_matches_but_for, at, cube, ground, sheet,
        yard,
    },
};

const EYE: DVec3 = dvec3(5.0, 7.0, 9.0);
/// In a corner and on a thin rod, depth does not tell the normal.
const CREASE_PIXELS: usize = 12;

fn sun() -> Sun {
    Sun::new(dvec3(-0.5, 0.7, -0.4), 0.0).unwrap()
}

fn commit(lab: &mut Lab) {
    let mut encoder = lab.session.gpu.encoder();
    lab.scene().commit(&mut Recorder::new(&mut encoder, None)).unwrap();
    lab.session.gpu.queue.submit([encoder.finish()]);
}

fn plain_host(lab: &Lab, eye: DVec3) -> Host {
    let view = rh::view::look_at_mat4(eye, DVec3::ZERO, DVec3::Y);
    Host::new(
        &lab.session.gpu,
        view,
        rh::proj::directx::perspective(0.9, 1.6, 0.1, 200.0),
        DepthOrder::Standard,
    )
}

#[track_caller]
fn assert_right(host: &mut Host, lab: &mut Lab, lamps: &[Lamp]) {
    let scene = &lab.session.stage.world.scene;
    host.draw(scene, &mut *lab.method, sun(), lamps).unwrap();
    let lamps = lamps.iter().enumerate().map(|(index, &lamp)| (Some(index), lamp));
    for (index, light) in [(None, Lamp::Sun(sun()))].into_iter().chain(lamps) {
        let truth = host.truth(scene, light);
        assert_has_shadow(&truth);
        assert_matches_but_for(CREASE_PIXELS, &host.read_mask(index), &truth);
    }
}

#[test]
fn any_projection_and_viewport_is_right_with_no_normals() {
    let mut lab = Lab::new(yard());
    commit(&mut lab);
    let (right, left) = (
        rh::view::look_at_mat4(EYE, DVec3::ZERO, DVec3::Y),
        lh::view::look_at_mat4(EYE, DVec3::ZERO, DVec3::Z),
    );
    let off_centre = DMat4::from_translation(dvec3(0.31, -0.004, 0.0));
    let cameras = [
        (right, rh::proj::directx::perspective(0.9, 1.6, 0.002, 2000.0), DepthOrder::Standard),
        (
            left,
            off_centre * lh::proj::directx::perspective_infinite_reverse(0.9, 1.6, 0.1),
            DepthOrder::Reversed,
        ),
        (
            right,
            rh::proj::directx::orthographic(-8.0, 8.0, -5.0, 5.0, -100.0, 400.0),
            DepthOrder::Standard,
        ),
        (
            left,
            lh::proj::directx::orthographic(-4.0, 12.0, -5.0, 5.0, 100.0, -30.0),
            DepthOrder::Reversed,
        ),
    ];
    let lamps = [Lamp::Local(LocalLight::point(dvec3(-1.0, 5.0, 2.5), 9.0))];
    let mut host = plain_host(&lab, EYE);
    for (method, lamps) in
        [("method=vsm", &lamps[..]), ("method=csm", &[]), ("method=vsm+exact", &[])]
    {
        lab.set(&[method, "csm.resolution=512"]);
        for (index, camera) in cameras.into_iter().enumerate() {
            (host.view, host.projection, host.order) = camera;
            host.size = [Host::TEXTURES, UVec2::new(211, 131)][index % 2];
            println!("{method}, camera {index}");
            assert_right(&mut host, &mut lab, lamps);
        }
    }
}

#[test]
fn two_cameras_share_a_scene_and_keep_their_pages_under_jitter() {
    let mut lab = Lab::new(yard());
    let mover = lab.add(cube(), at(3.0, 0.0, 3.0));
    let (mut hosts, mut other) = (
        [EYE, dvec3(-8.0, 6.0, 4.0)].map(|eye| plain_host(&lab, eye)),
        lab.session.method().unwrap(),
    );
    for frame in 0..4 {
        lab.edit(mover, |instance| {
            instance.world_from_mesh = at(3.0 - f64::from(frame.min(2)), 0.0, 3.0)
        });
        commit(&mut lab);
        for host in &mut hosts {
            host.projection = DMat4::from_translation(dvec3(0.002, -0.003, 0.0)) * host.projection;
            std::mem::swap(&mut lab.method, &mut other);
            assert_right(host, &mut lab, &[]);
            let pages = lab.pages();
            assert!(frame < 3 || pages.rendered * 10 < pages.requested, "{pages:?}");
        }
    }
}

#[test]
fn a_hosts_own_vertices_cast_and_invalidate_what_it_says() {
    let flat = Surface::from(Shape::of(|shape| {
        shape.sheet(40, 4, |uv| (Vec3::new(12.0 * uv.x - 6.0, 1.0, uv.y), Vec3::ZERO))
    }))
    .mesh;
    let bent = |height: f32| -> Vec<Vec3> {
        flat.positions
            .iter()
            .map(|&p| p + Vec3::Y * height * (1.0 - (p.x - 3.0).abs()).max(0.0))
            .collect()
    };
    for method in ["method=vsm", "method=rays"] {
        let (mut lab, mut twin) = (
            Lab::with(ground(40.0), &[method]),
            Lab::with(ground(40.0), &[method, "shortcuts.detail_error=0"]),
        );
        let mesh =
            lab.scene().add_mesh(PreparedMesh::host_deformed(flat.clone()).unwrap()).unwrap();
        lab.scene().add_instance(Instance::new(mesh, at(0.0, 0.5, 0.0))).unwrap();
        let (mut last, all) = (lab.mask(), lab.pages().rendered);
        let bump = Bounds::around([dvec3(1.6, 1.0, 0.0), dvec3(4.4, 4.0, 1.0)]);
        for (height, changed) in [(3.0, Some(bump)), (1.0, None), (2.0, Some(bump))] {
            // After another attribute, and with one between.
            let padded: Vec<_> =
                [Vec3::NAN].into_iter().chain(bent(height)).map(|p| p.extend(f32::NAN)).collect();
            let (buffer, bounds) =
                (lab.session.gpu.buffer_of("skinned", &padded), Bounds::around(bent(height)));
            lab.scene()
                .set_vertices(
                    mesh,
                    HostVertices { buffer, offset: 16, stride: 16, bounds, changed },
                )
                .unwrap();
            let rigid = vsm::Mesh { positions: bent(height), ..(*flat).clone() };
            let rigid = twin.scene().add_mesh(PreparedMesh::new(rigid).unwrap()).unwrap();
            twin.scene().add_instance(Instance::new(rigid, at(0.0, 0.5, 0.0))).unwrap();
            let mask = lab.mask();
            assert!(
                crate::lab::disagreement(&mask, &twin.mask()) < 0.01 && mask != last,
                "{method} at {height}"
            );
            let pages = lab.pages();
            assert!(
                height != 3.0 || (pages.moving == 0 && 3 * pages.rendered <= all),
                "{pages:?} of {all}"
            );
            twin.scene().remove_mesh(rigid).unwrap();
            last = mask;
        }
        assert_eq!(lab.step().rendered, 0);
    }
}

#[test]
fn an_instance_casts_only_for_lights_that_share_a_channel() {
    let mut lab = Lab::new(yard());
    let roof = lab.add(sheet([2.0, 3.0, 3.0], 1.5, 1.5), DAffine3::IDENTITY);
    lab.edit(roof, |instance| instance.channels = 0b10);
    for method in ["method=vsm", "method=csm", "method=rays"] {
        lab.set(&[method, "csm.resolution=512"]);
        let masks = [0b01, 0b11].map(|channels| {
            lab.lamps(&[LocalLight {
                channels,
                ..LocalLight::point(dvec3(0.0, 7.0, 1.0), 30.0)
            }])
            .shot
            .sun = Some(sun().with_channels(channels));
            [0, 1].map(|light| {
                lab.shot.light = light;
                let mask = lab.mask();
                assert_matches(&mask, &lab.truth());
                mask.iter().filter(|&&value| value < 0.5).count()
            })
        });
        assert!(
            masks[0][0] + 200 < masks[1][0] && masks[0][1] + 200 < masks[1][1],
            "{method}: {masks:?}"
        );
    }
}

#[test]
fn planar_and_baked_shadows_follow_the_suns_channels() {
    let mut lab = Lab::new(ground(40.0));
    let roof = lab.add(sheet([-10.0, 14.0, -8.0], 2.0, 2.0), DAffine3::IDENTITY);
    lab.edit(roof, |instance| instance.channels = 0b10);
    for method in ["method=planar", "method=baked"] {
        lab.set(&[method, "baked.resolution=512"]);
        for channels in [0b11, 0b01, 0b10] {
            lab.shot.sun = Some(sun().with_channels(channels));
            assert_eq!(lab.mask().contains(&0.0), channels != 0b01, "{method}, {channels}");
        }
    }
}

#[test]
fn a_hosts_shader_looks_up_points_that_no_pixel_shows() {
    // Its own names are those of the library's.
    const SHADER: &str = "
        @group(0) @binding(0) var<storage, read_write> levels: array<vec4f>;
        @compute @workgroup_size(1) fn frame(@builtin(global_invocation_id) id: vec3u) {
            levels[id.x].w = vsm_sun_visibility(levels[id.x].xyz, vec3f());
            levels[id.x].x = f32(vsm_lamp_count(vec2u(128, 80)));
            levels[id.x].y = vsm_lamp_shadow(vec2u(128, 80), 0).visibility;
        }";
    let mut lab = Lab::new(ground(400.0));
    let roofs = [dvec3(0.0, 5.0, 0.0), dvec3(14.0, 9.0, 22.0), dvec3(150.0, 40.0, 160.0)];
    roofs.iter().for_each(|roof| {
        _ = lab.add(
            sheet(roof.as_vec3().into(), roof.y as f32 / 4.0, roof.y as f32 / 4.0),
            DAffine3::IDENTITY,
        )
    });
    commit(&mut lab);
    let (gpu, mut host) = (&lab.session.gpu, plain_host(&lab, EYE.with_y(3.0)));
    let mut shadows = VirtualShadowMap::new(gpu, Default::default(), Default::default()).unwrap();
    let mut lookup = Lookup::new(gpu, &mut shadows, 1);
    assert!(lookup.bind_group(&shadows, &host.lamps).is_err());
    let lamp = Lamp::Local(LocalLight::point(DVec3::Y, 5.0));
    host.draw(&lab.session.stage.world.scene, &mut shadows, sun(), &[lamp]).unwrap();

    // Under each roof, above it, and beside its shadow.
    let offsets =
        [-0.5 * sun().direction(), 0.5 * sun().direction(), DVec3::X - 0.5 * sun().direction()];
    let points = roofs.map(|roof| {
        offsets.map(|offset| (roof + offset * roof.y - host.camera().eye).as_vec3().extend(0.5))
    });
    let buffer = gpu.buffer_of("points", points.as_flattened());
    let source = wgpu::ShaderSource::Wgsl([lookup.source(), SHADER].concat().into());
    let module =
        &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let own = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &[wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: false },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        }],
    });
    let layouts = wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&own), Some(lookup.layout())],
        ..Default::default()
    };
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&gpu.device.create_pipeline_layout(&layouts)),
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let mut encoder = gpu.encoder();
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &host.group_of(&own, &buffer), &[]);
    pass.set_bind_group(1, lookup.bind_group(&shadows, &host.lamps).unwrap(), &[]);
    pass.dispatch_workgroups(9, 1, 1);
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
    let found = gpu.read_buffer::<Vec4>(&buffer).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|point| point.w)), [0.0, 1.0, 1.0].repeat(3));
    assert_eq!((found[0].x, found[0].y), (1.0, 1.0));
}

#[test]
fn a_budget_bounds_the_memory_or_is_refused() {
    let mut lab = Lab::new(yard());
    for megabytes in [10, 24] {
        lab.set(&[&format!("vsm.memory_budget={megabytes}000000")]);
        (0..3).for_each(|_| _ = lab.step());
        let bytes = lab.method.gpu_bytes();
        assert!((megabytes * 800_000..=megabytes * 1_000_000).contains(&bytes), "{bytes}");
    }
    lab.assert_right();
    let settings = VsmSettings { memory_budget: Some(1 << 20), ..Default::default() };
    let mut shadows =
        VirtualShadowMap::new(&lab.session.gpu, settings, Default::default()).unwrap();
    let refused =
        plain_host(&lab, EYE).draw(&lab.session.stage.world.scene, &mut shadows, sun(), &[]);
    assert!(
        matches!(refused, Err(Error::Limit { limit: 0x10_0000, .. })) && shadows.gpu_bytes() == 0,
        "{refused:?}"
    );
}

#[test]
fn a_hosts_mistakes_are_errors() {
    let mut lab = Lab::new(yard());
    commit(&mut lab);
    let mut host = plain_host(&lab, EYE);
    host.mask = host
        .gpu
        .texture("mask", Host::TEXTURES, vsm::MASK_FORMAT, wgpu::TextureUsages::COPY_DST)
        .unwrap();
    let error =
        host.draw(&lab.session.stage.world.scene, &mut *lab.method, sun(), &[]).unwrap_err();
    assert!(error.to_string().contains("STORAGE_BINDING"), "{error}");

    let tilted = DMat4::from_quat(DQuat::from_rotation_x(0.1)) * host.projection;
    for (projection, order, cause) in [
        (host.projection, DepthOrder::Reversed, "runs the other way"),
        (tilted, DepthOrder::Standard, "oblique"),
        (DMat4::ZERO, DepthOrder::Standard, "invertible"),
    ] {
        assert!(
            Camera::from_matrices(host.view, projection, order)
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn meshes_are_prepared_on_any_thread() {
    let mesh = Surface::from(cube()).mesh;
    let prepared = std::thread::spawn(|| PreparedMesh::new(mesh)).join().unwrap().unwrap();
    assert_eq!(prepared.cluster_count(), 1);
}
