//! Lights.

use glam::{DMat3, DVec3};
use vsm_compute::{Error, Result, scene::ALL_CHANNELS};

/// A light at infinity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    direction: DVec3,
    angle: f64,
    channels: u8,
}

impl Sun {
    /// Stands in where a frame has no sun, and only its axes matter.
    pub(crate) const OVERHEAD: Self =
        Self { direction: DVec3::Y, angle: 0.0, channels: ALL_CHANNELS };

    /// `toward` points at the sun, and has any length. `angle` is its angular diameter in radians:
    /// zero gives hard shadows.
    pub fn new(toward: DVec3, angle: f64) -> Result<Self> {
        let direction = toward.try_normalize();
        let direction = direction.ok_or_else(|| {
            Error::Invalid("the sun's direction must be finite and not zero".into())
        })?;
        let is_sane = (0.0..=std::f64::consts::FRAC_PI_2).contains(&angle);
        Error::require(is_sane, "the sun's angle must be from 0 to 90 degrees")?;
        Ok(Self { direction, angle, channels: ALL_CHANNELS })
    }

    /// The same sun, for which only instances with one of these [channels](crate::Instance::channels) cast.
    #[must_use]
    pub fn with_channels(self, channels: u8) -> Self {
        Self { channels, ..self }
    }

    /// Its channels.
    pub fn channels(&self) -> u8 {
        self.channels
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
        basis_toward(self.direction)
    }
}

/// Turns the world so that +Z runs along a unit direction, and X stays level.
pub(crate) fn basis_toward(direction: DVec3) -> DMat3 {
    let level = DVec3::Y.cross(direction);
    let across = if level.length() > 1e-6 { level } else { direction.cross(DVec3::Z) };
    let x = across.normalize();
    DMat3::from_cols(x, direction.cross(x), direction).transpose()
}

/// A point or a spot light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalLight {
    /// Where it is.
    pub position: DVec3,
    /// It lights nothing further away.
    pub range: f64,
    /// The radius of its source. Zero gives hard shadows.
    pub radius: f64,
    /// None if it shines all around.
    pub spot: Option<Spot>,
    /// Only instances with one of these [channels](crate::Instance::channels) cast for it.
    pub channels: u8,
}

impl LocalLight {
    /// A point light with hard shadows, for which every instance casts.
    pub fn point(position: DVec3, range: f64) -> Self {
        Self { position, range, radius: 0.0, spot: None, channels: ALL_CHANNELS }
    }

    /// Its range, cut to what the GPU can square. Nothing that it can draw is further away.
    pub(crate) fn reach(&self) -> f64 {
        self.range.min(1e18)
    }
}

/// The cone of a spot light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    /// Where it shines. Of any length but zero.
    pub direction: DVec3,
    /// From its axis to its edge, in radians.
    pub angle: f64,
}

/// Any light but the first sun. However many there are, a pixel pays only for those that reach it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lamp {
    /// A point or a spot light.
    Local(LocalLight),
    /// A further sun.
    Sun(Sun),
}

impl Lamp {
    /// The most lamps in a frame.
    pub const MAX_COUNT: usize = vsm_shaders::constants::MAX_LAMPS as usize;

    /// Fails, naming the cause, if it makes no sense.
    pub fn validate(&self) -> Result<()> {
        let Self::Local(light) = self else { return Ok(()) };
        Error::require(light.position.as_vec3().is_finite(), "a light's position must be finite")?;
        Error::require(
            light.range >= 1e-15 && light.range.is_finite(),
            "a light's range must be finite, and at least 1e-15",
        )?;
        Error::require(
            (0.0..1e15).contains(&light.radius),
            "a light's radius must be finite and not negative",
        )?;
        let is_cone = |spot: Spot| {
            spot.direction.try_normalize().is_some()
                && spot.angle > 0.0
                && spot.angle <= std::f64::consts::PI
        };
        Error::require(
            light.spot.is_none_or(is_cone),
            "a spot light needs a direction, and an angle above 0 and up to 180 degrees",
        )
    }

    /// Only instances with one of these channels cast for it.
    pub fn channels(&self) -> u8 {
        match self {
            Self::Local(light) => light.channels,
            Self::Sun(sun) => sun.channels,
        }
    }

    /// Whether its shadows have a penumbra.
    pub fn is_soft(&self) -> bool {
        match self {
            Self::Local(light) => light.radius > 0.0,
            Self::Sun(sun) => sun.angle > 0.0,
        }
    }

    /// Turns the world so that +Z runs along a spot's axis, or points at a sun.
    pub(crate) fn lamp_from_world(&self) -> DMat3 {
        match self {
            Self::Local(LocalLight { spot: None, .. }) => DMat3::IDENTITY,
            Self::Local(LocalLight { spot: Some(spot), .. }) => {
                basis_toward(spot.direction.normalize())
            }
            Self::Sun(sun) => sun.light_from_world(),
        }
    }

    /// For each of `now`, the index of one that is equal to it in `before`. None is given out twice.
    pub(crate) fn matches(now: &[Self], before: &[Option<Self>]) -> Vec<Option<usize>> {
        let mut is_taken = vec![false; before.len()];
        let find = |(index, lamp): (usize, &Self)| {
            let is_match =
                |&other: &usize| before.get(other) == Some(&Some(*lamp)) && !is_taken[other];
            // Most keep their places. Of the others, most have moved, and match nothing.
            let found =
                Some(index).filter(is_match).or_else(|| (0..before.len()).find(is_match))?;
            is_taken[found] = true;
            Some(found)
        };
        now.iter().enumerate().map(find).collect()
    }
}
