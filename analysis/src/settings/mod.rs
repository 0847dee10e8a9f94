//! The one tree of settings that every command and the viewer take.

mod layers;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use toml::Value;
use vsm::{
    Bounds, ContactSettings, PcssSettings, Raster, RaySettings, Shortcuts, SmrtSettings,
    TemporalSettings, VsmSettings,
    baselines::{self, CsmSettings, PlanarSettings},
};
use vsm_render::CameraMode;
use vsm_scenes::CitySettings;

pub use self::layers::{Layers, read_toml};
use crate::{
    camera::validate_point,
    lights::{LightSettings, validate_direction},
    methods::Method,
    path::{self, PathKey},
};

/// The version of the settings file's format.
const VERSION: u32 = 1;

/// All of the settings. `docs/settings.md` describes each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The version of the format.
    pub version: u32,
    /// The shadow method.
    pub method: Method,
    /// The image's width and height.
    pub size: [u32; 2],
    /// The animation's name or number. By default the first.
    #[serde(deserialize_with = "name_or_number")]
    pub animation: Option<String>,
    /// The time in the animation. By default the scene is at rest.
    pub time: Option<f64>,
    /// The radius of the source of point and spot lights.
    pub light_radius: f64,
    /// The light that masks and debug views are of, from 0. By default the first, and in a
    /// comparison all of them.
    pub mask_light: Option<usize>,
    /// The rasteriser that draws shadow maps.
    pub raster: Raster,
    /// The work that drawing them leaves out.
    pub shortcuts: Shortcuts,
    /// The built-in city.
    pub city: CitySettings,
    /// The camera.
    pub camera: CameraSettings,
    /// The sun.
    pub sun: SunSettings,
    /// How shadows look in the picture.
    pub shadow: ShadowSettings,
    /// The virtual shadow map.
    pub vsm: VsmSettings,
    /// Cascaded shadow maps.
    pub csm: CsmSettings,
    /// The baked map.
    pub baked: BakedSettings,
    /// Planar shadows.
    pub planar: PlanarSettings,
    /// What planar shadows fall on.
    pub plane: PlaneSettings,
    /// Contact shadows.
    pub contact: ContactSettings,
    /// The `pcss` filter.
    pub pcss: PcssSettings,
    /// The `smrt` filter.
    pub smrt: SmrtSettings,
    /// Rays on the GPU.
    pub rays: RaySettings,
    /// Averaging over frames.
    pub temporal: TemporalSettings,
    /// The ray-traced reference.
    pub reference: ReferenceSettings,
    /// Lights beside those of the scene.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lights: Vec<LightSettings>,
    /// A camera path, for the `path` motion.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<PathKey>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            method: Method::default(),
            size: [1280, 720],
            animation: None,
            time: None,
            light_radius: 0.0,
            mask_light: None,
            lights: Vec::new(),
            raster: Raster::Auto,
            shortcuts: Shortcuts::default(),
            city: CitySettings::default(),
            camera: CameraSettings::default(),
            sun: SunSettings::default(),
            vsm: VsmSettings::default(),
            shadow: Default::default(),
            csm: Default::default(),
            baked: Default::default(),
            planar: Default::default(),
            plane: Default::default(),
            contact: Default::default(),
            pcss: Default::default(),
            smrt: Default::default(),
            rays: Default::default(),
            temporal: Default::default(),
            reference: Default::default(),
            path: Default::default(),
        }
    }
}

/// What is left out comes from the scene's camera, or else frames its subject.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CameraSettings {
    /// Where it stands.
    pub eye: Option<[f64; 3]>,
    /// What it looks at.
    pub target: Option<[f64; 3]>,
    /// The vertical field of view in degrees.
    pub fov: Option<f64>,
    /// The height of an orthographic view, in place of `fov`.
    pub ortho_height: Option<f64>,
    /// The distance to the near plane.
    pub near: Option<f64>,
    /// How it finds the surface that each pixel shows.
    pub mode: CameraMode,
}

/// The sun.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SunSettings {
    /// Toward the sun. By default that of the scene's first directional light.
    pub direction: Option<[f64; 3]>,
    /// Its angular diameter in degrees.
    pub angle: f64,
}

impl Default for SunSettings {
    fn default() -> Self {
        Self { direction: None, angle: 0.53 }
    }
}

