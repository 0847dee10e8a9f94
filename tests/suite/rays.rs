//! Rays on the GPU, alone and behind the pages.

use glam::{DAffine3, DVec3, Vec3, dvec3, vec3};
use vsm_scenes::{Scene, Shape};

use crate::lab::{Lab, assert_has_shadow, at, cube, ground, yard};

const METHODS: [&str; 2] = ["method=rays", "method=vsm+exact"];

#[track_caller]
fn assert_exact(lab: &mut Lab, most_wrong_percent: f64) {
    assert_has_shadow(&lab.truth());
    let score = lab.score_after(1);
    assert!(
        score.wrong_percent <= most_wrong_percent,
        "{}: {score:?}",
        lab.session.setup.settings.method
    );
}

#[test]
fn edges_are_exact_and_few_pixels_are_traced() {
    for method in ["method=rays", "method=vsm+exact", "method=csm+exact"] {
        let mut lab = Lab::with(yard(), &[method, "csm.resolution=256"]);
        assert_exact(&mut lab, 0.02);
        let traced = lab.method.stats().traced_percent;
        assert!(
            if method == "method=rays" { traced == 100.0 } else { (0.5..10.0).contains(&traced) },
            "{traced}% traced"
        );
    }
}

#[test]
fn no_hierarchy_is_built_for_a_method_that_traces_nothing() {
    let bytes = |method| {
        let mut lab = Lab::with(yard(), &[method]);
        lab.add(Shape::of(|shape| shape.ball(Vec3::Y, 1.0, 100)), DAffine3::IDENTITY);
        lab.step();
        lab.method.gpu_bytes()
    };
    // The ball's 40,000 triangles take 48 bytes each.
    assert!(bytes("method=vsm+exact") > bytes("method=vsm") + 48 * 39_000);
}

#[test]
fn no_ray_passes_between_triangles() {
    let point = |uv: glam::Vec2| (vec3(-30.0 + 60.0 * uv.x, 14.0, -30.0 + 60.0 * uv.y), Vec3::ZERO);
    let mut scene = ground(40.0);
    scene.add(Shape::of(|shape| shape.sheet(240, 240, point)), DAffine3::IDENTITY);
    // Straight up from under the camera, a whole row and a whole column of rays run along edges.
    let mut lab = Lab::with(scene, &["method=rays", "size=255,161", "camera.eye=0,9,0"]);
    for to_sun in [[0.0, 1.0, 0.0], [-0.5, 0.7, -0.4]] {
        assert!(lab.sun(to_sun).mask().iter().all(|&value| value == 0.0));
    }
    lab.look([-10.0, 9.0, -10.0], [-20.0, 0.0, -20.0]).sun([-0.9, 1.0, -0.9]).assert_right();
}

#[test]
fn odd_transforms_units_and_distances() {
    let mut scene = ground(20_000.0);
    let shape = scene.add_surface(Shape::of(|shape| shape.ball([2.0, 1.0, 0.0], 0.8, 16)));
    for scale in [dvec3(-1.0, 1.0, 1.0), dvec3(0.2, 1.5, -4.0), dvec3(1.5, 0.0, 1.0), DVec3::ZERO] {
        scene.place(shape, at(0.0, 0.5, 0.0) * DAffine3::from_scale(scale));
    }
    for (scale, far) in
        [(1.0, DVec3::ZERO), (1e-4, DVec3::ZERO), (1e4, DVec3::ZERO), (0.05, dvec3(1e5, 2e3, -1e5))]
    {
        let mut scene: Scene = scene.clone();
        let whole = DAffine3::from_translation(far) * DAffine3::from_scale(DVec3::splat(scale));
        scene
            .nodes
            .iter_mut()
            .for_each(|node| node.transform = (whole * node.transform.to_affine()).into());
        let mut lab = Lab::with(scene, &["method=rays"]);
        lab.shot.camera.near = 0.1 * scale;
        assert_exact(lab.look(far + scale * dvec3(5.0, 7.0, 9.0), far), 0.1);
    }
}

#[test]
fn instances_and_meshes_come_move_and_go() {
    for method in METHODS {
        let mut lab = Lab::with(yard(), &[method]);
        lab.step();
        let id = lab.add(cube(), at(0.0, 0.0, 2.0));
        for step in 0..3 {
            lab.edit(id, |instance| instance.world_from_mesh = at(f64::from(step), 0.0, 3.0));
            assert_exact(&mut lab, 0.03);
        }
        lab.edit(id, |instance| instance.casts = false);
        assert_exact(&mut lab, 0.03);
        let mesh = lab.scene().instance(id).unwrap().mesh;
        lab.session.stage.world.remove_surface(mesh).unwrap();
        lab.add(Shape::of(|shape| shape.ball([0.0, 2.0, 3.0], 1.0, 8)), DAffine3::IDENTITY);
        assert_exact(&mut lab, 0.03);
    }
}

#[test]
fn skins_morphs_and_cut_outs_are_right_under_animation() {
    // A GPU snaps the camera's vertices, which moves the edges of leaves by a part of a pixel.
    for (method, limit) in METHODS.into_iter().zip([0.15, 0.5]) {
        let mut lab = Lab::with(vsm_scenes::open("fair".as_ref()).unwrap(), &[method]);
        // Flags, and then trees.
        for (time, eye, target) in [
            (1.0, [-6.0, 7.0, 24.0], [-9.0, 2.0, 16.0]),
            (1.4, [-6.0, 7.0, 24.0], [-9.0, 2.0, 16.0]),
            (7.7, [20.0, 15.0, -30.0], [0.0, 0.0, -55.0]),
        ] {
            lab.session.seek(time).unwrap();
            assert_exact(lab.look(eye, target), limit);
        }
    }
}

#[test]
fn penumbrae_are_traced_and_averaged() {
    for method in METHODS {
        let mut lab = Lab::with(yard(), &[method, "sun.angle=8"]);
        assert!(lab.score_after(1).rmse < 0.025);
        assert!(lab.set(&[&format!("{method}+temporal")]).score_after(32).rmse < 0.012);
    }
}
