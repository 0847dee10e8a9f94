//! Rays, on the GPU and in the reference, among numbers and shapes at the ends of what is valid.

use std::f32::consts::TAU;

use glam::{DAffine3, DVec3, Vec3, dvec3, vec3};
use vsm::{Gpu, LocalLight, Mesh};
use vsm_analysis::{Mask, Session};
use vsm_render::CameraMode;
use vsm_scenes::{Material, Scene, Shape, Surface};

use crate::lab::{Lab, assert_has_shadow, at, cube, disagreement, ground, sheet};

const EYE: DVec3 = dvec3(3.0, 9.0, 5.0);

fn lab_of(scene: Scene) -> Lab {
    let mut lab = Lab::with(scene, &["method=rays", "size=128,80", "sun.angle=0"]);
    lab.shot.camera.near = 0.01;
    lab.look(EYE, DVec3::ZERO);
    lab
}

/// A cube and a tile just above the ground, which fills the view.
fn props_on(mut scene: Scene) -> Scene {
    scene.add(cube(), at(-1.0, 0.0, -1.0) * DAffine3::from_rotation_y(0.3));
    scene.add(sheet([1.5, 0.4, 1.0], 1.0, 1.0), DAffine3::IDENTITY);
    scene
}

/// The reference's mask of an ordinary scene.
#[track_caller]
fn expected(lab: &Lab) -> Mask {
    let truth = lab.truth();
    assert_has_shadow(&truth);
    truth.mask
}

/// The reference, and the GPU's rays behind each of the camera's `modes`, must give this mask.
#[track_caller]
fn assert_same(lab: &mut Lab, expected: &Mask, modes: &[CameraMode], case: &str) {
    let wrong = disagreement(&lab.truth().mask, expected);
    assert!(wrong < 0.05, "{case}: the reference is {wrong}% wrong");
    for &mode in modes {
        lab.shot.camera_mode = mode;
        let wrong = disagreement(&lab.mask(), expected);
        assert!(wrong < 0.15, "{case}: rays are {wrong}% wrong behind {mode:?}");
    }
}

const MODES: [CameraMode; 2] = [CameraMode::Auto, CameraMode::Rays];

/// Replaces what the lab shows. The vertices are scaled, and their instances make up for that.
fn place_all(lab: &mut Lab, scene: &Scene, whole: DAffine3, vertex_scale: f32) {
    let old: Vec<_> = lab.scene().visible_instances().map(|(instance, _)| instance.mesh).collect();
    old.into_iter().for_each(|mesh| _ = lab.session.stage.world.remove_surface(mesh));
    for object in &scene.objects {
        let Mesh { positions, triangles, .. } = &*scene.surfaces[object.surface].mesh;
        let positions = positions.iter().map(|position| position * vertex_scale).collect();
        let undone = DAffine3::from_scale(DVec3::splat(f64::from(vertex_scale).recip()));
        let transform = whole * scene.nodes[object.node].transform.to_affine() * undone;
        lab.add(surface_of(positions, triangles.clone()), transform);
    }
}

