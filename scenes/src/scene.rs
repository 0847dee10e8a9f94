//! A scene as it was loaded or generated.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use glam::{DAffine3, DQuat, DVec3};

use crate::{Animation, Light, Surface};

/// A tree of nodes, and what hangs from them.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The stem of its file, or its built-in name.
    pub name: String,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    /// Meshes with their looks.
    pub surfaces: Vec<Surface>,
    /// Instances of the surfaces.
    pub objects: Vec<Object>,
    /// Skeletons.
    pub skins: Vec<Skin>,
    /// In the file's order.
    pub animations: Vec<Animation>,
    /// In the tree's order.
    pub lights: Vec<Light>,
    /// The scene's own camera.
    pub viewpoint: Option<Viewpoint>,
    /// What was wrong with the file but did not stop it from loading.
    pub warnings: Vec<String>,
    /// Its own file and every one that it refers to, read or not, present or not: buffers, material
    /// libraries and images of any kind. A program must not write over them.
    pub files: Vec<PathBuf>,
}

/// A frame in the tree.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// May be empty.
    pub name: String,
    /// An index below its own.
    pub parent: Option<usize>,
    /// From the node to its parent, at rest.
    pub transform: Transform,
    /// The morph weights of its surfaces, at rest.
    pub weights: Vec<f32>,
    /// Whether its objects and lights, and all below it, are hidden at rest.
    pub is_hidden: bool,
}

/// A transform in the parts that animation drives.
#[derive(Clone, Copy, Debug)]
pub struct Transform {
    /// Applied last.
    pub translation: DVec3,
    /// Applied after the scale.
    pub rotation: DQuat,
    /// Applied after the matrix.
    pub scale: DVec3,
    /// Applied first, for a node that is given as a matrix.
    pub matrix: DAffine3,
}

impl Default for Transform {
    fn default() -> Self {
        DAffine3::IDENTITY.into()
    }
}

impl From<DAffine3> for Transform {
    fn from(matrix: DAffine3) -> Self {
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE, matrix }
    }
}

impl Transform {
    /// A translation that animation may replace.
    pub fn at(translation: DVec3) -> Self {
        Self { translation, ..Self::default() }
    }

    /// All of the parts together.
    pub fn to_affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
            * self.matrix
    }
}

/// An instance of a surface.
#[derive(Clone, Copy, Debug)]
pub struct Object {
    /// An index into [`Scene::surfaces`].
    pub surface: usize,
    /// The node that carries it. A skinned surface follows its joints instead.
    pub node: usize,
    /// From the surface to the node.
    pub offset: DAffine3,
}

/// The joints that carry a skinned surface.
#[derive(Clone, Debug)]
pub struct Skin {
    /// For each joint, its node, and the transform from the mesh at rest to that node. Not empty.
    pub joints: Vec<(usize, DAffine3)>,
}

/// A camera. It looks along its node's -Z.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint {
    /// The node that carries it.
    pub node: usize,
    /// How much it sees.
    pub projection: Projection,
    /// The distance to its near plane, if that is given.
    pub near: Option<f64>,
}

/// How much a camera sees. The width follows from the image's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// With this vertical field of view, in radians.
    Perspective(f64),
    /// With a view of this height.
    Orthographic(f64),
}

impl Scene {
    /// Names a node for a message.
    pub fn describe_node(&self, node: usize) -> String {
        match self.nodes[node].name.as_str() {
            "" => "a node with no name".into(),
            name => format!("node {name:?}"),
        }
    }

    /// Names a surface for a message.
    pub fn describe_surface(&self, surface: usize) -> String {
        let triangles = self.surfaces[surface].mesh.triangles.len();
        let object = self.objects.iter().find(|object| object.surface == surface);
        let node = object.map(|object| format!(" on {}", self.describe_node(object.node)));
        format!("the mesh of {triangles} triangles{}", node.unwrap_or_default())
    }

    /// The triangles of all the objects.
    pub fn triangle_count(&self) -> u64 {
        let triangles = |object: &Object| self.surfaces[object.surface].mesh.triangles.len() as u64;
        self.objects.iter().map(triangles).sum()
    }

    /// The animation with this name or number, or else the first if there is one.
    pub fn animation(&self, choice: Option<&str>) -> Result<Option<&Animation>> {
        let Some(choice) = choice else {
            return Ok(self.animations.first());
        };
        if self.animations.is_empty() {
            bail!("`animation` is set to `{choice}`, but the scene has none");
        }
        let named = self.animations.iter().find(|animation| animation.name == choice);
        let found = named.or_else(|| self.animations.get(choice.parse::<usize>().ok()?));
        found.map(Some).with_context(|| {
            let names: Vec<_> =
                (0..).zip(&self.animations).map(|(i, a)| format!("{i} {:?}", a.name)).collect();
            format!("the scene has no animation `{choice}`; it has {}", names.join(", "))
        })
    }
}
