//! Morph targets and skinning: their data, and their effect as the CPU works it out.

use glam::{DAffine3, DVec3, Vec3};

use super::{Bounds, Mesh, rows_of};
use crate::{Error, Result};

/// How a mesh deforms. Morph targets apply first, then the joints.
#[derive(Clone, Debug, Default)]
pub struct Rig {
    /// For each target, the offset of each vertex.
    pub morph_targets: Vec<Vec<Vec3>>,
    /// For each vertex, or empty if the mesh has no skin.
    pub influences: Vec<Influences>,
}

/// The joints that carry a vertex.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Influences {
    /// Indices into [`Pose::joints`].
    pub joints: [u16; 4],
    /// Not negative, and summing to one.
    pub weights: [f32; 4],
}

/// The state of a [`Rig`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    /// A weight for each morph target.
    pub morph_weights: Vec<f32>,
    /// For each joint, from the mesh at rest to the mesh in this pose.
    pub joints: Vec<DAffine3>,
}

impl Pose {
    /// The pose as the shaders read it.
    pub fn to_floats(&self) -> impl Iterator<Item = f32> {
        let rows = self.joints.iter().flat_map(|&joint| rows_of(joint));
        self.morph_weights.iter().copied().chain(rows.flat_map(|row| row.to_array()))
    }
}

impl Rig {
    /// Whether it does not deform.
    pub fn is_rigid(&self) -> bool {
        self.morph_targets.is_empty() && self.influences.is_empty()
    }

    /// How many joints a pose must have.
    pub fn joint_count(&self) -> usize {
        let joints = self.influences.iter().flat_map(|influences| influences.joints);
        joints.max().map_or(0, |last| usize::from(last) + 1)
    }

    /// The pose that changes nothing.
    pub fn rest_pose(&self) -> Pose {
        Pose {
            morph_weights: vec![0.0; self.morph_targets.len()],
            joints: vec![DAffine3::IDENTITY; self.joint_count()],
        }
    }

    pub(super) fn validate(&self, vertices: usize) -> Result<()> {
        for target in &self.morph_targets {
            Error::require(
                target.len() == vertices,
                "a morph target needs an offset for each vertex",
            )?;
            Error::require(
                target.iter().all(|offset| offset.is_finite()),
                "a morph target is not finite",
            )?;
        }
        let is_complete = self.influences.is_empty() || self.influences.len() == vertices;
        Error::require(is_complete, "a skin needs influences for each vertex")?;
        let is_blend = |Influences { weights, .. }: &Influences| {
            weights.iter().all(|&weight| weight >= 0.0)
                && (weights.iter().sum::<f32>() - 1.0).abs() < 1e-5
        };
        Error::require(
            self.influences.iter().all(is_blend),
            "a vertex's joint weights must sum to 1, with none negative",
        )
    }
}

impl Mesh {
    /// Every vertex in a pose.
    pub fn posed(&self, pose: &Pose) -> impl Iterator<Item = DVec3> {
        self.positions.iter().enumerate().map(|(vertex, rest)| {
            let targets = self.rig.morph_targets.iter().zip(&pose.morph_weights);
            let offset: Vec3 = targets.map(|(target, &weight)| target[vertex] * weight).sum();
            let morphed = rest.as_dvec3() + offset.as_dvec3();
            self.rig.influences.get(vertex).map_or(morphed, |influences| {
                let carried = |(joint, weight): (u16, f32)| {
                    pose.joints[usize::from(joint)].transform_point3(morphed) * f64::from(weight)
                };
                influences.joints.into_iter().zip(influences.weights).map(carried).sum()
            })
        })
    }

    /// These vertices of a deforming mesh, as the shaders read them.
    pub fn rest_words(&self, vertices: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut words = Vec::new();
        for vertex in vertices {
            let vertex = vertex as usize;
            for vectors in std::iter::once(&self.positions).chain(&self.rig.morph_targets) {
                words.extend(vectors[vertex].to_array().map(f32::to_bits));
            }
            if let Some(influences) = self.rig.influences.get(vertex) {
                words.extend(bytemuck::cast_slice::<_, u32>(std::slice::from_ref(influences)));
            }
        }
        words
    }
}

/// Bounds a mesh in any pose, at a cost that follows its joints and not its vertices.
#[derive(Debug)]
pub(crate) struct PoseBounds {
    /// For each joint, the box around the vertices that it carries. One box if there is no skin.
    carried: Vec<Bounds>,
    /// For each morph target, the box around its offsets.
    offsets: Vec<Bounds>,
}

impl PoseBounds {
    pub fn new(mesh: &Mesh) -> Self {
        let mut carried = vec![Bounds::EMPTY; mesh.rig.joint_count()];
        for (&position, influences) in mesh.positions.iter().zip(&mesh.rig.influences) {
            for (joint, weight) in influences.joints.into_iter().zip(influences.weights) {
                let bounds = &mut carried[usize::from(joint)];
                if weight > 0.0 {
                    *bounds = bounds.union(Bounds::around([position]));
                }
            }
        }
        if carried.is_empty() {
            carried.push(mesh.bounds());
        }
        let around = |target: &Vec<Vec3>| Bounds::around(target.iter().copied());
        Self { carried, offsets: mesh.rig.morph_targets.iter().map(around).collect() }
    }

    /// A skinned vertex is a blend of its images under its joints, so it lies within their boxes.
    pub fn in_pose(&self, pose: &Pose) -> Bounds {
        let (mut shift, mut growth) = (DVec3::ZERO, DVec3::ZERO);
        for (offsets, &weight) in self.offsets.iter().zip(&pose.morph_weights) {
            shift += offsets.center() * f64::from(weight);
            growth += offsets.half_size() * f64::from(weight.abs());
        }
        let joints = pose.joints.iter().chain([&DAffine3::IDENTITY]);
        let bounds: Bounds = (self.carried.iter().zip(joints))
            .filter(|(rest, _)| !rest.is_empty())
            .map(|(rest, &joint)| {
                Bounds::centered(rest.center() + shift, rest.half_size() + growth)
                    .transformed(joint)
            })
            .collect();
        if bounds.is_empty() || self.offsets.is_empty() && pose.joints.is_empty() {
            return bounds;
        }
        // The GPU poses in f32, with weights whose sum may be off by as much as validation allows.
        let slack = 2e-5 * bounds.farthest_from(DVec3::ZERO);
        Bounds::centered(bounds.center(), bounds.half_size() + slack)
    }
}

#[cfg(test)]
mod tests {
    use glam::{dvec3, vec3};

    use super::*;

    #[test]
    fn bounds_hold_vertices_that_leave_the_rest_box() {
        let blend = |weights| Influences { joints: [0, 1, 0, 0], weights };
        let mesh = Mesh {
            positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y],
            rig: Rig {
                morph_targets: vec![vec![Vec3::ZERO, vec3(0.0, 0.0, 4.0), Vec3::NEG_Y]],
                influences: [[1.0, 0.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]]
                    .map(blend)
                    .to_vec(),
            },
            ..Default::default()
        };
        let pose = Pose {
            morph_weights: vec![-2.0],
            joints: vec![DAffine3::IDENTITY, DAffine3::from_translation(dvec3(10.0, 0.0, 0.0))],
        };
        let posed: Vec<_> = mesh.posed(&pose).collect();
        assert_eq!(posed, [DVec3::ZERO, dvec3(6.0, 0.0, -8.0), dvec3(10.0, 3.0, 0.0)]);
        let bounds = PoseBounds::new(&mesh).in_pose(&pose);
        assert_eq!(bounds.union(Bounds::around(posed)), bounds);
    }
}
