//! Large scenes, and the shortcuts that make them cheap.

use glam::{DAffine3, DVec3};
use vsm::Instance;
use vsm_analysis::motion::{Motion, Player};
use vsm_render::CameraMode;
use vsm_scenes::{CitySettings, Shape};

use crate::lab::{Lab, at, cube, disagreement, ground, yard};

/// From the scene's own camera, under its own sun.
fn built_in(name: &str, city: u32, assignments: &[&str]) -> Lab {
    let scene = vsm_scenes::open_with(name.as_ref(), CitySettings { size: city }).unwrap();
    let mut lab = Lab::with(scene, assignments);
    let settings = &mut lab.session.setup.settings;
    (settings.camera, settings.sun.direction) = (Default::default(), None);
    lab.shot = lab.session.setup.shot().unwrap();
    lab.shot.camera_mode = CameraMode::Rays;
    lab
}

#[test]
fn the_city_has_its_size_and_a_billion_triangles() {
    let city = |size| vsm_scenes::open_with("city".as_ref(), CitySettings { size }).unwrap();
    assert_eq!([1, 77].map(|size| city(size).objects.len()), [1, 77]);
    let whole = city(CitySettings::default().size);
    assert!(whole.objects.len() == 1_000_000 && whole.triangle_count() > 1_000_000_000);
}

#[test]
fn in_the_city_groups_change_nothing_and_detail_changes_little() {
    let mut lab = built_in("city", 12_000, &["size=192,108"]);
    let player = Player::new(Motion::Movers, &lab.session).unwrap();
    let mut cached = lab.mask();
    for frame in [20, 40] {
        player.advance(&mut lab.session, frame).unwrap();
        let mask = lab.mask();
        assert!(mask != cached);
        cached = mask;
    }
    assert!(lab.set(&["shortcuts.groups=false"]).mask() == cached);
    let (truth, full) = (lab.truth(), lab.set(&["shortcuts.detail_error=0"]).mask());
    let [simplified, full] = [cached, full].map(|mask| truth.score(&mask).wrong_percent);
    assert!(
        simplified != full && simplified < 1.15 * full && full < 9.0,
        "{simplified} and {full}"
    );
}

#[test]
fn a_simplified_surface_does_not_shadow_the_true_one() {
    let rolling = Shape::of(|shape| {
        shape.sheet(160, 160, |uv| {
            let [x, z] = (12.0 * uv - 6.0).into();
            (glam::vec3(x, 0.25 * x.sin() * z.cos() + 0.01 * (9.0 * x).sin(), z), glam::Vec3::ZERO)
        })
    });
    let mut lab = Lab::new(vsm_scenes::Scene::default());
    lab.add(rolling, DAffine3::IDENTITY);
    lab.sun([1.0, 0.45, 0.2]).look([15.0, 21.0, 27.0], DVec3::ZERO);
    assert!(lab.score_after(1).wrong_percent == 0.0);
    lab.lamps(&[vsm::LocalLight::point([16.0, 11.0, 0.0].into(), 60.0)]);
    assert!(lab.score_after(1).wrong_percent == 0.0);
    lab.add(cube(), at(2.0, 1.0, 0.0) * DAffine3::from_scale(DVec3::new(1.0, 1.0, 3.0)));
    lab.assert_right();
}

#[test]
fn the_forest_sways_as_the_reference_does() {
    let mut lab = built_in("forest", 1, &["size=128,72", "method=vsm+exact"]);
    let before = lab.mask();
    lab.session.seek(1.0).unwrap();
    let mask = lab.mask();
    let wrong = lab.truth().score(&mask).wrong_percent;
    assert!(wrong < 2.0 && disagreement(&mask, &before) > 2.0 * wrong, "{wrong}");
}

#[test]
fn more_edits_than_are_told_one_by_one_leave_nothing_stale() {
    let mut lab = Lab::new(ground(40.0));
    let mover = lab.add(cube(), at(3.0, 0.0, 0.0));
    lab.step();
    lab.edit(mover, |instance| instance.world_from_mesh = at(3.0, 0.0, 2.0));
    lab.add(cube(), at(-2.0, 0.0, 0.0));
    let speck =
        lab.session.stage.world.add_surface(&crate::lab::sheet([0.0; 3], 0.1, 0.1).into()).unwrap();
    for index in 0..140_000 {
        let place = at(f64::from(index % 400), -3.0, 100.0 + f64::from(index / 400));
        lab.scene().add_instance(Instance::new(speck, place)).unwrap();
    }
    lab.assert_right();
}

