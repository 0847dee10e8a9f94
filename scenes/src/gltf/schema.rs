//! The parts of glTF's JSON that are read. All else is skipped, so it cannot stop a load.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use vsm_compute::geometry::Wrap;

/// A count or an offset. The specification lets it be written as `3.0` or `3e2`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = anyhow::Error;

    fn try_from(number: f64) -> Result<Self> {
        ensure!(number >= 0.0 && number.fract() == 0.0, "{number:?} is not a count or an index");
        Ok(Self(number as usize))
    }
}

/// A number that `f32` holds.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Real(pub f32);

impl TryFrom<f64> for Real {
    type Error = anyhow::Error;

    fn try_from(number: f64) -> Result<Self> {
        ensure!((number as f32).is_finite(), "{number:e} is not finite as a 32-bit number");
        Ok(Self(number as f32))
    }
}

/// The numbers of an array of them.
pub fn floats<const N: usize>(reals: [Real; N]) -> [f32; N] {
    reals.map(|real| real.0)
}

/// A reference to one of the root's `T`s. It prints as "mesh 3".
#[derive(Deserialize)]
#[serde(from = "Whole", bound = "")]
pub struct Id<T>(pub usize, PhantomData<fn() -> T>);

impl<T> Id<T> {
    pub fn new(index: usize) -> Self {
        Self(index, PhantomData)
    }
}

impl<T> From<Whole> for Id<T> {
    fn from(index: Whole) -> Self {
        Self::new(index.0)
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T: Listed> fmt::Display for Id<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", T::NAME, self.0)
    }
}

/// What the root has a list of.
pub trait Listed: Sized {
    const NAME: &str;
    fn list(root: &Root) -> &[Self];
}

macro_rules! listed {
    ($($item:ty, $name:literal, $($field:ident).+;)*) => {$(
        impl Listed for $item {
            const NAME: &str = $name;
            fn list(root: &Root) -> &[Self] {
                &root.$($field).+
            }
        }
    )*};
}

listed! {
    Accessor, "accessor", accessors;
    Buffer, "buffer", buffers;
    Camera, "camera", cameras;
    Image, "image", images;
    Light, "light", extensions.punctual.lights;
    Material, "material", materials;
    Mesh, "mesh", meshes;
    Node, "node", nodes;
    Sampler, "sampler", samplers;
    Scene, "scene", scenes;
    Skin, "skin", skins;
    Texture, "texture", textures;
    View, "buffer view", buffer_views;
}

/// Declares how the specification numbers the values of an enumeration.
macro_rules! coded {
    ($kind:ty, $name:literal, $($code:pat => $value:expr),*) => {
        impl TryFrom<Whole> for $kind {
            type Error = anyhow::Error;

            fn try_from(code: Whole) -> Result<Self> {
                match code.0 {
                    $($code => Ok($value),)*
                    code => bail!("unknown {} {code}", $name),
                }
            }
        }
    };
}

/// What says whether the rest can be read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub asset: Asset,
    #[serde(default)]
    pub extensions_required: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    pub version: String,
    pub min_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Root {
    pub accessors: Vec<Accessor>,
    pub animations: Vec<Animation>,
    pub buffers: Vec<Buffer>,
    pub buffer_views: Vec<View>,
    pub cameras: Vec<Camera>,
    pub images: Vec<Image>,
    pub materials: Vec<Material>,
    pub meshes: Vec<Mesh>,
    pub nodes: Vec<Node>,
    pub samplers: Vec<Sampler>,
    pub scene: Option<Id<Scene>>,
    pub scenes: Vec<Scene>,
    pub skins: Vec<Skin>,
    pub textures: Vec<Texture>,
    extensions: RootExtensions,
}

impl Root {
    /// Follows a reference.
    pub fn get<T: Listed>(&self, id: Id<T>) -> Result<&T> {
        T::list(self).get(id.0).with_context(|| format!("{id} does not exist"))
    }
}

#[derive(Default, Deserialize)]
struct RootExtensions {
    #[serde(default, rename = "KHR_lights_punctual")]
    punctual: Lights,
}

// Data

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

// Meshes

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

// Materials

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Material {
    pbr_metallic_roughness: BaseColor,
    pub alpha_mode: AlphaMode,
    pub alpha_cutoff: Option<Real>,
    extensions: MaterialExtensions,
}

impl Material {
    pub fn base_color(&self) -> &BaseColor {
        self.extensions.specular_glossiness.as_ref().unwrap_or(&self.pbr_metallic_roughness)
    }
}

#[derive(Default, Deserialize)]
struct MaterialExtensions {
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    specular_glossiness: Option<BaseColor>,
}

#[derive(Default, Deserialize)]
pub struct BaseColor {
    #[serde(rename = "baseColorFactor", alias = "diffuseFactor")]
    pub factor: Option<[Real; 4]>,
    #[serde(rename = "baseColorTexture", alias = "diffuseTexture")]
    pub texture: Option<TextureUse>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureUse {
    pub index: Id<Texture>,
    #[serde(default)]
    pub tex_coord: Whole,
    #[serde(default)]
    pub extensions: TextureUseExtensions,
}

#[derive(Default, Deserialize)]
pub struct TextureUseExtensions {
    #[serde(default, rename = "KHR_texture_transform")]
    pub transform: TextureTransform,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureTransform {
    pub offset: Option<[Real; 2]>,
    pub rotation: Option<Real>,
    pub scale: Option<[Real; 2]>,
    pub tex_coord: Option<Whole>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Texture {
    pub sampler: Option<Id<Sampler>>,
    source: Option<Id<Image>>,
    extensions: TextureExtensions,
}

impl Texture {
    /// An extension's image comes first: the plain one is its fallback.
    pub fn image(&self) -> Option<Id<Image>> {
        self.extensions.webp.source.or(self.extensions.ktx2.source).or(self.source)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TextureExtensions {
    #[serde(rename = "EXT_texture_webp")]
    webp: OtherImage,
    #[serde(rename = "KHR_texture_basisu")]
    ktx2: OtherImage,
}

#[derive(Default, Deserialize)]
struct OtherImage {
    source: Option<Id<Image>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub uri: Option<String>,
    pub buffer_view: Option<Id<View>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sampler {
    pub wrap_s: Option<WrapMode>,
    pub wrap_t: Option<WrapMode>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Whole")]
pub struct WrapMode(pub Wrap);

coded!(WrapMode, "wrap mode", 10497 => Self(Wrap::Repeat), 33648 => Self(Wrap::Mirror),
    33071 => Self(Wrap::Clamp));

// The tree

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
}

#[derive(Deserialize)]
pub struct Perspective {
    pub yfov: f64,
}

#[derive(Default, Deserialize)]
struct Lights {
    #[serde(default)]
    lights: Vec<Light>,
}

#[derive(Deserialize)]
pub struct Light {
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

// Animation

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
