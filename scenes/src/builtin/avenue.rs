//! A street with railings, wires and leaves close by, and a skyline a kilometre off: detail at
//! scales that no one shadow map of ordinary size can hold. Cars drive and the nearest trees sway.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DQuat, DVec3, Vec3, dvec3, vec3};

use super::{
    Dice, LOOP, props, standing,
    trees::{GREENS, Tree, twig_texture},
};
use crate::{Property, Scene, Shape, Transform};

/// The street runs along Z between these.
const NEAR_END: f64 = 36.0;
const FAR_END: f64 = -420.0;

pub fn avenue() -> Scene {
    let (mut scene, mut dice) = (Scene::default(), Dice::new(7));
    scene.stage(dvec3(-4.9, 2.1, 4.0), dvec3(-3.0, 0.9, -12.0), 58.0, dvec3(-0.72, 0.62, -0.12));
    scene.add(paving(), DAffine3::IDENTITY);
    furnish(&mut scene);
    plant(&mut scene, &mut dice);
    build(&mut scene, &mut dice);
    drive(&mut scene);
    scene
}

/// Positions down the street, `step` apart.
fn along_street(step: f64) -> impl Iterator<Item = f64> {
    (0..).map(move |index| NEAR_END - step * f64::from(index)).take_while(|&z| z > FAR_END)
}

fn paving() -> Shape {
    let (near, far) = (NEAR_END as f32, FAR_END as f32);
    let mut shape = Shape::default();
    shape.paint([0.13, 0.2, 0.06]).quad(
        vec3(0.0, -0.2, -600.0),
        1500.0 * Vec3::X,
        1500.0 * Vec3::Z,
    );
    shape.paint([0.19, 0.19, 0.2]).block([-3.6, -0.2, far], [3.6, -0.12, near]);
    shape
        .paint([0.56, 0.52, 0.45])
        .block([-7.2, -0.2, far], [-3.6, 0.0, near])
        .block([3.6, -0.2, far], [8.0, 0.0, near]);
    shape.paint([0.8, 0.78, 0.7]);
    for z in along_street(6.0) {
        shape.block([-0.07, -0.12, z as f32 - 2.5], [0.07, -0.116, z as f32]);
    }
    shape
}

fn furnish(scene: &mut Scene) {
    const POLE_SPAN: f32 = 28.0;
    let railing = scene.add_surface(props::railing());
    for z in along_street(props::RAILING_LENGTH.into()) {
        scene.place(railing, standing(-7.1, z, 0.0, 1.0));
    }
    let (pole, bench) =
        (scene.add_surface(props::utility_pole(POLE_SPAN)), scene.add_surface(props::bench()));
    for z in along_street(POLE_SPAN.into()) {
        scene.place(pole, standing(-3.95, z - 12.0, 0.0, 1.0));
        scene.place(bench, standing(-6.6, z - 8.5, 0.0, 1.0));
        scene.place(bench, standing(7.0, z - 16.0, PI, 1.0));
    }
    props::raise_flag(scene, dvec3(4.2, 0.0, -8.0), 6.5, [0.65, 0.06, 0.04], 0.0);
    props::raise_flag(scene, dvec3(4.2, 0.0, -14.0), 6.5, [0.8, 0.55, 0.06], 2.0);
}

fn plant(scene: &mut Scene, dice: &mut Dice) {
    let twig = twig_texture();
    let kinds = GREENS.map(|tint| Tree::grow(scene, dice, &twig, tint, false));
    let swaying = Tree::grow(scene, dice, &twig, GREENS[1], true);
    let sunk = |transform| DAffine3::from_translation(-0.2 * DVec3::Y) * transform;
    for z in along_street(15.0) {
        let kind = if (-30.0..10.0).contains(&z) { swaying } else { dice.pick(&kinds) };
        kind.plant(
            scene,
            sunk(standing(
                dice.wide(-10.5, -9.0),
                z - 11.0,
                dice.wide(0.0, TAU),
                dice.wide(0.9, 1.15),
            )),
        );
    }
    for _ in 0..260 {
        let (x, z) = (dice.wide(-160.0, -22.0), dice.wide(FAR_END, 0.0));
        dice.pick(&kinds)
            .plant(scene, sunk(standing(x, z, dice.wide(0.0, TAU), dice.wide(0.9, 1.6))));
    }
}

fn build(scene: &mut Scene, dice: &mut Dice) {
    let houses = props::WALLS.map(|wall| scene.add_surface(props::house(dice, wall)));
    for z in along_street(12.3) {
        scene.place(dice.pick(&houses), standing(dice.wide(7.4, 8.0), z - 6.0, PI, 1.0));
    }
    let towers = [(); 8].map(|()| scene.add_surface(props::tower(dice)));
    for (row, column) in
        (0..7).flat_map(|row| (-7..=7).map(move |column| (f64::from(row), f64::from(column))))
    {
        let (x, z) =
            (85.0 * column + dice.wide(-20.0, 20.0), -760.0 - 110.0 * row + dice.wide(-25.0, 25.0));
        let size = dice.wide(0.55, 1.1) * (1.0 + 0.16 * row) / (1.0 + 0.015 * column * column);
        scene.place(dice.pick(&towers), standing(x, z, 0.5, size));
    }
}

/// Cars circle: down one lane, through a U-turn, and back up the other.
fn drive(scene: &mut Scene) {
    const STRAIGHT: f64 = 110.0;
    const LANE: f64 = 1.8;
    let half_lap = STRAIGHT + PI * LANE;
    let on_route = |laps: f64| {
        let half_laps = (2.0 * laps).floor();
        let distance = (2.0 * laps - half_laps) * half_lap;
        let turn = (distance - STRAIGHT).max(0.0) / LANE;
        let in_half = DQuat::from_rotation_y(turn) * DVec3::X * LANE
            + DVec3::Z * (0.5 * STRAIGHT - distance.min(STRAIGHT));
        Transform {
            rotation: DQuat::from_rotation_y(turn + PI * half_laps),
            ..Transform::at(
                DQuat::from_rotation_y(PI * half_laps) * in_half + dvec3(0.0, -0.12, -30.0),
            )
        }
    };
    for (index, color) in (0..).zip(props::CAR_PAINTS) {
        let place = |t: f64| on_route(t + 0.14 + f64::from(index) / 5.0);
        let node = scene.add(props::car(color), place(0.0));
        scene.animate(node, Property::Translation, LOOP, 480, |t| place(t).translation.to_array());
        scene.animate(node, Property::Rotation, LOOP, 480, |t| place(t).rotation.to_array());
    }
}
