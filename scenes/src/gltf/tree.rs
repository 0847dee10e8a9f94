//! Reads the node tree, and the meshes, skins, lights and camera that hang from it.

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DMat4, DVec3, Vec3};
use gltf::json::{self, Index};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::{
    document::{Document, list},
    material, primitive,
};
use crate::{
    Deformer, Light, LightKind, Node, Object, Scene, Skin, Surface, Transform, Viewpoint,
    animation::unit_rotation,
};

/// The file's nodes, reordered so that parents come first.
pub(super) struct Tree {
    /// For each node of the file, its index in the scene.
    places: Vec<usize>,
}

impl Tree {
    pub fn place(&self, node: Index<json::Node>) -> Result<usize> {
        self.places
            .get(node.value())
            .copied()
            .with_context(|| format!("node {node} does not exist"))
    }
}

/// A node's transform in full precision: an `f32` is 8 mm coarse at 100 km.
#[derive(Deserialize)]
struct ExactTransform {
    matrix: Option<[f64; 16]>,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

/// `KHR_lights_punctual`.
#[derive(Deserialize)]
struct PunctualLight {
    #[serde(rename = "type")]
    kind: LightKind,
    color: Option<[f32; 3]>,
    intensity: Option<f64>,
    range: Option<f64>,
    #[serde(default)]
    spot: PunctualCone,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PunctualCone {
    inner_cone_angle: Option<f64>,
    outer_cone_angle: Option<f64>,
}

pub(super) fn read(document: &Document) -> Result<(Scene, Tree)> {
    let mut scene = Scene::default();
    let order = parents_first(document)?;
    let mut tree = Tree { places: vec![0; order.len()] };
    for (place, &(node, parent)) in order.iter().enumerate() {
        tree.places[node] = place;
        let read = read_node(document, node, parent.map(|parent| tree.places[parent]));
        scene.nodes.push(read.with_context(|| format!("node {node}"))?);
    }
    for (index, skin) in document.root.skins.iter().enumerate() {
        scene
            .skins
            .push(read_skin(document, &tree, skin).with_context(|| format!("skin {index}"))?);
    }

    let mut meshes = Meshes::read(document, &mut scene.warnings)?;
    let mut is_shown = vec![false; order.len()];
    for root in shown_roots(document, &order)? {
        is_shown[tree.place(root)?] = true;
    }
    for (place, &(node, _)) in order.iter().enumerate() {
        is_shown[place] |= scene.nodes[place].parent.is_some_and(|parent| is_shown[parent]);
        if is_shown[place] {
            attach(document, &mut meshes, &mut scene, node, place)
                .with_context(|| format!("node {node}"))?;
        }
    }
    Ok((scene, tree))
}

/// Every node with its parent, depth first.
fn parents_first(document: &Document) -> Result<Vec<(usize, Option<usize>)>> {
    let nodes = &document.root.nodes;
    let children = |node: usize| nodes[node].children.iter().flatten();
    let mut has_parent = vec![false; nodes.len()];
    for &child in (0..nodes.len()).flat_map(children) {
        document.get(child)?;
        ensure!(
            !std::mem::replace(&mut has_parent[child.value()], true),
            "node {child} has two parents"
        );
    }
    let mut stack: Vec<_> =
        (0..nodes.len()).rev().filter(|&node| !has_parent[node]).map(|node| (node, None)).collect();
    let mut order = Vec::new();
    while let Some((node, parent)) = stack.pop() {
        order.push((node, parent));
        stack.extend(children(node).rev().map(|child| (child.value(), Some(node))));
    }
    ensure!(order.len() == nodes.len(), "the nodes form a cycle");
    Ok(order)
}

/// The roots of the default scene, or of the first, or with no scenes every root.
fn shown_roots(
    document: &Document,
    order: &[(usize, Option<usize>)],
) -> Result<Vec<Index<json::Node>>> {
    if document.root.scenes.is_empty() {
        return Ok(order
            .iter()
            .filter(|(_, parent)| parent.is_none())
            .map(|&(node, _)| Index::new(node as u32))
            .collect());
    }
    Ok(document.get(document.root.scene.unwrap_or(Index::new(0)))?.nodes.clone())
}

fn read_node(document: &Document, index: usize, parent: Option<usize>) -> Result<Node> {
    let exact = ExactTransform::deserialize(&document.raw["nodes"][index])?;
    let transform = Transform {
        translation: exact.translation.map_or(DVec3::ZERO, DVec3::from),
        rotation: exact.rotation.map(|xyzw| unit_rotation(&xyzw)).unwrap_or_default(),
        scale: exact.scale.map_or(DVec3::ONE, DVec3::from),
        matrix: exact.matrix.map_or(DAffine3::IDENTITY, affine),
    };
    let node = &document.root.nodes[index];
    let mesh_weights = node
        .mesh
        .map(|mesh| document.get(mesh))
        .transpose()?
        .and_then(|mesh| mesh.weights.as_ref());
    let weights = node.weights.as_ref().or(mesh_weights).cloned().unwrap_or_default();
    Ok(Node { name: node.name.clone().unwrap_or_default(), parent, transform, weights })
}

fn affine(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

fn read_skin(document: &Document, tree: &Tree, skin: &json::Skin) -> Result<Skin> {
    let count = skin.joints.len();
    let binds = skin
        .inverse_bind_matrices
        .map(|matrices| document.elements(matrices, affine))
        .transpose()?;
    let binds = binds.unwrap_or_else(|| vec![DAffine3::IDENTITY; count]);
    ensure!(
        count > 0 && binds.len() >= count,
        "it has {count} joints and {} bind matrices",
        binds.len()
    );
    let joints = skin.joints.iter().zip(binds).map(|(&node, bind)| Ok((tree.place(node)?, bind)));
    Ok(Skin { joints: joints.collect::<Result<_>>()? })
}

/// For each mesh of the file, its surfaces, each with its index in the scene once it is shared.
struct Meshes(Vec<Vec<(Surface, Option<usize>)>>);

impl Meshes {
    fn read(document: &Document, warnings: &mut Vec<String>) -> Result<Self> {
        let materials = material::read(document, warnings)?;
        let read_mesh = |(index, mesh): (usize, &json::Mesh)| -> Result<Vec<_>> {
            let surfaces = mesh
                .primitives
                .par_iter()
                .map(|primitive| primitive::read(document, primitive, &materials));
            let surfaces: Result<Vec<_>> = surfaces.collect();
            Ok(surfaces
                .with_context(|| format!("mesh {index}"))?
                .into_iter()
                .flatten()
                .map(|surface| (surface, None))
                .collect())
        };
        document.root.meshes.par_iter().enumerate().map(read_mesh).collect::<Result<_>>().map(Self)
    }
}

/// Adds what node `index` of the file carries to the scene's node `place`.
fn attach(
    document: &Document,
    meshes: &mut Meshes,
    scene: &mut Scene,
    index: usize,
    place: usize,
) -> Result<()> {
    let node = &document.root.nodes[index];
    let extensions = &document.raw["nodes"][index]["extensions"];
    if let Some(light) = extensions["KHR_lights_punctual"]["light"].as_u64() {
        let lights = list(&document.raw["extensions"]["KHR_lights_punctual"]["lights"]);
        let light = PunctualLight::deserialize(
            lights.get(light as usize).with_context(|| format!("light {light} does not exist"))?,
        )?;
        let plain = Light::new(place, light.kind);
        scene.lights.push(Light {
            color: light.color.map_or(plain.color, Vec3::from),
            intensity: light.intensity.unwrap_or(plain.intensity),
            // Some exporters write zero for a light with no range.
            range: light.range.filter(|&range| range > 0.0),
            cone: [
                light.spot.inner_cone_angle.unwrap_or(plain.cone[0]),
                light.spot.outer_cone_angle.unwrap_or(plain.cone[1]),
            ],
            ..plain
        });
    }
    if let Some(camera) = node.camera
        && let Some(perspective) = &document.get(camera)?.perspective
    {
        scene.viewpoint.get_or_insert(Viewpoint { node: place, fov_y: perspective.yfov.into() });
    }

    let Some(mesh) = node.mesh else { return Ok(()) };
    let offsets = read_instancing(document, &extensions["EXT_mesh_gpu_instancing"]["attributes"])?;
    for (surface, shared) in &mut meshes.0[mesh.value()] {
        let rig = &surface.mesh.rig;
        let skin = node.skin.filter(|_| !rig.influences.is_empty());
        if let Some(skin) = skin {
            let (has, needs) = (document.get(skin)?.joints.len(), rig.joint_count());
            ensure!(needs <= has, "its mesh uses joint {}, and skin {skin} has {has}", needs - 1);
        }
        let mut add = |deformer| {
            scene.surfaces.push(Surface { deformer, ..surface.clone() });
            scene.surfaces.len() - 1
        };
        // Each node poses its mesh in its own way, so only a mesh with no pose is shared.
        let surface = if skin.is_some() || !rig.morph_targets.is_empty() {
            add(Some(Deformer { node: place, skin: skin.map(|skin| skin.value()) }))
        } else {
            *shared.get_or_insert_with(|| add(None))
        };
        scene.objects.extend(offsets.iter().map(|&offset| Object { surface, node: place, offset }));
    }
    Ok(())
}

/// The transforms of `EXT_mesh_gpu_instancing`, or the identity alone for a node without it.
fn read_instancing(document: &Document, attributes: &Value) -> Result<Vec<DAffine3>> {
    let accessor = |name: &str| Option::<Index<json::Accessor>>::deserialize(&attributes[name]);
    let lists = [
        accessor("TRANSLATION")?
            .map(|index| document.elements(index, |xyz| DAffine3::from_translation(xyz.into()))),
        accessor("ROTATION")?.map(|index| {
            document.elements(index, |xyzw: [f64; 4]| DAffine3::from_quat(unit_rotation(&xyzw)))
        }),
        accessor("SCALE")?
            .map(|index| document.elements(index, |xyz| DAffine3::from_scale(xyz.into()))),
    ];
    let mut lists = lists.into_iter().flatten();
    let mut offsets = lists.next().unwrap_or(Ok(vec![DAffine3::IDENTITY]))?;
    for factors in lists {
        let factors = factors?;
        if factors.len() != offsets.len() {
            bail!("its instancing attributes have {} and {} values", offsets.len(), factors.len());
        }
        offsets.iter_mut().zip(factors).for_each(|(offset, factor)| *offset *= factor);
    }
    ensure!(offsets.iter().all(DAffine3::is_finite), "an instance's transform is not finite");
    Ok(offsets)
}
