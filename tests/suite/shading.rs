//! The shading of smooth surfaces.

use glam::{DAffine3, DVec3, Vec3, vec3};
use image::{GrayImage, buffer::ConvertBuffer};
use vsm_analysis::settings::{Layers, Settings};
use vsm_scenes::{Scene, Shape};

use crate::lab::{Lab, sheet};

/// The default settings, with these changed.
pub fn layered(assignments: &[&str]) -> anyhow::Result<Settings> {
    let mut layers = Layers::default();
    assignments.iter().try_for_each(|assignment| layers.assign(assignment))?;
    layers.finish()
}

/// Draws the next frame.
pub fn picture(lab: &mut Lab) -> GrayImage {
    lab.step();
    lab.session.renderer.read_picture().unwrap().convert()
}

/// The mean difference, in 255ths.
pub fn difference(a: &GrayImage, b: &GrayImage) -> f64 {
    let sum: f64 = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum();
    sum / a.len() as f64
}

/// The largest difference between neighbours, in 255ths.
fn largest_step(picture: &GrayImage) -> u8 {
    let steps = picture.enumerate_pixels().flat_map(|(x, y, pixel)| {
        let neighbours = [(x + 1, y), (x, y + 1)].map(|(x, y)| picture.get_pixel_checked(x, y));
        neighbours.into_iter().flatten().map(|other| other[0].abs_diff(pixel[0]))
    });
    steps.max().unwrap()
}

/// A ball of few triangles, of which the view shows only the middle.
fn ball(scale: DVec3, assignments: &[&str]) -> Lab {
    let mut scene = Scene::default();
    scene.add(Shape::of(|shape| shape.ball([0.0; 3], 1.0, 6)), DAffine3::from_scale(scale));
    let view =
        ["size=160,160", "camera.eye=0.3,0.5,4", "camera.fov=13", "sun.direction=0.8,0.6,0.1"];
    Lab::with(scene, &[&view, assignments].concat())
}

/// Turns the sun off, for a lamp from the same side.
const LAMP: &str = "lights=[{position=[4, 3, 1.5]}]";

#[test]
fn a_smooth_ball_of_few_triangles_has_no_steps_at_its_terminator() {
    for (scale, setting) in [
        (DVec3::ONE, "camera.mode=raster"),
        (DVec3::new(-1.0, 1.5, 1.0), "camera.mode=rays"),
        (DVec3::ONE, LAMP),
    ] {
        let mut lab = ball(scale, &[setting]);
        lab.shot.sun.take_if(|_| setting == LAMP);
        let picture = picture(&mut lab);
        assert!(picture[(159, 0)][0] > picture[(0, 159)][0] + 50, "{setting}: no terminator shows");
        assert!(largest_step(&picture) <= 6, "{setting}: {}", largest_step(&picture));
    }
}

#[test]
fn no_light_leaks_onto_a_smooth_ball_in_shadow() {
    let mut lab = ball(DVec3::ONE, &[]);
    let lit = picture(&mut lab);
    lab.add(sheet([4.0, 3.0, 0.0], 6.0, 3.0), DAffine3::IDENTITY);
    let shadowed = picture(&mut lab);
    lab.session.stage.world.sun_tint = Vec3::ZERO;
    let sunless = picture(&mut lab);
    // Further left, the sun's bounce off the ground shows even in shadow.
    let sunward =
        |picture: &GrayImage| image::imageops::crop_imm(picture, 80, 0, 80, 160).to_image();
    assert!(difference(&sunward(&shadowed), &sunward(&sunless)) < 0.05);
    assert!(difference(&sunward(&shadowed), &sunward(&lit)) > 20.0);
}

/// A level sheet that fills the view, with the normal that `normal` gives for each x from 0 to 1.
fn floor(is_wound_up: bool, normal: impl Fn(f32) -> Vec3, mode: &str) -> GrayImage {
    let depth = if is_wound_up { -40.0 } else { 40.0 };
    let point =
        |uv: glam::Vec2| (vec3(40.0 * (uv.x - 0.5), 0.0, depth * (uv.y - 0.5)), normal(uv.x));
    let mut scene = Scene::default();
    scene.add(Shape::of(|shape| shape.sheet(1, 1, point)), DAffine3::IDENTITY);
    picture(&mut Lab::with(scene, &["camera.eye=0,9,1", "sun.direction=1,1,0", mode]))
}

#[test]
fn normals_that_dip_below_their_face_are_not_flipped() {
    for mode in ["camera.mode=raster", "camera.mode=rays"] {
        let picture = floor(true, |x| vec3(1.0, x - 0.5, 0.0).normalize(), mode);
        assert!(largest_step(&picture) <= 2 && picture[(128, 80)][0] > 150, "{mode}");
    }
}

#[test]
fn a_face_that_is_wound_against_its_normals_is_shaded_by_them() {
    let [up, down] = [true, false].map(|up| floor(up, |_| Vec3::Y, "camera.mode=raster"));
    assert!(difference(&up, &down) < 0.1 && up[(128, 80)][0] > 150);
}
