//! Buffers, their views, and accessors.

use serde::Deserialize;

use super::{Id, Whole, values::coded};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    pub uri: Option<String>,
    pub byte_length: Whole,
    #[serde(default)]
    pub extensions: Meshopt<Fallback>,
}

#[derive(Default, Deserialize)]
pub struct Fallback {
    #[serde(default)]
    pub fallback: bool,
}

/// The two meshopt extensions, of which the later only adds to the earlier.
#[derive(Deserialize)]
pub struct Meshopt<T> {
    #[serde(rename = "KHR_meshopt_compression", alias = "EXT_meshopt_compression")]
    pub meshopt: Option<T>,
}

impl<T> Default for Meshopt<T> {
    fn default() -> Self {
        Self { meshopt: None }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub buffer: Id<Buffer>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    #[serde(default)]
    pub byte_stride: Whole,
    #[serde(default)]
    pub extensions: Meshopt<PackedView>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PackedView {
    pub buffer: Id<Buffer>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    pub byte_stride: Whole,
    pub count: Whole,
    pub mode: Packing,
    #[serde(default)]
    pub filter: Filter,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Packing {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Id<View>>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub component_type: Component,
    #[serde(default)]
    pub normalized: bool,
    pub count: Whole,
    #[serde(rename = "type")]
    pub element: Element,
    pub sparse: Option<Sparse>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "Whole")]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

coded!(Component, "component type", 5120 => Self::I8, 5121 => Self::U8, 5122 => Self::I16,
    5123 => Self::U16, 5125 => Self::U32, 5126 => Self::F32);

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Element {
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: Whole,
    pub indices: SparseData,
    pub values: SparseData,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseData {
    pub buffer_view: Id<View>,
    #[serde(default)]
    pub byte_offset: Whole,
    /// Only for indices.
    pub component_type: Option<Component>,
}
