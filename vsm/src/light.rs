//! Lights.

use glam::{DMat3, DVec3};
use vsm_compute::{Error, Result};

/// A light at infinity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    direction: DVec3,
    angle: f64,
}

impl Sun {
    /// `toward` points at the sun, and has any length. `angle` is its angular diameter in radians:
    /// zero gives hard shadows.
    pub fn new(toward: DVec3, angle: f64) -> Result<Self> {
        let direction = toward.try_normalize();
        let direction = direction.ok_or_else(|| {
            Error::Invalid("the sun's direction must be finite and not zero".into())
        })?;
        let is_sane = (0.0..=std::f64::consts::FRAC_PI_2).contains(&angle);
        Error::require(is_sane, "the sun's angle must be from 0 to 90 degrees")?;
        Ok(Self { direction, angle })
    }

    /// The unit vector toward it.
    pub fn direction(&self) -> DVec3 {
        self.direction
    }

    /// Its angular diameter in radians.
    pub fn angle(&self) -> f64 {
        self.angle
    }

    /// The tangent of its angular radius: how far a penumbra spreads for each unit of height.
    pub fn spread(&self) -> f64 {
        (0.5 * self.angle).tan()
    }

    /// Turns the world so that +Z points at the sun. X stays level, so the shadows of upright
    /// edges run along rows of texels.
    pub fn light_from_world(&self) -> DMat3 {
        let level = DVec3::Y.cross(self.direction);
        let across = if level.length() > 1e-6 { level } else { self.direction.cross(DVec3::Z) };
        let x = across.normalize();
        DMat3::from_cols(x, self.direction.cross(x), self.direction).transpose()
    }
}
