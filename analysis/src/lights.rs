//! A setup's lights: those of its scene, and those of its settings.

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec3, dvec3};
use serde::{Deserialize, Serialize};
use vsm::{Lamp, LocalLight, Spot, Sun};
use vsm_render::{LitLamp, World};
use vsm_scenes::{Light, LightKind};

use crate::{Setup, camera::validate_point, metrics::percentile};

const DEFAULT_TO_SUN: DVec3 = dvec3(-0.5, 0.7, 0.45);
/// The picture is exposed so that the middle lamp gives this much light, at this share of its domain:
/// its range, or its part of the subject if that is smaller.
const EXPOSURE: (f64, f64) = (0.45, 0.3);
/// The faintest lamps, which together give this share of all light, have no say in that.
const UNMETERED_SHARE: f64 = 0.05;
/// The light of a further sun as bright as the brightest.
const SUNLIGHT: f64 = 1.2;
/// More light than this is just as white, and would overflow in shading.
const MOST_LIGHT: f64 = 1e6;
/// A lamp with no range gets this many times its distance to the scene's far corner, so that its
/// light does not fade within the scene.
const RANGE_PAST_SCENE: f64 = 8.0;
/// No range is more than this many times the distance to the subject's far corner. The light there
/// is too faint to show, and a map's precision follows its range.
const RANGE_PAST_SUBJECT: f64 = 256.0;
/// Every pixel pays for each lamp that reaches it. Of more lamps than this with no range, each ends
/// where it gives less than a thousandth of the picture's light.
const MOST_ENDLESS_LAMPS: usize = 64;
const FAINTEST_LIGHT: f64 = 1e-3 * EXPOSURE.0;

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
    /// How far it reaches. By default, all of the scene.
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

impl LightSettings {
    fn light(&self) -> Light {
        Light {
            color: self.color.into(),
            intensity: self.intensity,
            range: self.range,
            cone: self.cone.map(f64::to_radians),
            ..Light::new(0, self.kind)
        }
    }

    fn validate(&self) -> Result<()> {
        self.light().validate()?;
        validate_point("position", self.position)?;
        validate_direction("direction", self.direction)?;
        if let Some(radius) = self.radius {
            ensure!(
                (0.0..1e15).contains(&radius),
                "radius must be from 0 to 1e15, but is {radius:?}"
            );
        }
        Ok(())
    }
}

/// Scales first, since the squared length of a tiny or huge vector is not finite.
pub(crate) fn unit(vector: DVec3) -> Option<DVec3> {
    vector.try_normalize().or_else(|| (vector / vector.abs().max_element()).try_normalize())
}

pub(crate) fn validate_direction(name: &str, direction: Option<[f64; 3]>) -> Result<()> {
    let faulty = direction.filter(|&direction| unit(direction.into()).is_none());
    faulty.map_or(Ok(()), |it| bail!("{name} must be finite and not zero, but is {it:?}"))
}

/// A light that shines, and where it is in the world.
struct Placed {
    light: Light,
    /// Its index in the settings' `lights`, unless it is the scene's.
    given: Option<usize>,
    position: DVec3,
    shines: DVec3,
    radius: f64,
}

impl Placed {
    fn is_sun(&self) -> bool {
        self.light.kind == LightKind::Directional
    }

    /// Of its strongest colour. Only ratios show, and logarithms keep them for any finite values.
    fn log_intensity(&self) -> f64 {
        self.light.intensity.ln() + f64::from(self.light.color.max_element()).ln()
    }

    /// Its colour, with its strongest part scaled to `strength`.
    fn color_at(&self, strength: f64) -> Vec3 {
        let color = self.light.color.as_dvec3();
        (color / color.max_element() * strength.min(MOST_LIGHT)).as_vec3()
    }
}

/// The log of the intensity of the brightest sun.
fn brightest_sun(lights: &[Placed]) -> f64 {
    let suns = lights.iter().filter(|placed| placed.is_sun());
    suns.map(Placed::log_intensity).fold(f64::MIN, f64::max)
}

impl Setup {
    fn placed_lights(&self) -> impl Iterator<Item = Placed> {
        let radius = self.settings.light_radius;
        let own = self.playback.shining_lights().map(move |&light| {
            let transform = self.playback.world_from_node(light.node);
            let shines = unit(-transform.z_axis).unwrap_or(DVec3::NEG_Y);
            Placed { light, given: None, position: transform.translation, shines, radius }
        });
        let given = self.settings.lights.iter().enumerate().map(move |(index, given)| {
            let sign = if given.kind == LightKind::Directional { -1.0 } else { 1.0 };
            let direction = given.direction.and_then(|direction| unit(direction.into()));
            Placed {
                light: given.light(),
                given: Some(index),
                position: given.position.into(),
                shines: direction.map_or(DVec3::NEG_Y, |direction| sign * direction),
                radius: given.radius.unwrap_or(radius),
            }
        });
        // A faulty light stays, so that `lamps` refuses it under its number.
        own.chain(given.filter(|placed| placed.light.shines() || self.check(placed).is_err()))
    }

    /// The scene's own lights were checked as it loaded.
    fn check(&self, placed: &Placed) -> Result<()> {
        placed.given.map_or(Ok(()), |index| self.settings.lights[index].validate())
    }

    /// Names a light by where it was given, and by its number for `mask_light`.
    fn describe(&self, placed: &Placed, number: usize) -> String {
        match placed.given {
            Some(index) => format!("`lights[{index}]`, light {number}"),
            None => format!("{}, light {number}", self.scene.describe_node(placed.light.node)),
        }
    }

