//! What an animation's channel points at, by the core format or by `KHR_animation_pointer`.

use super::schema::{self, Id};
use crate::{CameraProperty, LightProperty, Property};

/// A thing of the file, and one of its properties.
#[derive(Clone, Copy)]
pub(super) enum Pointee {
    Node(Id<schema::Node>, Property),
    Light(Id<schema::Light>, LightProperty),
    Camera(Id<schema::Camera>, CameraProperty),
}

/// `None` for what does not move here, such as a material.
pub(super) fn resolve(target: &schema::Target) -> Option<Pointee> {
    let Some(extension) = &target.extensions.pointer else {
        return Some(Pointee::Node(target.node?, of_node(&target.path)?));
    };
    let in_list = |list: &str| {
        let (index, path) = extension.pointer.strip_prefix(list)?.split_once('/')?;
        Some((index.parse::<usize>().ok()?, path))
    };
    if let Some((node, path)) = in_list("/nodes/") {
        Some(Pointee::Node(Id::new(node), of_node(path)?))
    } else if let Some((camera, path)) = in_list("/cameras/") {
        Some(Pointee::Camera(Id::new(camera), of_camera(path)?))
    } else {
        let (light, path) = in_list("/extensions/KHR_lights_punctual/lights/")?;
        Some(Pointee::Light(Id::new(light), of_light(path)?))
    }
}

fn of_node(path: &str) -> Option<Property> {
    Some(match path {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        "extensions/KHR_node_visibility/visible" => Property::Visible,
        _ => Property::Weight(path.strip_prefix("weights/")?.parse().ok()?),
    })
}

fn of_camera(path: &str) -> Option<CameraProperty> {
    match path {
        "perspective/yfov" => Some(CameraProperty::FieldOfView),
        "orthographic/ymag" => Some(CameraProperty::HalfHeight),
        "perspective/znear" | "orthographic/znear" => Some(CameraProperty::Near),
        _ => None,
    }
}

fn of_light(path: &str) -> Option<LightProperty> {
    match path {
        "color" => Some(LightProperty::Color),
        "intensity" => Some(LightProperty::Intensity),
        "range" => Some(LightProperty::Range),
        "spot/innerConeAngle" => Some(LightProperty::Cone(0)),
        "spot/outerConeAngle" => Some(LightProperty::Cone(1)),
        _ => None,
    }
}
