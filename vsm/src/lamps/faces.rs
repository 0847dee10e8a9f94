//! The perspective maps of a point or a spot light.

use glam::{DMat3, DVec3, IVec2, Vec3};
use vsm_compute::geometry::{Camera, split_position};
use vsm_shaders::{
    constants::{CUBE_FACES, NONE},
    types::{LampMap, Level, Rect, View},
};

use crate::{Lamp, LocalLight};

/// A spot that is wider than this, in radians from its axis, gets a cube. On one plane its texels
/// would crowd toward the rim without limit.
const WIDEST_SINGLE_FACE: f64 = 0.9;

/// How a light's surroundings are cut into faces.
#[derive(Clone, Copy)]
pub struct Faces {
    light: LocalLight,
    pub count: u32,
    /// The tangent of the angle from a face's axis to the middle of its side.
    pub tangent: f64,
}

impl Faces {
    pub fn of(light: LocalLight) -> Self {
        match light.spot.filter(|spot| spot.angle <= WIDEST_SINGLE_FACE) {
            Some(spot) => Self { light, count: 1, tangent: spot.angle.tan().max(1e-3) },
            None => Self { light, count: CUBE_FACES, tangent: 1.0 },
        }
    }

    pub fn is_soft(&self) -> bool {
        self.light.radius > 0.0
    }

    /// As the shaders' `in_lamp_view` turns vectors.
    fn face_from_world(&self, face: u32) -> DMat3 {
        if self.count == 1 {
            return Lamp::Local(self.light).lamp_from_world();
        }
        let axis = |step: u32| DVec3::AXES[(face / 2 + step) as usize % 3];
        DMat3::from_cols(axis(1), axis(2), if face.is_multiple_of(2) { axis(0) } else { -axis(0) })
            .transpose()
    }

    /// The least that a point within a face can have for its distance from the eye over its
    /// distance from the light. The finest mip that the face needs follows from it.
    pub fn least_distance_ratio(&self, face: u32, camera: &Camera) -> f64 {
        if let Some(distance) = camera.fixed_distance() {
            return distance / self.light.range;
        }
        let offset = self.face_from_world(face) * (camera.eye - self.light.position);
        let toward = offset.normalize_or_zero();
        let beside = (toward.x.abs().max(toward.y.abs()) - self.tangent * toward.z)
            / self.tangent.hypot(1.0);
        beside.max(offset.length() / self.light.range - 1.0).max(0.0)
    }

    /// A face's map, with as yet no table or window. It has `size` texels on a side from `corner`
    /// on, of which `margin` on each side look past the face.
    pub fn map(&self, face: u32, corner: IVec2, size: u32, margin: f64) -> (View, Level) {
        let (anchor_high, anchor_low) = split_position(self.light.position);
        let [x, y, z] = [0, 1, 2].map(|row| self.face_from_world(face).row(row).as_vec3());
        let (center, focal) =
            (corner.as_vec2() + 0.5 * size as f32 - 0.5, self.focal(size, margin));
        let clip = Rect { low: corner, high: corner + size as i32 - 1 };
        (
            View {
                x,
                y,
                z,
                anchor_high,
                anchor_low,
                center,
                clip,
                focal,
                range: 1.001 * self.light.range as f32,
                siblings: 1,
                skipped: (!self.light.channels).into(),
                ..Default::default()
            },
            Level {
                eye: Vec3::from((center, 0.0)),
                texels_per_unit: focal,
                coarser: NONE,
                ..Default::default()
            },
        )
    }

    pub fn focal(&self, size: u32, margin: f64) -> f32 {
        ((0.5 * f64::from(size) - margin) / self.tangent) as f32
    }

    /// With no mips yet.
    pub fn lamp_map(&self, first_view: u32) -> LampMap {
        let mut map =
            LampMap { first_view, is_cube: (self.count > 1).into(), ..Default::default() };
        (map.ring.scale, map.ring.count) = (1.0, 1);
        map
    }
}

/// The greatest height of the scene toward a sun, from the eye.
pub fn top_toward(sun: crate::Sun, frame: &crate::Frame) -> f32 {
    let corners = frame.scene.bounds().or_unit().corners();
    corners
        .into_iter()
        .map(|corner| sun.direction().dot(corner - frame.camera.eye))
        .fold(f64::MIN, f64::max) as f32
}
