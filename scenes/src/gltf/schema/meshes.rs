//! Meshes and their primitives.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Accessor, Id, Material, Real, View, Whole, values::coded};

pub type Attributes = BTreeMap<String, Id<Accessor>>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub primitives: Vec<Primitive>,
    pub weights: Vec<Real>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<Id<Accessor>>,
    pub material: Option<Id<Material>>,
    pub mode: Mode,
    pub targets: Vec<Attributes>,
    pub extensions: PrimitiveExtensions,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(try_from = "Whole")]
pub enum Mode {
    PointsOrLines,
    #[default]
    Triangles,
    Strip,
    Fan,
}

coded!(Mode, "primitive mode", 0..=3 => Self::PointsOrLines, 4 => Self::Triangles,
    5 => Self::Strip, 6 => Self::Fan);

#[derive(Default, Deserialize)]
pub struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub draco: Option<Draco>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: Id<View>,
    /// Each attribute's number in the compressed mesh.
    pub attributes: BTreeMap<String, Whole>,
}
