//! A scene at one moment of an animation.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use vsm_compute::geometry::{Bounds, Pose};

use crate::{Animation, Deformer, Light, Node, Scene, Viewpoint};

/// Where everything in a scene stands. Seeking costs as much as the animation drives.
#[derive(Clone, Debug)]
pub struct Playback {
    animation: Animation,
    nodes: Vec<Node>,
    lights: Vec<Light>,
    viewpoint: Option<Viewpoint>,
    world_from_node: Vec<DAffine3>,
    /// For each node, whether neither it nor any above it is hidden.
    is_visible: Vec<bool>,
    driven_nodes: Vec<usize>,
    driven_objects: Vec<usize>,
    driven_surfaces: Vec<usize>,
}

impl Playback {
    /// The scene at rest, ready to play `animation`.
    pub fn new(scene: &Scene, animation: Option<&Animation>) -> Self {
        let animation = animation.cloned().unwrap_or_default();
        let mut is_driven = vec![false; scene.nodes.len()];
        for channel in &animation.channels {
            is_driven[channel.node] = true;
        }
        for (index, node) in scene.nodes.iter().enumerate() {
            is_driven[index] |= node.parent.is_some_and(|parent| is_driven[parent]);
        }
        let deforms = |Deformer { node, skin }| {
            is_driven[node]
                || skin.is_some_and(|skin| {
                    scene.skins[skin].joints.iter().any(|&(joint, _)| is_driven[joint])
                })
        };
        let mut playback = Self {
            animation,
            nodes: scene.nodes.clone(),
            world_from_node: vec![DAffine3::IDENTITY; scene.nodes.len()],
            is_visible: vec![true; scene.nodes.len()],
            lights: scene.lights.clone(),
            viewpoint: scene.viewpoint,
            driven_nodes: (0..is_driven.len()).filter(|&node| is_driven[node]).collect(),
            driven_objects: (0..scene.objects.len())
                .filter(|&object| {
                    is_driven[carrier(scene, object)] || is_driven[scene.objects[object].node]
                })
                .collect(),
            driven_surfaces: (0..scene.surfaces.len())
                .filter(|&i| scene.surfaces[i].deformer.is_some_and(deforms))
                .collect(),
        };
        (0..scene.nodes.len()).for_each(|node| playback.place(node));
        playback
    }

    /// The animation's length in seconds.
    pub fn duration(&self) -> f64 {
        self.animation.duration()
    }

    /// Goes to a time of the animation. Outside it, the ends hold.
    pub fn seek(&mut self, time: f64) {
        for channel in &self.animation.channels {
            channel.apply(
                time,
                &mut self.nodes[channel.node],
                &mut self.lights,
                self.viewpoint.as_mut(),
            );
        }
        for index in 0..self.driven_nodes.len() {
            self.place(self.driven_nodes[index]);
        }
    }

    /// Where the animation stands after playing over and over for `time`.
    pub fn looped(&self, time: f64) -> f64 {
        time.rem_euclid(self.duration().max(f64::MIN_POSITIVE))
    }

    fn place(&mut self, index: usize) {
        let node = &self.nodes[index];
        let parent = node.parent.map_or(DAffine3::IDENTITY, |parent| self.world_from_node[parent]);
        self.world_from_node[index] = parent * node.transform.to_affine();
        self.is_visible[index] =
            !node.is_hidden && node.parent.is_none_or(|parent| self.is_visible[parent]);
    }

    /// Whether a node's objects and lights show.
    pub fn is_visible(&self, node: usize) -> bool {
        self.is_visible[node]
    }

    /// The lights that are visible and give light.
    pub fn shining_lights(&self) -> impl Iterator<Item = &Light> {
        self.lights.iter().filter(|light| light.shines() && self.is_visible[light.node])
    }

    /// The scene's own camera.
    pub fn viewpoint(&self) -> Option<Viewpoint> {
        self.viewpoint
    }

    /// The objects that seeking may move, hide or show.
    pub fn driven_objects(&self) -> &[usize] {
        &self.driven_objects
    }

    /// The surfaces that seeking may deform.
    pub fn driven_surfaces(&self) -> &[usize] {
        &self.driven_surfaces
    }

    /// Where a node stands.
    pub fn world_from_node(&self, node: usize) -> DAffine3 {
        self.world_from_node[node]
    }

    /// Where an object's posed mesh stands.
    pub fn world_from_object(&self, scene: &Scene, index: usize) -> DAffine3 {
        let object = &scene.objects[index];
        let carrier = self.world_from_node[carrier(scene, index)];
        match scene.surfaces[object.surface].deformer {
            Some(Deformer { skin: Some(_), .. }) => DAffine3::from_translation(carrier.translation),
            _ => carrier * object.offset,
        }
    }

    /// A surface's pose. Joints count from the first joint's position, so `f32` holds them well.
    pub fn pose(&self, scene: &Scene, surface: usize) -> Pose {
        let surface = &scene.surfaces[surface];
        let Some(Deformer { node, skin }) = surface.deformer else {
            return surface.mesh.rig.rest_pose();
        };
        let mut morph_weights = self.nodes[node].weights.clone();
        morph_weights.resize(surface.mesh.rig.morph_targets.len(), 0.0);
        let Some(skin) = skin else {
            return Pose { morph_weights, ..surface.mesh.rig.rest_pose() };
        };
        let joints = &scene.skins[skin].joints;
        let origin = self.world_from_node[joints[0].0].translation;
        let carry = |&(node, node_from_mesh): &(usize, DAffine3)| {
            DAffine3::from_translation(-origin) * self.world_from_node[node] * node_from_mesh
        };
        Pose { morph_weights, joints: joints.iter().map(carry).collect() }
    }

    /// The exact box around every visible triangle.
    pub fn bounds(&self, scene: &Scene) -> Bounds {
        let corners = |surface: usize| {
            let mesh = &scene.surfaces[surface].mesh;
            let mut is_used = vec![false; mesh.positions.len()];
            mesh.triangles
                .as_flattened()
                .iter()
                .for_each(|&vertex| is_used[vertex as usize] = true);
            let pose = self.pose(scene, surface);
            mesh.posed(&pose)
                .zip(is_used)
                .filter_map(|(point, used)| used.then_some(point))
                .collect()
        };
        let corners: Vec<Vec<DVec3>> =
            (0..scene.surfaces.len()).into_par_iter().map(corners).collect();
        let boxes: Vec<_> =
            corners.iter().map(|points| Bounds::around(points.iter().copied())).collect();
        // Most objects of a large scene lie well within the others, and their boxes show it.
        let grow = |known: Bounds, index: usize| {
            let (surface, transform) =
                (scene.objects[index].surface, self.world_from_object(scene, index));
            if !self.is_visible[scene.objects[index].node]
                || known.union(boxes[surface].transformed(transform)) == known
            {
                return known;
            }
            known.union(Bounds::around(
                corners[surface].iter().map(|&point| transform.transform_point3(point)),
            ))
        };
        let all = 0..scene.objects.len();
        let sampled = all.clone().step_by(all.len() / 256 + 1).fold(Bounds::EMPTY, grow);
        all.into_par_iter().fold(|| sampled, grow).reduce(|| sampled, Bounds::union)
    }
}

/// The node that an object's transform follows: its own, or the first joint of its skin.
fn carrier(scene: &Scene, object: usize) -> usize {
    let object = &scene.objects[object];
    let skin = scene.surfaces[object.surface].deformer.and_then(|deformer| deformer.skin);
    skin.map_or(object.node, |skin| scene.skins[skin].joints[0].0)
}
