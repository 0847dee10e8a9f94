//! A setup's lights: those of its scene, and those of its settings.

use anyhow::{Context, Result};
use glam::{DVec3, Vec3, dvec3};
use serde::{Deserialize, Serialize};
use vsm::{Lamp, LocalLight, Spot, Sun};
use vsm_render::LitLamp;
use vsm_scenes::{Light, LightKind};

use crate::Setup;

const DEFAULT_TO_SUN: DVec3 = dvec3(-0.5, 0.7, 0.45);
/// A light with no range reaches as far as it gives this many lux.
const FAINTEST: f64 = 0.01;
/// The picture is exposed so that the middle lamp gives this much light, at this share of its range.
const EXPOSURE: (f64, f64) = (0.45, 0.3);
/// The light of a further sun as bright as the brightest.
const SUNLIGHT: f64 = 1.2;

/// A light in the settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LightSettings {
    /// Its shape.
    pub kind: LightKind,
    /// Where a point or a spot light is.
    pub position: [f64; 3],
    /// Where a spot shines, or the direction toward a sun.
    pub direction: Option<[f64; 3]>,
    /// Its linear colour.
    pub color: [f32; 3],
    /// In candela, or in lux for a sun.
    pub intensity: f64,
    /// How far it reaches. By default that follows from its intensity.
    pub range: Option<f64>,
    /// The radius of its source. By default, `light_radius`.
    pub radius: Option<f64>,
    /// The degrees from a spot's axis at which it starts to fade and at which it ends.
    pub cone: [f64; 2],
}

impl Default for LightSettings {
    fn default() -> Self {
        Self {
            kind: LightKind::Point,
            position: [0.0; 3],
            direction: None,
            color: [1.0; 3],
            intensity: 100.0,
            range: None,
            radius: None,
            cone: [35.0, 45.0],
        }
    }
}

/// A light, and where it is in the world.
struct Placed {
    light: Light,
    position: DVec3,
    shines: DVec3,
    radius: f64,
}

impl Setup {
    fn placed_lights(&self) -> impl Iterator<Item = Placed> {
        let radius = self.settings.light_radius;
        let own = self.scene.lights.iter().map(move |&light| {
            let transform = self.playback.world_from_node(light.node);
            Placed {
                light,
                position: transform.translation,
                shines: (-transform.z_axis).normalize_or(DVec3::NEG_Y),
                radius,
            }
        });
        own.chain(self.settings.lights.iter().map(move |given| {
            let &LightSettings { kind, intensity, range, .. } = given;
            let sign = if kind == LightKind::Directional { -1.0 } else { 1.0 };
            Placed {
                light: Light {
                    color: given.color.into(),
                    intensity,
                    range,
                    cone: given.cone.map(f64::to_radians),
                    ..Light::new(0, kind)
                },
                position: given.position.into(),
                shines: given
                    .direction
                    .map_or(DVec3::NEG_Y, |direction| sign * DVec3::from(direction)),
                radius: given.radius.unwrap_or(radius),
            }
        }))
    }

    /// The first sun. There is a default one only if there is no light at all.
    pub(crate) fn sun(&self) -> Result<Option<Sun>> {
        let own = self
            .placed_lights()
            .find(|placed| placed.light.kind == LightKind::Directional)
            .map(|placed| -placed.shines);
        let default = self.placed_lights().next().is_none().then_some(DEFAULT_TO_SUN);
        let toward = self.settings.sun.direction.map(DVec3::from).or(own).or(default);
        // Made even if there is none, so that a bad angle is always refused.
        let sun = Sun::new(toward.unwrap_or(DVec3::Y), self.settings.sun.angle.to_radians())?;
        Ok(toward.map(|_| sun))
    }

    /// All other lights, as the scene now stands.
    pub fn lamps(&self) -> Result<Vec<LitLamp>> {
        let mut lights: Vec<_> = self.placed_lights().collect();
        let (size, is_sun) = (self.bounds.or_unit().diagonal(), |placed: &Placed| {
            placed.light.kind == LightKind::Directional
        });
        let range = |light: &Light| {
            light.range.unwrap_or(
                (light.intensity * f64::from(light.color.max_element()) / FAINTEST)
                    .sqrt()
                    .max(1e-6 * size),
            )
        };
        let brightest_sun = lights
            .iter()
            .filter(|placed| is_sun(placed))
            .map(|placed| placed.light.intensity)
            .fold(1e-9, f64::max);
        let lux = |placed: &Placed| {
            placed.light.intensity / (EXPOSURE.1 * range(&placed.light).min(size)).powi(2)
        };
        let middle = crate::metrics::percentile(
            lights.iter().filter(|placed| !is_sun(placed)).map(lux),
            0.5,
        )
        .max(1e-30);
        lights.iter().position(is_sun).map(|first| lights.remove(first));

        let lit = |&Placed { light, position, shines, radius }: &Placed| -> Result<LitLamp> {
            let spot = (light.kind == LightKind::Spot)
                .then_some(Spot { direction: shines, angle: light.cone[1] });
            let (lamp, strength) = match light.kind {
                LightKind::Directional => (
                    Lamp::Sun(Sun::new(-shines, self.settings.sun.angle.to_radians())?),
                    SUNLIGHT / brightest_sun,
                ),
                _ => (
                    Lamp::Local(LocalLight {
                        radius,
                        spot,
                        ..LocalLight::point(position, range(&light))
                    }),
                    EXPOSURE.0 / (middle * range(&light).powi(2)),
                ),
            };
            lamp.validate()?;
            Ok(LitLamp {
                lamp,
                color: (light.color * (strength * light.intensity) as f32).max(Vec3::ZERO),
                inner_angle: light.cone[0],
            })
        };
        let first = usize::from(self.sun()?.is_some());
        (first..)
            .zip(&lights)
            .map(|(number, placed)| lit(placed).with_context(|| format!("light {number}")))
            .collect()
    }
}
