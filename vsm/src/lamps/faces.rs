//! The perspective maps of a point or a spot light.

use glam::{DMat3, DVec3, IVec2, Vec3};
use vsm_compute::geometry::{Bounds, Camera, split_position};
use vsm_shaders::{
    constants::{CUBE_FACES, NONE},
    types::{LampMap, Level, Rect, View},
};

use crate::{Frame, LocalLight, Spot, Sun, light::basis_toward};

/// A spot that is wider than this, in radians from its axis, gets a cube. On one plane its texels
/// would crowd toward the rim without limit.
const WIDEST_SINGLE_FACE: f64 = 0.9;

/// The same for a spot with a size. What is near it hides it from well outside its cone.
const WIDEST_SOFT_FACE: f64 = 0.3;

/// A light from which the whole scene lies within this angle, in radians, gets one face around it.
const WIDEST_AIMED_FACE: f64 = 0.25;

/// How a light's surroundings are cut into faces.
#[derive(Clone, Copy, PartialEq)]
pub struct Faces {
    light: LocalLight,
    pub count: u32,
    /// The tangent of the angle from a face's axis to the middle of its side.
    pub tangent: f64,
    /// The axis of a single face.
    axis: DVec3,
}

/// The cone from a far light around the scene. It moves in steps, so that most changes of the
/// scene's box keep the cache.
fn aimed_at(scene: Bounds, light: LocalLight) -> Option<Spot> {
    let (direction, distance) = (scene.center() - light.position).normalize_and_length();
    let angle = (1.25 * 0.5 * scene.diagonal() / distance).max(1e-7).log2().ceil().exp2();
    let step = angle / 8.0;
    (angle <= WIDEST_AIMED_FACE).then(|| Spot { direction: (direction / step).round(), angle })
}

impl Faces {
    pub fn of(light: LocalLight, frame: &Frame) -> Self {
        let widest = if light.radius > 0.0 { WIDEST_SOFT_FACE } else { WIDEST_SINGLE_FACE };
        let own = light.spot.filter(|spot| spot.angle <= widest);
        let own = own.map(|spot| Spot { angle: spot.angle.max(1e-3), ..spot });
        let cones = own.into_iter().chain(aimed_at(frame.scene.bounds().or_unit(), light));
        match cones.min_by(|a, b| a.angle.total_cmp(&b.angle)) {
            Some(cone) => Self {
                light,
                count: 1,
                tangent: cone.angle.tan(),
                axis: cone.direction.normalize(),
            },
            None => Self { light, count: CUBE_FACES, tangent: 1.0, axis: DVec3::Z },
        }
    }

    pub fn is_soft(&self) -> bool {
        self.light.radius > 0.0
    }

    /// As the shaders' `in_lamp_view` turns vectors.
    fn face_from_world(&self, face: u32) -> DMat3 {
        if self.count == 1 {
            return basis_toward(self.axis);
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
                range: 1.001 * self.light.reach() as f32,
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

    /// With no mips yet, so that its coarsest maps serve every pixel.
    pub fn lamp_map(&self, first_view: u32) -> LampMap {
        let is_cube = (self.count > 1).into();
        let mut map =
            LampMap { first_view, is_cube, fallback_focal: f32::MAX, ..Default::default() };
        map.face_from_world = self.face_from_world(0).as_mat3().into();
        map.ring.scale = 1.0;
        map
    }
}

/// A further sun's map, with as yet no levels.
pub fn sun_map(sun: Sun, frame: &Frame, first_view: u32) -> LampMap {
    let heights = frame
        .scene
        .bounds()
        .or_unit()
        .corners()
        .map(|corner| sun.direction().dot(corner - frame.camera.eye));
    LampMap {
        first_view,
        face_from_world: sun.light_from_world().as_mat3().into(),
        top: heights.into_iter().fold(f64::MIN, f64::max) as f32,
        ..Default::default()
    }
}
