//! Keyframe animation, as glTF 2.0 defines it (appendix C).

use glam::{DQuat, DVec3};

use crate::{Light, Node, Projection, Viewpoint};

/// Channels that play together.
#[derive(Clone, Debug, Default)]
pub struct Animation {
    /// May be empty.
    pub name: String,
    /// What it drives.
    pub channels: Vec<Channel>,
}

impl Animation {
    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f64 {
        let last_keys = self.channels.iter().filter_map(|channel| channel.times.last());
        last_keys.copied().fold(0.0, f64::max)
    }
}

/// Keys for one property of one node, or of the light or camera that it carries.
#[derive(Clone, Debug)]
pub struct Channel {
    /// The node.
    pub node: usize,
    /// The property.
    pub property: Property,
    /// How it goes from key to key.
    pub interpolation: Interpolation,
    /// Seconds, in order. Not empty.
    pub times: Vec<f64>,
    /// The keys' components. A cubic key is its in-tangent, its value and its out-tangent.
    pub values: Vec<f64>,
}

/// What a channel drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Three components.
    Translation,
    /// A quaternion, as x, y, z, w.
    Rotation,
    /// Three components.
    Scale,
    /// A component for each morph target.
    Weights,
    /// The weight of this one morph target.
    Weight(usize),
    /// Zero hides the node and all below it.
    Visible,
    /// Of the node's light.
    Light(LightProperty),
    /// Of the scene's camera, which the node carries.
    Camera(CameraProperty),
}

/// What a channel drives of a light.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LightProperty {
    /// Three components.
    Color,
    /// In candela, or in lux for a sun.
    Intensity,
    /// Zero for none.
    Range,
    /// The inner angle for 0, and the outer for 1.
    Cone(usize),
}

/// What a channel drives of a camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CameraProperty {
    /// Of a perspective, in radians.
    FieldOfView,
    /// Of an orthographic view.
    HalfHeight,
    /// The distance to the near plane.
    Near,
}

impl LightProperty {
    fn set(self, light: &mut Light, value: &[f64]) {
        // A spline may swing below its keys.
        let first = value[0].max(0.0);
        match self {
            Self::Color => light.color = DVec3::from_slice(value).max(DVec3::ZERO).as_vec3(),
            Self::Intensity => light.intensity = first,
            Self::Range => light.range = (first > 0.0).then_some(first),
            Self::Cone(side) => light.cone[side] = first,
        }
    }
}

impl CameraProperty {
    fn set(self, camera: &mut Viewpoint, value: f64) {
        match self {
            Self::FieldOfView => camera.projection = Projection::Perspective(value),
            Self::HalfHeight => camera.projection = Projection::Orthographic(2.0 * value.abs()),
            Self::Near => camera.near = Some(value),
        }
    }
}

/// How a channel goes from key to key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// It holds each key until the next.
    Step,
    /// In a straight line, or along the shorter arc for a rotation.
    Linear,
    /// Along a Hermite spline.
    CubicSpline,
}

impl Interpolation {
    /// How many values each key has.
    pub fn values_per_key(self) -> usize {
        if self == Self::CubicSpline { 3 } else { 1 }
    }
}

impl Channel {
    /// Sets the property to its value at `time`. Before and after the keys, the ends hold.
    pub(crate) fn apply(
        &self,
        time: f64,
        node: &mut Node,
        lights: &mut [Light],
        camera: Option<&mut Viewpoint>,
    ) {
        let value = self.sample(time);
        match self.property {
            Property::Translation => node.transform.translation = DVec3::from_slice(&value),
            Property::Rotation => node.transform.rotation = unit_rotation(&value),
            Property::Scale => node.transform.scale = DVec3::from_slice(&value),
            Property::Weights => node.weights = value.iter().map(|&weight| weight as f32).collect(),
            Property::Weight(target) => {
                node.weights.resize(node.weights.len().max(target + 1), 0.0);
                node.weights[target] = value[0] as f32;
            }
            Property::Visible => node.is_hidden = value[0] == 0.0,
            Property::Light(property) => {
                let carried = lights.iter_mut().filter(|light| light.node == self.node);
                carried.for_each(|light| property.set(light, &value));
            }
            Property::Camera(property) => {
                camera.into_iter().for_each(|camera| property.set(camera, value[0]))
            }
        }
    }

