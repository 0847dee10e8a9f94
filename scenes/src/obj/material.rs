//! Finds an OBJ file's materials and their images, and turns them into the scene's.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3};
use hashbrown::{HashMap, HashSet};
use vsm_compute::geometry::Wrap;

use super::{
    geometry::Geometry,
    library::{self, Definition},
    texture::{Image, Textures},
};
use crate::{
    Material,
    files::{Folder, images, text},
};

/// For a face with no material, or a material with no colour.
const GREY: Vec3 = Vec3::splat(0.8);

/// A material, and the way from the file's texture coordinates into its texture.
pub(super) struct MappedMaterial {
    pub material: Material,
    pub uv_transform: Affine2,
}

/// A definition, and the MTL file that holds it.
type Entry = (Definition, PathBuf);

/// The material of each group of faces.
pub(super) fn read(
    geometry: &Geometry,
    folder: &Folder,
    warnings: &mut Vec<String>,
) -> Result<Vec<MappedMaterial>> {
    let earlier_warnings = warnings.len();
    let defined = read_libraries(&geometry.libraries, folder, warnings);
    let names = || geometry.groups.iter().map(|faces| faces.material.as_str());
    // A library that is missing has had its warning, and a file with none has only labels.
    if warnings.len() == earlier_warnings
        && !geometry.libraries.is_empty()
        && let Some(name) = names().find(|name| !name.is_empty() && !defined.contains_key(*name))
    {
        warnings.push(format!("material `{name}` is not defined"));
    }

    let plain = Entry::default();
    let entries: Vec<_> = names().map(|name| defined.get(name).unwrap_or(&plain)).collect();
    let images = read_images(&entries, folder, warnings)?;
    let mut textures = Textures::new(folder.bytes_read());
    let mapped = entries
        .iter()
        .zip(images)
        .map(|((definition, _), images)| map_material(definition, images, &mut textures));
    mapped.collect()
}

fn read_libraries(
    lines: &[String],
    folder: &Folder,
    warnings: &mut Vec<String>,
) -> HashMap<String, Entry> {
    let mut defined = HashMap::new();
    let mut seen = HashSet::new();
    for name in lines.iter().flat_map(|line| library_names(line)) {
        let path = folder.find(name);
        if !seen.insert(path.as_ref().map_or_else(|_| name.into(), PathBuf::clone)) {
            continue;
        }
        match path.and_then(|path| Ok((folder.read(&path).context(name.to_owned())?, path))) {
            Ok((bytes, path)) => {
                let text = text(&bytes);
                for file in library::map_files(&text) {
                    let found = find_map(&file, &path, folder);
                    folder.list(found.unwrap_or_else(|_| Folder::of(&path).locate(&file)));
                }
                let (materials, fault) = library::parse(&text);
                warnings.extend(fault.map(|fault| format!("{name}: {fault:#}")));
                defined.extend(materials.into_iter().map(|(name, it)| (name, (it, path.clone()))));
            }
            Err(error) => warnings.push(format!("materials are left out: {error:#}")),
        }
    }
    defined
}

/// Spaces part the names and may also be within them, so a name runs to its `.mtl`.
fn library_names(line: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = line.match_indices([' ', '\t']).map(|(end, _)| end).chain([line.len()]);
    ends.filter_map(move |end| {
        let name = line[start..end].trim_end_matches('"');
        let extension = name.as_bytes().last_chunk::<4>();
        if end < line.len() && !extension.is_some_and(|it| it.eq_ignore_ascii_case(b".mtl")) {
            return None;
        }
        start = end;
        Some(name.trim_ascii_start().trim_start_matches('"')).filter(|name| !name.is_empty())
    })
}

/// A map counts from its library's folder, or else from the model's.
fn find_map(name: &str, library: &Path, folder: &Folder) -> Result<PathBuf> {
    Folder::of(library).find(name).or_else(|_| folder.find(name))
}

/// For each entry, the images of its colour map and its opacity map.
fn read_images(
    entries: &[&Entry],
    folder: &Folder,
    warnings: &mut Vec<String>,
) -> Result<Vec<[Option<Image>; 2]>> {
    let maps = entries.iter().flat_map(|(definition, library)| {
        [&definition.color_map, &definition.opacity_map]
            .map(|map| map.as_ref().map(|map| (library, map.file.as_str())))
    });
    let files: BTreeSet<_> = maps.clone().flatten().collect();
    let read = |&(library, name): &(&PathBuf, &str)| {
        folder.read(&find_map(name, library, folder)?).context(name.to_owned())
    };
    let contents: Vec<_> = files.iter().map(read).collect();
    let named = files.iter().zip(&contents);
    let sources: Vec<_> = named.map(|((_, name), file)| images::source(name, file)).collect();
    let images: HashMap<_, _> =
        files.into_iter().zip(images::decode_all(&sources, warnings)?).collect();
    let of_maps: Vec<_> = maps.map(|map| images[&map?].clone()).collect();
    Ok(of_maps.as_chunks().0.to_vec())
}

fn map_material(
    definition: &Definition,
    [color_image, opacity_image]: [Option<Image>; 2],
    textures: &mut Textures,
) -> Result<MappedMaterial> {
    let Definition { color_map, opacity_map, .. } = definition;
    // Some exporters write zero for a value that a map replaces.
    let color = definition.color.filter(|&color| color_map.is_none() || color != Vec3::ZERO);
    let color = color.unwrap_or(if color_image.is_some() { Vec3::ONE } else { GREY });
    // MeshLab writes `Tr 1` for a solid material, and nobody means by it one that is not there.
    let transparency = definition.transparency.filter(|&transparency| transparency != 1.0);
    let opacity = definition.opacity.or(transparency.map(|transparency| 1.0 - transparency));
    let opacity = opacity.filter(|&opacity| opacity_map.is_none() || opacity != 0.0).unwrap_or(1.0);
    let has_holes = opacity_image.is_some() || opacity < Material::BLEND_CUTOFF;

    // The two maps become one texture. If they lie differently, the one that shadows show wins.
    let placed = if opacity_image.is_some() { opacity_map } else { color_map }.as_ref();
    let is_clamped = placed.is_some_and(|map| map.is_clamped);
    let channel = opacity_map.as_ref().and_then(|map| map.channel);
    let wrap = if is_clamped { Wrap::Clamp } else { Wrap::Repeat };
    let texture = textures.get(color_image, opacity_image, channel, wrap)?;
    let placement = placed.map_or(Affine2::IDENTITY, |map| {
        Affine2::from_scale_angle_translation(map.scale, 0.0, map.offset)
    });
    // OBJ counts v up from an image's last row.
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    let cutoff = has_holes.then_some(Material::BLEND_CUTOFF);
    Ok(MappedMaterial {
        material: Material { base_color: color.extend(opacity), texture, cutoff },
        uv_transform: flip * placement,
    })
}
