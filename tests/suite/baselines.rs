//! Each baseline, against the reference or a closed form.

use glam::{DAffine3, DVec3, Vec3, dvec3};
use vsm::Plane;
use vsm_analysis::{Mask, baked_file, metrics::Truth};
use vsm_scenes::{Property, Scene, Shape};

use crate::lab::{
    Lab, assert_has_shadow, assert_matches, at, cube, disagreement, ground, sheet, yard,
};

const SMALL_CSM: [&str; 2] = ["method=csm", "csm.resolution=512"];

#[test]
fn cascades_are_right_under_each_of_their_settings() {
    for settings in [
        &[][..],
        &["csm.cascades=1", "csm.resolution=1000"],
        &["csm.cascades=8", "csm.lambda=0.3", "csm.blend=0.2"],
        &["csm.fit=false", "csm.distance=40"],
        &["csm.splits=[10,14,50]"],
        &["csm.depth_bias=0.5", "csm.normal_offset=0.5"],
        &["csm.distance=9", "csm.baked=true", "baked.resolution=1024"],
    ] {
        Lab::with(yard(), &[&SMALL_CSM, settings].concat()).assert_right();
    }
}

#[test]
fn past_the_last_cascade_nothing_is_shadowed_and_a_large_bias_loses_contact() {
    for setting in ["csm.distance=1", "csm.depth_bias=1000", "csm.normal_offset=1000"] {
        let score = Lab::with(yard(), &[&SMALL_CSM[..], &[setting]].concat()).score_after(1);
        assert!(
            score.leaked_percent > 2.0 && score.false_shadow_percent < 0.1,
            "{setting}: {score:?}"
        );
    }
}

#[test]
fn snapped_cascades_hold_still_as_the_camera_moves() {
    // Straight down, a step of whole pixels shows the same points of the ground again.
    let mut scene = ground(60.0);
    scene.add(Shape::of(|shape| shape.ball([-20.0, 28.0, -16.0], 2.0, 16)), DAffine3::IDENTITY);
    let mut lab = Lab::with(scene, &["method=csm", "csm.resolution=64", "csm.splits=[20]"]);
    let step = 12.0 * lab.shot.camera.footprint(lab.size());
    let before = lab.look([0.0, 12.0, 0.0], [0.0; 3]).mask();
    let after = lab.look([7.0 * step, 12.0, 0.0], [7.0 * step, 0.0, 0.0]).mask();
    assert!(before.iter().any(|value| (0.2..0.8).contains(value)));
    assert!(
        (0..160).all(|y| (0..249).all(|x| (before[(x + 7, y)][0] - after[(x, y)][0]).abs() < 0.01))
    );
}

#[test]
fn cached_cascades_follow_the_camera_and_merge_movers() {
    for (cache, most_drawn) in [("csm.cache=turns", 32), ("csm.cache=moved", 0)] {
        let mut lab = Lab::with(yard(), &[&SMALL_CSM[..], &[cache]].concat());
        let id = lab.add(cube(), DAffine3::IDENTITY);
        assert_eq!((lab.step().rendered, lab.step().rendered), (64, most_drawn));
        for step in (1..5).map(f64::from) {
            lab.edit(id, |instance| instance.world_from_mesh = at(0.5 * step, 0.0, 1.0));
            lab.look([5.0 - step * step, 7.0, 9.0], [0.0; 3]).assert_right();
        }
        assert!(lab.step().rendered_moving_only > 0);
        lab.sun([0.4, 0.7, -0.3]).assert_right();
    }
}

#[test]
fn the_baked_map_is_drawn_once_for_a_sun_and_leaves_out_movers() {
    let mut lab = Lab::with(yard(), &["method=baked", "baked.resolution=1024"]);
    lab.assert_right();
    assert_eq!(lab.look([-6.0, 8.0, 5.0], [0.0; 3]).step().rendered, 0);
    let without = lab.sun([0.5, 0.8, 0.1]).mask();
    assert_matches(&without, &lab.truth());
    let id = lab.add(sheet([10.0, 16.0, 2.0], 2.0, 2.0), DAffine3::IDENTITY);
    lab.assert_right();
    lab.edit(id, |instance| instance.world_from_mesh = at(0.1, 0.0, 0.0));
    assert!(disagreement(&lab.mask(), &without) < 0.3);
}

