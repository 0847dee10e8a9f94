//! Reads one primitive of a mesh.

use anyhow::{Context, Result, ensure};
use glam::{DVec2, DVec3, Vec3, Vec4};
use gltf::json::{
    Accessor, Index,
    mesh::{Mode, Primitive, Semantic},
    validation::Checked,
};
use vsm_compute::geometry::{Influences, Mesh, Rig};

use super::{
    document::{Document, known},
    material::MappedMaterial,
};
use crate::{Surface, Vertices};

/// `None` for points and lines, which have no area and cast nothing.
pub(super) fn read(
    document: &Document,
    primitive: &Primitive,
    materials: &[MappedMaterial],
) -> Result<Option<Surface>> {
    let mode = known(primitive.mode, "primitive mode")?;
    let has_area = matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
    let Some(positions) = attribute(primitive, Semantic::Positions).filter(|_| has_area) else {
        return Ok(None);
    };
    let vectors = |index| document.elements(index, |xyz| DVec3::from(xyz).as_vec3());
    let positions = vectors(positions)?;
    let count = positions.len();
    let indices = match primitive.indices {
        Some(indices) => document.elements(indices, |[index]| index as u32)?,
        None => (0..count as u32).collect(),
    };
    let offsets = |index: Option<_>| index.map_or_else(|| Ok(vec![Vec3::ZERO; count]), vectors);
    let rig = Rig {
        morph_targets: primitive
            .targets
            .iter()
            .flatten()
            .map(|target| offsets(target.positions))
            .collect::<Result<_>>()?,
        influences: read_influences(document, primitive, count)?,
    };

    let material = primitive.material.map(|index| {
        materials.get(index.value()).with_context(|| format!("material {index} does not exist"))
    });
    let MappedMaterial { material, uv_set, uv_transform } =
        material.transpose()?.cloned().unwrap_or_default();
    let mut vertices = Vertices::default();
    if let Some(normals) = attribute(primitive, Semantic::Normals) {
        vertices.normals = vectors(normals)?;
    }
    if let Some(uvs) =
        attribute(primitive, Semantic::TexCoords(uv_set)).filter(|_| material.texture.is_some())
    {
        vertices.uvs = document
            .elements(uvs, |uv| uv_transform.transform_point2(DVec2::from(uv).as_vec2()))?;
    }
    if let Some(colors) = attribute(primitive, Semantic::Colors(0)) {
        let (values, width) = document.components(colors)?;
        let color = |rgba: &[f64]| {
            Vec4::from([0, 1, 2, 3].map(|i| rgba.get(i).map_or(1.0, |&value| value as f32)))
        };
        vertices.colors = values.chunks(width).map(color).collect();
    }
    for length in [vertices.normals.len(), vertices.uvs.len(), vertices.colors.len()] {
        ensure!(
            length == 0 || length == count,
            "an attribute has {length} values for {count} vertices"
        );
    }

    let mesh = Mesh { positions, triangles: triangles(mode, &indices), cutout: None, rig };
    let surface = Surface::new(mesh, vertices, material);
    surface.mesh.validate()?;
    Ok(Some(surface).filter(|surface| !surface.mesh.triangles.is_empty()))
}

fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<Index<Accessor>> {
    primitive.attributes.get(&Checked::Valid(semantic)).copied()
}

/// Surfaces are two-sided, so a strip's alternating winding does not matter.
fn triangles(mode: Mode, indices: &[u32]) -> Vec<[u32; 3]> {
    match mode {
        Mode::TriangleStrip => indices.array_windows().copied().collect(),
        Mode::TriangleFan => {
            indices.array_windows().skip(1).map(|&[a, b]| [indices[0], a, b]).collect()
        }
        _ => indices.as_chunks().0.to_vec(),
    }
}

/// The four strongest joints of each vertex, from however many sets there are.
fn read_influences(
    document: &Document,
    primitive: &Primitive,
    count: usize,
) -> Result<Vec<Influences>> {
    let sets = (0..).map_while(|set| {
        attribute(primitive, Semantic::Joints(set))
            .zip(attribute(primitive, Semantic::Weights(set)))
    });
    let mut all = Vec::new();
    for (joints, weights) in sets {
        let joints =
            document.elements(joints, |joints: [f64; 4]| joints.map(|joint| joint as u16))?;
        let weights = document.elements(weights, |weights: [f64; 4]| {
            weights.map(|weight| (weight as f32).max(0.0))
        })?;
        ensure!(
            joints.len() == count && weights.len() == count,
            "joints or weights do not match the {count} vertices"
        );
        all.push((joints, weights));
    }
    let strongest = |vertex: usize| {
        let mut pairs: Vec<_> = all
            .iter()
            .flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex]))
            .collect();
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let sum: f32 = pairs[..4].iter().map(|(_, weight)| weight).sum();
        Influences {
            // Exporters leave any number in a slot that has no weight.
            joints: std::array::from_fn(|i| if pairs[i].1 > 0.0 { pairs[i].0 } else { 0 }),
            weights: if sum > 0.0 {
                std::array::from_fn(|i| pairs[i].1 / sum)
            } else {
                [1.0, 0.0, 0.0, 0.0]
            },
        }
    };
    Ok(if all.is_empty() { Vec::new() } else { (0..count).map(strongest).collect() })
}
