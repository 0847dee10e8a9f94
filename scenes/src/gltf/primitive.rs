//! Reads one primitive of a mesh.

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec2, DVec3, DVec4, Vec3};
use vsm_compute::geometry::{Influences, Mesh, Rig};

use super::{
    accessor::Elements,
    document::Document,
    draco::Decoded,
    material::MappedMaterial,
    schema::{Attributes, Mode, Primitive},
};
use crate::{Surface, Vertices, files::limits};

/// `None` if it has no triangles: points and lines have no area, and cast nothing.
pub(super) fn read(
    document: &Document,
    primitive: &Primitive,
    look: &MappedMaterial,
) -> Result<Option<Surface>> {
    if primitive.mode == Mode::PointsOrLines {
        return Ok(None);
    }
    let draco = primitive.extensions.draco.as_ref();
    let draco = draco.map(|draco| Decoded::new(document, draco)).transpose()?;
    let mut source = Source { document, primitive, draco, count: 0, chosen: None };
    let Some(positions) = source.attribute("POSITION")? else { return Ok(None) };
    source.count = positions.count;
    let mut triangles = source.triangles()?;
    if triangles.is_empty() {
        return Ok(None);
    }
    // Some exporters give all the primitives of a scene one pool of vertices.
    if 3 * triangles.len() < source.count {
        source.chosen = Some(renumber(triangles.as_flattened_mut()));
    }

    let positions = source.gather(&positions, vector)?;
    let rig = Rig {
        morph_targets: source.morph_targets(positions.len())?,
        influences: source.influences()?,
    };
    let vertices = source.vertices(look)?;
    let mesh = Mesh { positions, triangles, cutout: None, rig };
    let surface = Surface::new(mesh, vertices, look.material.clone());
    surface.mesh.validate()?;
    Ok(Some(surface))
}

fn vector(xyz: [f64; 3]) -> Vec3 {
    DVec3::from(xyz).as_vec3()
}

/// The vertices that the indices use, in order. The indices then count among those.
fn renumber(indices: &mut [u32]) -> Vec<u32> {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    for index in indices {
        *index = used.partition_point(|vertex| vertex < index) as u32;
    }
    used
}

/// Where a primitive's vertices come from.
struct Source<'a> {
    document: &'a Document<'a>,
    primitive: &'a Primitive,
    draco: Option<Decoded<'a>>,
    /// The elements of each attribute.
    count: usize,
    /// Those to read, if not all.
    chosen: Option<Vec<u32>>,
}

