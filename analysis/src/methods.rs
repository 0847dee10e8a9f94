//! The list of shadow methods, and their names: `SOURCE[+FILTER][+cached][+contact][+temporal]`.

use std::{fmt, str::FromStr};

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use vsm::{
    ContactShadows, Filter, Gpu, MapOptions, RaySettings, RayShadows, ShadowMethod, Temporal,
    VirtualShadowMap,
    baselines::{CascadeCache, CascadedShadowMap, CsmSettings, PlanarShadows},
};

use crate::{Setup, baked_file, reference::Reference, settings::Settings};

/// Where a method's shadows come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// The virtual shadow map.
    #[default]
    Vsm,
    /// Cascaded shadow maps.
    Csm,
    /// One map of the static casters.
    Baked,
    /// Casters flattened onto a plane.
    Planar,
    /// The camera's depth.
    Contact,
    /// Rays on the GPU.
    Rays,
    /// Rays on the CPU.
    Reference,
}

/// Each source with its name.
pub const SOURCES: [(Source, &str); 7] = [
    (Source::Vsm, "vsm"),
    (Source::Csm, "csm"),
    (Source::Baked, "baked"),
    (Source::Planar, "planar"),
    (Source::Contact, "contact"),
    (Source::Rays, "rays"),
    (Source::Reference, "reference"),
];

/// Each filter with its name.
pub const FILTERS: [(Filter, &str); 6] = [
    (Filter::Hard, "hard"),
    (Filter::Pcf4, "pcf4"),
    (Filter::Tent, "tent"),
    (Filter::Pcss, "pcss"),
    (Filter::Smrt, "smrt"),
    (Filter::Exact, "exact"),
];

const COMBINATIONS: &str = "a method is SOURCE[+FILTER][+cached][+contact][+temporal], where vsm and csm take the filters hard, pcf4, \
    tent, pcss, smrt and exact; baked takes those but exact; planar, contact, rays and reference take none; csm takes \
    +cached; all but contact take +contact; and all but planar take +temporal";

/// A shadow method, by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Method {
    /// Where its shadows come from.
    pub source: Source,
    /// How a map is read. By default that follows the light's size.
    pub filter: Option<Filter>,
    /// Whether cascades are kept until the view leaves them, whatever `csm.cache` says.
    pub cached: bool,
    /// Whether contact shadows are added.
    pub contact: bool,
    /// Whether it is averaged over frames.
    pub temporal: bool,
}

impl From<Source> for Method {
    fn from(source: Source) -> Self {
        Self { source, ..Self::default() }
    }
}

impl Method {
    /// Whether its parts go together.
    pub fn makes_sense(self) -> bool {
        match self.source {
            Source::Csm => true,
            _ if self.cached => false,
            Source::Vsm => true,
            // Rays would meet the moving casters that the map leaves out.
            Source::Baked => self.filter != Some(Filter::Exact),
            Source::Planar => self.filter.is_none() && !self.temporal,
            Source::Contact => self.filter.is_none() && !self.contact,
            Source::Rays | Source::Reference => self.filter.is_none(),
        }
    }

    /// How it draws and filters its maps, if it has any.
    pub fn map_options(self, settings: &Settings) -> MapOptions {
        MapOptions {
            raster: settings.raster,
            shortcuts: settings.shortcuts,
            filter: self.filter,
            pcss: settings.pcss,
            smrt: settings.smrt,
            rays: settings.rays,
            taps_per_frame: self.temporal.then_some(settings.temporal.taps),
        }
    }

