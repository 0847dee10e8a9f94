//! The one tree of settings that every command and the viewer take.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};
use vsm::VsmSettings;

use crate::methods::Method;

/// All of the settings. `docs/settings.md` describes each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The shadow method.
    pub method: Method,
    /// The image's width and height.
    pub size: [u32; 2],
    /// The animation's name or number. By default the first.
    #[serde(deserialize_with = "name_or_number")]
    pub animation: Option<String>,
    /// The time in the animation. By default the scene is at rest.
    pub time: Option<f64>,
    /// The rasteriser that draws shadow maps.
    pub raster: Raster,
    /// The camera.
    pub camera: CameraSettings,
    /// The sun.
    pub sun: SunSettings,
    /// The virtual shadow map.
    pub vsm: VsmSettings,
    /// The ray-traced reference.
    pub reference: ReferenceSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            size: [1280, 720],
            animation: None,
            time: None,
            raster: Raster::Auto,
            camera: CameraSettings::default(),
            sun: SunSettings::default(),
            vsm: VsmSettings::default(),
            reference: ReferenceSettings::default(),
        }
    }
}

/// A rasteriser for shadow maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Raster {
    /// The fastest for the adapter.
    Auto,
    /// Compute shaders.
    Compute,
}

/// What is left out comes from the scene's camera, or else frames the whole scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CameraSettings {
    /// Where it stands.
    pub eye: Option<[f64; 3]>,
    /// What it looks at.
    pub target: Option<[f64; 3]>,
    /// The vertical field of view in degrees.
    pub fov: Option<f64>,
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

fn name_or_number<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Some(match Value::deserialize(deserializer)? {
        Value::String(name) => name,
        other => other.to_string(),
    }))
}

/// Settings as they are gathered from a file and from assignments, before they are checked.
#[derive(Clone, Debug, Default)]
pub struct Layers(Table);

impl Layers {
    /// Starts from a TOML file.
    pub fn from_file(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let text = std::fs::read_to_string(path)?;
            let layers = Self(text.parse().map_err(|error: toml::de::Error| {
                let before = &text[..error.span().map_or(0, |span| span.start)];
                anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
            })?);
            layers.clone().deserialize()?;
            Ok(layers)
        };
        read().with_context(|| path.display().to_string())
    }

    /// Applies `KEY=VALUE`. The value is TOML, a list without its brackets, or bare text.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (key, text) = assignment
            .split_once('=')
            .with_context(|| format!("`{assignment}` is not KEY=VALUE"))?;
        let text = text.trim();
        let list = || text.contains(',').then(|| format!("[{text}]").parse().ok()).flatten();
        self.set(
            key.trim(),
            text.parse::<Value>().ok().or_else(list).unwrap_or_else(|| text.into()),
        )
    }

    /// Sets a dotted key.
    pub fn set(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        let (sections, name) =
            key.rsplit_once('.').map_or((None, key), |(sections, name)| (Some(sections), name));
        let mut table = &mut self.0;
        for section in sections.into_iter().flat_map(|sections| sections.split('.')) {
            let entry = table.entry(section).or_insert_with(|| Table::new().into());
            table = entry.as_table_mut().with_context(|| format!("unknown setting `{key}`"))?;
        }
        table.insert(name.to_owned(), Value::try_from(value)?);
        Ok(())
    }

    /// The settings, with defaults for all that was not set.
    pub fn finish(self) -> Result<Settings> {
        let settings = self.deserialize()?;
        settings.validate()?;
        Ok(settings)
    }

    fn deserialize(self) -> Result<Settings> {
        serde_path_to_error::deserialize(self.0).map_err(|error| {
            let (key, message) = (error.path(), error.inner().message());
            match message
                .strip_prefix("unknown field")
                .and_then(|rest| rest.split_once("expected "))
            {
                Some((_, known)) => anyhow!("unknown setting `{key}`: expected {known}"),
                None => anyhow!("setting `{key}`: {message}"),
            }
        })
    }
}

impl Settings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        ensure!(!self.size.contains(&0), "`size` needs at least one pixel on each side");
        ensure!(self.time.is_none_or(f64::is_finite), "`time` must be finite");
        ensure!(
            (1..=1 << 16).contains(&self.reference.samples),
            "reference.samples must be from 1 to 65536"
        );
        Ok(self.vsm.validate()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assigned(assignments: &[&str]) -> Result<Settings> {
        let mut layers = Layers::default();
        assignments.iter().try_for_each(|assignment| layers.assign(assignment))?;
        layers.finish()
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        let settings = assigned(&[
            "vsm.lod_bias=-1",
            "vsm.layout = single",
            "sun.direction=1,2,-0.5",
            "animation=2",
            "vsm.cache=false",
        ])
        .unwrap();
        assert_eq!(settings.vsm.lod_bias, -1.0);
        assert_eq!(settings.vsm.layout, vsm::Layout::Single);
        assert_eq!(settings.sun.direction, Some([1.0, 2.0, -0.5]));
        assert_eq!(settings.animation.as_deref(), Some("2"));
        assert!(!settings.vsm.cache);
    }

    #[test]
    fn errors_name_the_whole_key() {
        let error = |assignment| assigned(&[assignment]).unwrap_err().to_string();
        assert!(error("vsm.pool=3").starts_with("unknown setting `vsm.pool`"));
        assert!(error("vsm.pool_pages=-3").starts_with("setting `vsm.pool_pages`: invalid value"));
        assert!(error("vsm.page_size=100").starts_with("vsm.page_size must be a power of two"));
    }

    #[test]
    fn saved_settings_read_back_the_same() {
        let settings = assigned(&["camera.eye=1,2,3", "time=0.1", "vsm.pool_pages=7"]).unwrap();
        assert_eq!(Layers(Table::try_from(&settings).unwrap()).finish().unwrap(), settings);
    }
}