impl<'a> Source<'a> {
    fn attribute(&self, name: &str) -> Result<Option<Elements<'a>>> {
        let Some(&id) = self.primitive.attributes.get(name) else { return Ok(None) };
        let decoded = self.draco.as_ref().map(|draco| draco.attribute(self.document, name, id));
        decoded.transpose()?.flatten().map_or_else(|| self.document.accessor(id), Ok).map(Some)
    }

    fn gather<const N: usize, T: Send>(
        &self,
        elements: &Elements,
        make: impl Fn([f64; N]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (has, needs) = (elements.count, self.count);
        ensure!(has == needs, "an attribute has {has} values for {needs} vertices");
        self.document.gather(elements, self.chosen.as_deref(), make)
    }

    /// An attribute's values, or none if it is absent.
    fn values<const N: usize, T: Send>(
        &self,
        name: &str,
        make: impl Fn([f64; N]) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.attribute(name)?.map_or(Ok(Vec::new()), |elements| self.gather(&elements, make))
    }

    fn triangles(&self) -> Result<Vec<[u32; 3]>> {
        let count = self.count;
        let triangles = match &self.draco {
            Some(draco) => draco.triangles(),
            None => self.assemble()?,
        };
        if let Some(index) = triangles.as_flattened().iter().find(|&&i| i as usize >= count) {
            bail!("index {index} is out of range for {count} vertices");
        }
        Ok(triangles)
    }

    fn assemble(&self) -> Result<Vec<[u32; 3]>> {
        let Primitive { mode, indices, .. } = *self.primitive;
        let listed = indices.map(|id| self.document.indices(id)).transpose()?;
        let corners = listed.as_ref().map_or(self.count, Vec::len);
        let count = if mode == Mode::Triangles { corners / 3 } else { corners.saturating_sub(2) };
        limits::TRIANGLES.check(count as u64)?;
        let is_whole = mode != Mode::Triangles || corners % 3 == 0;
        ensure!(is_whole, "its {corners} corners do not make whole triangles");
        self.document.budget.take::<[u32; 3]>(count)?;
        let triangle = |at: usize| match mode {
            Mode::Strip => [at, at + 1 + at % 2, at + 2 - at % 2],
            Mode::Fan => [at + 1, at + 2, 0],
            _ => [3 * at, 3 * at + 1, 3 * at + 2],
        };
        let vertex = |corner: usize| listed.as_ref().map_or(corner as u32, |list| list[corner]);
        Ok((0..count).map(|at| triangle(at).map(vertex)).collect())
    }

    fn vertices(&self, look: &MappedMaterial) -> Result<Vertices> {
        let normals = self.values("NORMAL", |xyz| vector(xyz).normalize_or_zero())?;
        let mut vertices = Vertices { normals, ..Vertices::default() };
        if look.material.texture.is_some() {
            let place = |uv| look.uv_transform.transform_point2(DVec2::from(uv).as_vec2());
            vertices.uvs = self.values(&format!("TEXCOORD_{}", look.uv_set), place)?;
        }
        vertices.colors = match self.attribute("COLOR_0")? {
            Some(rgb) if rgb.width == 3 => self.gather(&rgb, |rgb| vector(rgb).extend(1.0))?,
            Some(rgba) => self.gather(&rgba, |rgba| DVec4::from(rgba).as_vec4())?,
            None => Vec::new(),
        };
        ensure!(vertices.colors.iter().all(|color| color.is_finite()), "a colour is not finite");
        Ok(vertices)
    }

    fn morph_targets(&self, vertices: usize) -> Result<Vec<Vec<Vec3>>> {
        let offsets = |target: &Attributes| match target.get("POSITION") {
            Some(&id) => self.gather(&self.document.accessor(id)?, vector),
            None => {
                self.document.budget.take::<Vec3>(vertices).map(|()| vec![Vec3::ZERO; vertices])
            }
        };
        self.primitive.targets.iter().map(offsets).collect::<Result<_>>().context("a morph target")
    }

    /// The four strongest joints of each vertex, from however many sets there are.
    fn influences(&self) -> Result<Vec<Influences>> {
        let mut strongest = Vec::new();
        for set in 0.. {
            let joints = self.values(&format!("JOINTS_{set}"), |joints: [f64; 4]| {
                joints.map(|joint| joint as u16)
            })?;
            let weights =
                self.values(&format!("WEIGHTS_{set}"), |weights| DVec4::from(weights).as_vec4())?;
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            ensure!(
                weights.iter().all(|weights| weights.is_finite()),
                "a joint weight is not finite"
            );
            strongest.resize(joints.len(), Influences::default());
            for (kept, (joints, weights)) in
                strongest.iter_mut().zip(joints.into_iter().zip(weights))
            {
                joints
                    .into_iter()
                    .zip(weights.to_array())
                    .for_each(|pair| keep_if_strong(kept, pair));
            }
        }
        strongest.iter_mut().for_each(|Influences { weights, .. }| {
            let sum: f32 = weights.iter().sum();
            *weights =
                if sum > 0.0 { weights.map(|weight| weight / sum) } else { [1.0, 0.0, 0.0, 0.0] };
        });
        Ok(strongest)
    }
}

/// Keeps the joints in order of weight. Exporters leave any joint in a slot that has no weight,
/// so such a slot is never kept.
fn keep_if_strong(kept: &mut Influences, (joint, weight): (u16, f32)) {
    if let Some(slot) = kept.weights.iter().position(|&other| weight > other) {
        kept.joints[slot..].rotate_right(1);
        kept.weights[slot..].rotate_right(1);
        (kept.joints[slot], kept.weights[slot]) = (joint, weight);
    }
}