#[test]
fn a_saved_map_loads_whole_and_only_for_its_own_scene_and_sun() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut lab) = (
        folder.path().join("map.png"),
        Lab::with(yard(), &["method=baked", "baked.resolution=300", "sun.angle=4"]),
    );
    std::fs::write(&path, baked_file::bake(&mut lab.session).unwrap()).unwrap();
    let (drawn, file) = (lab.mask(), format!("baked.file={path:?}"));
    assert!(lab.set(&[&file, "baked.resolution=64"]).mask() == drawn);
    assert!(crate::lab::has_light_and_shadow(&drawn));
    let pages = lab.method.maps().unwrap().read_page_map().unwrap().pages;
    assert!(pages.len() == 16 && pages.values().all(|page| !page.drew_static));

    let refusal =
        |lab: Lab| format!("{:#}", baked_file::load(&path, &lab.session.setup).unwrap_err());
    assert!(refusal(Lab::new(ground(40.0))).contains("another scene"));
    assert!(refusal(Lab::with(yard(), &["sun.direction=0,1,1"])).contains("another sun"));
    std::fs::write(&path, &std::fs::read(&path).unwrap()[..2000]).unwrap();
    assert!(refusal(Lab::new(yard())).contains("map.png"));
}

#[test]
fn both_rasterisers_agree() {
    for method in ["method=vsm", "method=csm"] {
        let mut lab = Lab::with(
            vsm_scenes::open("fair".as_ref()).unwrap(),
            &[
                method,
                "csm.resolution=2300",
                "csm.cascades=1",
                "camera.eye=30,9,5",
                "camera.target=0,0,-40",
            ],
        );
        let compute = lab.mask();
        assert!(compute.contains(&0.0) && compute.contains(&1.0));
        assert!(disagreement(&lab.set(&["raster=hardware"]).mask(), &compute) < 0.1);
    }
}

/// The truth, where the surface lies on the plane y = `height`.
fn on_level(lab: &Lab, height: f64) -> Truth {
    let surfaces = lab.tracer().surfaces(&lab.shot.camera, lab.size());
    let scored = surfaces
        .iter()
        .map(|point| point.is_some_and(|point| (point.position.y - height).abs() < 1e-6));
    Truth { scored: scored.collect(), ..lab.truth() }
}

#[test]
fn a_planar_shadows_outline_is_the_casters_own_slid_along_the_light() {
    let mut scene = ground(40.0);
    scene.add(sheet([-10.0, 14.0, -8.0], 2.0, 1.0), DAffine3::IDENTITY);
    let mut lab = Lab::with(scene, &["method=planar"]);
    let (mask, camera) = (lab.mask(), lab.shot.camera);
    let expected = Mask::from_fn(256, 160, |x, y| {
        let direction = camera.direction_through(glam::uvec2(x, y).as_dvec2() + 0.5, lab.size());
        let point = camera.eye - direction * camera.eye.y / direction.y;
        [f32::from(point.x.abs() > 2.0 || point.z.abs() > 1.0)].into()
    });
    assert!(expected.contains(&0.0) && disagreement(&mask, &expected) < 0.01);
}

#[test]
fn planar_shadows_find_the_top_of_the_largest_slab_and_ignore_what_is_below() {
    let mut scene = Scene::default();
    scene.add(
        Shape::of(|shape| shape.block([-9.0, -1.0, -9.0], [9.0, 1.0, 9.0])),
        DAffine3::IDENTITY,
    );
    scene.add(cube(), at(0.0, 0.5, 0.0));
    scene.add(cube(), at(4.0, -5.0, 1.0));
    let mut lab = Lab::with(scene, &["method=planar"]);
    for to_sun in [[-0.5, 0.7, -0.4], [-0.8, 0.004, -0.6]] {
        let truth = on_level(lab.sun(to_sun), 1.0);
        assert_has_shadow(&truth);
        assert!(truth.score(&lab.mask()).wrong_percent < 0.2);
    }
    for to_sun in [[-0.8, -1e-4, -0.6], [0.2, -0.7, 0.1]] {
        assert_eq!(on_level(lab.sun(to_sun), 1.0).score(&lab.mask()).wrong_percent, 0.0);
    }
}

#[test]
fn a_planar_shadow_follows_its_node_onto_a_tilted_plane() {
    let mut scene = Scene::default();
    let deck = scene.add(Shape::of(|shape| shape.ground(30.0)), vsm_scenes::Transform::default());
    scene.nodes[deck].name = "deck".into();
    scene.animate(deck, Property::Rotation, 1.0, 1, |t| {
        glam::DQuat::from_rotation_z(0.4 * t).to_array()
    });
    scene.add(sheet([-10.0, 14.0, -8.0], 2.0, 1.0), DAffine3::IDENTITY);
    let mut lab = Lab::with(scene, &["method=planar", "plane.node=deck", "time=1"]);
    lab.assert_right();
    lab.shot.ground = Some(Plane { point: dvec3(0.0, -50.0, 0.0), normal: DVec3::Y });
    assert!(lab.mask().iter().all(|&value| value == 1.0));
}

