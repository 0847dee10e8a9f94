//! Planar shadows: the casters, flattened along the light onto one plane.

use std::ops::Range;

use glam::{DAffine3, DMat4, DVec3, DVec4, UVec2};
use vsm_compute::{
    Error, Result,
    geometry::{Bounds, split_position},
    gpu::{Gpu, Kernel, List, PaintState, Painter, Recorder, cleared, texture_bytes, tracy},
    scene::Caster,
};
use vsm_shaders::{
    constants::{CLUSTER_SIZE, NONE},
    programs,
    types::{FlatCaster, Planar, TileRect},
};

use super::ground::GroundFinder;
use crate::{Decal, Frame, Lamp, ShadowMethod, inputs::Inputs, textures::size_of_view};

const COVERAGE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg8Unorm;
const STENCIL_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Stencil8;
/// The default lift, as a share of the scene's size.
const LIFT: f64 = 1e-5;

/// Settings of [`PlanarShadows`]. The plane itself is [`Frame::ground`]. The looks are those of the
/// first sun's shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct PlanarSettings {
    /// Casters count from this far above the plane, and surfaces this close to it receive.
    pub lift: Option<f64>,
    /// Whether each object's shadow is blended by itself, so that overlaps are darker.
    pub separate: bool,
    /// What the light is multiplied by at full opacity.
    pub color: [f32; 3],
    /// From 0 to 1.
    pub opacity: f32,
    /// The distance from the camera at which shadows have faded away.
    pub fade: Option<f64>,
    /// The share of its opacity that a shadow loses from its foot to its tip.
    pub gradient: f32,
}

impl Default for PlanarSettings {
    fn default() -> Self {
        Self {
            lift: None,
            separate: false,
            color: [0.0; 3],
            opacity: 1.0,
            fade: None,
            gradient: 0.0,
        }
    }
}

impl PlanarSettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        Error::require(
            self.lift.is_none_or(|lift| lift >= 0.0 && lift.is_finite()),
            "planar.lift must not be negative",
        )?;
        Error::require(self.fade.is_none_or(|fade| fade > 0.0), "planar.fade must be above 0")?;
        let mut shares = self.color.into_iter().chain([self.opacity, self.gradient]);
        Error::require(
            shares.all(|share| (0.0..=1.0).contains(&share)),
            "planar.color, planar.opacity and planar.gradient must be from 0 to 1",
        )
    }
}

/// Casters that one call draws.
struct Batch {
    flat: Range<u32>,
    clusters: u32,
    stencil: u32,
}

/// Hard shadows on one plane, and on nothing else.
pub struct PlanarShadows {
    gpu: Gpu,
    settings: PlanarSettings,
    inputs: Inputs,
    finder: GroundFinder,
    flat: List<FlatCaster>,
    flatten: Painter,
    resolve: Kernel,
    light_lamps: Kernel,
    /// The coverage and the stencil.
    targets: [wgpu::TextureView; 2],
}

