//! The scene's own cameras, orthographic views, near planes and the default camera.

use approx::assert_abs_diff_eq;
use glam::{DAffine3, DQuat, DVec3, dvec3};
use vsm::LocalLight;
use vsm_analysis::{
    Setup,
    motion::{Motion, Player},
    settings::Settings,
};
use vsm_scenes::{Projection, Scene, Viewpoint};

use crate::{
    lab::{Lab, at, cube, disagreement, ground, sheet, yard},
    shading::{difference, layered, picture},
};

/// The yard, seen from straight above through a camera that is turned about its axis.
fn filmed(projection: Projection, near: Option<f64>) -> Scene {
    let mut scene = yard();
    let down = DQuat::from_rotation_y(1.0) * DQuat::from_rotation_x(-90_f64.to_radians());
    let node = scene.add_node(None, DAffine3::from_rotation_translation(down, 12.0 * DVec3::Y));
    Scene { viewpoint: Some(Viewpoint { node, projection, near }), ..scene }
}

/// A lab that looks through the camera of a setup with only these settings.
fn lab_through(scene: Scene, assignments: &[&str]) -> Lab {
    let camera = Setup::new(scene.clone(), layered(assignments).unwrap()).unwrap().shot();
    let mut lab = Lab::new(scene);
    lab.shot.camera = camera.unwrap().camera;
    lab
}

#[test]
fn an_orthographic_view_is_right_in_each_method_and_camera_mode() {
    let mut pictures = Vec::new();
    for mode in ["camera.mode=raster", "camera.mode=rays"] {
        let mut lab = Lab::with(yard(), &["camera.ortho_height=8", "csm.resolution=512", mode]);
        // Beside the eye, where no perspective would see it.
        lab.add(cube(), at(7.0, 3.5, 2.0));
        assert_eq!(lab.shot.camera.fixed_distance(), Some(8.0));
        for method in ["method=rays", "method=csm", "method=vsm"] {
            lab.set(&[method]).assert_right();
        }
        pictures.push(picture(&mut lab));
        lab.lamps(&[LocalLight::point(dvec3(0.0, 5.0, 2.0), 15.0)]).assert_right();
    }
    assert!(difference(&pictures[0], &pictures[1]) < 1.0);
}

#[test]
fn an_orthographic_view_is_the_same_from_any_distance() {
    let from =
        |eye: &str| lab_through(yard(), &["camera.ortho_height=9", "camera.target=0,0,0", eye]);
    let (mut near, mut far) = (from("camera.eye=10,14,18"), from("camera.eye=1e8,1.4e8,1.8e8"));
    far.assert_right();
    assert!(disagreement(&near.mask(), &far.mask()) < 0.3);
}

#[test]
fn a_motion_keeps_the_view_orthographic_and_a_path_zooms_it() {
    let path = "path=[{at=0, eye=[5,7,9], target=[0,0,0], ortho_height=8}, \
        {at=1, eye=[-500,700,900], target=[0,0,0], ortho_height=12}]";
    let mut lab = Lab::with(yard(), &["camera.ortho_height=9", path]);
    for (motion, height) in [(Motion::Fly, 9.0), (Motion::Path, 10.0)] {
        let player = Player::new(motion, &lab.session).unwrap();
        lab.shot = player.advance(&mut lab.session, 30).unwrap();
        assert_eq!(lab.shot.camera.fixed_distance(), Some(height));
        lab.assert_right();
    }
}

#[test]
fn nothing_nearer_than_the_near_plane_is_seen() {
    for projection in [Projection::Perspective(1.0), Projection::Orthographic(9.0)] {
        let mut lidded = filmed(projection, Some(2.0));
        lidded.add(sheet([0.0, 11.0, 0.0], 0.4, 0.4), DAffine3::IDENTITY);
        let mut lab = lab_through(lidded, &[]);
        let ground = lab.tracer().surfaces(&lab.shot.camera, (1, 1).into())[0].unwrap();
        assert_abs_diff_eq!(ground.position.y, 0.0, epsilon = 1e-9);
        lab.assert_right();
    }
}

#[test]
fn a_saved_view_gives_the_scenes_camera_again() {
    for projection in [Projection::Perspective(1.0), Projection::Orthographic(9.0)] {
        let scene = filmed(projection, Some(2.0));
        let setup = Setup::new(scene.clone(), Settings::default()).unwrap();
        let before = setup.shot().unwrap().camera;
        let camera = setup.camera_settings(&before, before.eye + before.forward());
        let after = Setup::new(scene, Settings { camera, ..Settings::default() });
        let after = after.unwrap().shot().unwrap().camera;
        assert_eq!(after.eye, before.eye);
        let [before, after] = [before, after].map(|camera| camera.clip_from_relative(setup.size()));
        assert_abs_diff_eq!(after, before, epsilon = 1e-6);
    }
}

#[test]
fn the_default_camera_passes_over_a_stray_object_and_very_wide_ground() {
    let camera = |scene| Setup::new(scene, Settings::default()).unwrap().shot().unwrap().camera;
    let mut stray = yard();
    stray.add(cube(), at(1e9, 1e9, 0.0));
    assert_eq!(camera(stray), camera(yard()));

    let [mut wide, mut bare] = [ground(1e6), Scene::default()];
    for scene in [&mut wide, &mut bare] {
        scene.add(cube(), DAffine3::IDENTITY);
    }
    assert_eq!(camera(wide), camera(bare));
}

#[test]
fn an_error_names_the_setting_at_fault() {
    for (assignment, name) in [
        ("camera.fov=0", "`camera.fov`"),
        ("camera.ortho_height=-1", "`camera.ortho_height`"),
        ("camera.near=0", "`camera.near`"),
        ("camera.eye=nan,0,0", "`camera.eye`"),
        ("camera={eye=[1,1,1], target=[1,1,1]}", "`camera.target`"),
        ("sun.direction=0,0,0", "`sun.direction`"),
        ("sun.angle=91", "`sun.angle`"),
        ("mask_light=3", "`mask_light`"),
        ("path=[{at=0, eye=[1,1,1], target=[0,0,0], fov=0}]", "`path[0].fov`"),
        ("lights=[{}, {intensity=-1}]", "`lights[1]`, light 1: a light's intensity"),
        ("lights=[{kind='sun', intensity=inf}]", "`lights[0]`, light 0: a light's intensity"),
        ("lights=[{color=[1,nan,1]}]", "`lights[0]`, light 0: a light's color"),
        ("lights=[{range=-2}]", "`lights[0]`, light 0: a light's range"),
        ("lights=[{radius=-2}]", "`lights[0]`, light 0: radius"),
    ] {
        let setup = layered(&[assignment]).and_then(|settings| Setup::new(yard(), settings));
        let error = format!("{:#}", setup.map(drop).expect_err(assignment));
        assert!(error.contains(name), "{assignment}: {error}");
    }
}
