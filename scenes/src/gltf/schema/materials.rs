//! Materials, as far as their base colour goes.

use serde::Deserialize;
use vsm_compute::geometry::{TextureFilter, Wrap};

use super::{Id, Real, View, Whole, values::coded};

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
    wrap_s: Option<WrapMode>,
    wrap_t: Option<WrapMode>,
    mag_filter: Option<f64>,
    min_filter: Option<f64>,
}

impl Sampler {
    pub fn wrap(&self) -> [Wrap; 2] {
        [self.wrap_s, self.wrap_t].map(|mode| mode.map_or(Wrap::Repeat, |mode| mode.0))
    }

    /// Holes are cut at full resolution, so the filter for magnifying decides, if there is one.
    pub fn filter(&self) -> TextureFilter {
        const NEAREST: f64 = 9728.0;
        match self.mag_filter.or(self.min_filter) {
            Some(NEAREST) => TextureFilter::Nearest,
            _ => TextureFilter::Linear,
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Whole")]
pub struct WrapMode(pub Wrap);

coded!(WrapMode, "wrap mode", 10497 => Self(Wrap::Repeat), 33648 => Self(Wrap::Mirror),
    33071 => Self(Wrap::Clamp));
