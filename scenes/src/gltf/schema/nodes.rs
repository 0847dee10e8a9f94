//! The node tree, what hangs from it, and what animates it.

use serde::Deserialize;

use super::{Accessor, Attributes, Id, Mesh, Real, Whole};

#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<Id<Node>>,
}

/// Its transform is in full precision: an `f32` is 8 mm coarse at 100 km.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub children: Vec<Id<Node>>,
    pub matrix: Option<Box<[f64; 16]>>,
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub mesh: Option<Id<Mesh>>,
    pub skin: Option<Id<Skin>>,
    pub weights: Option<Vec<Real>>,
    pub camera: Option<Id<Camera>>,
    pub extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    pub punctual: LightUse,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Instancing,
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Visibility,
}

#[derive(Default, Deserialize)]
pub struct LightUse {
    pub light: Option<Id<Light>>,
}

#[derive(Default, Deserialize)]
pub struct Instancing {
    pub attributes: Attributes,
}

#[derive(Default, Deserialize)]
pub struct Visibility {
    pub visible: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub joints: Vec<Id<Node>>,
    pub inverse_bind_matrices: Option<Id<Accessor>>,
}

#[derive(Deserialize)]
pub struct Camera {
    pub perspective: Option<Perspective>,
    pub orthographic: Option<Orthographic>,
}

#[derive(Deserialize)]
pub struct Perspective {
    pub yfov: f64,
    pub znear: Option<f64>,
}

#[derive(Deserialize)]
pub struct Orthographic {
    /// Half of the view's height.
    pub ymag: f64,
    pub znear: Option<f64>,
}

#[derive(Default, Deserialize)]
pub struct Lights {
    #[serde(default)]
    pub lights: Vec<Light>,
}

#[derive(Deserialize)]
pub struct Light {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub color: Option<[Real; 3]>,
    pub intensity: Option<f64>,
    pub range: Option<f64>,
    #[serde(default)]
    pub spot: Cone,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cone {
    pub inner_cone_angle: Option<f64>,
    pub outer_cone_angle: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<Keys>,
}

#[derive(Deserialize)]
pub struct Channel {
    pub sampler: Whole,
    pub target: Target,
}

#[derive(Deserialize)]
pub struct Target {
    pub node: Option<Id<Node>>,
    pub path: String,
    #[serde(default)]
    pub extensions: TargetExtensions,
}

#[derive(Default, Deserialize)]
pub struct TargetExtensions {
    #[serde(rename = "KHR_animation_pointer")]
    pub pointer: Option<Pointer>,
}

#[derive(Deserialize)]
pub struct Pointer {
    pub pointer: String,
}

#[derive(Deserialize)]
pub struct Keys {
    pub input: Id<Accessor>,
    pub output: Id<Accessor>,
    #[serde(default)]
    pub interpolation: Interpolation,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}
