//! Reads animations.

use anyhow::{Context, Result, ensure};
use gltf::json::{animation as source, validation::Checked};

use super::{
    document::{Document, known},
    tree::Tree,
};
use crate::{Animation, Channel, Interpolation, Property};

pub(super) fn read(document: &Document, tree: &Tree) -> Result<Vec<Animation>> {
    let read_one = |(index, animation): (usize, &source::Animation)| {
        let channels = animation
            .channels
            .iter()
            .filter_map(|channel| read_channel(document, tree, animation, channel).transpose());
        Ok(Animation {
            name: animation.name.clone().unwrap_or_default(),
            channels: channels
                .collect::<Result<_>>()
                .with_context(|| format!("animation {index}"))?,
        })
    };
    document.root.animations.iter().enumerate().map(read_one).collect()
}

/// `None` for a property that belongs to an extension.
fn read_channel(
    document: &Document,
    tree: &Tree,
    animation: &source::Animation,
    channel: &source::Channel,
) -> Result<Option<Channel>> {
    let (property, width) = match channel.target.path {
        Checked::Valid(source::Property::Translation) => (Property::Translation, Some(3)),
        Checked::Valid(source::Property::Rotation) => (Property::Rotation, Some(4)),
        Checked::Valid(source::Property::Scale) => (Property::Scale, Some(3)),
        Checked::Valid(source::Property::MorphTargetWeights) => (Property::Weights, None),
        Checked::Invalid => return Ok(None),
    };
    let sampler = animation.samplers.get(channel.sampler.value());
    let sampler = sampler.with_context(|| format!("sampler {} does not exist", channel.sampler))?;
    let interpolation = match known(sampler.interpolation, "interpolation")? {
        source::Interpolation::Step => Interpolation::Step,
        source::Interpolation::Linear => Interpolation::Linear,
        source::Interpolation::CubicSpline => Interpolation::CubicSpline,
    };
    let times = document.elements(sampler.input, |[time]| time)?;
    let (values, _) = document.components(sampler.output)?;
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
    Ok(Some(Channel {
        node: tree.place(channel.target.node)?,
        property,
        interpolation,
        times,
        values,
    }))
}
