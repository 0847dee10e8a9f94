//! Reads the node tree, and the skins, lights and camera that hang from it.

use std::f64::consts::PI;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat4, DVec3, Vec3};

use super::{
    document::Document,
    schema::{self, Id, Root, floats},
};
use crate::{
    Light, LightKind, Node, Scene, Skin, Transform, Viewpoint, animation::unit_rotation,
    files::limits,
};

type NodeId = Id<schema::Node>;

/// How the file's nodes stand in the scene, where parents come first.
pub(super) struct Tree {
    /// For each node of the file, its index in the scene.
    places: Vec<usize>,
    /// The visible nodes of the chosen scene, each with its index in the scene.
    pub shown: Vec<(NodeId, usize)>,
}

impl Tree {
    pub fn place(&self, node: NodeId) -> Result<usize> {
        self.places.get(node.0).copied().with_context(|| format!("{node} does not exist"))
    }
}

/// What a node hands down to its children.
#[derive(Clone, Copy)]
struct Inherited {
    parent: Option<usize>,
    world_from_node: DAffine3,
    depth: u64,
    is_in_scene: bool,
    is_visible: bool,
}

pub(super) fn read(document: &Document) -> Result<(Scene, Tree)> {
    let root = &document.root;
    let mut scene = Scene::default();
    let mut tree = Tree { places: vec![0; root.nodes.len()], shown: Vec::new() };
    let is_listed = listed_nodes(root)?;
    let top = Inherited {
        parent: None,
        world_from_node: DAffine3::IDENTITY,
        depth: 0,
        is_in_scene: false,
        is_visible: true,
    };
    let mut stack: Vec<_> = top_nodes(root)?.into_iter().rev().map(|id| (id, top)).collect();
    while let Some((id, above)) = stack.pop() {
        let (source, place) = (&root.nodes[id.0], scene.nodes.len());
        let node = read_node(document, source, above.parent).with_context(|| id.to_string())?;
        let own = Inherited {
            parent: Some(place),
            world_from_node: above.world_from_node * node.transform.to_affine(),
            depth: above.depth + 1,
            is_in_scene: above.is_in_scene || is_listed[id.0],
            is_visible: above.is_visible && source.extensions.visibility.visible != Some(false),
        };
        limits::NODE_DEPTH.check(own.depth)?;
        ensure!(fits_f32(&own.world_from_node), "the transform of {id} is not finite");
        scene.nodes.push(node);
        tree.places[id.0] = place;
        if own.is_in_scene {
            add_camera(root, source, place, &mut scene).with_context(|| id.to_string())?;
        }
        if own.is_in_scene && own.is_visible {
            add_light(root, source, place, &mut scene).with_context(|| id.to_string())?;
            tree.shown.push((id, place));
        }
        stack.extend(source.children.iter().rev().map(|&child| (child, own)));
    }
    // With one parent each, the nodes that no walk from the top reaches hang from a ring.
    ensure!(scene.nodes.len() == root.nodes.len(), "the nodes form a cycle");

    for (index, skin) in root.skins.iter().enumerate() {
        scene
            .skins
            .push(read_skin(document, &tree, skin).with_context(|| format!("skin {index}"))?);
    }
    Ok((scene, tree))
}

/// The nodes that have no parent.
fn top_nodes(root: &Root) -> Result<Vec<NodeId>> {
    let mut has_parent = vec![false; root.nodes.len()];
    for &child in root.nodes.iter().flat_map(|node| &node.children) {
        root.get(child)?;
        let had_parent = std::mem::replace(&mut has_parent[child.0], true);
        ensure!(!had_parent, "{child} has two parents, or is in a cycle");
    }
    Ok((0..root.nodes.len()).filter(|&node| !has_parent[node]).map(Id::new).collect())
}

/// For each node, whether the default scene lists it, or else the first. With no scenes, all count.
fn listed_nodes(root: &Root) -> Result<Vec<bool>> {
    let mut is_listed = vec![root.scenes.is_empty(); root.nodes.len()];
    if !root.scenes.is_empty() {
        for &node in &root.get(root.scene.unwrap_or(Id::new(0)))?.nodes {
            root.get(node)?;
            is_listed[node.0] = true;
        }
    }
    Ok(is_listed)
}

