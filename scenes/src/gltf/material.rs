//! Reads materials and their base-colour textures.

use std::{borrow::Cow, sync::Arc};

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf::json::{self, Index, material::AlphaMode, texture::WrappingMode};
use hashbrown::{HashMap, HashSet};
use image::RgbaImage;
use rayon::prelude::*;
use serde::Deserialize;
use vsm_compute::geometry::Wrap;

use super::document::{Document, known};
use crate::{Material, Texture};

/// A material, and where its texture coordinates come from.
#[derive(Clone)]
pub(super) struct MappedMaterial {
    pub material: Material,
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

impl Default for MappedMaterial {
    fn default() -> Self {
        Self { material: Material::plain(Vec3::ONE), uv_set: 0, uv_transform: Affine2::IDENTITY }
    }
}

/// `KHR_texture_transform`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

pub(super) fn read(document: &Document, warnings: &mut Vec<String>) -> Result<Vec<MappedMaterial>> {
    let textures = read_textures(document, warnings)?;
    let read_one = |(index, source): (usize, &json::Material)| -> Result<MappedMaterial> {
        let pbr = &source.pbr_metallic_roughness;
        let info = pbr.base_color_texture.as_ref();
        let raw = &document.raw["materials"][index]["pbrMetallicRoughness"]["baseColorTexture"];
        let transform =
            Option::<TextureTransform>::deserialize(&raw["extensions"]["KHR_texture_transform"])?
                .unwrap_or_default();
        let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
        Ok(MappedMaterial {
            material: Material {
                base_color: Vec4::from(pbr.base_color_factor.0),
                texture: info.and_then(|info| textures.get(&info.index)).cloned(),
                cutoff: match known(source.alpha_mode, "alpha mode")? {
                    AlphaMode::Opaque => None,
                    AlphaMode::Mask => Some(source.alpha_cutoff.unwrap_or_default().0),
                    // So that leaves keep their shape and glass lets the light in.
                    AlphaMode::Blend => Some(0.5),
                },
            },
            uv_set: transform.tex_coord.or(info.map(|info| info.tex_coord)).unwrap_or(0),
            // V points down, so the extension's anticlockwise angle is a negative one here.
            uv_transform: Affine2::from_scale_angle_translation(
                scale,
                -transform.rotation,
                transform.offset.into(),
            ),
        })
    };
    let materials = document.root.materials.iter().enumerate();
    materials.map(|item| read_one(item).with_context(|| format!("material {}", item.0))).collect()
}

/// Decodes the images that give a base colour. One that cannot be read is left out, with a warning.
fn read_textures(
    document: &Document,
    warnings: &mut Vec<String>,
) -> Result<HashMap<Index<json::Texture>, Arc<Texture>>> {
    let infos = document
        .root
        .materials
        .iter()
        .filter_map(|m| m.pbr_metallic_roughness.base_color_texture.as_ref());
    let mut sources = HashMap::new();
    for info in infos {
        let webp = &document.raw["textures"][info.index.value()]["extensions"]["EXT_texture_webp"]
            ["source"];
        let source = Option::deserialize(webp)?.unwrap_or(document.get(info.index)?.source);
        sources.insert(info.index, source);
    }
    let mut distinct: Vec<Index<json::Image>> =
        sources.values().copied().collect::<HashSet<_>>().into_iter().collect();
    distinct.sort();
    let decoded: Vec<_> = distinct.par_iter().map(|&index| decode(document, index)).collect();
    let mut images = HashMap::new();
    for (index, image) in distinct.into_iter().zip(decoded) {
        match image {
            Ok(image) => drop(images.insert(index, Arc::new(image))),
            Err(error) => warnings.push(format!("image {index} is left out: {error:#}")),
        }
    }

    let mut textures = HashMap::new();
    for (index, source) in sources {
        let sampler =
            document.get(index)?.sampler.map(|sampler| document.get(sampler)).transpose()?;
        let sampler = sampler.cloned().unwrap_or_default();
        let wrap = |mode| {
            known(mode, "wrap mode").map(|mode| match mode {
                WrappingMode::Repeat => Wrap::Repeat,
                WrappingMode::MirroredRepeat => Wrap::Mirror,
                WrappingMode::ClampToEdge => Wrap::Clamp,
            })
        };
        if let Some(image) = images.get(&source) {
            textures.insert(
                index,
                Texture::new(image.clone(), [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?]),
            );
        }
    }
    Ok(textures)
}

fn decode(document: &Document, index: Index<json::Image>) -> Result<RgbaImage> {
    let image = document.get(index)?;
    let bytes = match &image.uri {
        Some(uri) => Cow::Owned(document.read_uri(uri)?),
        None => Cow::Borrowed(document.view(image.buffer_view.context("it has no data")?)?),
    };
    Ok(image::load_from_memory(&bytes)?.into_rgba8())
}
