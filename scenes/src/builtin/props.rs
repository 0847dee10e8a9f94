//! Things that stand or move in the built-in scenes.

use std::f64::consts::TAU;

use glam::{DAffine3, DQuat, DVec3, Vec3, Vec3Swizzles, vec3};
use vsm_compute::geometry::Influences;

use super::{Dice, LOOP};
use crate::{Deformer, Property, Scene, Shape, Skin, Surface, Transform};

const IRON: [f32; 3] = [0.03, 0.035, 0.04];
const GLASS: [f32; 3] = [0.04, 0.07, 0.1];
const WHITE: [f32; 3] = [0.8, 0.78, 0.74];

pub const WALLS: [[f32; 3]; 6] = [
    [0.62, 0.42, 0.26],
    [0.7, 0.62, 0.48],
    [0.45, 0.2, 0.13],
    [0.42, 0.5, 0.52],
    [0.72, 0.55, 0.3],
    [0.66, 0.66, 0.6],
];
pub const CAR_PAINTS: [[f32; 3]; 5] = [
    [0.55, 0.05, 0.04],
    [0.08, 0.2, 0.45],
    [0.75, 0.75, 0.72],
    [0.75, 0.5, 0.06],
    [0.1, 0.28, 0.2],
];

pub const RAILING_LENGTH: f32 = 3.0;

/// Wrought iron, running along -Z from a stone pier.
pub fn railing() -> Shape {
    let mut shape = Shape::default();
    shape
        .paint([0.5, 0.44, 0.36])
        .block([-0.14, 0.0, -0.14], [0.14, 1.7, 0.14])
        .block([-0.18, 1.7, -0.18], [0.18, 1.77, 0.18]);
    shape
        .ball([0.0, 1.89, 0.0], 0.13, 12)
        .block([-0.09, 0.0, -RAILING_LENGTH], [0.09, 0.22, 0.0])
        .paint(IRON);
    for y in [0.36, 1.28, 1.42] {
        shape.block([-0.012, y - 0.01, -RAILING_LENGTH], [0.012, y + 0.01, 0.0]);
    }
    for bar in 1..24 {
        let z = -RAILING_LENGTH * bar as f32 / 24.0;
        shape.rod([0.0, 0.22, z], [0.0, 1.56, z], 0.009).cone(
            vec3(0.0, 1.56, z),
            vec3(0.0, 1.67, z),
            [0.022, 0.0],
            4,
        );
        shape
            .wire(10, 0.005, |t| vec3(0.0, 1.35, z - 0.0625) + 0.052 * circle(t).extend(0.0).zyx());
    }
    shape
}

pub fn circle(turns: f32) -> glam::Vec2 {
    glam::Vec2::from_angle(std::f32::consts::TAU * turns)
}

/// A cable that hangs between two points.
pub fn cable(from: Vec3, to: Vec3, sag: f32) -> impl Fn(f32) -> Vec3 {
    move |t| from.lerp(to, t) - Vec3::Y * sag * 4.0 * t * (1.0 - t)
}

/// A pole with a lamp toward +X, and its wires to the next pole, `span` along -Z.
pub fn utility_pole(span: f32) -> Shape {
    let mut shape = Shape::default();
    shape.paint([0.2, 0.15, 0.1]).cone(Vec3::ZERO, 8.4 * Vec3::Y, [0.13, 0.09], 12);
    for y in [7.1, 7.9] {
        shape.paint([0.2, 0.15, 0.1]).block([-0.95, y - 0.05, 0.08], [0.95, y + 0.05, 0.16]);
        for x in [-0.85, -0.4, 0.4, 0.85] {
            let top = vec3(x, y + 0.17, 0.12);
            shape.paint(WHITE).rod([x, y, 0.12], top, 0.035);
            shape.paint(IRON).wire(20, 0.011, cable(top, top - span * Vec3::Z, 0.55));
        }
    }
    shape.wire(8, 0.025, cable(vec3(0.0, 5.4, 0.0), vec3(1.9, 6.1, 0.0), -0.3));
    shape.paint(WHITE).block([1.8, 6.02, -0.13], [2.4, 6.14, 0.13]);
    shape
}

