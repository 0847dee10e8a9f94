//! A scene as it was loaded or generated.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use glam::{DAffine3, DQuat, DVec3, Vec3};

use crate::{Animation, Surface};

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

/// A light. It shines along its node's -Z.
#[derive(Clone, Copy, Debug)]
pub struct Light {
    /// The node that carries it.
    pub node: usize,
    /// Its shape.
    pub kind: LightKind,
    /// Its linear colour.
    pub color: Vec3,
    /// In candela, or in lux for a sun.
    pub intensity: f64,
    /// How far it reaches, if that is given.
    pub range: Option<f64>,
    /// For a spot, the angles from its axis at which it starts to fade and at which it ends.
    pub cone: [f64; 2],
}

impl Light {
    /// A white light with glTF's defaults.
    pub fn new(node: usize, kind: LightKind) -> Self {
        Self {
            node,
            kind,
            color: Vec3::ONE,
            intensity: 1.0,
            range: None,
            cone: [0.0, std::f64::consts::FRAC_PI_4],
        }
    }
}

/// The shapes of lights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LightKind {
    /// A sun.
    #[serde(alias = "sun")]
    Directional,
    /// Shines all around.
    Point,
    /// Shines in a cone.
    Spot,
}

/// A camera. It looks along its node's -Z.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint {
    /// The node that carries it.
    pub node: usize,
    /// The vertical field of view, in radians.
    pub fov_y: f64,
}

impl Scene {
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