impl PlanarShadows {
    /// Fails if a setting is out of range.
    pub fn new(gpu: &Gpu, settings: PlanarSettings) -> Result<Self> {
        settings.validate()?;
        let mut inputs = Inputs::new(gpu)?;
        inputs
            .bindings
            .create::<Planar>(gpu, "planar", 1)?
            .create::<TileRect>(gpu, "tile_rects", 1)?
            .create::<u32>(gpu, "given_tiles", 1)?;
        let over = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::One,
            dst_factor: wgpu::BlendFactor::OneMinusSrc,
            operation: wgpu::BlendOperation::Add,
        };
        let once = wgpu::StencilFaceState {
            compare: wgpu::CompareFunction::NotEqual,
            pass_op: wgpu::StencilOperation::Replace,
            ..Default::default()
        };
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState { color: over, alpha: over }),
            ..COVERAGE_FORMAT.into()
        };
        let stencil =
            wgpu::StencilState { front: once, back: once, read_mask: 0xff, write_mask: 0xff };
        let state = PaintState {
            targets: &[Some(target)],
            depth_stencil: Some(wgpu::DepthStencilState::stencil(STENCIL_FORMAT, stencil)),
            ..Default::default()
        };
        Ok(Self {
            gpu: gpu.clone(),
            settings,
            inputs,
            finder: GroundFinder::default(),
            flat: List::new(gpu, "flat_casters", 1)?,
            flatten: Painter::new(gpu, &programs::FLATTEN, &[], state),
            resolve: Kernel::new(gpu, &programs::RESOLVE_PLANAR, &[]),
            light_lamps: Kernel::new(gpu, &programs::FILL_LAMPS, &[("COPIES", 0.0)]),
            targets: targets(gpu, UVec2::ONE)?,
        })
    }

    /// The plane in the light's frame.
    fn plane(&mut self, frame: &Frame) -> Result<DVec4> {
        let ground = frame.ground.unwrap_or_else(|| self.finder.ground(frame.scene));
        let normal = ground.normal.try_normalize().filter(|_| ground.point.is_finite());
        let normal = normal.ok_or_else(|| {
            Error::Invalid("the plane must be finite, and its normal not zero".into())
        })?;
        Ok((frame.first_sun().light_from_world() * normal)
            .extend(normal.dot(frame.camera.eye - ground.point)))
    }

    /// The casters whose shadows may be in view, for each light.
    fn cull(&self, frame: &Frame, plane: DVec4, lift: f64) -> (Vec<FlatCaster>, Vec<Batch>) {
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
                Lamp::Sun(sun) => {
                    ((turn * sun.direction()).extend(0.0), DVec3::ZERO, f64::INFINITY)
                }
                Lamp::Local(light) => (
                    light_from_world.transform_point3(light.position).extend(1.0),
                    light.position,
                    light.range,
                ),
            };
            let flattening = Flattening {
                light,
                plane: plane * plane.dot(light).signum(),
                clip_from_light,
                lift,
            };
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
                let stencil = match (lamp, self.settings.separate) {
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

fn targets(gpu: &Gpu, size: UVec2) -> Result<[wgpu::TextureView; 2]> {
    let target =
        |label, format| gpu.texture(label, size, format, wgpu::TextureUsages::RENDER_ATTACHMENT);
    Ok([target("coverage", COVERAGE_FORMAT)?, target("stencil", STENCIL_FORMAT)?])
}

impl ShadowMethod for PlanarShadows {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()> {
        let _zone = tracy::zone("planar");
        frame.validate()?;
        if size_of_view(&self.targets[0]) != frame.size() {
            self.targets = targets(&self.gpu, frame.size())?;
        }
        let (plane, settings) = (self.plane(frame)?, self.settings);
        let lift = settings.lift.unwrap_or(LIFT * frame.scene.bounds().or_unit().diagonal());
        let (flat, batches) = self.cull(frame, plane, lift);
        let (eye_high, eye_low) = split_position(frame.camera.eye);
        let planar = Planar {
            plane: plane.as_vec4(),
            eye_high,
            eye_low,
            lift: lift as f32,
            opacity: settings.opacity,
            fade: settings.fade.map_or(0.0, |distance| distance.recip() as f32),
            gradient: settings.gradient,
            ..Default::default()
        };
        let [coverage, stencil] = &self.targets;
        self.flat.write(&self.gpu, &mut self.inputs.uploader, recorder.encoder, &flat)?;
        self.flat.bind(self.inputs.bindings.set("coverage", coverage));
        self.inputs.write(recorder.encoder, "planar", &[planar]);
        self.inputs.finish(recorder.encoder, frame);

        let sets = [&self.inputs.bindings, frame.scene.bindings(), frame.lamps.bindings()];
        frame.lamps.dispatch(&mut recorder.compute(&sets), "clear", Some(&mut self.light_lamps));
        recorder.span("raster", |recorder| {
            let mut pass = recorder.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[cleared(coverage)],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: stencil,
                    depth_ops: None,
                    stencil_ops: Some(wgpu::Operations::default()),
                }),
                ..Default::default()
            });
            self.flatten.bind(&mut pass, &sets);
            for batch in batches {
                pass.set_stencil_reference(batch.stencil);
                pass.draw(0..3 * CLUSTER_SIZE * batch.clusters, batch.flat);
            }
        });
        recorder.compute(&sets).dispatch("project", &mut self.resolve, frame.sun_grid());
        Ok(())
    }

    fn gpu_bytes(&self) -> u64 {
        self.inputs.bindings.bytes() + self.targets.iter().map(texture_bytes).sum::<u64>()
    }

    fn decal(&self) -> Option<Decal<'_>> {
        Some(Decal { coverage: &self.targets[0], color: self.settings.color.into() })
    }
}
