//! A city of any size, seen from above its roofs out to the horizon. It has no animation.

use std::f64::consts::{FRAC_PI_2, TAU};

use anyhow::{Result, ensure};
use glam::{DAffine3, DVec3, IVec2, dvec3};
use serde::{Deserialize, Serialize};

use super::{
    Dice, props, standing,
    trees::{GREENS, Tree, twig_texture},
};
use crate::{Object, Scene, Shape};

/// From the middle of one street to that of the next.
const BLOCK: f64 = 72.0;
/// From a block's middle to its kerbs, and to the fronts of its houses.
const KERB: f64 = 31.0;
const FRONT: f64 = 24.0;
/// No kind of block has fewer instances.
const LEAST_IN_BLOCK: u32 = 50;

/// Settings of the built-in `city`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CitySettings {
    /// How many instances it has.
    pub size: u32,
}

impl Default for CitySettings {
    fn default() -> Self {
        Self { size: 1_000_000 }
    }
}

impl CitySettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        ensure!(
            (1..=4_000_000).contains(&self.size),
            "city.size must be from 1 to 4000000 instances"
        );
        Ok(())
    }
}

/// The surfaces that blocks are built from.
struct Kit {
    paving: usize,
    lawn: usize,
    houses: [usize; 6],
    towers: [usize; 8],
    trees: [Tree; 3],
    cars: [usize; 5],
    railing: usize,
    pole: usize,
    bench: usize,
}

impl Kit {
    fn new(scene: &mut Scene, dice: &mut Dice) -> Self {
        let (twig, kerb) = (twig_texture(), KERB as f32);
        let slab = |color: [f32; 3], half: f32, top: f32| {
            Shape::of(|shape| shape.paint(color).block([-half, -0.2, -half], [half, top, half]))
        };
        Self {
            paving: scene.add_surface(slab([0.56, 0.52, 0.45], kerb, 0.0)),
            lawn: scene.add_surface(slab([0.13, 0.2, 0.06], FRONT as f32, 0.05)),
            houses: props::WALLS.map(|wall| scene.add_surface(props::house(dice, wall))),
            towers: [(); 8].map(|()| scene.add_surface(props::tower(dice))),
            trees: GREENS.map(|tint| Tree::grow(scene, dice, &twig, tint, false)),
            cars: props::CAR_PAINTS.map(|paint| scene.add_surface(props::car(paint))),
            railing: scene.add_surface(props::railing()),
            pole: scene.add_surface(props::utility_pole(BLOCK as f32 / 2.0)),
            bench: scene.add_surface(props::bench()),
        }
    }

    /// Calls `put` with each surface of a block and its place in it.
    fn build_block(
        &self,
        dice: &mut Dice,
        may_be_tall: bool,
        mut put: impl FnMut(usize, DAffine3),
    ) {
        let kind = dice.wide(0.0, 1.0);
        let (is_park, is_tower) = (kind < 0.08, kind > 0.94 && may_be_tall);
        put(self.paving, DAffine3::IDENTITY);
        if is_tower {
            put(dice.pick(&self.towers), standing(0.0, 0.0, 0.0, dice.wide(0.6, 1.0)));
        } else {
            put(self.lawn, DAffine3::IDENTITY);
        }
        for side in 0..4 {
            let turn = DAffine3::from_rotation_y(FRAC_PI_2 * f64::from(side));
            let mut put = |surface, transform| put(surface, turn * transform);
            let mut plant = |dice: &mut Dice, x, z| {
                let (tree, place) = (
                    dice.pick(&self.trees),
                    standing(x, z, dice.wide(0.0, TAU), dice.wide(0.7, 1.1)),
                );
                put(tree.wood, place);
                put(tree.leaves, place);
            };
            for z in [-15.0, 13.0] {
                plant(dice, KERB - 2.0, z);
            }
            for _ in 0..if is_park { 4 } else { 0 } {
                let (x, z) = (dice.wide(2.0, 20.0), dice.wide(2.0, 20.0));
                plant(dice, x, z);
            }
            for z in [-7.0, 5.2, 17.4].into_iter().filter(|_| !is_park && !is_tower) {
                put(dice.pick(&self.houses), standing(FRONT - dice.wide(0.0, 0.5), z, 0.0, 1.0));
            }
            for z in [-24.0, -17.0, -9.0, 2.0, 9.0, 21.0] {
                let parked = standing(KERB + 1.2, z + dice.wide(0.0, 2.0), 0.0, 1.0);
                put(dice.pick(&self.cars), DAffine3::from_translation(-0.2 * DVec3::Y) * parked);
            }
            for z in [-20.0, -3.0, 8.0] {
                put(self.bench, standing(FRONT + 2.5, z, 0.0, 1.0));
            }
            for z in [-13.2, -16.2] {
                put(self.railing, standing(FRONT + 0.2, z, 0.0, 1.0));
            }
            for z in [-6.0, 30.0].into_iter().filter(|_| side == 0) {
                put(self.pole, standing(KERB - 0.4, z, 0.0, 1.0));
            }
        }
    }
}

pub fn city(settings: CitySettings) -> Scene {
    let (mut scene, mut dice) = (Scene::default(), Dice::new(5));
    scene.stage(dvec3(36.0, 34.0, 60.0), dvec3(10.0, 8.0, -40.0), 60.0, dvec3(-0.75, 0.52, -0.2));
    let kit = Kit::new(&mut scene, &mut dice);
    let ground = scene.add_surface(Shape::of(|shape| shape.paint([0.19, 0.19, 0.2]).ground(1.0)));
    let node = scene.place(ground, DAffine3::IDENTITY);

    // Blocks go up in square rings, so a larger city has a smaller one at its heart.
    let rings = (settings.size / LEAST_IN_BLOCK).isqrt() as i32 / 2 + 1;
    let mut blocks: Vec<_> =
        (-rings..=rings).flat_map(|x| (-rings..=rings).map(move |z| IVec2::new(x, z))).collect();
    blocks.sort_by_key(|block| block.abs().max_element());
    let (size, mut reach) = (settings.size as usize, 0);
    for block in blocks {
        if scene.objects.len() >= size {
            break;
        }
        reach = block.abs().max_element();
        let middle = DAffine3::from_translation(BLOCK * dvec3(block.x.into(), 0.0, block.y.into()));
        kit.build_block(&mut dice, reach > 2, |surface, place| {
            scene.objects.push(Object { surface, node, offset: middle * place });
        });
    }
    scene.objects.truncate(size);
    let width = BLOCK * f64::from(2 * reach + 2);
    scene.objects[0].offset = DAffine3::from_translation(-0.2 * DVec3::Y)
        * DAffine3::from_scale(dvec3(width, 1.0, width));
    scene
}
