//! Reads the node tree, and the skins, lights and camera that hang from it.

use std::f64::consts::PI;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat4, DVec3, Vec3};
use hashbrown::{HashMap, HashSet};

use super::{
    document::Document,
    pointer::{self, Pointee},
    schema::{self, Id, Root, floats},
};
use crate::{
    Light, LightKind, Node, Projection, Property, Scene, Skin, Transform, Viewpoint,
    animation::unit_rotation, files::limits,
};

type NodeId = Id<schema::Node>;

/// How the file's nodes stand in the scene, where parents come first.
#[derive(Default)]
pub(super) struct Tree {
    /// For each node of the file, its index in the scene.
    places: Vec<usize>,
    /// The nodes of the chosen scene that are ever visible, each with its index in the scene.
    pub shown: Vec<(NodeId, usize)>,
    /// For each light of the file, the scene's nodes that carry it.
    pub lights: HashMap<usize, Vec<usize>>,
    /// The camera that is the scene's own, and its node there.
    pub camera: Option<(Id<schema::Camera>, usize)>,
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
    may_show: bool,
}

pub(super) fn read(document: &Document) -> Result<(Scene, Tree)> {
    let root = &document.root;
    let mut scene = Scene::default();
    let mut tree = Tree { places: vec![0; root.nodes.len()], ..Tree::default() };
    let switched = switched_nodes(root);
    let is_listed = listed_nodes(root)?;
    let top = Inherited {
        parent: None,
        world_from_node: DAffine3::IDENTITY,
        depth: 0,
        is_in_scene: false,
        may_show: true,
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
            may_show: above.may_show && (!node.is_hidden || switched.contains(&id.0)),
        };
        limits::NODE_DEPTH.check(own.depth)?;
        ensure!(fits_f32(&own.world_from_node), "the transform of {id} is not finite");
        scene.nodes.push(node);
        tree.places[id.0] = place;
        if own.is_in_scene {
            add_camera(root, source, place, &mut scene, &mut tree)
                .with_context(|| id.to_string())?;
        }
        if own.is_in_scene && own.may_show {
            add_light(root, source, place, &mut scene, &mut tree)
                .with_context(|| id.to_string())?;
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

/// The nodes that some animation hides or shows.
fn switched_nodes(root: &Root) -> HashSet<usize> {
    let channels = root.animations.iter().flat_map(|animation| &animation.channels);
    let switched = channels.filter_map(|channel| match pointer::resolve(&channel.target)? {
        Pointee::Node(node, Property::Visible) => Some(node.0),
        _ => None,
    });
    switched.collect()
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
    let is_hidden = node.extensions.visibility.visible == Some(false);
    Ok(Node { name: node.name.clone().unwrap_or_default(), parent, transform, weights, is_hidden })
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

/// The first perspective camera becomes the scene's own, or else the first orthographic one.
fn add_camera(
    root: &Root,
    node: &schema::Node,
    place: usize,
    scene: &mut Scene,
    tree: &mut Tree,
) -> Result<()> {
    let Some(id) = node.camera else { return Ok(()) };
    let camera = root.get(id)?;
    let chosen = scene.viewpoint.map(|viewpoint| viewpoint.projection);
    let (projection, near, fault) = match (&camera.perspective, &camera.orthographic, chosen) {
        (Some(lens), _, None | Some(Projection::Orthographic(_))) => {
            let is_valid = 0.0 < lens.yfov && lens.yfov < PI;
            let fault = (!is_valid).then(|| format!("{:?} radians", lens.yfov));
            (Projection::Perspective(lens.yfov), lens.znear, fault)
        }
        (None, Some(lens), None) => {
            let height = 2.0 * lens.ymag.abs();
            let fault = (!(height as f32).is_normal()).then(|| format!("{height:?} units"));
            (Projection::Orthographic(height), lens.znear, fault)
        }
        _ => return Ok(()),
    };
    if let Some(height) = fault {
        scene.warnings.push(format!("{id} is left out: its view is {height} high"));
    } else {
        scene.viewpoint = Some(Viewpoint { node: place, projection, near });
        tree.camera = Some((id, place));
    }
    Ok(())
}

fn add_light(
    root: &Root,
    node: &schema::Node,
    place: usize,
    scene: &mut Scene,
    tree: &mut Tree,
) -> Result<()> {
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
    let read = Light {
        color: light.color.map_or(plain.color, |color| Vec3::from(floats(color))),
        intensity: light.intensity.unwrap_or(plain.intensity),
        // Some exporters write zero for a light with no range.
        range: light.range.filter(|&range| range != 0.0),
        cone: [
            light.spot.inner_cone_angle.unwrap_or(plain.cone[0]),
            light.spot.outer_cone_angle.unwrap_or(plain.cone[1]),
        ],
        ..plain
    };
    read.validate().with_context(|| match &light.name {
        Some(name) => format!("{id} {name:?}"),
        None => id.to_string(),
    })?;
    scene.lights.push(read);
    tree.lights.entry(id.0).or_default().push(place);
    Ok(())
}
