//! Any projection but the camera's default perspective.

use glam::{DMat4, DVec2, DVec3, DVec4, UVec2, Vec3Swizzles};

/// Which way a depth texture runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthOrder {
    /// The near plane is at 0, and the texture is cleared to 1.
    Standard,
    /// The near plane is at 1, and the texture is cleared to 0.
    Reversed,
}

/// A perspective or an orthographic projection, which may be jittered or off centre.
/// [`Camera::from_matrices`](super::Camera::from_matrices) and
/// [`Camera::orthographic`](super::Camera::orthographic) make one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// With reversed depth, whichever way the host's runs.
    pub(super) clip_from_view: DMat4,
    pub(super) depth: DepthOrder,
    /// The height of an orthographic view whose width follows the image's shape.
    pub(super) fitted_height: Option<f64>,
}

impl Lens {
    /// A centred orthographic view of square pixels, with reversed depth from the eye to `far`.
    pub(super) fn orthographic(height: f64, far: f64) -> Self {
        let scale = DVec3::new(2.0 / height, 2.0 / height, 1.0 / far);
        Self {
            clip_from_view: DMat4::from_translation(DVec3::Z) * DMat4::from_scale(scale),
            depth: DepthOrder::Reversed,
            fitted_height: Some(height),
        }
    }

    /// As it projects onto an image of this size.
    pub(super) fn fitted_to(mut self, size: UVec2) -> Self {
        if self.fitted_height.is_some() {
            self.clip_from_view.x_axis.x *= f64::from(size.y) / f64::from(size.x);
        }
        self
    }

    pub(super) fn is_orthographic(&self) -> bool {
        self.clip_from_view.z_axis.w == 0.0
    }

    /// Where a point of the image, from -1 to 1, lies across the view at a depth of one.
    fn across(&self, point: DVec2) -> DVec2 {
        let clip = self.clip_from_view * DVec4::new(0.0, 0.0, -1.0, 1.0);
        let from_view = glam::DMat2::from_cols(
            self.clip_from_view.x_axis.truncate().xy(),
            self.clip_from_view.y_axis.truncate().xy(),
        );
        from_view.inverse() * (point * clip.w - clip.truncate().xy())
    }

    /// How far the image reaches from the axis, at a depth of one.
    pub(super) fn half_extent(&self) -> DVec2 {
        let corners = [DVec2::ONE, DVec2::NEG_ONE, DVec2::new(1.0, -1.0), DVec2::new(-1.0, 1.0)];
        corners.map(|corner| self.across(corner).abs()).into_iter().fold(DVec2::ZERO, DVec2::max)
    }

    /// The width and the height of the image, at a depth of one.
    pub(super) fn spans(&self) -> DVec2 {
        DVec2::AXES.map(|axis| self.across(axis).distance(self.across(-axis))).into()
    }

    /// The origin and the unit direction of the ray through a point of the image, in pixels.
    pub(super) fn ray_through(&self, point: DVec2, size: UVec2) -> (DVec3, DVec3) {
        let across = self.across((point / size.as_dvec2() - 0.5) * DVec2::new(2.0, -2.0));
        match self.is_orthographic() {
            true => (across.extend(0.0), DVec3::NEG_Z),
            false => (DVec3::ZERO, across.extend(-1.0).normalize()),
        }
    }
}
