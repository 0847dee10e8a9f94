//! Gathering settings from files and from the command line.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toml::{Table, Value};

use super::{Settings, VERSION};
use crate::methods::Method;

/// Reads a TOML file. An error names the line, or the key.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || -> Result<T> {
        let text = std::fs::read_to_string(path)?;
        from_table(text.parse().map_err(|error: toml::de::Error| {
            let before = &text[..error.span().map_or(0, |span| span.start)];
            anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
        })?)
    };
    read().with_context(|| path.display().to_string())
}

/// The names in one of serde's messages.
fn quoted(message: &str) -> impl Iterator<Item = &str> {
    message.split('`').skip(1).step_by(2)
}

fn from_table<T: DeserializeOwned>(table: Table) -> Result<T> {
    serde_path_to_error::deserialize(table).map_err(|error| {
        let (key, message) = (error.path().to_string(), error.inner().message());
        let Some((_, known)) =
            message.strip_prefix("unknown field").and_then(|rest| rest.split_once("expected "))
        else {
            return anyhow!("setting `{key}`: {message}");
        };
        let (section, name) = key.split_at(key.rfind('.').map_or(0, |dot| dot + 1));
        let likeness =
            |other: &&str| (1000.0 * strsim::jaro_winkler(&name.to_lowercase(), other)) as u32;
        match quoted(known).max_by_key(likeness).filter(|best| likeness(best) > 800) {
            Some(best) => anyhow!("unknown setting `{key}`: did you mean `{section}{best}`?"),
            None => anyhow!("unknown setting `{key}`: expected {known}"),
        }
    })
}

/// Settings as they are gathered, before they are checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layers(Table);

impl Layers {
    /// Layers that give these very settings.
    pub fn of(settings: &Settings) -> Result<Self> {
        Ok(Self(Table::try_from(settings)?))
    }

    /// Starts from a TOML file.
    pub fn from_file(path: &Path) -> Result<Self> {
        let layers: Self = read_toml(path)?;
        layers.clone().deserialize().with_context(|| path.display().to_string())?;
        Ok(layers.beside(path))
    }

    /// Makes the paths among them count from the folder of the file that they were in.
    #[must_use]
    pub fn beside(mut self, file: &Path) -> Self {
        if let Some(Value::String(path)) =
            self.0.get_mut("baked").and_then(|baked| baked.get_mut("file"))
        {
            *path = file.with_file_name(&path).display().to_string();
        }
        self
    }

    /// These settings, with `upper` laid over them.
    #[must_use]
    pub fn under(mut self, upper: &Self) -> Self {
        fn merge(lower: &mut Table, upper: &Table) {
            for (key, value) in upper {
                match (lower.get_mut(key), value) {
                    (Some(Value::Table(lower)), Value::Table(upper)) => merge(lower, upper),
                    _ => drop(lower.insert(key.clone(), value.clone())),
                }
            }
        }
        merge(&mut self.0, &upper.0);
        self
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

    /// Whether a dotted key is set.
    pub fn has(&self, key: &str) -> bool {
        let mut names = key.split('.');
        let first = names.next().and_then(|name| self.0.get(name));
        first
            .is_some_and(|first| names.try_fold(first, |section, name| section.get(name)).is_some())
    }

    /// The method, if one is set.
    pub fn method(&self) -> Result<Option<Method>> {
        self.has("method").then(|| Ok(self.clone().deserialize()?.method)).transpose()
    }

    /// Gives a dotted key its default again.
    pub fn unset(&mut self, key: &str) {
        let (section, name) =
            key.split_once('.').map_or((None, key), |(section, name)| (Some(section), name));
        let table = match section {
            Some(section) => self.0.get_mut(section).and_then(Value::as_table_mut),
            None => Some(&mut self.0),
        };
        table.map(|table| table.remove(name));
    }

    /// The words that a setting can be, if it is one of a few.
    pub fn choices(key: &str) -> Vec<String> {
        let mut layers = Self::default();
        let refusal = layers
            .set(key, "")
            .and_then(|()| layers.deserialize())
            .err()
            .map(|error| error.to_string());
        let known = refusal
            .as_ref()
            .and_then(|message| message.split_once("unknown variant ``, expected "));
        known.into_iter().flat_map(|(_, known)| quoted(known)).map(str::to_owned).collect()
    }

    /// The settings, with defaults for all that was not set.
    pub fn finish(self) -> Result<Settings> {
        let settings = self.deserialize()?;
        settings.validate()?;
        Ok(settings)
    }

    fn deserialize(self) -> Result<Settings> {
        let version = self.0.get("version").and_then(Value::as_integer).unwrap_or(0);
        ensure!(
            version <= VERSION.into(),
            "the settings' format, {version}, is newer than this program"
        );
        from_table(self.0)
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
        assert_eq!(
            error("vsm.pool_page=3"),
            "unknown setting `vsm.pool_page`: did you mean `vsm.pool_pages`?"
        );
        assert!(error("sun.xyz=3").starts_with("unknown setting `sun.xyz`: expected `direction`"));
        assert!(error("vsm.pool_pages=-3").starts_with("setting `vsm.pool_pages`: invalid value"));
        assert!(error("vsm.page_size=100").starts_with("vsm.page_size must be a power of two"));
    }

    #[test]
    fn a_settings_choices_are_known() {
        assert_eq!(Layers::choices("raster"), ["auto", "compute", "hardware"]);
        assert_eq!(Layers::choices("vsm.layout"), ["clipmap", "single"]);
        assert!(Layers::choices("vsm.lod_bias").is_empty());
    }

    #[test]
    fn saved_settings_read_back_the_same() {
        let settings = assigned(&["camera.eye=1,2,3", "time=0.1", "vsm.pool_pages=7"]).unwrap();
        assert_eq!(
            Layers(settings.to_toml().unwrap().parse().unwrap()).finish().unwrap(),
            settings
        );
    }
}
