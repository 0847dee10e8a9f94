//! A fairground where nearly everything moves: a big wheel, a swing ride, skinned flags and trees
//! in the wind.

use std::f64::consts::TAU;

use glam::{DAffine3, DQuat, DVec3, Vec3, dvec3, vec3};

use super::{
    Dice, LOOP,
    props::{self, circle},
    standing,
    trees::{Tree, twig_texture},
};
use crate::{Property, Scene, Shape, Transform};

const COLORS: [[f32; 3]; 4] =
    [[0.7, 0.07, 0.05], [0.85, 0.6, 0.06], [0.06, 0.3, 0.6], [0.08, 0.45, 0.25]];
const WHITE: [f32; 3] = [0.8; 3];

pub fn fair() -> Scene {
    let (mut scene, mut dice) = (Scene::default(), Dice::new(3));
    scene.stage(dvec3(14.0, 11.0, 34.0), dvec3(-2.0, 5.5, 0.0), 50.0, dvec3(-0.55, 0.62, -0.3));
    let mut grounds = Shape::default();
    grounds.paint([0.15, 0.24, 0.07]).quad(-0.05 * Vec3::Y, 400.0 * Vec3::X, 400.0 * Vec3::Z);
    grounds.paint([0.6, 0.52, 0.4]).block([-30.0, -0.05, -21.0], [30.0, 0.0, 27.0]);
    scene.add(grounds, DAffine3::IDENTITY);
    big_wheel(&mut scene, dvec3(-10.0, 0.0, -6.0));
    swing_ride(&mut scene, dvec3(9.0, 0.0, 6.0));

    let railing = scene.add_surface(props::railing());
    for step in 0..20 {
        scene.place(railing, standing(30.0 - 3.0 * f64::from(step), -21.0, 0.25 * TAU, 1.0));
    }
    for (index, color) in (0..8).zip(COLORS.into_iter().cycle()) {
        let index = f64::from(index);
        props::raise_flag(&mut scene, dvec3(-22.0 + 4.0 * index, 0.0, 16.0), 5.0, color, index);
    }
    let twig = twig_texture();
    let kinds = [vec3(0.16, 0.3, 0.05), vec3(0.4, 0.3, 0.04)]
        .map(|tint| Tree::grow(&mut scene, &mut dice, &twig, tint, true));
    for _ in 0..70 {
        let place =
            DQuat::from_rotation_y(dice.wide(-0.9, 2.0)) * DVec3::NEG_Z * dice.wide(40.0, 95.0);
        dice.pick(&kinds).plant(
            &mut scene,
            standing(place.x, place.z, dice.wide(0.0, TAU), dice.wide(1.0, 1.6)),
        );
    }
    scene
}

fn spin(scene: &mut Scene, node: usize, axis: DVec3, turns: f64) {
    scene.animate(node, Property::Rotation, LOOP, 48, |t| {
        DQuat::from_axis_angle(axis, TAU * turns * t).to_array()
    });
}

fn big_wheel(scene: &mut Scene, foot: DVec3) {
    const SPOKES: u16 = 16;
    const RADIUS: f32 = 10.0;
    let hub = Vec3::Y * (RADIUS + 2.6);
    let rim = |spoke: u16| (circle(f32::from(spoke) / f32::from(SPOKES)) * RADIUS).extend(0.0);
    let (mut frame, mut wheel) = (Shape::default(), Shape::default());
    frame.paint(WHITE).rod(hub - 1.6 * Vec3::Z, hub + 1.6 * Vec3::Z, 0.3);
    wheel.paint(WHITE);
    for side in [Vec3::NEG_Z, Vec3::Z] {
        for x in [-6.0, 6.0] {
            frame.rod(3.0 * side + x * Vec3::X, hub + 1.5 * side, 0.2);
        }
        for spoke in 0..SPOKES {
            let (here, next) = (rim(spoke), rim(spoke + 1));
            wheel.rod(side, here + side, 0.05).rod(here + side, next + side, 0.08).rod(
                here,
                here + side,
                0.05,
            );
            wheel
                .rod(0.6 * here + side, 0.6 * next + side, 0.04)
                .rod(0.6 * here + side, next + side, 0.015)
                .rod(0.6 * next + side, here + side, 0.015);
        }
    }
    let frame = scene.add(frame, Transform::at(foot));
    let axle = scene.add_node(Some(frame), Transform::at(hub.as_dvec3()));
    let wheel = scene.add_surface(wheel);
    scene.attach(wheel, axle);
    spin(scene, axle, DVec3::Z, 1.0);

    let gondolas = COLORS.map(|color| {
        let mut shape = Shape::default();
        shape.paint(color).block([-0.7, -2.1, -0.7], [0.7, -1.5, 0.7]).cone(
            -0.6 * Vec3::Y,
            Vec3::ZERO,
            [0.95, 0.0],
            8,
        );
        for (x, z) in [(-0.6, -0.6), (0.6, -0.6), (-0.6, 0.6), (0.6, 0.6)] {
            shape.rod([x, -1.5, z], [x, -0.55, z], 0.025);
        }
        scene.add_surface(shape)
    });
    for (spoke, gondola) in (0..SPOKES).zip(gondolas.into_iter().cycle()) {
        let pin = scene.add_node(Some(axle), Transform::at(rim(spoke).as_dvec3()));
        scene.attach(gondola, pin);
        spin(scene, pin, DVec3::Z, -1.0);
    }
}

fn swing_ride(scene: &mut Scene, foot: DVec3) {
    let mast =
        Shape::of(|shape| shape.paint(WHITE).cone(Vec3::ZERO, 6.5 * Vec3::Y, [0.55, 0.3], 20));
    let mast = scene.add(mast, Transform::at(foot));
    let mut top = Shape::default();
    top.paint(COLORS[0]).cone(6.0 * Vec3::Y, 7.4 * Vec3::Y, [3.0, 0.0], 24).paint(COLORS[1]).ball(
        7.5 * Vec3::Y,
        0.25,
        8,
    );
    for (seat, color) in (0..18_u8).zip(COLORS.into_iter().cycle()) {
        let around = circle(f32::from(seat) / 18.0);
        let (outward, sideways) =
            (vec3(around.x, 0.0, around.y), vec3(-around.y, 0.0, around.x) * 0.22);
        let (hook, place) = (2.9 * outward + 6.0 * Vec3::Y, 5.4 * outward + 2.4 * Vec3::Y);
        top.paint([0.1; 3]).rod(hook - sideways, place - sideways, 0.012).rod(
            hook + sideways,
            place + sideways,
            0.012,
        );
        top.paint(color).quad(place, sideways, 0.2 * outward + 0.13 * Vec3::Y);
    }
    let (top, bearing) = (scene.add_surface(top), scene.add_node(Some(mast), Transform::default()));
    scene.attach(top, bearing);
    spin(scene, bearing, DVec3::Y, 4.0);
}
