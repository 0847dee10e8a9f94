//! The camera.

use glam::{DMat4, DQuat, DVec2, DVec3, DVec4, UVec2, dcamera::rh};

use super::{DepthOrder, Lens};
use crate::{Error, Result};

/// A camera. It looks along its own -Z.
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
    /// The host's own projection, in place of the one that `fov_y` and `near` give: a centred
    /// perspective with reversed depth and no far plane.
    pub lens: Option<Lens>,
    /// The size of its image, if that fills only the top left of the frame's textures.
    pub viewport: Option<UVec2>,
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
        Self::new(eye, rh::view::look_to_quat(forward, up).inverse(), fov_y, near)
    }

    /// A centred perspective with reversed depth and no far plane.
    pub fn new(eye: DVec3, world_from_view: DQuat, fov_y: f64, near: f64) -> Result<Self> {
        let camera = Self { eye, world_from_view, fov_y, near, lens: None, viewport: None };
        camera.validate().map(|()| camera)
    }

    /// The same place and direction, with a parallel view that is `height` high and as wide as the
    /// image's shape makes it. It sees from the plane through its eye to a distance of `far`.
    pub fn orthographic(self, height: f64, far: f64) -> Result<Self> {
        Error::require(
            [height, far].iter().all(|length| *length > 0.0 && length.is_normal()),
            "an orthographic view's height and far distance must be finite and above 0",
        )?;
        Ok(self.with_orthographic_lens(Lens::orthographic(height, far)))
    }

    /// An orthographic view stands in for a perspective from as far away as it is high.
    fn with_orthographic_lens(self, lens: Lens) -> Self {
        Self { fov_y: 2.0 * 0.5_f64.atan(), near: 1e-9 * lens.spans().y, lens: Some(lens), ..self }
    }

    /// The camera that an engine's own matrices describe, with any jitter in them. Either
    /// handedness and any up axis will do. Clip space is wgpu's, with depth from 0 to 1.
    ///
    /// An orthographic camera's `eye` is the middle of its near plane.
    ///
    /// ```
    /// use vsm_compute::geometry::{Camera, DepthOrder};
    /// use glam::{DVec3, dcamera::lh, dvec3};
    ///
    /// let view = lh::view::look_at_mat4(dvec3(4.0, 0.0, 3.0), DVec3::ZERO, DVec3::Z);
    /// let projection = lh::proj::directx::perspective(1.0, 1.5, 0.1, 500.0);
    /// let camera = Camera::from_matrices(view, projection, DepthOrder::Standard)?;
    /// assert!(camera.forward().abs_diff_eq(dvec3(-0.8, 0.0, -0.6), 1e-9));
    /// # Ok::<(), vsm_compute::Error>(())
    /// ```
    pub fn from_matrices(
        view_from_world: DMat4,
        clip_from_view: DMat4,
        depth: DepthOrder,
    ) -> Result<Self> {
        let is_invertible = |matrix: DMat4| matrix.is_finite() && matrix.determinant().is_normal();
        Error::require(
            is_invertible(view_from_world) && is_invertible(clip_from_view),
            "the camera's matrices must be finite and invertible",
        )?;
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_view.row(row));
        let z = if depth == DepthOrder::Standard { w - z } else { z };
        let is_flat = |row: DVec4| row.x == 0.0 && row.y == 0.0;
        let is_orthographic = w.z == 0.0;
        Error::require(
            is_flat(z)
                && is_flat(w)
                && (w.w == 0.0 || (is_orthographic && x.z == 0.0 && y.z == 0.0)),
            "the projection must be a perspective or an orthographic one, and not oblique",
        )?;
        Error::require(
            is_orthographic || z.w > 0.0,
            "the projection's depth runs the other way than its `DepthOrder` says",
        )?;
        let reversed = DMat4::from_cols(x, y, z, w).transpose();
        let world_from_host = view_from_world.inverse();
        let on_near_plane = reversed.inverse().project_point3(DVec3::Z);
        let (eye, ahead) = match is_orthographic {
            true => (on_near_plane, -z.z.signum()),
            false => (DVec3::ZERO, w.z.signum()),
        };
        let back = world_from_host.transform_vector3(-ahead * DVec3::Z).normalize();
        let right = world_from_host.transform_vector3(DVec3::Y).cross(back).normalize();
        let world_from_view = DQuat::from_rotation_axes(right, back.cross(right), back).normalize();

        // Both frames look along their Z, so all else in the last row is rounding.
        let mut host_from_view =
            glam::DMat3::from_mat4(view_from_world) * glam::DMat3::from_quat(world_from_view);
        (host_from_view.x_axis.z, host_from_view.y_axis.z) = (0.0, 0.0);
        let clip_from_view = reversed * DMat4::from_mat3_translation(host_from_view, eye);
        let lens = Lens { clip_from_view, depth, fitted_height: None };
        let perspective = Self {
            eye: world_from_host.transform_point3(eye),
            world_from_view,
            fov_y: 2.0 * (0.5 * lens.spans().y).atan(),
            near: (on_near_plane.z / host_from_view.z_axis.z).abs(),
            lens: Some(lens),
            viewport: None,
        };
        let camera =
            if is_orthographic { perspective.with_orthographic_lens(lens) } else { perspective };
        camera.validate().map(|()| camera)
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

    /// Which way its depth runs.
    pub fn depth_order(&self) -> DepthOrder {
        self.lens.map_or(DepthOrder::Reversed, |lens| lens.depth)
    }

    /// For an orthographic camera, the height of its view. All that it sees counts as that far away.
    pub fn fixed_distance(&self) -> Option<f64> {
        let lens = self.lens.filter(Lens::is_orthographic)?;
        Some(lens.fitted_height.unwrap_or_else(|| lens.spans().y))
    }

    fn lens_for(&self, size: UVec2) -> Option<Lens> {
        self.lens.map(|lens| lens.fitted_to(size))
    }

    /// How far the image reaches from the axis, at a distance of one.
    pub fn half_extent(&self, size: UVec2) -> DVec2 {
        match self.lens_for(size) {
            Some(lens) => lens.half_extent() / self.fixed_distance().unwrap_or(1.0),
            None => size.as_dvec2() * 0.5 * self.footprint(size),
        }
    }

    /// The size of a pixel at a distance of one.
    pub fn footprint(&self, size: UVec2) -> f64 {
        let Some(lens) = self.lens_for(size) else {
            return 2.0 * (0.5 * self.fov_y).tan() / f64::from(size.y);
        };
        let exact =
            (lens.spans() / size.as_dvec2()).min_element() / self.fixed_distance().unwrap_or(1.0);
        // Jitter and turning stir its last bits, which would look like a zoom.
        f64::from(exact as f32)
    }

    /// Projects world positions that count from the eye, so that `f32` holds them well. Depth is
    /// reversed, whatever the [`Self::depth_order`].
    pub fn clip_from_relative(&self, size: UVec2) -> DMat4 {
        let aspect = f64::from(size.x) / f64::from(size.y);
        let own = || rh::proj::directx::perspective_infinite_reverse(self.fov_y, aspect, self.near);
        self.lens_for(size).map_or_else(own, |lens| lens.clip_from_view)
            * DMat4::from_quat(self.world_from_view.inverse())
    }

    /// The unit direction through a point of the image, in pixels from its top left corner.
    pub fn direction_through(&self, point: DVec2, size: UVec2) -> DVec3 {
        self.ray_through(point, size).1
    }

    /// The same, after the point from which that ray starts.
    pub fn ray_through(&self, point: DVec2, size: UVec2) -> (DVec3, DVec3) {
        let offset = (point - 0.5 * size.as_dvec2()) * self.footprint(size);
        let own = (DVec3::ZERO, DVec3::new(offset.x, -offset.y, -1.0).normalize());
        let (origin, direction) =
            self.lens_for(size).map_or(own, |lens| lens.ray_through(point, size));
        (self.eye + self.world_from_view * origin, self.world_from_view * direction)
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
    fn an_orthographic_view_is_as_wide_as_its_image_makes_it() {
        let camera = Camera::looking_at(DVec3::Z, DVec3::ZERO, 1.0, 0.1).unwrap();
        let (camera, size) = (camera.orthographic(4.0, 10.0).unwrap(), uvec2(300, 100));
        let (origin, direction) = camera.ray_through(dvec2(300.0, 0.0), size);
        assert_abs_diff_eq!(origin, dvec3(6.0, 2.0, 1.0), epsilon = 1e-12);
        let ndc = camera.clip_from_relative(size).project_point3(origin - camera.eye + direction);
        assert_abs_diff_eq!(ndc, dvec3(1.0, 1.0, 0.9), epsilon = 1e-12);
    }

    #[test]
    fn looking_straight_down_has_north_on_top() {
        let camera = Camera::looking_at(DVec3::Y, DVec3::ZERO, 1.0, 0.1).unwrap();
        assert_abs_diff_eq!(camera.world_from_view * DVec3::Y, DVec3::NEG_Z, epsilon = 1e-12);
    }
}
