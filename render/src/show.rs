//! What a frame's picture shows.

use std::{fmt, str::FromStr};

use vsm::DebugView;

use crate::{FALSE_SHADOW_COLOR, LEAK_COLOR};

/// The shaded scene, or one of the debug views.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Show {
    /// The shaded scene.
    #[default]
    Picture,
    /// The light's visibility.
    Mask,
    /// The difference from the second method.
    Error,
    /// Some side of the method's shadow maps.
    Maps(DebugView),
}

impl Show {
    /// Each, with its name and a line on what it shows.
    pub const ALL: [(Self, &str, &str); 12] = [
        (Self::Picture, "picture", "The shaded scene"),
        (Self::Mask, "mask", "The light's visibility"),
        (Self::Error, "error", "Difference from ray tracing"),
        (Self::Maps(DebugView::Level), "level", "The level that each pixel reads"),
        (Self::Maps(DebugView::Pages), "pages", "Virtual pages, coloured by level"),
        (Self::Maps(DebugView::Cache), "cache", "What this frame did to each page"),
        (Self::Maps(DebugView::Table), "table", "The page table, finest level first"),
        (Self::Maps(DebugView::Pool), "pool", "Physical pages, with depth as bands"),
        (Self::Maps(DebugView::Density), "density", "Texels along a pixel's side"),
        (Self::Maps(DebugView::Overdraw), "overdraw", "Fragments drawn into each texel"),
        (Self::Maps(DebugView::Cascades), "cascades", "The cascade that each pixel reads"),
        (Self::Maps(DebugView::Traced), "traced", "Pixels that are left to rays"),
    ];

    fn row(self) -> (Self, &'static str, &'static str) {
        Self::ALL.into_iter().find(|row| row.0 == self).expect("each is listed")
    }

    /// A line on what it shows.
    pub fn title(self) -> &'static str {
        self.row().2
    }

    /// Each sRGB colour of the view, and what it means.
    pub fn legend(self) -> Vec<([u8; 3], String)> {
        match self {
            Self::Picture => Vec::new(),
            Self::Mask => vec![([255; 3], "lit".into()), ([0; 3], "in shadow".into())],
            Self::Error => vec![
                (LEAK_COLOR, "leaked light".into()),
                (FALSE_SHADOW_COLOR, "false shadow".into()),
            ],
            Self::Maps(view) => view.legend(),
        }
    }
}

impl fmt::Display for Show {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.row().1)
    }
}

impl FromStr for Show {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|row| row.1 == name).map(|row| row.0);
        found.ok_or_else(|| format!("the views are {}", Self::ALL.map(|row| row.1).join(", ")))
    }
}
