//! Reads materials and their base-colour textures.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};
use hashbrown::HashMap;
use image::RgbaImage;
use rayon::prelude::*;

use super::{
    document::Document,
    schema::{self, AlphaMode, Id, Image, floats},
};
use crate::{Material, Texture, files::images};

/// A material, and where its texture coordinates come from.
pub(super) struct MappedMaterial {
    pub material: Material,
    pub uv_set: usize,
    pub uv_transform: Affine2,
}

impl Default for MappedMaterial {
    fn default() -> Self {
        Self { material: Material::plain(Vec3::ONE), uv_set: 0, uv_transform: Affine2::IDENTITY }
    }
}

/// The materials of these numbers.
pub(super) fn read(
    document: &Document,
    used: &BTreeSet<usize>,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<usize, MappedMaterial>> {
    let materials = used.iter().map(|&index| document.root.get(Id::<schema::Material>::new(index)));
    let materials: Vec<_> = materials.collect::<Result<_>>()?;
    let uses = materials.iter().filter_map(|material| material.base_color().texture.as_ref());
    let textures =
        read_textures(document, uses.map(|texture| texture.index.0).collect(), warnings)?;
    let mapped = materials.into_iter().map(|material| read_material(material, &textures));
    Ok(used.iter().copied().zip(mapped).collect())
}

fn read_material(
    source: &schema::Material,
    textures: &HashMap<usize, Arc<Texture>>,
) -> MappedMaterial {
    let color = source.base_color();
    let material = Material {
        base_color: color.factor.map_or(Vec4::ONE, |factor| floats(factor).into()),
        texture: color.texture.as_ref().and_then(|texture| textures.get(&texture.index.0)).cloned(),
        cutoff: match source.alpha_mode {
            AlphaMode::Opaque => None,
            AlphaMode::Mask => Some(source.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)),
            AlphaMode::Blend => Some(Material::BLEND_CUTOFF),
        },
    };
    let Some(texture) = &color.texture else {
        return MappedMaterial { material, ..MappedMaterial::default() };
    };
    let transform = &texture.extensions.transform;
    MappedMaterial {
        material,
        uv_set: transform.tex_coord.unwrap_or(texture.tex_coord).0,
        uv_transform: Affine2::from_scale_angle_translation(
            transform.scale.map_or(Vec2::ONE, |scale| floats(scale).into()),
            // V points down, so the extension's anticlockwise angle is a negative one here.
            transform.rotation.map_or(0.0, |angle| -angle.0),
            transform.offset.map_or(Vec2::ZERO, |offset| floats(offset).into()),
        ),
    }
}

/// The textures of these numbers. One whose image cannot be read is left out, with a warning.
fn read_textures(
    document: &Document,
    used: BTreeSet<usize>,
    warnings: &mut Vec<String>,
) -> Result<HashMap<usize, Arc<Texture>>> {
    let mut wanted = Vec::new();
    for id in used.into_iter().map(Id::<schema::Texture>::new) {
        let texture = document.root.get(id)?;
        let sampler = texture.sampler.map(|sampler| document.root.get(sampler)).transpose()?;
        let sampler = sampler.copied().unwrap_or_default();
        match texture.image() {
            Some(image) => wanted.push((id.0, image.0, sampler.wrap(), sampler.filter())),
            None => warnings.push(format!("{id} is left out: it has no image of a known kind")),
        }
    }
    let images = read_images(document, wanted.iter().map(|wanted| wanted.1).collect(), warnings)?;

    // Exporters write a texture for each material. Equal ones share their memory on the GPU.
    let mut shared = HashMap::new();
    let textures = wanted.into_iter().filter_map(|(texture, image, wrap, filter)| {
        let image = images[&image].as_ref()?;
        let entry = shared.entry((Arc::as_ptr(image), wrap, filter));
        Some((
            texture,
            entry.or_insert_with(|| Texture::with_filter(image.clone(), wrap, filter)).clone(),
        ))
    });
    Ok(textures.collect())
}

fn read_images(
    document: &Document,
    used: BTreeSet<usize>,
    warnings: &mut Vec<String>,
) -> Result<HashMap<usize, Option<Arc<RgbaImage>>>> {
    let files = used.par_iter().map(|&index| {
        let image = document.root.get(Id::<Image>::new(index))?;
        Ok((format!("image {index}"), image, image.uri.as_ref().map(|uri| document.read_uri(uri))))
    });
    let files: Vec<_> = files.collect::<Result<_>>()?;
    let mut sources = Vec::new();
    for (name, image, file) in &files {
        let path = image.uri.as_ref().filter(|uri| !uri.starts_with("data:"));
        sources.push(match (file, image.buffer_view) {
            (Some(file), _) => images::source(path.unwrap_or(name), file),
            (None, Some(view)) => (name.clone(), Ok(document.view(view).context(name.clone())?)),
            (None, None) => (name.clone(), Err(format!("{name} has no data"))),
        });
    }
    Ok(used.iter().copied().zip(images::decode_all(&sources, warnings)?).collect())
}
