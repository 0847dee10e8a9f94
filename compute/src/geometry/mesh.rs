//! Triangle meshes, as far as shadows see them.

use std::sync::Arc;

use glam::{DVec3, UVec2, Vec2, Vec3};
use vsm_shaders::constants::{WRAP_CLAMP, WRAP_MIRROR, WRAP_REPEAT};

use super::{Bounds, Rig};
use crate::{Error, Result};

/// Indexed, two-sided triangles.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// The vertices at rest.
    pub positions: Vec<Vec3>,
    /// Three vertices each.
    pub triangles: Vec<[u32; 3]>,
    /// Holes in the triangles.
    pub cutout: Option<Cutout>,
    /// How it deforms.
    pub rig: Rig,
}

/// A surface is solid where its map's alpha, times its vertices' factor, reaches the cutoff.
#[derive(Clone, Debug)]
pub struct Cutout {
    /// Meshes that share a map share its GPU memory too.
    pub map: Arc<AlphaMap>,
    /// For each vertex, where it lies in the map.
    pub uvs: Vec<Vec2>,
    /// For each vertex, the factor on the map's alpha.
    pub factors: Vec<f32>,
    /// The least alpha that is solid.
    pub cutoff: f32,
}

impl Cutout {
    /// What a filtered alpha is held against. It lies just under the cutoff, so that an alpha equal
    /// to the cutoff stays solid however interpolation rounds it.
    pub fn threshold(&self) -> f32 {
        self.cutoff * (1.0 - 1.0 / 4096.0)
    }

    /// About how much of a triangle is solid.
    pub(super) fn solid_share(&self, corners: [u32; 3]) -> f32 {
        const SAMPLES: u32 = 64;
        let is_solid = |&sample: &u32| {
            // A Fibonacci lattice, folded onto the triangle.
            let point = Vec2::new(
                (sample as f32 + 0.5) / SAMPLES as f32,
                (sample as f32 * 0.618_034).fract(),
            );
            let point = if point.element_sum() > 1.0 { 1.0 - point } else { point };
            let (mut uv, mut factor) = (Vec2::ZERO, 0.0);
            for (vertex, weight) in
                corners.into_iter().zip([point.x, point.y, 1.0 - point.element_sum()])
            {
                uv += weight * self.uvs[vertex as usize];
                factor += weight * self.factors[vertex as usize];
            }
            let texel = (uv * self.map.size.as_vec2()).floor().as_ivec2().as_i64vec2();
            f32::from(self.map.texel(texel.x, texel.y)) / 255.0 * factor >= self.threshold()
        };
        (0..SAMPLES).filter(is_solid).count() as f32 / SAMPLES as f32
    }
}

/// An image of alpha values.
#[derive(Clone, Debug)]
pub struct AlphaMap {
    /// Width and height.
    pub size: UVec2,
    /// Row by row from v = 0.
    pub texels: Vec<u8>,
    /// What lies outside it, along u and along v.
    pub wrap: [Wrap; 2],
    /// How it is read between the centres of its texels.
    pub filter: TextureFilter,
}

/// How a texture is read between the centres of its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TextureFilter {
    /// The four texels around a point are blended.
    #[default]
    Linear,
    /// Each texel is a square of one value.
    Nearest,
}

/// How a texture continues past its edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Wrap {
    /// It tiles.
    Repeat = WRAP_REPEAT,
    /// It tiles, every other tile flipped.
    Mirror = WRAP_MIRROR,
    /// Its edge goes on.
    Clamp = WRAP_CLAMP,
}

impl Wrap {
    /// The texel that stands at `index` along a side of `size` texels.
    pub fn texel(self, index: i64, size: u32) -> usize {
        let size = i64::from(size);
        let mirrored = || index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size));
        let inside = match self {
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => mirrored(),
            Self::Clamp => index.clamp(0, size - 1),
        };
        inside as usize
    }
}

impl AlphaMap {
    /// The most texels along a side.
    pub const MAX_SIZE: u32 = 1 << 15;

