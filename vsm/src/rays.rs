//! Shadow rays in a compute shader: from every pixel, or only from those that a map is unsure of.

use glam::{UVec2, UVec3};
use vsm_compute::{
    Error, Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel, List, Readback, Recorder, grid, image_grid},
    rays::{RayKind, RayScene},
};
use vsm_shaders::{
    constants::{TRACE_GROUP, TRACE_TILE},
    programs,
    types::Queue,
};

use crate::{Frame, ShadowMethod, Stats, Sun, inputs::Inputs};

/// Settings of [`RayShadows`] and of [`Filter::Exact`](crate::Filter::Exact).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct RaySettings {
    /// Rays from each traced pixel, if the light has a size.
    pub samples: u32,
}

impl Default for RaySettings {
    fn default() -> Self {
        Self { samples: 16 }
    }
}

impl RaySettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        Error::require(
            (1..=TRACE_GROUP).contains(&self.samples),
            "rays.samples must be from 1 to 64",
        )
    }

    pub(crate) fn rays_per_pixel(self, sun: Sun) -> u32 {
        if sun.angle() == 0.0 { 1 } else { self.samples }
    }
}

/// The scene's hierarchy, the queue of pixels, and the kernel that traces.
pub(crate) struct Tracer {
    gpu: Gpu,
    pub scene: RayScene,
    pub bindings: Bindings,
    /// Stays empty if every pixel is traced.
    pixels: List<u32>,
    is_queued: bool,
    /// Those of the queue in `bindings`.
    layers: u32,
    queued: Readback<Queue>,
    /// Each for a number of rays a pixel.
    trace: Option<(u32, Kernel)>,
    trace_lamps: Option<(u32, Kernel)>,
}

impl Tracer {
    pub fn new(gpu: &Gpu, is_queued: bool) -> Result<Self> {
        let mut bindings = Bindings::default();
        bindings.create_queue(gpu, "ray_queue");
        Ok(Self {
            gpu: gpu.clone(),
            scene: RayScene::new(gpu, RayKind::Shadow)?,
            bindings,
            pixels: List::new(gpu, "queued_pixels", 1)?,
            is_queued,
            layers: 1,
            queued: Readback::new(gpu),
            trace: None,
            trace_lamps: None,
        })
    }

    /// Records what must come before the pass that traces, and returns what that pass needs.
    pub fn prepare<'a>(
        &'a mut self,
        recorder: &mut Recorder,
        frame: &Frame<'a>,
        settings: RaySettings,
    ) -> Result<([&'a Bindings; 2], impl FnMut(&mut ComputePass) + use<'a>)> {
        self.scene.update(recorder, frame.scene, frame.camera.eye)?;
        let rays_per_pixel = settings.rays_per_pixel(frame.first_sun());
        let most_rows = self.gpu.device.limits().max_compute_workgroups_per_dimension;
        let groups = trace_grid(frame.size(), rays_per_pixel, most_rows);
        if std::mem::replace(&mut self.layers, groups.z) != groups.z {
            self.bindings.create_layered_queue(&self.gpu, "ray_queue", groups.z);
        }
        let queue = self.bindings.buffer("ray_queue").clone();
        if self.is_queued {
            self.pixels.reserve_exact(&self.gpu, frame.size().element_product())?;
            self.bindings.empty_queue(recorder.encoder, "ray_queue");
        }
        self.pixels.bind(&mut self.bindings);
        let (gpu, is_queued, frame) = (&self.gpu, self.is_queued, *frame);
        let compiled = |slot: &'a mut Option<(u32, Kernel)>, program, name, rays: u32| {
            slot.take_if(|(compiled, _)| *compiled != rays);
            let overrides = [(name, rays.into()), ("IS_QUEUED", is_queued.into())];
            &mut slot.get_or_insert_with(|| (rays, Kernel::new(gpu, program, &overrides))).1
        };
        let (sun_slot, lamp_slot) = (&mut self.trace, &mut self.trace_lamps);
        let mut sun = frame
            .sun
            .map(|_| compiled(sun_slot, &programs::TRACE, "RAYS_PER_PIXEL", rays_per_pixel));
        let mut lamps = frame.has_lamps().then(|| {
            compiled(lamp_slot, &programs::TRACE_LAMPS, "RAYS_PER_LAMP", settings.samples)
        });
        let trace = move |pass: &mut ComputePass| {
            match sun.as_deref_mut() {
                Some(kernel) if is_queued => pass.dispatch_indirect("trace", [(kernel, &queue, 0)]),
                Some(kernel) => pass.dispatch("trace", kernel, groups),
                None => {}
            }
            frame.lamps.dispatch(pass, "trace", lamps.as_deref_mut());
        };
        Ok(([&self.bindings, self.scene.bindings()], trace))
    }

    /// Asks how many pixels were queued, of the frame's.
    pub fn count(&mut self, encoder: &mut wgpu::CommandEncoder, frame: &Frame) {
        self.queued.request(
            encoder,
            frame.size().element_product().into(),
            self.bindings.buffer("ray_queue"),
        );
    }

    /// The percentage of the pixels that the newest finished frame traced.
    pub fn traced_percent(&mut self) -> f64 {
        self.queued
            .latest()
            .map_or(0.0, |(pixels, queue)| 100.0 * f64::from(queue.demand) / pixels as f64)
    }

    pub fn bytes(&self) -> u64 {
        self.bindings.bytes() + self.scene.bindings().bytes()
    }
}