pub fn bench() -> Shape {
    let mut shape = Shape::default();
    shape.paint([0.36, 0.19, 0.08]);
    for slat in 0..5 {
        let step = 0.095 * slat as f32;
        shape
            .block([step, 0.43, -0.85], [step + 0.065, 0.46, 0.85])
            .block([-0.05, 0.52 + step, -0.85], [-0.02, 0.58 + step, 0.85]);
    }
    shape.paint(IRON);
    for z in [-0.7, 0.7] {
        shape.rod([-0.06, 0.0, z], [-0.06, 0.97, z], 0.018).rod(
            [0.42, 0.0, z],
            [0.42, 0.65, z],
            0.018,
        );
        shape.rod([-0.06, 0.41, z], [0.42, 0.41, z], 0.018).rod(
            [-0.06, 0.65, z],
            [0.44, 0.65, z],
            0.018,
        );
    }
    shape
}

/// A terraced house twelve metres wide, with balconies, whose front faces +X at x = 0.
pub fn house(dice: &mut Dice, wall: [f32; 3]) -> Shape {
    let mut shape = Shape::default();
    let floors = dice.pick(&[2, 3, 3, 4]);
    let top = 3.2 * floors as f32 + 0.5;
    shape
        .paint(wall)
        .block([-10.0, 0.0, -6.0], [0.0, top, 6.0])
        .block([-4.0, top, 2.0], [-3.0, top + 1.6, 3.6]);
    shape.paint(WHITE).block([-10.2, top, -6.1], [0.45, top + 0.25, 6.1]);
    shape.paint(IRON).rod([-2.0, top, -3.0], [-2.0, top + 3.0, -3.0], 0.02);
    for y in [2.3, 2.6, 2.9] {
        shape.rod([-2.0, top + y, -3.5], [-2.0, top + y, -2.5], 0.012);
    }
    for (floor, bay) in (0..floors).flat_map(|floor| (0..4).map(move |bay| (floor, bay))) {
        let (y, z) = (3.2 * floor as f32 + 0.9, 2.8 * bay as f32 - 4.2);
        shape.paint(GLASS).block([0.0, y, z - 0.6], [0.03, y + 1.8, z + 0.6]).paint(WHITE);
        shape
            .block([0.0, y - 0.1, z - 0.75], [0.16, y, z + 0.75])
            .block([0.0, y + 1.8, z - 0.75], [0.2, y + 1.95, z + 0.75]);
        shape
            .block([0.0, y, z - 0.03], [0.07, y + 1.8, z + 0.03])
            .block([0.0, y + 1.2, z - 0.6], [0.07, y + 1.25, z + 0.6]);
        if floor > 0 && (bay == 1 || bay == 2) {
            shape.block([0.0, y - 0.62, z - 1.1], [0.9, y - 0.5, z + 1.1]).paint(IRON);
            shape.rod([0.86, y + 0.45, z - 1.08], [0.86, y + 0.45, z + 1.08], 0.02);
            for bar in 0..=18 {
                let z = z - 1.08 + 0.12 * bar as f32;
                shape.cone(vec3(0.86, y - 0.5, z), vec3(0.86, y + 0.45, z), [0.01; 2], 4);
            }
        }
    }
    shape
}

