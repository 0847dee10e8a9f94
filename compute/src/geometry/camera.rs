//! The camera.

use glam::{DMat4, DQuat, DVec2, DVec3, UVec2, dcamera::rh};

use crate::{Error, Result};

/// A perspective camera with reversed depth and no far plane. It looks along its own -Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it stands.
    pub eye: DVec3,
    /// How it is turned.
    pub world_from_view: DQuat,
    /// The vertical field of view, in radians.
    pub fov_y: f64,
    /// The distance to the near plane.
    pub near: f64,
}

impl Camera {
    /// An upright camera, with Y up. Looking straight down, the top of its image is toward -Z.
    pub fn looking_at(eye: DVec3, target: DVec3, fov_y: f64, near: f64) -> Result<Self> {
        Error::require(
            eye.is_finite() && target.is_finite(),
            "the eye and the target must be finite",
        )?;
        let forward = (target - eye).try_normalize();
        let forward = forward.ok_or_else(|| {
            Error::Invalid("the eye is at its target, so it has no direction".into())
        })?;
        let is_vertical = forward.cross(DVec3::Y).length() < 1e-9;
        let up = if is_vertical { DVec3::Z * forward.y.signum() } else { DVec3::Y };
        let camera = Self {
            eye,
            world_from_view: rh::view::look_to_quat(forward, up).inverse(),
            fov_y,
            near,
        };
        camera.validate()?;
        Ok(camera)
    }

    /// Fails if no image can be made with it.
    pub fn validate(&self) -> Result<()> {
        let fov_is_sane = self.fov_y > 0.0 && self.fov_y < std::f64::consts::PI;
        Error::require(fov_is_sane, "the field of view must be above 0 and below 180 degrees")?;
        Error::require(
            self.near > 0.0 && self.near.is_finite(),
            "the near plane must be at a distance above 0",
        )?;
        Error::require(
            self.eye.is_finite() && self.world_from_view.is_finite(),
            "the camera must be finite",
        )
    }

    /// The direction in which it looks.
    pub fn forward(&self) -> DVec3 {
        self.world_from_view * DVec3::NEG_Z
    }

    /// Half of the image's width and height, at a depth of one.
    pub fn half_extent(&self, size: UVec2) -> DVec2 {
        size.as_dvec2() * 0.5 * self.footprint(size)
    }

    /// The size of a pixel at a distance of one.
    pub fn footprint(&self, size: UVec2) -> f64 {
        2.0 * (0.5 * self.fov_y).tan() / f64::from(size.y)
    }

    /// Projects world positions that count from the eye, so that `f32` holds them well.
    pub fn clip_from_relative(&self, size: UVec2) -> DMat4 {
        let aspect = f64::from(size.x) / f64::from(size.y);
        rh::proj::directx::perspective_infinite_reverse(self.fov_y, aspect, self.near)
            * DMat4::from_quat(self.world_from_view.inverse())
    }

    /// The unit direction through a point of the image, in pixels from its top left corner.
    pub fn direction_through(&self, point: DVec2, size: UVec2) -> DVec3 {
        let offset = (point - 0.5 * size.as_dvec2()) * self.footprint(size);
        (self.world_from_view * DVec3::new(offset.x, -offset.y, -1.0)).normalize()
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use glam::{dvec2, dvec3, uvec2};

    use super::*;

    #[test]
    fn a_pixels_direction_projects_back_onto_it() {
        let camera =
            Camera::looking_at(dvec3(1.0, 2.0, 3.0), dvec3(-4.0, 0.0, 1.0), 1.0, 0.1).unwrap();
        let size = uvec2(200, 100);
        let direction = camera.direction_through(dvec2(150.0, 25.0), size);
        let ndc = camera.clip_from_relative(size).project_point3(direction * 7.0);
        assert_abs_diff_eq!(ndc.truncate(), dvec2(0.5, 0.5), epsilon = 1e-12);
    }

    #[test]
    fn looking_straight_down_has_north_on_top() {
        let camera = Camera::looking_at(DVec3::Y, DVec3::ZERO, 1.0, 0.1).unwrap();
        assert_abs_diff_eq!(camera.world_from_view * DVec3::Y, DVec3::NEG_Z, epsilon = 1e-12);
    }
}