    /// Makes the method, with its part of the settings.
    pub fn create(self, gpu: &Gpu, setup: &Setup) -> Result<Box<dyn ShadowMethod>> {
        let settings = &setup.settings;
        let options = self.map_options(settings);
        let samples = |own: u32| options.taps_per_frame.unwrap_or(own);
        let mut method: Box<dyn ShadowMethod> = match self.source {
            Source::Vsm => Box::new(VirtualShadowMap::new(gpu, settings.vsm, options)?),
            Source::Csm | Source::Baked => Box::new(self.cascades(gpu, setup)?),
            Source::Planar => Box::new(PlanarShadows::new(gpu, settings.planar)?),
            Source::Contact => Box::new(ContactShadows::new(gpu, settings.contact, None)?),
            Source::Rays => Box::new(RayShadows::new(
                gpu,
                RaySettings { samples: samples(settings.rays.samples) },
            )?),
            Source::Reference => Box::new(Reference::new(gpu, samples(settings.reference.samples))),
        };
        if self.contact {
            method = Box::new(ContactShadows::new(gpu, settings.contact, Some(method))?);
        }
        if self.temporal {
            method = Box::new(Temporal::new(gpu, settings.temporal, method)?);
        }
        Ok(method)
    }

    /// The maps of a `csm` or `baked` method.
    pub(crate) fn cascades(self, gpu: &Gpu, setup: &Setup) -> Result<CascadedShadowMap> {
        let settings = &setup.settings;
        let (options, mut baked) = (self.map_options(settings), settings.baked.for_library());
        let file = settings
            .baked
            .file
            .as_ref()
            .filter(|_| self.source == Source::Baked || settings.csm.baked);
        let loaded = file.map(|path| baked_file::load(path, setup)).transpose()?;
        baked.resolution = loaded.as_ref().map_or(baked.resolution, |map| map.resolution);
        let mut maps = match self.source {
            Source::Baked => CascadedShadowMap::baked(gpu, baked, options)?,
            _ => {
                let cache = if self.cached { CascadeCache::Moved } else { settings.csm.cache };
                let csm = CsmSettings { cache, ..settings.csm.clone() };
                CascadedShadowMap::new(gpu, csm, baked, options)?
            }
        };
        loaded.map(|map| maps.load_baked(map)).transpose()?;
        Ok(maps)
    }
}

fn named<T: Copy>(list: &[(T, &str)], name: &str) -> Option<T> {
    list.iter().find(|entry| entry.1.eq_ignore_ascii_case(name)).map(|entry| entry.0)
}

impl FromStr for Method {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut parts = name.split('+').map(str::trim);
        let source = parts.next().and_then(|part| named(&SOURCES, part));
        let mut method =
            Self::from(source.ok_or_else(|| anyhow!("unknown method `{name}`: {COMBINATIONS}"))?);
        for part in parts {
            match (part, named(&FILTERS, part)) {
                ("cached", _) if !method.cached => method.cached = true,
                ("contact", _) if !method.contact => method.contact = true,
                ("temporal", _) if !method.temporal => method.temporal = true,
                (_, Some(filter)) if method.filter.is_none() => method.filter = Some(filter),
                _ => bail!("`+{part}` has no place in `{name}`: {COMBINATIONS}"),
            }
        }
        ensure!(method.makes_sense(), "`{name}` makes no sense: {COMBINATIONS}");
        Ok(method)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let source = SOURCES.iter().find(|entry| entry.0 == self.source).map(|entry| entry.1);
        let filter = FILTERS.iter().find(|entry| Some(entry.0) == self.filter).map(|entry| entry.1);
        let parts = [
            source,
            filter,
            self.cached.then_some("cached"),
            self.contact.then_some("contact"),
            self.temporal.then_some("temporal"),
        ];
        formatter.pad(&parts.into_iter().flatten().collect::<Vec<_>>().join("+"))
    }
}

impl TryFrom<String> for Method {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_back_the_same() {
        for name in [
            "vsm",
            "csm+cached",
            "csm+tent+cached+contact",
            "vsm+exact+temporal",
            "contact+temporal",
            "planar+contact",
        ] {
            assert_eq!(name.parse::<Method>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn nonsense_gets_the_list_of_what_makes_sense() {
        for name in [
            "",
            "blur",
            "vsm+",
            "vsm+hard+tent",
            "planar+pcss",
            "contact+contact",
            "baked+exact",
            "vsm+cached",
            "pcss",
        ] {
            assert!(
                name.parse::<Method>().unwrap_err().to_string().ends_with(COMBINATIONS),
                "{name}"
            );
        }
    }
}
