//! Which casters planar shadows must draw, and in which batches.

use std::ops::Range;

use glam::{DAffine3, DMat4, DVec3, DVec4};
use vsm_compute::{geometry::Bounds, scene::Caster};
use vsm_shaders::{constants::NONE, types::FlatCaster};

use crate::{Frame, Lamp};

/// Casters that one call draws.
pub struct Batch {
    pub flat: Range<u32>,
    pub clusters: u32,
    pub stencil: u32,
}

/// The casters whose shadows may be in view, for each light.
pub fn cull(
    frame: &Frame,
    plane: DVec4,
    lift: f64,
    blends_apart: bool,
) -> (Vec<FlatCaster>, Vec<Batch>) {
    let turn = frame.first_sun().light_from_world();
    let light_from_world =
        DAffine3::from_mat3(turn) * DAffine3::from_translation(-frame.camera.eye);
    let clip_from_light =
        frame.camera.clip_from_relative(frame.size()) * DMat4::from_mat3(turn.transpose());
    let mut casters: Vec<_> = frame
        .scene
        .casters()
        .map(|caster| (caster, caster.mesh.bounds.transformed(caster.instance.world_from_mesh)))
        .collect();
    casters.sort_by_key(|(caster, _)| caster.instance.mesh);
    let lamps = (0..)
        .zip(frame.lamps.lamps().iter().copied())
        .filter(|(index, _)| frame.lamps.is_in_view(*index as usize));

    let (mut flat, mut batches) = (Vec::new(), Vec::<Batch>::new());
    for (lamp, source) in frame.sun.map(|sun| (NONE, Lamp::Sun(sun))).into_iter().chain(lamps) {
        let (light, position, range) = match source {
            Lamp::Sun(sun) => ((turn * sun.direction()).extend(0.0), DVec3::ZERO, f64::INFINITY),
            Lamp::Local(light) => (
                light_from_world.transform_point3(light.position).extend(1.0),
                light.position,
                light.range,
            ),
        };
        let flattening =
            Flattening { light, plane: plane * plane.dot(light).signum(), clip_from_light, lift };
        let in_range = casters.iter().filter(|(caster, bounds)| {
            caster.instance.channels & source.channels() != 0
                && position.clamp(bounds.min, bounds.max).distance(position) < range
        });
        for (object, (Caster { instance, mesh, slot, .. }, _)) in (0..).zip(in_range) {
            let Some(foot_to_tip) =
                flattening.shadow_of(mesh.bounds, light_from_world * instance.world_from_mesh)
            else {
                continue;
            };
            // Two objects that share a value only blend as one where they overlap.
            let stencil = match (lamp, blends_apart) {
                (NONE, true) => 2 + object % 254,
                (NONE, false) => 2,
                // Lamps write no stencil, and so pass everywhere.
                _ => 1,
            };
            let (index, clusters) = (flat.len() as u32, mesh.prepared.cluster_count());
            flat.push(FlatCaster {
                foot_to_tip: foot_to_tip.as_vec4(),
                light: light.as_vec4(),
                slot: *slot,
                lamp,
                ..Default::default()
            });
            match batches
                .last_mut()
                .filter(|last| (last.clusters, last.stencil) == (clusters, stencil))
            {
                Some(last) => last.flat.end += 1,
                None => batches.push(Batch { flat: index..index + 1, clusters, stencil }),
            }
        }
    }
    (flat, batches)
}

/// One light's projection onto the plane, in the first sun's frame.
struct Flattening {
    /// In homogeneous form.
    light: DVec4,
    /// With its normal toward the light.
    plane: DVec4,
    clip_from_light: DMat4,
    lift: f64,
}

impl Flattening {
    /// If a box's shadow may be in view, a plane that goes from 0 at the shadow's foot to 1 at its tip.
    fn shadow_of(&self, bounds: Bounds, light_from_mesh: DAffine3) -> Option<DVec4> {
        let height = |point: DVec3| self.plane.dot(point.extend(1.0));
        let flattened = |point: DVec3| {
            point.extend(1.0) * self.plane.dot(self.light) - self.light * height(point)
        };
        let corners = bounds.corners().map(|corner| light_from_mesh.transform_point3(corner));
        let top = corners.into_iter().map(height).fold(f64::MIN, f64::max);
        let clipped = corners.map(|corner| self.clip_from_light * flattened(corner));
        let is_beyond = |side: DVec4| clipped.iter().all(|clip| side.dot(*clip) > clip.w);
        if top <= self.lift
            || [DVec4::X, DVec4::NEG_X, DVec4::Y, DVec4::NEG_Y].into_iter().any(is_beyond)
        {
            return None;
        }
        let center = light_from_mesh.transform_point3(bounds.center());
        let bottom = (2.0 * height(center) - top).max(0.0);
        let [foot, tip] = [bottom, top].map(|level| {
            flattened(center + self.plane.truncate() * (level - height(center))).project()
        });
        let gradient = (tip - foot) / foot.distance_squared(tip);
        Some(
            Some(gradient.extend(-gradient.dot(foot)))
                .filter(|plane| plane.as_vec4().is_finite())
                .unwrap_or_default(),
        )
    }
}
