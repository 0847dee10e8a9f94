//! A square at night under 256 lamps, among colonnades, railings and trees. Cars drive through it,
//! and a few of the lamps swing.

use std::f64::consts::TAU;

use glam::{DAffine3, DQuat, DVec3, Vec3, dvec3, vec3};

use super::{
    Dice, LOOP, props, standing,
    trees::{Tree, twig_texture},
};
use crate::{Light, LightKind, Property, Scene, Shape, Transform, builder::facing};

/// Lamps stand in a square grid, so far apart.
const SIDE: i32 = 16;
const SPACING: f64 = 9.0;
const HEIGHT: f64 = 4.6;
/// With the spacing, this puts about eight lamps on a point of the ground.
const RANGE: f64 = 16.0;
const TINTS: [Vec3; 5] = [
    vec3(1.0, 0.72, 0.42),
    vec3(1.0, 0.72, 0.42),
    vec3(1.0, 0.55, 0.22),
    vec3(0.45, 0.7, 1.0),
    vec3(1.0, 0.9, 0.75),
];

pub fn lamps() -> Scene {
    let (mut scene, mut dice) = (Scene::default(), Dice::new(11));
    scene.film(dvec3(6.0, 7.5, 62.0), dvec3(-1.0, 0.0, 44.0), 55.0);
    scene.add(Shape::of(|shape| shape.paint([0.5, 0.48, 0.45]).ground(180.0)), DAffine3::IDENTITY);
    let post = scene.add_surface(post());
    let furniture = [colonnade(), props::bench(), props::railing(), colonnade()]
        .map(|shape| scene.add_surface(shape));
    let tree = Tree::grow(&mut scene, &mut dice, &twig_texture(), vec3(0.2, 0.33, 0.08), false);

    for index in 0..SIDE * SIDE {
        let [x, z] =
            [index % SIDE, index / SIDE].map(|step| (f64::from(step - SIDE / 2) + 0.5) * SPACING);
        let turn = DQuat::from_rotation_y(dice.wide(0.0, TAU));
        scene.place(post, DAffine3::from_rotation_translation(turn, dvec3(x, 0.0, z)));
        hang(&mut scene, &mut dice, index, dvec3(x, HEIGHT, z) + turn * DVec3::X);
        // Every fourth row is a road.
        let spot = standing(
            x + 0.5 * SPACING + dice.wide(-1.0, 1.0),
            z + 0.5 * SPACING,
            dice.wide(0.0, TAU),
            1.0,
        );
        match (index / SIDE % 4, dice.pick(&[0, 1, 2, 3, 4])) {
            (3, _) => {}
            (_, 4) => tree.plant(&mut scene, spot * DAffine3::from_scale(DVec3::splat(0.5))),
            (_, kind) => drop(scene.place(furniture[kind], spot)),
        }
    }
    drive(&mut scene);
    scene
}

/// One lamp in four is a spot, and one in thirty-two swings.
fn hang(scene: &mut Scene, dice: &mut Dice, index: i32, at: DVec3) {
    let aim = DQuat::from_rotation_y(dice.wide(0.0, TAU)) * dvec3(0.7, -1.0, 0.0);
    let node = scene.add_node(None, facing(at, aim));
    let kind = if index % 4 == index / SIDE % 4 { LightKind::Spot } else { LightKind::Point };
    let intensity = if kind == LightKind::Spot { 160.0 } else { dice.wide(25.0, 70.0) };
    scene.lights.push(Light {
        color: dice.pick(&TINTS),
        intensity,
        range: Some(RANGE),
        cone: [0.5, 0.8],
        ..Light::new(node, kind)
    });
    if index % 32 == 23 {
        scene.animate(node, Property::Translation, LOOP, 192, |t| {
            (at + 0.4 * (8.0 * TAU * t).sin() * DVec3::Z).to_array()
        });
    }
}

/// Its lamp hangs a unit along X.
fn post() -> Shape {
    let top = HEIGHT as f32 + 0.5;
    let mut shape = Shape::default();
    shape.paint([0.12, 0.13, 0.13]).rod(Vec3::ZERO, top * Vec3::Y, 0.06).rod(
        top * Vec3::Y,
        [1.0, top, 0.0],
        0.04,
    );
    shape.cone(vec3(1.0, top, 0.0), vec3(1.0, top - 0.2, 0.0), [0.03, 0.25], 12);
    shape
}

fn colonnade() -> Shape {
    let mut shape = Shape::default();
    shape.paint([0.7, 0.66, 0.58]).block([-2.3, 2.6, -0.25], [2.3, 2.85, 0.25]);
    for x in [-2.0, -1.0, 0.0, 1.0, 2.0] {
        shape
            .cone(vec3(x, 0.0, 0.0), vec3(x, 2.6, 0.0), [0.17, 0.13], 16)
            .block([x - 0.22, 0.0, -0.22], [x + 0.22, 0.15, 0.22]);
    }
    shape
}

/// Cars go to and fro along the roads.
fn drive(scene: &mut Scene) {
    let cars = [[0.55, 0.05, 0.04], [0.08, 0.2, 0.45], [0.75, 0.75, 0.72]]
        .map(|color| scene.add_surface(props::car(color)));
    for index in 0..12_u32 {
        let (road, lane) = (f64::from(index / 3), f64::from(index % 3));
        let z = (4.0 * road + 4.0 - 0.5 * f64::from(SIDE)) * SPACING + 2.3 * (lane - 1.0);
        let at = |t: f64| dvec3(55.0 * (TAU * (t + lane / 3.0 + 0.17 * road)).sin(), 0.0, z);
        let node = scene.place(
            cars[index as usize % 3],
            Transform { rotation: DQuat::from_rotation_y(0.25 * TAU), ..Transform::at(at(0.0)) },
        );
        scene.animate(node, Property::Translation, LOOP, 240, |t| at(t).to_array());
    }
}
