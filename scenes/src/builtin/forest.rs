//! A wood seen from within, where every tree sways: cut-out leaves many layers deep, none of which
//! can stay cached while the animation plays.

use std::f64::consts::TAU;

use glam::{DAffine3, dvec3, vec3};

use super::{
    Dice, standing,
    trees::{GREENS, Tree, twig_texture},
};
use crate::{Scene, Shape};

/// Trees along each side of the wood, and the distance between them.
const ROWS: i32 = 48;
const SPACING: f64 = 5.5;

pub fn forest() -> Scene {
    let (mut scene, mut dice) = (Scene::default(), Dice::new(11));
    scene.stage(dvec3(0.0, 2.2, 60.0), dvec3(0.5, 2.0, 40.0), 60.0, dvec3(-0.45, 0.8, 0.3));
    scene.add(
        Shape::of(|shape| shape.paint(vec3(0.3, 0.27, 0.12)).ground(400.0)),
        DAffine3::IDENTITY,
    );
    let twig = twig_texture();
    let kinds: [_; 6] = std::array::from_fn(|kind| {
        Tree::grow(&mut scene, &mut dice, &twig, GREENS[kind % 3], true)
    });
    for cell in 0..ROWS * ROWS {
        let mut near = |index: i32| SPACING * (f64::from(index - ROWS / 2) + dice.wide(0.0, 1.0));
        let (x, z) = (near(cell % ROWS), near(cell / ROWS));
        // A path stays open down the middle.
        let x = x + 2.0 * x.signum();
        dice.pick(&kinds)
            .plant(&mut scene, standing(x, z, dice.wide(0.0, TAU), dice.wide(0.8, 1.5)));
        let sapling = standing(
            x + dice.wide(0.0, 3.0) * x.signum(),
            z + 2.5,
            dice.wide(0.0, TAU),
            dice.wide(0.2, 0.45),
        );
        dice.pick(&kinds).plant(&mut scene, sapling);
    }
    scene
}
