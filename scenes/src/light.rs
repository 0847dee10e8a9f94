//! A scene's lights.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use glam::Vec3;

/// A light. It shines along its node's -Z.
#[derive(Clone, Copy, Debug)]
pub struct Light {
    /// The node that carries it.
    pub node: usize,
    /// Its shape.
    pub kind: LightKind,
    /// Its linear colour.
    pub color: Vec3,
    /// In candela, or in lux for a sun.
    pub intensity: f64,
    /// How far it reaches. Without one, its light has no end.
    pub range: Option<f64>,
    /// For a spot, the angles from its axis at which it starts to fade and at which it ends.
    pub cone: [f64; 2],
}

impl Light {
    /// A white light with glTF's defaults.
    pub fn new(node: usize, kind: LightKind) -> Self {
        Self { node, kind, color: Vec3::ONE, intensity: 1.0, range: None, cone: [0.0, PI / 4.0] }
    }

    /// Whether it gives any light. One that does not is as good as absent.
    pub fn shines(&self) -> bool {
        let is_shut = self.kind == LightKind::Spot && self.cone[1] == 0.0;
        self.intensity > 0.0 && self.color.max_element() > 0.0 && !is_shut
    }

    /// Fails, naming the value, if one makes no sense.
    pub fn validate(&self) -> Result<()> {
        let Self { intensity, color, range, cone, .. } = *self;
        ensure!(
            intensity.is_finite() && intensity >= 0.0,
            "a light's intensity must be finite and not negative, but is {intensity:?}"
        );
        ensure!(
            color.is_finite() && color.min_element() >= 0.0,
            "a light's color must be finite and not negative, but is {color}"
        );
        if let Some(range) = range {
            ensure!(
                range.is_finite() && range > 0.0,
                "a light's range must be finite and above 0, or left out for no limit, but is {range:?}"
            );
        }
        let [inner, outer] = cone;
        ensure!(
            inner.is_finite()
                && inner >= 0.0
                && (0.0..=PI).contains(&outer)
                && (outer > 0.0 || self.kind != LightKind::Spot),
            "a light's cone angles must not be negative, and the outer one above 0 \
             and up to 180 degrees, but are {:?}",
            cone.map(|angle| angle.to_degrees() as f32)
        );
        Ok(())
    }
}

/// The shapes of lights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LightKind {
    /// A sun.
    #[serde(alias = "sun")]
    Directional,
    /// Shines all around.
    Point,
    /// Shines in a cone.
    Spot,
}