    pub(crate) fn sample(&self, time: f64) -> Vec<f64> {
        let per_key = self.interpolation.values_per_key();
        let width = self.values.len() / (self.times.len() * per_key);
        let part =
            |key: usize, part: usize| &self.values[(key * per_key + part) * width..][..width];
        let value = |key: usize| part(key, per_key / 2);

        let next = self.times.partition_point(|&key_time| key_time <= time);
        let last = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(last).to_vec();
        }
        let span = self.times[next] - self.times[last];
        let t = (time - self.times[last]) / span;
        let blend = |terms: &[(f64, &[f64])]| {
            (0..width)
                .map(|i| terms.iter().map(|(weight, values)| weight * values[i]).sum())
                .collect()
        };
        if self.interpolation == Interpolation::CubicSpline {
            let arrived = t * t * (3.0 - 2.0 * t);
            blend(&[
                (1.0 - arrived, value(last)),
                (span * t * (1.0 - t) * (1.0 - t), part(last, 2)),
                (arrived, value(next)),
                (span * t * t * (t - 1.0), part(next, 0)),
            ])
        } else if self.property == Property::Rotation {
            unit_rotation(value(last)).slerp(unit_rotation(value(next)), t).to_array().to_vec()
        } else {
            // In this form, equal keys give their value exactly, so a node at rest stays static.
            (value(last).iter().zip(value(next))).map(|(from, to)| from + t * (to - from)).collect()
        }
    }
}

/// Files round their quaternions, and a spline leaves the unit sphere.
pub(crate) fn unit_rotation(xyzw: &[f64]) -> DQuat {
    DQuat::from_vec4(glam::DVec4::from_slice(xyzw).normalize_or(glam::DVec4::W))
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    fn channel(property: Property, interpolation: Interpolation, values: &[f64]) -> Channel {
        Channel { node: 0, property, interpolation, times: vec![1.0, 3.0], values: values.to_vec() }
    }

    #[test]
    fn linear_keys_blend_and_hold_their_ends() {
        let channel = channel(Property::Weights, Interpolation::Linear, &[2.0, 6.0]);
        assert_eq!([0.0, 1.5, 9.0].map(|time| channel.sample(time)[0]), [2.0, 3.0, 6.0]);
    }

    #[test]
    fn a_step_changes_at_its_key() {
        let channel = channel(Property::Weights, Interpolation::Step, &[2.0, 6.0]);
        assert_eq!([0.0, 2.999, 3.0].map(|time| channel.sample(time)[0]), [2.0, 2.0, 6.0]);
    }

    #[test]
    fn a_spline_through_a_cubic_is_that_cubic() {
        // t³ has the values 1 and 27 and the slopes 3 and 27 at the keys. The outer tangents are unused.
        let channel = channel(
            Property::Weights,
            Interpolation::CubicSpline,
            &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0],
        );
        for time in [1.0_f64, 1.3, 2.0, 2.9, 3.0] {
            assert_abs_diff_eq!(channel.sample(time)[0], time.powi(3), epsilon = 1e-12);
        }
    }

    #[test]
    fn a_rotation_takes_the_shorter_arc_at_even_speed() {
        let keys = [DQuat::IDENTITY.to_array(), (-DQuat::from_rotation_y(2.0)).to_array()];
        let mut node = Node::default();
        channel(Property::Rotation, Interpolation::Linear, keys.as_flattened()).apply(
            1.5,
            &mut node,
            &mut [],
            None,
        );
        assert_abs_diff_eq!(
            node.transform.rotation * DVec3::X,
            DQuat::from_rotation_y(0.5) * DVec3::X,
            epsilon = 1e-9
        );
    }
}
