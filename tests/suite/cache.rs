//! What the cache keeps, what it redraws, and what the scene's memory does.

use glam::{DAffine3, Vec3, vec3};
use vsm::{Instance, REST_FRAMES};
use vsm_scenes::Shape;

use crate::lab::{Lab, at, cube, ground, has_light_and_shadow, sheet, yard};

#[test]
fn a_still_camera_redraws_nothing() {
    let mut lab = Lab::new(yard());
    let first = lab.mask();
    assert!(has_light_and_shadow(&first));
    assert!(lab.pages().rendered > 0 && lab.pages().rendered == lab.pages().requested);
    for _ in 0..3 {
        assert!(lab.mask() == first);
        assert_eq!(lab.pages().rendered, 0);
    }
}

#[test]
fn after_a_long_flight_a_flush_changes_no_bit() {
    for layout in ["vsm.layout=clipmap", "vsm.layout=single"] {
        let mut lab = Lab::with(yard(), &[layout]);
        for step in (0..150).map(f64::from) {
            let distance = 8.0 + 300.0 * (step / 48.0).sin().powi(2);
            lab.look(
                [distance * (0.1 * step).cos(), 0.5 * distance, distance * (0.1 * step).sin()],
                [0.0; 3],
            )
            .step();
        }
        let cached = lab.mask();
        assert!(has_light_and_shadow(&cached));
        lab.method.flush();
        assert!(lab.mask() == cached);
        assert_eq!(lab.pages().rendered, lab.pages().requested);
        lab.method = lab.session.method().unwrap();
        assert!(lab.mask() == cached, "a mask must not depend on the path to it");
    }
}

#[test]
fn with_the_cache_off_every_page_is_drawn() {
    let mut lab = Lab::with(yard(), &["vsm.cache=false"]);
    lab.step();
    let pages = lab.step();
    assert!(pages.rendered > 0 && pages.rendered == pages.requested);
}

#[test]
fn a_mover_redraws_only_movers_and_turns_static_at_rest() {
    let mut lab = Lab::new(yard());
    let id = lab.add(cube(), DAffine3::IDENTITY);
    lab.step();
    for step in 1..5 {
        lab.edit(id, |instance| instance.world_from_mesh = at(0.4 * f64::from(step), 0.0, 0.0));
        lab.assert_right();
        // The first move takes it out of the static pages.
        let pages = lab.pages();
        assert!(
            pages.moving > 0 && (pages.rendered_moving_only == pages.rendered) == (step > 1),
            "{pages:?}"
        );
    }
    let moving = lab.mask();
    let redraws = (0..REST_FRAMES).filter(|_| lab.step().rendered > 0).count();
    assert_eq!((redraws, lab.pages().moving), (1, 0));
    assert!(lab.mask() == moving);
}

#[test]
fn every_way_of_caching_movers_and_queueing_work_gives_the_same_bits() {
    let masks =
        [&[][..], &["vsm.moving_layer=false"], &["vsm.list_capacity=1"], &["vsm.list_capacity=20"]]
            .map(|settings| {
                let mut lab = Lab::with(yard(), settings);
                let id = lab.add(cube(), DAffine3::IDENTITY);
                let moved = |step: i32| {
                    lab.edit(id, |instance| {
                        instance.world_from_mesh = at(f64::from(step), 0.0, 1.0)
                    });
                    lab.mask()
                };
                (0..3).map(moved).collect::<Vec<_>>()
            });
    assert!(masks[0].iter().all(has_light_and_shadow));
    assert!(masks.iter().all(|frames| *frames == masks[0]));
}

#[test]
fn a_huge_triangle_is_drawn_whole_after_middling_ones_have_filled_the_list() {
    let mut lab = Lab::with(ground(16.0), &["method=csm+hard", "csm.resolution=2048"]);
    let mut tiles = Shape::default();
    for index in 0..60_000 {
        let center = vec3((index % 20) as f32 - 10.0, -1.0, (index / 20 % 20) as f32 - 10.0);
        tiles.quad(0.3 * center, 0.06 * Vec3::X, 0.06 * Vec3::Z);
    }
    lab.add(tiles, DAffine3::IDENTITY);
    lab.add(sheet([-36.0, 9.0, -4.0], 30.0, 30.0), DAffine3::IDENTITY);
    lab.assert_right();
}

#[test]
fn a_method_that_missed_frames_is_not_stale() {
    let mut lab = Lab::new(yard());
    let id = lab.add(cube(), DAffine3::IDENTITY);
    lab.step();
    let other = lab.session.method().unwrap();
    let paused = std::mem::replace(&mut lab.method, other);
    lab.edit(id, |instance| instance.visible = false);
    lab.step();
    lab.method = paused;
    lab.assert_right();
}

#[test]
fn a_draw_cap_gives_coarse_shadows_and_then_the_same_ones() {
    let full = Lab::with(yard(), &["size=640,360"]).mask();
    let mut lab = Lab::with(yard(), &["size=640,360", "vsm.max_pages_per_frame=8"]);
    let (first, pages) = (lab.mask(), lab.pages());
    assert!(pages.rendered == 8 && pages.overflow > 0);
    assert!(lab.truth().score(&first).wrong_percent < 1.5);
    assert!((0..20).any(|_| lab.step().overflow == 0));
    assert!(lab.mask() == full);
}

#[test]
fn a_removed_mesh_gives_its_memory_back() {
    let mut lab = Lab::new(yard());
    let (before, mut sizes) = (lab.scene().mesh_bytes(), Vec::new());
    for _ in 0..4 {
        let id =
            lab.add(Shape::of(|shape| shape.ball([0.0, 1.0, 2.0], 1.0, 80)), DAffine3::IDENTITY);
        assert!(lab.scene().mesh_bytes() > before + 200_000);
        lab.assert_right();
        let mesh = lab.scene().instance(id).unwrap().mesh;
        lab.session.stage.world.remove_surface(mesh).unwrap();
        assert_eq!(lab.scene().mesh_bytes(), before);
        lab.step();
        sizes.push(lab.scene().bindings().bytes());
    }
    assert!(sizes.iter().all(|&size| size == sizes[0]), "{sizes:?}");
}

#[test]
fn what_was_removed_is_refused_by_name() {
    let mut lab = Lab::new(yard());
    let id = lab.add(cube(), DAffine3::IDENTITY);
    let mesh = lab.scene().instance(id).unwrap().mesh;
    let scene = lab.scene();
    let not_finite =
        scene.edit_instance(id, |instance| instance.world_from_mesh.translation.x = f64::NAN);
    assert_eq!(not_finite.unwrap_err().to_string(), "an instance's transform is not finite");
    scene.remove_mesh(mesh).unwrap();
    assert_eq!(
        scene.remove_instance(id).unwrap_err().to_string(),
        "the instance is not in the scene"
    );
    assert_eq!(
        scene.add_instance(Instance::new(mesh, DAffine3::IDENTITY)).unwrap_err().to_string(),
        "the mesh is not in the scene"
    );
}
