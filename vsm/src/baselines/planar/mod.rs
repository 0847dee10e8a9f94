//! Planar shadows: the casters, flattened along the light onto one plane.

mod cull;
mod ground;

use glam::{DVec4, UVec2};
use vsm_compute::{
    Error, Result,
    geometry::split_position,
    gpu::{Gpu, Kernel, List, PaintState, Painter, Recorder, cleared, texture_bytes, tracy},
};
use vsm_shaders::{
    constants::CLUSTER_SIZE,
    programs,
    types::{FlatCaster, Planar, TileRect},
};

use self::{cull::cull, ground::GroundFinder};
use crate::{Decal, Frame, ShadowMethod, inputs::Inputs, textures::size_of_view};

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
            "planar.lift must be finite and not negative",
        )?;
        Error::require(self.fade.is_none_or(|fade| fade > 0.0), "planar.fade must be above 0")?;
        let mut shares = self.color.into_iter().chain([self.opacity, self.gradient]);
        Error::require(
            shares.all(|share| (0.0..=1.0).contains(&share)),
            "planar.color, planar.opacity and planar.gradient must be from 0 to 1",
        )
    }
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
        let (flat, batches) = cull(frame, plane, lift, settings.separate);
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