fn surface_of(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Surface {
    let mesh = Mesh { positions, triangles, ..Default::default() };
    Surface::new(mesh, Default::default(), Material::plain(Vec3::ONE))
}

#[test]
fn wide_ground_and_stray_objects_cost_no_shadow() {
    let mut lab = lab_of(props_on(ground(100.0)));
    let expected = expected(&lab);
    let mut stretched = Scene::default();
    let wide = DAffine3::from_scale(dvec3(1e9, 0.5, 1e9));
    stretched.add(cube(), at(0.0, -1.0, 0.0) * DAffine3::from_rotation_y(0.4) * wide);
    let mut with_stray = ground(100.0);
    with_stray.add(cube(), at(1e9, 1e9, 0.0));
    for (case, scene) in [
        ("1e5 wide", ground(1e5)),
        ("1e7 wide", ground(1e7)),
        ("1e15 wide", ground(1e15)),
        ("a stretched cube", stretched),
        ("a stray", with_stray),
    ] {
        place_all(&mut lab, &props_on(scene), DAffine3::IDENTITY, 1.0);
        assert_same(&mut lab, &expected, &MODES, case);
    }
}

#[test]
fn a_huge_caster_keeps_its_edge_and_its_shadow() {
    let with_roof = |half: f32| {
        let mut scene = props_on(ground(100.0));
        scene.add(sheet([-half, 0.0, 0.0], half, half), at(-6.0, 10.0, 0.0));
        scene
    };
    let mut lab = lab_of(with_roof(64.0));
    let expected = expected(&lab);
    place_all(&mut lab, &with_roof(1e8), DAffine3::IDENTITY, 1.0);
    assert_same(&mut lab, &expected, &MODES, "a roof");
}

#[test]
fn a_scenes_unit_and_place_change_nothing() {
    let scene = props_on(ground(100.0));
    let mut lab = lab_of(scene.clone());
    let expected = expected(&lab);
    for (scale, vertex_scale, far) in [
        (1e-15, 1.0, DVec3::ZERO),
        (1e15, 1.0, DVec3::ZERO),
        (1.0, 1e-25, DVec3::ZERO),
        (1.0, 1e25, DVec3::ZERO),
        (1.0, 1.0, dvec3(1e12, -3e11, 1e10)),
    ] {
        let whole = DAffine3::from_translation(far) * DAffine3::from_scale(DVec3::splat(scale));
        place_all(&mut lab, &scene, whole, vertex_scale);
        lab.shot.camera.near = 0.01 * scale;
        lab.look(far + scale * EYE, far);
        assert_same(&mut lab, &expected, &MODES, &format!("{scale:e} {vertex_scale:e} {far}"));
    }
}

#[test]
fn a_lamps_range_changes_nothing() {
    let mut lab = lab_of(props_on(ground(100.0)));
    let lamp = |range| [LocalLight::point(dvec3(-4.0, 5.0, -3.0), range)];
    let expected = expected(lab.lamps(&lamp(100.0)));
    for range in [1e9, 1e14] {
        assert_same(lab.lamps(&lamp(range)), &expected, &MODES[..1], &format!("{range:e}"));
    }
}

#[test]
fn a_slope_far_from_its_meshs_origin_does_not_shadow_itself() {
    let slope = |x: f32| {
        let point = |uv: glam::Vec2| {
            let at = 32.0 * uv - 16.0;
            (vec3(x + at.x, 0.25 * at.x, at.y), Vec3::ZERO)
        };
        let mut scene = Scene::default();
        let with_speck = Shape::of(|shape| shape.sheet(32, 32, point).block([0.0; 3], [1.0; 3]));
        scene.add(with_speck, at(f64::from(-x), -1.0, 0.0));
        props_on(scene)
    };
    let mut lab = lab_of(slope(64.0));
    let expected = expected(&lab);
    place_all(&mut lab, &slope(65536.0), DAffine3::IDENTITY, 1.0);
    assert_same(&mut lab, &expected, &MODES[..1], "a slope");
}

#[test]
fn fans_heaps_and_nests_get_a_hierarchy() {
    let rim = (0..1024).map(|corner| glam::Vec2::from_angle(TAU * corner as f32 / 1024.0));
    let fan = surface_of(
        rim.map(|point| vec3(2.0 * point.x, 2.0, 2.0 * point.y)).collect(),
        (1..1023).map(|corner| [0, corner, corner + 1]).collect(),
    );
    let corners = [vec3(0.0, 2.0, 0.0), vec3(-3.0, 2.0, 0.0), vec3(0.0, 3.0, -3.0)];
    let triples = |count: u32| (0..count).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect();
    let copies = surface_of(corners.repeat(2000), triples(2000));
    let shrunk = |step: i32| corners.map(|corner| corner * 0.9_f32.powi(step));
    let nest = surface_of((0..600).flat_map(shrunk).collect(), triples(600));
    for (case, surface, count, shrink) in [
        ("a fan", fan, 1, 1.0),
        ("coincident triangles", copies, 1, 1.0),
        ("nested triangles", nest, 1, 1.0),
        ("coincident instances", cube().into(), 40_000, 1.0),
        ("nested instances", cube().into(), 600, 0.9_f64),
    ] {
        let mut scene = ground(40.0);
        let surface = scene.add_surface(surface);
        for step in 0..count {
            let scale = DAffine3::from_scale(DVec3::splat(shrink.powi(step)));
            scene.place(surface, DAffine3::from_rotation_y(0.7) * scale);
        }
        let mut lab = lab_of(scene);
        let expected = expected(&lab);
        assert_same(&mut lab, &expected, &MODES[1..], case);
    }
}

#[test]
fn more_rays_than_one_grid_has_room_for_are_all_traced() {
    // With the least limit that the grid's width allows, this image stands for one of 8192×4096.
    let adapter = Gpu::adapter(&Gpu::instance(), None).unwrap();
    let required_limits =
        wgpu::Limits { max_compute_workgroups_per_dimension: 512, ..adapter.limits() };
    let wanted = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).unwrap();
    let mut scene = Scene::default();
    scene.add(sheet([0.0; 3], 1.2, 1.2), DAffine3::IDENTITY);
    scene.add(sheet([-0.5, 1.0, -0.4], 0.7, 0.7), DAffine3::IDENTITY);
    let mut lab = Lab::with(scene, &["size=520,520", "sun.angle=8", "rays.samples=33"]);
    let gpu = Gpu::new(device, queue).unwrap();
    lab.session = Session::new(&gpu, lab.session.setup.clone()).unwrap();
    let expected = expected(&lab);
    for method in ["method=rays", "method=vsm+exact"] {
        assert!(disagreement(&lab.set(&[method]).mask(), &expected) < 0.05, "{method}");
    }
}
