//! The list of shadow methods, and their names.

use std::{fmt, str::FromStr};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use vsm::{Gpu, ShadowMethod, VirtualShadowMap};

use crate::{reference::Reference, settings::Settings};

/// A shadow method, by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Method {
    /// The virtual shadow map.
    #[default]
    Vsm,
    /// Ray tracing on the CPU.
    Reference,
}

impl Method {
    /// Makes the method, with its part of the settings.
    pub fn create(self, gpu: &Gpu, settings: &Settings) -> Result<Box<dyn ShadowMethod>> {
        Ok(match self {
            Self::Vsm => Box::new(VirtualShadowMap::new(gpu, settings.vsm)?),
            Self::Reference => Box::new(Reference::new(gpu, settings.reference.samples)),
        })
    }
}

impl FromStr for Method {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "vsm" | "vsm+hard" => Ok(Self::Vsm),
            "reference" => Ok(Self::Reference),
            _ => bail!("unknown method `{name}`: there are vsm, vsm+hard and reference"),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Vsm => "vsm",
            Self::Reference => "reference",
        })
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
