//! Reads Wavefront OBJ files and their MTL materials.

mod geometry;
mod library;
mod material;
mod polygon;
mod statement;
#[cfg(test)]
mod tests;
mod texture;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};
use hashbrown::HashMap;
use rayon::prelude::*;
use vsm_compute::geometry::{Bounds, Mesh};

use self::{
    geometry::{Corner, Faces, Geometry},
    material::MappedMaterial,
};
use crate::{
    Scene, Surface, Transform, Vertices,
    files::{Folder, text},
};

/// Makes one surface of the faces of each material.
pub(crate) fn read(bytes: &[u8], folder: &Folder) -> Result<Scene> {
    let mut scene = Scene::default();
    let text = text(bytes);
    let geometry = Geometry::parse(&text, &mut scene.warnings)?;
    ensure!(!geometry.groups.is_empty(), "it has no faces");
    let materials = material::read(&geometry, folder, &mut scene.warnings)?;

    // Surveys are written in map coordinates, millions of units out, where `f32` is too coarse.
    let bounds = Bounds::around(geometry.positions.iter().copied());
    let is_far = bounds.center().length() > 16.0 * bounds.diagonal();
    let origin = if is_far { bounds.center() } else { DVec3::ZERO };

    let groups = geometry.groups.par_iter().zip(&materials);
    let surfaces = groups.map(|(faces, look)| surface(&geometry, faces, look, origin));
    for (surface, faces) in surfaces.collect::<Result<Vec<_>>>()?.into_iter().zip(&geometry.groups)
    {
        let node = scene.add(surface, Transform::at(origin));
        scene.nodes[node].name.clone_from(&faces.material);
    }
    Ok(scene)
}

fn surface(
    geometry: &Geometry,
    faces: &Faces,
    look: &MappedMaterial,
    origin: DVec3,
) -> Result<Surface> {
    let has_uvs = look.material.texture.is_some() && !geometry.uvs.is_empty();
    let has_normals = !geometry.normals.is_empty();
    // Corners that agree in all that is used of them are one vertex.
    let mut corners = Vec::new();
    let mut numbers = HashMap::new();
    let mut number = |corner: &Corner| {
        let corner = Corner {
            position: corner.position,
            uv: corner.uv.filter(|_| has_uvs),
            normal: corner.normal.filter(|_| has_normals),
        };
        *numbers.entry(corner).or_insert_with(|| {
            corners.push(corner);
            corners.len() as u32 - 1
        })
    };
    let mut triangles = Vec::new();
    let mut outline = Vec::new();
    for face in faces.iter() {
        outline.clear();
        outline.extend(face.iter().map(|corner| geometry.positions[corner.position.index()]));
        polygon::triangulate(&outline, |triangle| {
            triangles.push(triangle.map(|at| number(&face[at])))
        });
    }

    let mut vertices = Vertices::default();
    if has_normals {
        let normal =
            |corner: &Corner| corner.normal.map_or(Vec3::ZERO, |at| geometry.normals[at.index()]);
        vertices.normals = corners.iter().map(normal).collect();
    }
    if has_uvs {
        let uv = |corner: &Corner| corner.uv.map(|at| geometry.uvs[at.index()]).unwrap_or_default();
        vertices.uvs =
            corners.iter().map(|corner| look.uv_transform.transform_point2(uv(corner))).collect();
    }
    if !geometry.colors.is_empty() {
        let color = |corner: &Corner| geometry.colors[corner.position.index()].extend(1.0);
        vertices.colors = corners.iter().map(color).collect();
    }
    let position =
        |corner: &Corner| (geometry.positions[corner.position.index()] - origin).as_vec3();
    let mesh =
        Mesh { positions: corners.iter().map(position).collect(), triangles, ..Mesh::default() };
    let surface = Surface::new(mesh, vertices, look.material.clone());
    surface.mesh.validate()?;
    Ok(surface)
}