    /// The texel at any column and row.
    pub fn texel(&self, x: i64, y: i64) -> u8 {
        let row = self.wrap[1].texel(y, self.size.y);
        self.texels[row * self.size.x as usize + self.wrap[0].texel(x, self.size.x)]
    }

    /// The map as the shaders read it.
    pub(crate) fn to_words(&self) -> Vec<u32> {
        let (width, height) = (self.size.x as usize, self.size.y);
        let sampler = [
            self.wrap[0] as u8,
            self.wrap[1] as u8,
            u8::from(self.filter == TextureFilter::Nearest),
            0,
        ];
        let header = [self.size.x | height << 16, u32::from_le_bytes(sampler)];
        let mut bytes = bytemuck::cast_slice::<u32, u8>(&header).to_vec();
        for y in -1..=i64::from(height) {
            bytes.push(self.texel(-1, y));
            bytes.extend(&self.texels[self.wrap[1].texel(y, height) * width..][..width]);
            bytes.push(self.texel(width as i64, y));
        }
        bytemuck::pod_collect_to_vec(&bytes)
    }
}

impl Mesh {
    /// Fails, naming the cause, if the mesh is inconsistent.
    pub fn validate(&self) -> Result<()> {
        let count = self.positions.len();
        Error::require(
            self.positions.iter().all(|p| p.is_finite()),
            "a vertex position is not finite",
        )?;
        if let Some(index) =
            self.triangles.as_flattened().iter().find(|&&index| index as usize >= count)
        {
            return Err(Error::Invalid(format!(
                "index {index} is out of range for {count} vertices"
            )));
        }
        if let Some(Cutout { map, uvs, factors, .. }) = &self.cutout {
            Error::require(
                uvs.len() == count && factors.len() == count,
                "a cut-out needs a UV and a factor for each vertex",
            )?;
            Error::require(
                uvs.iter().all(|uv| uv.is_finite()),
                "a texture coordinate is not finite",
            )?;
            let side = map.size.max_element().into();
            Error::check_limit(
                "texels along an alpha map's side",
                side,
                AlphaMap::MAX_SIZE.into(),
            )?;
            let fits =
                !map.texels.is_empty() && map.texels.len() == map.size.element_product() as usize;
            Error::require(fits, "an alpha map's texels do not match its size")?;
        }
        self.rig.validate(count)
    }

    /// The box around the vertices at rest.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.positions.iter().copied())
    }

    /// A point to count the vertices from, so that a small mesh modelled far from its own origin
    /// keeps its precision through `f32` transforms. Zero for nearly every mesh, which keeps the
    /// seams between the meshes of one object exact.
    pub fn pivot(&self) -> DVec3 {
        if !self.rig.is_rigid() {
            return DVec3::ZERO;
        }
        let bounds = self.bounds().or_unit();
        let cell = (64.0 * bounds.diagonal()).log2().ceil().exp2();
        let is_far = bounds.center().abs().cmpgt(DVec3::splat(cell));
        // A value that f32 holds, and that the vertices lie close to, is subtracted exactly.
        DVec3::select(is_far, bounds.center().as_vec3().as_dvec3(), DVec3::ZERO)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrap_modes_continue_a_row_of_three() {
        let row = |wrap: Wrap| (-4..7).map(|index| wrap.texel(index, 3)).collect::<Vec<_>>();
        assert_eq!(row(Wrap::Repeat), [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]);
        assert_eq!(row(Wrap::Mirror), [2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0]);
        assert_eq!(row(Wrap::Clamp), [0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2]);
    }

    #[test]
    fn an_index_past_the_vertices_is_named() {
        let mesh = Mesh {
            positions: vec![Vec3::ZERO; 3],
            triangles: vec![[0, 1, 3]],
            ..Default::default()
        };
        assert_eq!(
            mesh.validate().unwrap_err().to_string(),
            "index 3 is out of range for 3 vertices"
        );
    }
}