/// The dispatch that traces every pixel. It has more than one layer only if its rows would
/// otherwise pass the device's limit.
fn trace_grid(size: UVec2, rays_per_pixel: u32, most_rows: u32) -> UVec3 {
    let pixels = image_grid(size, UVec2::splat(TRACE_TILE)).element_product() * TRACE_TILE.pow(2);
    let per_group = TRACE_GROUP / rays_per_pixel;
    let layers = grid(pixels, per_group).y.div_ceil(most_rows);
    grid(pixels, per_group * layers).with_z(layers)
}

/// Shadows from rays alone, with no ray-tracing hardware.
pub struct RayShadows {
    settings: RaySettings,
    inputs: Inputs,
    tracer: Tracer,
    frame: u64,
}

impl RayShadows {
    /// Fails if a setting is out of range.
    pub fn new(gpu: &Gpu, settings: RaySettings) -> Result<Self> {
        settings.validate()?;
        Ok(Self { settings, inputs: Inputs::new(gpu)?, tracer: Tracer::new(gpu, false)?, frame: 0 })
    }
}

impl ShadowMethod for RayShadows {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()> {
        frame.validate()?;
        self.frame = frame.number;
        self.inputs.finish(recorder.encoder, frame);
        let ([own, tree], mut trace) = self.tracer.prepare(recorder, frame, self.settings)?;
        trace(&mut recorder.compute(&[
            &self.inputs.bindings,
            own,
            tree,
            frame.scene.bindings(),
            frame.lamps.bindings(),
        ]));
        Ok(())
    }

    fn stats(&mut self) -> Stats {
        Stats { frame: self.frame, traced_percent: 100.0, ..Default::default() }
    }

    fn gpu_bytes(&self) -> u64 {
        self.inputs.bindings.bytes() + self.tracer.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_and_sample_count_fits_a_dispatch_that_covers_it() {
        for size in [[1, 1], [8192, 4096], [16383, 16381], [32768, 32768]].map(UVec2::from) {
            for rays in 1..=TRACE_GROUP {
                let groups = trace_grid(size, rays, 65535);
                let pixels = groups.element_product() * (TRACE_GROUP / rays);
                assert!(groups.max_element() <= 65535 && pixels >= size.element_product());
            }
        }
    }
}
