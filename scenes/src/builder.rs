//! Putting a scene together in code.

use glam::{DAffine3, DVec3, dcamera::rh::view::look_to_quat};

use crate::{
    Animation, Channel, Interpolation, Light, LightKind, Node, Object, Projection, Property, Scene,
    Surface, Transform, Viewpoint,
};

impl Scene {
    /// Adds a node, and returns its index.
    pub fn add_node(&mut self, parent: Option<usize>, transform: impl Into<Transform>) -> usize {
        self.nodes.push(Node { parent, transform: transform.into(), ..Node::default() });
        self.nodes.len() - 1
    }

    /// Adds a surface, and returns its index.
    pub fn add_surface(&mut self, surface: impl Into<Surface>) -> usize {
        self.surfaces.push(surface.into());
        self.surfaces.len() - 1
    }

    /// Hangs a surface from a node, and returns the object's index.
    pub fn attach(&mut self, surface: usize, node: usize) -> usize {
        self.objects.push(Object { surface, node, offset: DAffine3::IDENTITY });
        self.objects.len() - 1
    }

    /// Puts a surface into the world under a node of its own, and returns that node.
    pub fn place(&mut self, surface: usize, transform: impl Into<Transform>) -> usize {
        let node = self.add_node(None, transform);
        self.attach(surface, node);
        node
    }

    /// Adds a surface and places it once. Returns its node.
    pub fn add(&mut self, surface: impl Into<Surface>, transform: impl Into<Transform>) -> usize {
        let surface = self.add_surface(surface);
        self.place(surface, transform)
    }

    /// Adds a channel to the first animation: `keys` + 1 linear keys over `duration` seconds.
    /// `value` takes the fraction of the duration that has passed.
    pub fn animate<const N: usize>(
        &mut self,
        node: usize,
        property: Property,
        duration: f64,
        keys: u32,
        value: impl Fn(f64) -> [f64; N],
    ) {
        if self.animations.is_empty() {
            self.animations.push(Animation::default());
        }
        let fractions = || (0..=keys).map(|key| f64::from(key) / f64::from(keys));
        self.animations[0].channels.push(Channel {
            node,
            property,
            interpolation: Interpolation::Linear,
            times: fractions().map(|fraction| fraction * duration).collect(),
            values: fractions().flat_map(value).collect(),
        });
    }

    /// Gives the scene its own camera, which may not point straight up or down.
    pub(crate) fn film(&mut self, eye: DVec3, target: DVec3, fov_degrees: f64) {
        let node = self.add_node(None, facing(eye, target - eye));
        let projection = Projection::Perspective(fov_degrees.to_radians());
        self.viewpoint = Some(Viewpoint { node, projection, near: None });
    }

    /// The same, and a sun.
    pub(crate) fn stage(&mut self, eye: DVec3, target: DVec3, fov_degrees: f64, to_sun: DVec3) {
        self.film(eye, target, fov_degrees);
        let node = self.add_node(None, facing(DVec3::ZERO, -to_sun));
        self.lights.push(Light::new(node, LightKind::Directional));
    }
}

/// Points -Z in a direction that is not straight up or down.
pub(crate) fn facing(position: DVec3, direction: DVec3) -> Transform {
    Transform {
        rotation: look_to_quat(direction.normalize(), DVec3::Y).inverse(),
        ..Transform::at(position)
    }
}
