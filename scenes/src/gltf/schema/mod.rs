//! The parts of glTF's JSON that are read. All else is skipped, so it cannot stop a load.

mod data;
mod materials;
mod meshes;
mod nodes;
mod values;

use anyhow::{Context, Result};
use serde::Deserialize;

pub use self::{data::*, materials::*, meshes::*, nodes::*, values::*};

/// What says whether the rest can be read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub asset: Asset,
    #[serde(default)]
    pub extensions_required: Vec<String>,
    /// Those of the root, read or not.
    #[serde(default)]
    pub extensions: serde_json::Value,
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
    /// What extensions refer to, such as sounds, light profiles and schemas.
    #[serde(skip)]
    pub extension_uris: Vec<String>,
}

impl Root {
    /// Every URI in the document.
    pub fn uris(&self) -> impl Iterator<Item = &String> {
        let buffers = self.buffers.iter().flat_map(|buffer| &buffer.uri);
        buffers.chain(self.images.iter().flat_map(|image| &image.uri)).chain(&self.extension_uris)
    }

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
