//! The rasteriser's ways to do less, each of which can be turned off and measured.

use crate::{Error, Result};

/// Ways in which drawing a shadow map does less work.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Shortcuts {
    /// In texels: how far a simplified mesh may lie from the true one. Zero draws full detail.
    pub detail_error: f32,
    /// Whether the instances of a large scene are culled in groups first. Changes no shadow.
    pub groups: bool,
}

impl Default for Shortcuts {
    fn default() -> Self {
        Self { detail_error: 0.5, groups: true }
    }
}

impl Shortcuts {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        let is_in_range = (0.0..=16.0).contains(&self.detail_error);
        Error::require(is_in_range, "shortcuts.detail_error must be from 0 to 16")
    }
}