#[test]
fn rays_follow_thousands_of_movers_by_small_steps_and_large() {
    let mut lab = Lab::with(ground(40.0), &["method=rays"]);
    let mesh =
        lab.session.stage.world.add_surface(&crate::lab::sheet([0.0; 3], 1.0, 1.0).into()).unwrap();
    let place = |index: usize, step: f64| {
        at(40.0 * (index % 70) as f64 + step, 2.0, -40.0 * (index / 70) as f64)
    };
    let movers: Vec<_> = (0..4900)
        .map(|index| lab.scene().add_instance(Instance::new(mesh, place(index, 0.0))).unwrap())
        .collect();
    for step in [0.0, 0.01, 0.2, 2.0] {
        for (index, &id) in movers.iter().enumerate() {
            lab.edit(id, |instance| instance.world_from_mesh = place(index, step));
        }
        let truth = lab.truth();
        assert!(
            crate::lab::shadowed_share(&truth) > 0.004
                && truth.score(&lab.mask()).wrong_percent < 0.05,
            "{step}"
        );
    }
}

#[test]
fn the_cameras_rays_see_what_its_rasteriser_does() {
    let mut lab = built_in("fair", 1, &["size=192,108"]);
    let bystander = lab.add(
        cube(),
        DAffine3::from_translation(lab.shot.camera.eye + 9.0 * lab.shot.camera.forward()),
    );
    lab.edit(bystander, |instance| instance.casts = false);
    lab.step();
    lab.session.seek(2.0).unwrap();
    let [(rays, by_rays), (raster, by_raster)] =
        [CameraMode::Rays, CameraMode::Raster].map(|mode| {
            lab.shot.camera_mode = mode;
            (lab.mask(), lab.session.renderer.read_picture().unwrap())
        });
    let differs = |(a, b): (&u8, &u8)| a.abs_diff(*b) > 8;
    let share = by_rays.iter().zip(by_raster.iter()).filter(|&pair| differs(pair)).count() as f64
        / by_rays.len() as f64;
    assert!(share < 0.005 && disagreement(&rays, &raster) < 0.3, "{share}");
}

#[test]
fn a_steady_frame_allocates_nothing_on_the_gpu() {
    let mut lab = Lab::new(yard());
    let mover = lab.add(cube(), DAffine3::IDENTITY);
    let device = lab.session.gpu.device.clone();
    let mut made = Vec::new();
    for frame in 0..14 {
        lab.edit(mover, |instance| instance.world_from_mesh = at(0.1 * f64::from(frame), 0.0, 3.0));
        lab.look([5.0 - 0.2 * f64::from(frame), 7.0, 9.0], DVec3::ZERO).step();
        let report = device.generate_allocator_report().expect("the backend lists its allocations");
        made.push((lab.method.gpu_bytes(), report.allocations.len(), report.total_allocated_bytes));
    }
    assert!(made[6..].iter().all(|now| *now == made[6]), "{made:?}");
}

#[test]
fn small_meshes_share_their_buffers() {
    let allocations = |count: u32| {
        let mut lab = Lab::with(ground(40.0), &["method=rays", "size=64,40"]);
        for index in 0..count {
            let tile = crate::lab::sheet([0.0; 3], 0.5 + 1e-3 * index as f32, 0.5);
            lab.add(tile, at(f64::from(index % 20) - 10.0, 1.0, 2.0 * f64::from(index / 20)));
        }
        let count = |lab: &Lab| lab.session.gpu.device.generate_allocator_report().unwrap();
        let staged = count(&lab).allocations.len();
        lab.shot.camera_mode = CameraMode::Rays;
        lab.assert_right();
        staged.max(count(&lab).allocations.len())
    };
    let (few, many) = (allocations(20), allocations(400));
    assert!(many < few + 100, "{few} and {many}");
}
