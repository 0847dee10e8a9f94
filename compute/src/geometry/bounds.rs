//! Axis-aligned boxes.

use glam::{DAffine3, DVec3};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least corner.
    pub min: DVec3,
    /// The greatest corner.
    pub max: DVec3,
}

impl Bounds {
    /// Holds nothing.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The least box around some points.
    pub fn around<P: Into<DVec3>>(points: impl IntoIterator<Item = P>) -> Self {
        let boxes = points.into_iter().map(Into::into).map(|point| Self { min: point, max: point });
        boxes.collect()
    }

    /// The box with this centre and half size.
    pub fn centered(center: DVec3, half_size: DVec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// The least box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// This box, or the unit cube if it has no extent, for where a scale is needed.
    #[must_use]
    pub fn or_unit(self) -> Self {
        match self {
            _ if self.is_empty() => Self::centered(DVec3::ZERO, DVec3::splat(0.5)),
            _ if self.diagonal() == 0.0 => Self::centered(self.min, DVec3::splat(0.5)),
            _ => self,
        }
    }

    /// Its centre.
    pub fn center(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// Half of its size.
    pub fn half_size(&self) -> DVec3 {
        0.5 * (self.max - self.min)
    }

    /// The length of its diagonal.
    pub fn diagonal(&self) -> f64 {
        self.min.distance(self.max)
    }

    /// A power of two near its diagonal, within the range of `f32`. Dividing by it loses nothing,
    /// and keeps products of lengths from overflowing or vanishing.
    pub(crate) fn binary_unit(&self) -> f64 {
        self.or_unit().diagonal().log2().round().clamp(-120.0, 120.0).exp2()
    }

    /// Its eight corners.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| {
            DVec3::select([1, 2, 4].map(|bit| i & bit != 0).into(), self.max, self.min)
        })
    }

    /// The distance from a point to its farthest corner.
    pub fn farthest_from(&self, point: DVec3) -> f64 {
        ((point - self.center()).abs() + self.half_size()).length()
    }

    /// The least box around this one after a transform.
    #[must_use]
    pub fn transformed(self, transform: DAffine3) -> Self {
        if self.is_empty() {
            return self;
        }
        Self::centered(
            transform.transform_point3(self.center()),
            transform.matrix3.abs() * self.half_size(),
        )
    }
}

impl FromIterator<Self> for Bounds {
    fn from_iter<I: IntoIterator<Item = Self>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use glam::dvec3;

    use super::*;

    #[test]
    fn a_mirrored_and_turned_box_keeps_its_corners_in_order() {
        let transform = DAffine3::from_rotation_y(90_f64.to_radians())
            * DAffine3::from_scale(dvec3(-2.0, 1.0, 1.0));
        let bounds = Bounds::around([DVec3::ZERO, dvec3(1.0, 2.0, 3.0)]).transformed(transform);
        assert_abs_diff_eq!(bounds.min, DVec3::ZERO, epsilon = 1e-12);
        assert_abs_diff_eq!(bounds.max, dvec3(3.0, 2.0, 2.0), epsilon = 1e-12);
    }

    #[test]
    fn an_empty_box_stays_empty() {
        assert!(Bounds::EMPTY.transformed(DAffine3::from_rotation_x(1.0)).is_empty());
    }
}