/// The ray-traced reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReferenceSettings {
    /// Shadow rays for each pixel, if the light has a size.
    pub samples: u32,
}

impl Default for ReferenceSettings {
    fn default() -> Self {
        Self { samples: 64 }
    }
}

/// How shadows look in the picture. Masks do not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShadowSettings {
    /// From 0 for no shadows to 1 for full ones.
    pub strength: f32,
    /// What the light is multiplied by in full shadow, at full strength.
    pub color: [f32; 3],
}

impl Default for ShadowSettings {
    fn default() -> Self {
        Self { strength: 1.0, color: [0.0; 3] }
    }
}

impl ShadowSettings {
    /// What is left of the light in full shadow.
    pub fn tint(&self) -> Vec3 {
        Vec3::ONE.lerp(self.color.into(), self.strength)
    }
}

/// The baked map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BakedSettings {
    /// Texels along its side.
    pub resolution: u32,
    /// The least and the greatest corner of the box in which it shadows. By default the scene's.
    pub bounds: Option<[f64; 6]>,
    /// A saved map to use in place of baking one.
    pub file: Option<PathBuf>,
}

impl Default for BakedSettings {
    fn default() -> Self {
        Self { resolution: 4096, bounds: None, file: None }
    }
}

impl BakedSettings {
    pub(crate) fn for_library(&self) -> baselines::BakedSettings {
        let to_box =
            |[a, b, c, x, y, z]: [f64; 6]| Bounds { min: [a, b, c].into(), max: [x, y, z].into() };
        baselines::BakedSettings { resolution: self.resolution, bounds: self.bounds.map(to_box) }
    }
}

/// What planar shadows fall on. With nothing set, the scene's largest level surface.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlaneSettings {
    /// A point on it. By default the origin.
    pub point: Option<[f64; 3]>,
    /// Its normal. By default up.
    pub normal: Option<[f64; 3]>,
    /// The name of a node, in whose space those are given and which the plane then follows.
    #[serde(deserialize_with = "name_or_number")]
    pub node: Option<String>,
}

fn name_or_number<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Some(match Value::deserialize(deserializer)? {
        Value::String(name) => name,
        other => other.to_string(),
    }))
}

impl Settings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        ensure!(!self.size.contains(&0), "`size` needs at least one pixel on each side");
        ensure!(
            (0.0..1e15).contains(&self.light_radius),
            "`light_radius` must be finite and not negative"
        );
        ensure!(self.time.is_none_or(f64::is_finite), "`time` must be finite");
        ensure!(
            (1..=1 << 16).contains(&self.reference.samples),
            "reference.samples must be from 1 to 65536"
        );
        let mut shares = self.shadow.color.into_iter().chain([self.shadow.strength]);
        ensure!(
            shares.all(|share| (0.0..=1.0).contains(&share)),
            "shadow.strength and shadow.color must be from 0 to 1"
        );
        self.camera.validate()?;
        validate_direction("`sun.direction`, the sun's direction,", self.sun.direction)?;
        ensure!(
            (0.0..=90.0).contains(&self.sun.angle),
            "`sun.angle`, the sun's angle, must be from 0 to 90 degrees, but is {:?}",
            self.sun.angle
        );
        self.plane.point.map_or(Ok(()), |point| validate_point("plane.point", point))?;
        path::validate(&self.path)?;
        Method { temporal: true, ..self.method }.map_options(self).validate()?;
        self.city.validate()?;
        self.vsm.validate()?;
        self.csm.validate()?;
        self.baked.for_library().validate()?;
        self.planar.validate()?;
        self.contact.validate()?;
        Ok(self.temporal.validate()?)
    }

    /// The settings as a file that [`Layers::from_file`] reads.
    pub fn to_toml(&self) -> Result<String> {
        Ok(toml::to_string(self)?)
    }

    /// The settings that decide what is seen, with defaults for all that only a method reads.
    #[must_use]
    pub fn view_only(&self) -> Self {
        let Self {
            size, time, light_radius, mask_light, city, camera, sun, shadow, reference, ..
        } = *self;
        Self {
            size,
            time,
            light_radius,
            mask_light,
            lights: self.lights.clone(),
            city,
            camera,
            sun,
            shadow,
            reference,
            animation: self.animation.clone(),
            path: self.path.clone(),
            ..Self::default()
        }
    }
}