fn read_node(document: &Document, node: &schema::Node, parent: Option<usize>) -> Result<Node> {
    let transform = match node.matrix.as_deref().filter(|&&m| m != DMat4::IDENTITY.to_cols_array())
    {
        Some(&columns) => {
            let is_affine = [3, 7, 11].iter().all(|&index| columns[index].abs() < 1e-3);
            ensure!(is_affine, "its matrix is not affine: it may be written by rows");
            affine(columns).into()
        }
        None => Transform {
            translation: node.translation.map_or(DVec3::ZERO, DVec3::from),
            rotation: node.rotation.map(|xyzw| unit_rotation(&xyzw)).unwrap_or_default(),
            scale: node.scale.map_or(DVec3::ONE, DVec3::from),
            ..Transform::default()
        },
    };
    let mesh = node.mesh.map(|mesh| document.root.get(mesh)).transpose()?;
    let weights = node.weights.as_deref().or(mesh.map(|mesh| &*mesh.weights)).unwrap_or_default();
    document.budget.take::<f32>(weights.len())?;
    let weights = weights.iter().map(|weight| weight.0).collect();
    Ok(Node { name: node.name.clone().unwrap_or_default(), parent, transform, weights })
}

fn affine(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

/// Whether it is still finite on the GPU.
fn fits_f32(transform: &DAffine3) -> bool {
    transform.to_cols_array().iter().all(|&value| (value as f32).is_finite())
}

fn read_skin(document: &Document, tree: &Tree, skin: &schema::Skin) -> Result<Skin> {
    let count = skin.joints.len();
    let binds = skin.inverse_bind_matrices.map(|id| document.elements(id, affine)).transpose()?;
    let binds = binds.unwrap_or_else(|| vec![DAffine3::IDENTITY; count]);
    let has = binds.len();
    ensure!(count > 0 && has >= count, "it has {count} joints and {has} bind matrices");
    ensure!(binds.iter().all(DAffine3::is_finite), "a bind matrix is not finite");
    let joints = skin.joints.iter().zip(binds).map(|(&node, bind)| Ok((tree.place(node)?, bind)));
    Ok(Skin { joints: joints.collect::<Result<_>>()? })
}

/// The first perspective camera becomes the scene's own.
fn add_camera(root: &Root, node: &schema::Node, place: usize, scene: &mut Scene) -> Result<()> {
    let Some(id) = node.camera else { return Ok(()) };
    let lens = root.get(id)?.perspective.as_ref().filter(|_| scene.viewpoint.is_none());
    match lens.map(|lens| lens.yfov) {
        Some(fov_y) if 0.0 < fov_y && fov_y < PI => {
            scene.viewpoint = Some(Viewpoint { node: place, fov_y });
        }
        Some(fov_y) => {
            scene.warnings.push(format!("{id} is left out: its view is {fov_y:?} radians high"))
        }
        None => {}
    }
    Ok(())
}

fn add_light(root: &Root, node: &schema::Node, place: usize, scene: &mut Scene) -> Result<()> {
    let Some(id) = node.extensions.punctual.light else { return Ok(()) };
    let light = root.get(id)?;
    let kind = match light.kind.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot,
        other => {
            scene.warnings.push(format!("{id} is left out: its type is `{other}`"));
            return Ok(());
        }
    };
    let plain = Light::new(place, kind);
    scene.lights.push(Light {
        color: light.color.map_or(plain.color, |color| Vec3::from(floats(color))),
        intensity: light.intensity.unwrap_or(plain.intensity),
        // Some exporters write zero for a light with no range.
        range: light.range.filter(|&range| range > 0.0),
        cone: [
            light.spot.inner_cone_angle.unwrap_or(plain.cone[0]),
            light.spot.outer_cone_angle.unwrap_or(plain.cone[1]),
        ],
        ..plain
    });
    Ok(())
}
