//! The lights of scenes and settings: their reach, their exposure and their animation.

use glam::{DAffine3, DQuat, DVec3, Vec3};
use image::GrayImage;
use vsm::Lamp;
use vsm_analysis::{
    Setup,
    motion::{Motion, Player},
};
use vsm_scenes::{Light, LightKind, Property, Scene, Transform};

use crate::{
    lab::{Lab, at, cube, shadowed_share, yard},
    shading::{difference, layered, picture},
};

/// A lab with no sun but what the scene and these settings give.
fn lit(scene: Scene, assignments: &[&str]) -> Lab {
    let mut lab = Lab::with(scene, assignments);
    lab.session.setup.settings.sun.direction = None;
    lab.shot = lab.session.setup.shot().unwrap();
    lab
}

fn picture_under(lights: &str) -> GrayImage {
    picture(&mut lit(yard(), &["size=96,60", &format!("lights=[{lights}]")]))
}

#[test]
fn lights_that_give_nothing_and_the_scale_of_their_numbers_do_not_show() {
    let lamp = "{position=[0,6,2]}";
    let plain = picture_under(lamp);
    assert!(
        plain.iter().any(|&grey| grey < 60) && plain.iter().any(|&grey| (150..250).contains(&grey))
    );
    for lights in [
        &format!("{{position=[3,3,3], intensity=0}}, {lamp}"),
        &format!("{{kind='sun', intensity=0}}, {{color=[0,0,0]}}, {lamp}"),
        &format!(
            "{lamp}, {{position=[3,3,3], intensity=1e-30}}, {{position=[3,1,3], range=1e-30}}"
        ),
        "{position=[0,6,2], intensity=1e-300, color=[1e-30,1e-30,1e-30]}",
        "{position=[0,6,2], intensity=1e308, color=[1e30,1e30,1e30], range=1e300}",
    ] {
        assert!(difference(&picture_under(lights), &plain) < 0.2, "{lights}");
    }
}

#[test]
fn a_faint_lamp_with_no_range_reaches_all_of_the_scene_even_beside_a_stray_object() {
    let mut scene = yard();
    scene.add(cube(), at(1e9, 0.0, 0.0));
    let mut lab = lit(scene, &["lights=[{position=[9,12,0], intensity=0.01}]"]);
    let Lamp::Local(lamp) = lab.session.lights(lab.shot)[0] else { panic!("it is a sun") };
    assert!(lamp.range > 100.0);
    lab.assert_right();
}

#[test]
fn hundreds_of_lamps_with_no_range_do_not_all_reach_everything() {
    let lamp =
        |index: i32| format!("{{position=[{}, 1, {}]}}", index % 20 * 2 - 20, index / 20 * 2 - 20);
    let lights = format!("lights=[{}]", Vec::from_iter((0..400).map(lamp)).join(","));
    let setup = Setup::new(yard(), layered(&[&lights]).unwrap()).unwrap();
    for lit in setup.lamps().unwrap() {
        assert!(matches!(lit.lamp, Lamp::Local(lamp) if (10.0..40.0).contains(&lamp.range)));
    }
}

#[test]
fn a_sun_shines_in_its_colour_and_by_its_share_of_the_brightest() {
    let suns =
        "lights=[{kind='sun', intensity=1e-20, color=[1,0.5,0]}, {kind='sun', intensity=4e-20}]";
    let tint = lit(yard(), &[suns]).session.stage.world.sun_tint;
    assert!(tint.abs_diff_eq(Vec3::new(0.25, 0.125, 0.0), 1e-6), "{tint}");
}

const PATH: &str = "path=[{at=0, eye=[5,7,9], target=[0,0,0], time=0}, \
    {at=1, eye=[5,7,9], target=[0,0,0], time=1}]";

#[test]
fn an_animated_sun_moves_whenever_the_animation_plays() {
    let mut scene = yard();
    let node = scene.add_node(None, Transform::default());
    scene.lights.push(Light::new(node, LightKind::Directional));
    let turn = |share: f64| DQuat::from_rotation_x(-0.5 - share);
    scene.animate(node, Property::Rotation, 1.0, 1, |share| turn(share).to_array());
    let mut lab = lit(scene, &[PATH]);
    for motion in [Motion::Path, Motion::Movers] {
        let player = Player::new(motion, &lab.session).unwrap();
        let sun = player.advance(&mut lab.session, 30).unwrap().sun.unwrap();
        assert!(sun.direction().abs_diff_eq(turn(0.5) * DVec3::Z, 1e-9), "{motion}");
        player.rewind(&mut lab.session).unwrap();
    }
}

#[test]
fn what_the_animation_hides_casts_and_shines_no_more() {
    let mut scene = crate::lab::ground(40.0);
    let block = scene.add(cube(), DAffine3::IDENTITY);
    let lamp = scene.add_node(None, at(3.0, 5.0, -3.0));
    scene.lights.push(Light::new(lamp, LightKind::Point));
    scene.animate(block, Property::Visible, 1.0, 1, |share| [1.0 - share]);
    scene.animate(lamp, Property::Visible, 2.0, 1, |share| [1.0 - share]);
    let mut lab = lit(scene, &[]);
    assert!(shadowed_share(&lab.truth()) > 0.01);
    lab.assert_right();
    lab.session.seek(1.0).unwrap();
    lab.assert_no_shadow();
    lab.session.seek(2.0).unwrap();
    assert_eq!(lab.session.lights(lab.session.setup.shot().unwrap()), []);
}
