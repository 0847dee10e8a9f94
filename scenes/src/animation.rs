//! Keyframe animation, as glTF 2.0 defines it (appendix C).

use glam::{DQuat, DVec3};

use crate::Node;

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

/// Keys for one property of one node.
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
    /// Sets the node's property to its value at `time`. Before and after the keys, the ends hold.
    pub(crate) fn apply(&self, time: f64, node: &mut Node) {
        let value = self.sample(time);
        match self.property {
            Property::Translation => node.transform.translation = DVec3::from_slice(&value),
            Property::Rotation => node.transform.rotation = unit_rotation(&value),
            Property::Scale => node.transform.scale = DVec3::from_slice(&value),
            Property::Weights => node.weights = value.iter().map(|&weight| weight as f32).collect(),
        }
    }

    fn sample(&self, time: f64) -> Vec<f64> {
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
        channel(Property::Rotation, Interpolation::Linear, keys.as_flattened())
            .apply(1.5, &mut node);
        assert_abs_diff_eq!(
            node.transform.rotation * DVec3::X,
            DQuat::from_rotation_y(0.5) * DVec3::X,
            epsilon = 1e-9
        );
    }
}