/// A high-rise that steps back as it climbs, with a ledge at each floor.
pub fn tower(dice: &mut Dice) -> Shape {
    let mut shape = Shape::default();
    let wall =
        dice.pick(&[[0.6, 0.56, 0.5], [0.45, 0.47, 0.52], [0.5, 0.36, 0.28], [0.7, 0.7, 0.68]]);
    let (mut half, mut y) = (vec3(dice.between(14.0, 24.0), 0.0, dice.between(14.0, 24.0)), 0.0);
    for _ in 0..3 {
        let (base, floors) = (y, dice.between(6.0, 16.0) as u32);
        for _ in 0..floors {
            y += 4.0;
            shape.paint(wall).block(Vec3::Y * (y - 1.7) - half, Vec3::Y * y + half);
        }
        let core = half - vec3(0.6, 0.0, 0.6);
        shape.paint([0.1, 0.15, 0.22]).block(Vec3::Y * base - core, Vec3::Y * (y - 0.1) + core);
        half *= dice.between(0.6, 0.9);
    }
    shape.paint(WHITE).cone(Vec3::Y * y, Vec3::Y * (y + dice.between(8.0, 35.0)), [0.8, 0.15], 6);
    shape
}

/// A car that points along Z.
pub fn car(color: [f32; 3]) -> Shape {
    let mut shape = Shape::default();
    shape
        .paint(color)
        .block([-0.85, 0.3, -2.1], [0.85, 0.88, 2.1])
        .block([-0.78, 1.36, -1.15], [0.78, 1.43, 0.95]);
    shape.paint(GLASS).block([-0.74, 0.88, -1.1], [0.74, 1.36, 0.9]);
    for (x, z) in [(-0.78, -1.3), (0.78, -1.3), (-0.78, 1.3), (0.78, 1.3)] {
        let (inner, outer) = (vec3(x * 0.85, 0.33, z), vec3(x * 1.14, 0.33, z));
        shape.paint([0.02; 3]).cone(inner, outer, [0.33; 2], 16).cone(
            outer,
            outer * vec3(1.02, 1.0, 1.0),
            [0.33, 0.0],
            16,
        );
    }
    shape
}

/// Adds a pole with a skinned flag that flies toward +X.
pub fn raise_flag(scene: &mut Scene, foot: DVec3, height: f32, color: [f32; 3], phase: f64) {
    const JOINTS: usize = 6;
    const LINK: f32 = 0.4;
    let pole = Shape::of(|shape| {
        shape.paint(WHITE).rod(Vec3::ZERO, Vec3::Y * height, 0.035).ball(Vec3::Y * height, 0.07, 6)
    });
    let mut parent = scene.add(pole, Transform::at(foot));

    let mut joints = Vec::new();
    for joint in 0..JOINTS {
        let offset = if joint == 0 { Vec3::Y * (height - 0.8) } else { Vec3::X * LINK };
        parent = scene.add_node(Some(parent), Transform::at(offset.as_dvec3()));
        let wave = |t: f64| {
            DQuat::from_rotation_y(0.45 * (20.0 * TAU * t - 1.1 * joint as f64 + phase).sin())
        };
        scene.nodes[parent].transform.rotation = wave(0.0);
        scene.animate(parent, Property::Rotation, LOOP, 240, |t| wave(t).to_array());
        joints.push((
            parent,
            DAffine3::from_translation(DVec3::NEG_X * f64::from(LINK) * joint as f64),
        ));
    }
    let length = LINK * JOINTS as f32;
    let mut cloth = Shape::of(|shape| {
        shape
            .paint(color)
            .sheet(24, 6, |uv| (vec3(uv.x * length, (uv.y - 0.5) * (1.4 - uv.x), 0.0), Vec3::Z))
    });
    let blend = |position: &Vec3| {
        let along = (position.x / LINK - 0.5).clamp(0.0, JOINTS as f32 - 1.001);
        Influences {
            joints: [along as u16, along as u16 + 1, 0, 0],
            weights: [1.0 - along.fract(), along.fract(), 0.0, 0.0],
        }
    };
    cloth.rig().influences = cloth.positions().iter().map(blend).collect();
    let deformer = Some(Deformer { node: parent, skin: Some(scene.skins.len()) });
    scene.skins.push(Skin { joints });
    let cloth = scene.add_surface(Surface { deformer, ..cloth.into() });
    scene.attach(cloth, parent);
}
