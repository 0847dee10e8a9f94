//! Reads animations.

use anyhow::{Context, Result, ensure};
use glam::DAffine3;

use super::{
    document::Document,
    schema::{self, Id},
    tree::Tree,
};
use crate::{Animation, Channel, Interpolation, Property, Scene, Transform};

pub(super) fn read(document: &Document, tree: &Tree, scene: &mut Scene) -> Result<()> {
    for (index, animation) in document.root.animations.iter().enumerate() {
        let channels = animation.channels.iter();
        let channels: Vec<_> = channels
            .filter_map(|channel| read_channel(document, tree, animation, channel).transpose())
            .collect::<Result<_>>()
            .with_context(|| format!("animation {index}"))?;
        for channel in channels.iter().filter(|channel| channel.property != Property::Weights) {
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

/// The node that a channel drives, and the name of the property.
fn target(target: &schema::Target) -> Option<(Id<schema::Node>, &str)> {
    let Some(extension) = &target.extensions.pointer else {
        return Some((target.node?, &target.path));
    };
    let (node, path) = extension.pointer.strip_prefix("/nodes/")?.split_once('/')?;
    Some((Id::new(node.parse().ok()?), path))
}

/// `None` if it drives anything but a node's transform or weights.
fn read_channel(
    document: &Document,
    tree: &Tree,
    animation: &schema::Animation,
    channel: &schema::Channel,
) -> Result<Option<Channel>> {
    let (node, property) = match target(&channel.target) {
        Some((node, "translation")) => (node, Property::Translation),
        Some((node, "rotation")) => (node, Property::Rotation),
        Some((node, "scale")) => (node, Property::Scale),
        Some((node, "weights")) => (node, Property::Weights),
        _ => return Ok(None),
    };
    let keys = animation.samplers.get(channel.sampler.0);
    let keys = keys.with_context(|| format!("sampler {} does not exist", channel.sampler.0))?;
    let interpolation = match keys.interpolation {
        schema::Interpolation::Step => Interpolation::Step,
        schema::Interpolation::Linear => Interpolation::Linear,
        schema::Interpolation::CubicSpline => Interpolation::CubicSpline,
    };
    let times = document.elements(keys.input, |[time]| time)?;
    let (values, width) = match property {
        Property::Weights => (document.elements(keys.output, |[weight]| weight)?, None),
        Property::Rotation => {
            (document.elements::<4, _>(keys.output, |key| key)?.into_flattened(), Some(4))
        }
        _ => (document.elements::<3, _>(keys.output, |key| key)?.into_flattened(), Some(3)),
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
    Ok(Some(Channel { node: tree.place(node)?, property, interpolation, times, values }))
}