    pub(crate) fn sun_toward(&self, toward: DVec3) -> Result<Sun> {
        Ok(Sun::new(unit(toward).unwrap_or(toward), self.settings.sun.angle.to_radians())?)
    }

    /// The first sun, as the scene now stands. There is a default one only if no light shines.
    pub fn sun(&self) -> Result<Option<Sun>> {
        let own = self.placed_lights().find(Placed::is_sun).map(|placed| -placed.shines);
        let is_unlit = !self.opens_lit && self.placed_lights().next().is_none();
        let toward = self.settings.sun.direction.map(DVec3::from).or(own);
        let toward = toward.or(is_unlit.then_some(DEFAULT_TO_SUN));
        toward.map(|toward| self.sun_toward(toward)).transpose()
    }

    /// Gives a world the lights as they now stand, but for the first sun's direction.
    pub fn light(&self, world: &mut World) -> Result<()> {
        let suns: Vec<_> = self.placed_lights().filter(Placed::is_sun).collect();
        let tint = |sun: &Placed| sun.color_at((sun.log_intensity() - brightest_sun(&suns)).exp());
        (world.sun_tint, world.lamps) = (suns.first().map_or(Vec3::ONE, tint), self.lamps()?);
        Ok(())
    }

    /// All lights but the first sun, as the scene now stands.
    pub fn lamps(&self) -> Result<Vec<LitLamp>> {
        let mut lights: Vec<_> = self.placed_lights().collect();
        let (brightest_sun, log_exposure) = (brightest_sun(&lights), self.log_exposure(&lights));
        if let Some(first) = lights.iter().position(Placed::is_sun) {
            let sun = lights.remove(first);
            self.check(&sun).with_context(|| self.describe(&sun, 0))?;
        }
        let numbered = (usize::from(self.sun()?.is_some())..).zip(&lights);
        for (number, placed) in numbered.clone() {
            self.check(placed).with_context(|| self.describe(placed, number))?;
        }
        let endless =
            lights.iter().filter(|placed| !placed.is_sun() && placed.light.range.is_none());
        let faintest = if endless.count() > MOST_ENDLESS_LAMPS { FAINTEST_LIGHT } else { 0.0 };

        let lit = |placed: &Placed| -> Result<LitLamp> {
            let &Placed { light, position, shines, radius, .. } = placed;
            let (lamp, strength) = if placed.is_sun() {
                let strength = SUNLIGHT * (placed.log_intensity() - brightest_sun).exp();
                (Lamp::Sun(self.sun_toward(-shines)?), strength)
            } else {
                let at_unit_distance = (placed.log_intensity() + log_exposure).exp();
                let range = self.range_of(placed, (at_unit_distance / faintest).sqrt());
                let spot = (light.kind == LightKind::Spot)
                    .then_some(Spot { direction: shines, angle: light.cone[1] });
                let local = LocalLight { radius, spot, ..LocalLight::point(position, range) };
                (Lamp::Local(local), at_unit_distance / (range * range))
            };
            lamp.validate()?;
            Ok(LitLamp { lamp, color: placed.color_at(strength), inner_angle: light.cone[0] })
        };
        numbered
            .map(|(number, placed)| lit(placed).with_context(|| self.describe(placed, number)))
            .collect()
    }

    /// The range that a lamp is drawn with. If it has none, it may end at `fade_distance`.
    fn range_of(&self, lamp: &Placed, fade_distance: f64) -> f64 {
        let [scene, subject] =
            [self.bounds, self.subject].map(|bounds| bounds.or_unit().farthest_from(lamp.position));
        let range = lamp.light.range.unwrap_or((RANGE_PAST_SCENE * scene).min(fade_distance));
        // Less than this lights nothing that `f32` can tell from the lamp's own position.
        let least = 1e-9 * self.subject.or_unit().diagonal();
        range.clamp(least, RANGE_PAST_SUBJECT * subject)
    }

    /// The log of what takes a lamp's lux to the picture's light.
    fn log_exposure(&self, lights: &[Placed]) -> f64 {
        let (scene, size) = (self.bounds.or_unit(), self.subject.or_unit().diagonal());
        let gap = |lamp: &Placed| lamp.position.distance(lamp.position.clamp(scene.min, scene.max));
        let range = |lamp: &Placed| lamp.light.range.unwrap_or(f64::INFINITY);
        let log_lux = |lamp: &Placed, domain: f64| {
            let distance = (EXPOSURE.1 * range(lamp).min(domain)).max(gap(lamp).min(range(lamp)));
            lamp.log_intensity() - 2.0 * distance.ln()
        };
        // A lamp counts by its lux, and for much less if it reaches only a small part of the subject.
        let log_weight = |lamp: &Placed| log_lux(lamp, size) + 4.0 * range(lamp).min(size).ln();

        let mut lamps: Vec<_> = lights.iter().filter(|placed| !placed.is_sun()).collect();
        lamps.sort_by(|a, b| log_weight(a).total_cmp(&log_weight(b)));
        let strongest = lamps.last().map_or(0.0, |lamp| log_weight(lamp));
        let weight = |lamp: &&Placed| (log_weight(lamp) - strongest).exp();
        let mut unmetered = UNMETERED_SHARE * lamps.iter().map(weight).sum::<f64>();
        lamps.retain(|lamp| {
            unmetered -= weight(lamp);
            unmetered < 0.0
        });
        let domain = size / (lamps.len() as f64).sqrt();
        EXPOSURE.0.ln() - percentile(lamps.iter().map(|lamp| log_lux(lamp, domain)), 0.5)
    }
}
