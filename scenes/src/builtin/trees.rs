//! Trees with cut-out leaves, which a morph target bends in the wind.

use std::{f64::consts::TAU, sync::Arc};

use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use image::RgbaImage;
use vsm_compute::geometry::Wrap;

use super::{Dice, LOOP};
use crate::{Deformer, Material, Property, Scene, Shape, Surface, Texture, Transform};

pub const GREENS: [Vec3; 3] =
    [vec3(0.16, 0.3, 0.05), vec3(0.26, 0.34, 0.05), vec3(0.11, 0.24, 0.06)];

/// A kind of tree, as surfaces of a scene.
#[derive(Clone, Copy)]
pub struct Tree {
    pub wood: usize,
    pub leaves: usize,
}

impl Tree {
    /// Grows a tree about nine metres tall. All trees of one kind sway together, if at all.
    pub fn grow(
        scene: &mut Scene,
        dice: &mut Dice,
        twig: &Arc<Texture>,
        tint: Vec3,
        sways: bool,
    ) -> Self {
        let (mut wood, mut leaves) = (Shape::default(), Shape::default());
        wood.paint([0.16, 0.11, 0.07]);
        let mut limbs = vec![(Vec3::ZERO, Vec3::Y, 3.0, 0.19, 0)];
        while let Some((from, direction, length, radius, depth)) = limbs.pop() {
            let to = from + direction * length;
            wood.cone(from, to, [radius, 0.66 * radius], if depth < 2 { 12 } else { 5 });
            for _ in 0..if depth < 4 { 3 } else { 0 } {
                let onward = (direction + 0.8 * dice.direction() + 0.12 * Vec3::Y).normalize();
                limbs.push((
                    to - 0.03 * direction,
                    onward,
                    length * dice.between(0.6, 0.8),
                    0.62 * radius,
                    depth + 1,
                ));
            }
            for _ in 0..if depth > 2 { 5 } else { 0 } {
                let along =
                    (direction * 0.6 + dice.direction()).normalize() * dice.between(0.3, 0.45);
                let across = along.cross(Vec3::Y + dice.direction()).normalize() * along.length();
                leaves.paint(tint * dice.between(0.7, 1.3));
                leaves.quad(from.lerp(to, dice.between(0.3, 1.0)) + along, across, -along);
            }
        }

        let deformer = sways.then(|| {
            let (node, phase) = (scene.add_node(None, Transform::default()), dice.wide(0.0, TAU));
            scene.animate(node, Property::Weights, LOOP, 192, |t| {
                [(6.0 * TAU * t + phase).sin(), (17.0 * TAU * t).sin()]
            });
            Deformer { node, skin: None }
        });
        let mut finish = |mut shape: Shape, material, flutter: f32| {
            if sways {
                let bend = |p: &Vec3| vec3(0.003, 0.0, 0.001) * p.y * p.y;
                let shiver = |p: &Vec3| Vec3::Y * flutter * (3.0 * p.x + 2.0 * p.z).sin();
                shape.rig().morph_targets = vec![
                    shape.positions().iter().map(bend).collect(),
                    shape.positions().iter().map(shiver).collect(),
                ];
            }
            scene.add_surface(Surface { deformer, ..shape.with_material(material) })
        };
        let foliage =
            Material { base_color: Vec4::ONE, texture: Some(twig.clone()), cutoff: Some(0.5) };
        Self {
            wood: finish(wood, Material::plain(Vec3::ONE), 0.0),
            leaves: finish(leaves, foliage, 0.04),
        }
    }

    pub fn plant(self, scene: &mut Scene, transform: impl Into<Transform>) {
        let node = scene.place(self.wood, transform);
        scene.attach(self.leaves, node);
    }
}

/// A stem with pairs of pointed leaves, growing up from the image's lower edge.
pub fn twig_texture() -> Arc<Texture> {
    const SIZE: u32 = 256;
    let mut leaves = vec![(vec2(0.5, 0.3), Vec2::NEG_Y)];
    for (step, lean) in [0.45, 0.25, 0.1, -0.1].into_iter().enumerate() {
        let root = vec2(0.5, 0.36 + 0.17 * step as f32);
        leaves.extend([-1.0, 1.0].map(|side| (root, vec2(side, -lean - 0.25).normalize())));
    }
    let texel = |x: u32, y: u32| {
        let point = (vec2(x as f32, y as f32) + 0.5) / SIZE as f32;
        let inside_leaf = |&(root, direction): &(Vec2, Vec2)| {
            let along =
                (point - root).dot(direction) / if direction.x == 0.0 { 0.29 } else { 0.42 };
            0.25 * along * (1.0 - along) - (point - root).perp_dot(direction).abs()
        };
        let inside_stem = (0.007 - (point.x - 0.5).abs()).min(point.y - 0.25);
        let inside = leaves.iter().map(inside_leaf).fold(inside_stem, f32::max);
        let shade = (235.0 - 500.0 * inside.max(0.0)) as u8;
        [shade, shade, shade, (127.5 + 255.0 * inside * SIZE as f32) as u8].into()
    };
    Texture::new(RgbaImage::from_fn(SIZE, SIZE, texel), [Wrap::Clamp; 2])
}
