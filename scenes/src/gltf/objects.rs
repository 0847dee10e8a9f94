//! Reads the meshes that the scene shows, and hangs their instances from the nodes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{
    document::Document,
    material::{self, MappedMaterial},
    primitive,
    schema::{self, Attributes, Id},
    tree::Tree,
};
use crate::{Deformer, Object, Scene, Surface, animation::unit_rotation, files::limits};

/// A primitive that has been read.
struct Part {
    surface: Surface,
    joint_count: usize,
    /// Its index in the scene, once a node shows it with no pose.
    shared: Option<usize>,
}

pub(super) fn read(document: &Document, tree: &Tree, scene: &mut Scene) -> Result<()> {
    let node = |id: Id<schema::Node>| &document.root.nodes[id.0];
    let used = tree.shown.iter().filter_map(|&(id, _)| Some(node(id).mesh?.0)).collect();
    let mut meshes = read_meshes(document, &used, &mut scene.warnings)?;

    let mut instances = 0_u64;
    for &(id, _) in &tree.shown {
        let Some(mesh) = node(id).mesh else { continue };
        let copies = copies(document, &node(id).extensions.instancing.attributes)?;
        let more = (copies as u64).saturating_mul(meshes[&mesh.0].len() as u64);
        instances = instances.saturating_add(more);
    }
    limits::INSTANCES.check(instances)?;
    document.budget.take::<Object>(instances as usize)?;
    scene.objects.reserve_exact(instances as usize);

    for &(id, place) in &tree.shown {
        let parts = node(id).mesh.and_then(|mesh| meshes.get_mut(&mesh.0));
        let Some(parts) = parts.filter(|parts| !parts.is_empty()) else { continue };
        attach(document, node(id), place, parts, scene).with_context(|| id.to_string())?;
    }
    let stored = scene.surfaces.iter().map(|surface| surface.mesh.triangles.len() as u64);
    limits::TRIANGLES.check(stored.sum())?;
    limits::INSTANCED_TRIANGLES.check(scene.triangle_count())
}

/// The parts of the meshes of these numbers.
fn read_meshes(
    document: &Document,
    used: &BTreeSet<usize>,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<usize, Vec<Part>>> {
    let primitives = |mesh: usize| &document.root.meshes[mesh].primitives;
    let materials = used.iter().flat_map(|&mesh| primitives(mesh));
    let materials = materials.filter_map(|primitive| Some(primitive.material?.0)).collect();
    let materials = material::read(document, &materials, warnings)?;
    let plain = MappedMaterial::default();
    let read_part = |primitive: &schema::Primitive| {
        let look = primitive.material.map_or(&plain, |material| &materials[&material.0]);
        let surface = primitive::read(document, primitive, look)?;
        Ok(surface.map(|surface| Part {
            joint_count: surface.mesh.rig.joint_count(),
            surface,
            shared: None,
        }))
    };
    let meshes = used.par_iter().map(|&mesh| {
        let parts: Result<Vec<_>> = primitives(mesh).par_iter().map(read_part).collect();
        Ok((mesh, parts.with_context(|| format!("mesh {mesh}"))?.into_iter().flatten().collect()))
    });
    meshes.collect()
}

/// Hangs a node's mesh from the scene's node `place`.
fn attach(
    document: &Document,
    node: &schema::Node,
    place: usize,
    parts: &mut [Part],
    scene: &mut Scene,
) -> Result<()> {
    let offsets = read_instancing(document, &node.extensions.instancing.attributes)?;
    for Part { surface, joint_count, shared } in parts {
        let skin = node.skin.filter(|_| *joint_count > 0);
        if let Some(skin) = skin {
            let (has, last) = (document.root.get(skin)?.joints.len(), *joint_count - 1);
            ensure!(last < has, "its mesh uses joint {last}, and {skin} has {has}");
        }
        // Each node poses its mesh in its own way, so only a mesh with no pose is shared.
        let surface = if skin.is_some() || !surface.mesh.rig.morph_targets.is_empty() {
            let deformer = Some(Deformer { node: place, skin: skin.map(|skin| skin.0) });
            scene.add_surface(Surface { deformer, ..surface.clone() })
        } else {
            *shared.get_or_insert_with(|| scene.add_surface(surface.clone()))
        };
        scene.objects.extend(offsets.iter().map(|&offset| Object { surface, node: place, offset }));
    }
    Ok(())
}

/// How many times `EXT_mesh_gpu_instancing` shows a node's mesh.
fn copies(document: &Document, attributes: &Attributes) -> Result<usize> {
    let mut count = None;
    for &id in attributes.values() {
        let has = document.root.get(id)?.count.0;
        let needs = *count.get_or_insert(has);
        ensure!(has == needs, "{id} has {has} values for {needs} instances");
    }
    Ok(count.unwrap_or(1))
}

/// The transforms of those copies: the identity alone for a node without the extension.
fn read_instancing(document: &Document, attributes: &Attributes) -> Result<Vec<DAffine3>> {
    fn list<const N: usize>(
        document: &Document,
        id: Option<&Id<schema::Accessor>>,
    ) -> Result<Vec<[f64; N]>> {
        let values = id.map_or(Ok(Vec::new()), |&id| document.elements(id, |values| values))?;
        let is_finite = values.as_flattened().iter().all(|value| value.is_finite());
        ensure!(is_finite, "an instance's transform is not finite");
        Ok(values)
    }
    let translations = list(document, attributes.get("TRANSLATION"))?;
    let rotations = list::<4>(document, attributes.get("ROTATION"))?;
    let scales = list(document, attributes.get("SCALE"))?;
    let offset = |copy: usize| {
        DAffine3::from_scale_rotation_translation(
            scales.get(copy).map_or(DVec3::ONE, |&xyz| xyz.into()),
            rotations.get(copy).map(|xyzw| unit_rotation(xyzw)).unwrap_or_default(),
            translations.get(copy).map_or(DVec3::ZERO, |&xyz| xyz.into()),
        )
    };
    Ok((0..copies(document, attributes)?).map(offset).collect())
}