#[test]
fn planar_looks_change_the_picture_and_never_the_mask() {
    // Two tall sheets, whose shadows cross in the middle of the view.
    let mut scene = ground(60.0);
    for z in [-12.0, -13.0] {
        scene.add(
            Shape::of(|shape| shape.quad(Vec3::new(0.0, 12.5, z), 2.0 * Vec3::X, 4.0 * Vec3::Y)),
            DAffine3::IDENTITY,
        );
    }
    let mut lab = Lab::with(scene, &["method=planar", "sun.direction=0,1,-1", "camera.eye=0,14,0"]);
    let mask = lab.mask();
    let mut greens = |settings: &[&str]| {
        assert!(lab.set(settings).mask() == mask);
        let picture = lab.session.renderer.read_picture().unwrap();
        // Beside the shadows, where they overlap, and near their foot and their tip.
        [(10, 80), (128, 80), (128, 48), (128, 112)].map(|pixel| picture[pixel][1])
    };
    let [lit, full, ..] = greens(&[]);
    let once = greens(&["planar.opacity=0.5"])[1];
    let twice = greens(&["planar.separate=true"])[1];
    assert!(full < twice && twice < once && once < lit, "{full} {twice} {once} {lit}");
    assert!(
        greens(&["planar.separate=false", "planar.opacity=1", "planar.color=0,1,0"])[1]
            .abs_diff(lit)
            <= 2
    );
    let [_, middle, foot, tip] = greens(&["planar.color=0,0,0", "planar.gradient=1"]);
    assert!(foot < middle && middle < tip, "{foot} {middle} {tip}");
    assert!(greens(&["planar.gradient=0", "planar.fade=28"])[1].abs_diff(once) <= 2);
}

#[test]
fn planar_shadows_take_cut_outs_and_deforming_casters() {
    let mut lab = Lab::with(
        vsm_scenes::open("fair".as_ref()).unwrap(),
        &["method=planar", "time=2", "camera.eye=30,25,-20", "camera.target=0,0,-50"],
    );
    let truth = on_level(&lab, f64::from(-0.05_f32));
    assert_has_shadow(&truth);
    assert!(truth.score(&lab.mask()).wrong_percent < 0.5);
}

#[test]
fn contact_shadows_find_what_the_camera_sees_and_only_ever_darken() {
    let mut scene = ground(40.0);
    scene.add(Shape::of(|shape| shape.rod([0.0; 3], [0.0, 2.5, 0.0], 0.3)), DAffine3::IDENTITY);
    let view = [
        "camera.eye=0,4,6",
        "sun.direction=-1,1,0",
        "contact.length=5",
        "contact.thickness=0.6",
        "contact.steps=128",
    ];
    let mut lab = Lab::with(scene.clone(), &[&view[..], &["method=contact"]].concat());
    let (truth, alone) = (lab.truth(), lab.mask());
    let missed = truth.score(&Mask::from_pixel(256, 160, [1.0].into())).wrong_percent;
    assert!(
        truth.score(&alone).wrong_percent < 0.4 * missed,
        "{:?} of {missed}",
        truth.score(&alone)
    );
    assert!(lab.set(&["contact.length=0.2"]).score_after(1).leaked_percent > 0.7 * missed);

    let map = lab.set(&["method=vsm", "contact.length=5"]).mask();
    let both = lab.set(&["method=vsm+contact"]).mask();
    assert!(
        both.iter()
            .zip(map.iter().zip(alone.iter()))
            .all(|(both, (map, alone))| *both == map.min(*alone))
    );

    let mut lab = Lab::with(scene, &[&view[..], &["method=contact", "sun.angle=15"]].concat());
    let hard = lab.truth().score(&alone).rmse;
    for (settings, frames) in [
        (["method=contact", "contact.soft=sphere"], 1),
        (["method=contact+temporal", "contact.soft=jitter"], 24),
    ] {
        let rmse = lab.set(&settings).score_after(frames).rmse;
        let partly_lit = lab.mask().iter().filter(|value| (0.1..0.9).contains(*value)).count();
        assert!(
            rmse < hard && partly_lit > 200,
            "{settings:?}: {rmse} against {hard}, {partly_lit} in penumbra"
        );
    }
}

#[test]
fn strength_and_colour_change_the_picture() {
    let mut lab = Lab::new(yard());
    let darkest = lab
        .mask()
        .iter()
        .zip(&lab.truth().scored)
        .rposition(|(&value, &scored)| scored && value == 0.0)
        .unwrap();
    let mut color = |settings: &[&str]| {
        lab.shot.shadow_tint = lab.set(settings).session.setup.shot().unwrap().shadow_tint;
        lab.step();
        lab.session.renderer.read_picture().unwrap().pixels().nth(darkest).unwrap().0
    };
    let (full, half, none) =
        (color(&[]), color(&["shadow.strength=0.5"]), color(&["shadow.strength=0"]));
    assert!(full[0] < half[0] && half[0] < none[0]);
    assert_eq!(
        color(&["shadow.strength=1", "shadow.color=1,0,0"]),
        [none[0], full[1], full[2], 255]
    );
}
