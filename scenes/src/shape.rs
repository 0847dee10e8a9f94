//! Simple solids, gathered into one mesh.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};
use vsm_compute::geometry::{Mesh, Rig};

use crate::{Material, Surface, Vertices};

/// A mesh under construction. Each solid takes the colour last painted.
#[derive(Clone, Debug)]
pub struct Shape {
    mesh: Mesh,
    vertices: Vertices,
    color: Vec3,
}

impl Default for Shape {
    fn default() -> Self {
        Self { mesh: Mesh::default(), vertices: Vertices::default(), color: Vec3::splat(0.6) }
    }
}

impl Shape {
    /// A shape made by `build`.
    pub fn of(build: impl FnOnce(&mut Self) -> &mut Self) -> Self {
        let mut shape = Self::default();
        build(&mut shape);
        shape
    }

    /// Sets the linear colour of what follows.
    pub fn paint(&mut self, color: impl Into<Vec3>) -> &mut Self {
        self.color = color.into();
        self
    }

    /// A grid of quads. `point` takes texture coordinates to a position and a normal, which may be
    /// zero for flat shading.
    pub fn sheet(
        &mut self,
        columns: u32,
        rows: u32,
        point: impl Fn(Vec2) -> (Vec3, Vec3),
    ) -> &mut Self {
        let first = self.mesh.positions.len() as u32;
        for row in 0..=rows {
            for column in 0..=columns {
                let uv = vec2(column as f32 / columns as f32, row as f32 / rows as f32);
                let (position, normal) = point(uv);
                self.mesh.positions.push(position);
                self.vertices.normals.push(normal);
                self.vertices.uvs.push(uv);
                self.vertices.colors.push(self.color.extend(1.0));
                if row < rows && column < columns {
                    let here = first + row * (columns + 1) + column;
                    let below = here + columns + 1;
                    self.mesh
                        .triangles
                        .extend([[here, here + 1, below + 1], [here, below + 1, below]]);
                }
            }
        }
        self
    }

    /// A parallelogram that reaches `u` and `v` to either side of its centre.
    pub fn quad(&mut self, center: Vec3, u: Vec3, v: Vec3) -> &mut Self {
        self.sheet(1, 1, |uv| {
            (center + u * (2.0 * uv.x - 1.0) + v * (2.0 * uv.y - 1.0), Vec3::ZERO)
        })
    }

    /// A level square at the origin.
    pub fn ground(&mut self, width: f32) -> &mut Self {
        self.quad(Vec3::ZERO, 0.5 * width * Vec3::X, 0.5 * width * Vec3::Z)
    }

    /// A box between two corners.
    pub fn block(&mut self, from: impl Into<Vec3>, to: impl Into<Vec3>) -> &mut Self {
        let (from, to) = (from.into(), to.into());
        for [across, u, v] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
            for side in [0.0, 1.0] {
                self.sheet(1, 1, |uv| {
                    let corner =
                        Vec3::AXES[across] * side + Vec3::AXES[u] * uv.x + Vec3::AXES[v] * uv.y;
                    (Vec3::select(corner.cmpgt(Vec3::ZERO), to, from), Vec3::ZERO)
                });
            }
        }
        self
    }

    /// A tube with open ends, and a radius at each.
    pub fn cone(&mut self, from: Vec3, to: Vec3, radii: [f32; 2], sides: u32) -> &mut Self {
        let (u, v) = (to - from).normalize().any_orthonormal_pair();
        self.sheet(sides, 1, |uv| {
            let (sin, cos) = (TAU * uv.x.fract()).sin_cos();
            let outward = u * cos + v * sin;
            (from.lerp(to, uv.y) + outward * radii[uv.y as usize], outward)
        })
    }

    /// A round bar.
    pub fn rod(&mut self, from: impl Into<Vec3>, to: impl Into<Vec3>, radius: f32) -> &mut Self {
        self.cone(from.into(), to.into(), [radius; 2], 8)
    }

    /// A round bar along a curve that `point` traces from 0 to 1.
    pub fn wire(&mut self, segments: u32, radius: f32, point: impl Fn(f32) -> Vec3) -> &mut Self {
        let at = |step: u32| point(step as f32 / segments as f32);
        (0..segments).fold(self, |shape, step| shape.cone(at(step), at(step + 1), [radius; 2], 5))
    }

    /// A sphere.
    pub fn ball(&mut self, center: impl Into<Vec3>, radius: f32, rings: u32) -> &mut Self {
        let center = center.into();
        self.sheet(2 * rings, rings, |uv| {
            let ((sin, cos), (ring, height)) =
                ((TAU * uv.x.fract()).sin_cos(), (PI * uv.y).sin_cos());
            let outward = vec3(ring * cos, height, ring * sin);
            (center + outward * radius, outward)
        })
    }

    /// The vertices so far.
    pub fn positions(&self) -> &[Vec3] {
        &self.mesh.positions
    }

    /// The rig, for giving it targets or joints once all vertices are there.
    pub fn rig(&mut self) -> &mut Rig {
        &mut self.mesh.rig
    }

    /// The finished surface, in a material that multiplies the painted colours.
    pub fn with_material(self, material: Material) -> Surface {
        Surface::new(self.mesh, self.vertices, material)
    }
}

impl From<Shape> for Surface {
    fn from(shape: Shape) -> Self {
        shape.with_material(Material::plain(Vec3::ONE))
    }
}
