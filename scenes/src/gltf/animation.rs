//! Reads animations.

use anyhow::{Context, Result, ensure};
use glam::DAffine3;

use super::{
    document::Document,
    pointer::{self, Pointee},
    schema,
    tree::Tree,
};
use crate::{Animation, Channel, Interpolation, LightProperty, Property, Scene, Transform};

pub(super) fn read(document: &Document, tree: &Tree, scene: &mut Scene) -> Result<()> {
    for (index, animation) in document.root.animations.iter().enumerate() {
        let mut channels = Vec::new();
        for channel in &animation.channels {
            let read = read_channel(document, tree, animation, channel);
            channels.extend(read.with_context(|| format!("animation {index}"))?);
        }
        let moves = [Property::Translation, Property::Rotation, Property::Scale];
        for channel in channels.iter().filter(|channel| moves.contains(&channel.property)) {
            take_apart(&mut scene.nodes[channel.node].transform);
        }
        scene
            .animations
            .push(Animation { name: animation.name.clone().unwrap_or_default(), channels });
    }
    Ok(())
}

/// An animated node should have no matrix, but some do. A channel replaces a part of it.
fn take_apart(transform: &mut Transform) {
    let matrix = transform.matrix;
    if matrix != DAffine3::IDENTITY && matrix.matrix3.determinant().is_normal() {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        *transform = Transform { scale, rotation, ..Transform::at(translation) };
    }
}

/// A channel for each of the scene's nodes that it drives. Several may carry one light.
fn read_channel(
    document: &Document,
    tree: &Tree,
    animation: &schema::Animation,
    channel: &schema::Channel,
) -> Result<Vec<Channel>> {
    let root = &document.root;
    let Some(pointee) = pointer::resolve(&channel.target) else { return Ok(Vec::new()) };
    let (nodes, property) = match pointee {
        Pointee::Node(id, property) => {
            let mesh = root.get(id)?.mesh.map(|mesh| root.get(mesh)).transpose()?;
            let mut primitives = mesh.into_iter().flat_map(|mesh| &mesh.primitives);
            if let Property::Weight(target) = property
                && !primitives.any(|primitive| target < primitive.targets.len())
            {
                return Ok(Vec::new());
            }
            (vec![tree.place(id)?], property)
        }
        Pointee::Light(id, property) => {
            (tree.lights.get(&id.0).cloned().unwrap_or_default(), Property::Light(property))
        }
        Pointee::Camera(id, property) => {
            let chosen = tree.camera.filter(|(camera, _)| camera.0 == id.0);
            (Vec::from_iter(chosen.map(|(_, place)| place)), Property::Camera(property))
        }
    };
    let keys = read_keys(document, animation, channel, property)?;
    if let Pointee::Light(id, property) = pointee {
        let is_valid = keys.times.iter().flat_map(|&time| keys.sample(time)).all(|key| key >= 0.0);
        let name = format!("{property:?}").to_lowercase();
        ensure!(is_valid, "{id}: a key of its {name} is negative");
    }
    let size = keys.times.len() + keys.values.len();
    document.budget.take::<f64>(size.saturating_mul(nodes.len().saturating_sub(1)))?;
    Ok(nodes.into_iter().map(|node| Channel { node, ..keys.clone() }).collect())
}

/// A channel that as yet has no node.
fn read_keys(
    document: &Document,
    animation: &schema::Animation,
    channel: &schema::Channel,
    property: Property,
) -> Result<Channel> {
    let keys = animation.samplers.get(channel.sampler.0);
    let keys = keys.with_context(|| format!("sampler {} does not exist", channel.sampler.0))?;
    let interpolation = match keys.interpolation {
        schema::Interpolation::Step => Interpolation::Step,
        schema::Interpolation::Linear if property == Property::Visible => Interpolation::Step,
        schema::Interpolation::Linear => Interpolation::Linear,
        schema::Interpolation::CubicSpline => Interpolation::CubicSpline,
    };
    let times = document.elements(keys.input, |[time]| time)?;
    let (values, width) = match property {
        Property::Weights => (document.elements(keys.output, |[weight]| weight)?, None),
        Property::Rotation => {
            (document.elements::<4, _>(keys.output, |key| key)?.into_flattened(), Some(4))
        }
        Property::Translation | Property::Scale | Property::Light(LightProperty::Color) => {
            (document.elements::<3, _>(keys.output, |key| key)?.into_flattened(), Some(3))
        }
        _ => (document.elements(keys.output, |[key]| key)?, Some(1)),
    };
    ensure!(times.iter().chain(&values).all(|value| value.is_finite()), "a key is not finite");
    ensure!(!times.is_empty() && times.is_sorted(), "key times must be present and in order");
    let slots = times.len() * interpolation.values_per_key();
    let width = width.unwrap_or(values.len() / slots);
    ensure!(
        values.len() == slots * width,
        "{} values do not fit {} keys",
        values.len(),
        times.len()
    );
    Ok(Channel { node: 0, property, interpolation, times, values })
}
