//! Averaging a noisy method over frames.

mod lamps;

use glam::{DMat4, DVec3, UVec2};
use vsm_compute::{
    Error, Result,
    geometry::split_position,
    gpu::{Gpu, Kernel, Recorder, texture_bytes},
    scene::Revision,
};
use vsm_shaders::{programs, types::Accumulation};

use self::lamps::LampHistory;
use crate::{
    Frame, Inspect, MASK_FORMAT, ShadowMethod, Stats, Sun, inputs::Inputs, textures::size_of_view,
};

/// History may be from a sun that stood this share of its own diameter away.
const SUN_DRIFT: f64 = 0.1;

/// Settings of [`Temporal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct TemporalSettings {
    /// The filter's taps in each frame: see [`MapOptions`](crate::MapOptions).
    pub taps: u32,
    /// The most frames in the average.
    pub frames: u32,
}

impl Default for TemporalSettings {
    fn default() -> Self {
        Self { taps: 4, frames: 64 }
    }
}

impl TemporalSettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        Error::require(
            (1..=1 << 16).contains(&self.frames),
            "temporal.frames must be from 1 to 65536",
        )
    }
}

/// The frame that the history is of.
#[derive(Clone, Copy)]
struct Past {
    clip_from_relative: DMat4,
    eye: DVec3,
    sun: Sun,
    seen: Revision,
}

/// Another method's mask, averaged over frames wherever neither receiver nor shadow has moved.
pub struct Temporal {
    gpu: Gpu,
    settings: TemporalSettings,
    noisy: Box<dyn ShadowMethod>,
    inputs: Inputs,
    accumulate: Kernel,
    /// The noisy mask, the history to read, and the history to write.
    textures: [wgpu::TextureView; 3],
    lamps: Option<LampHistory>,
    past: Option<Past>,
}

impl Temporal {
    /// Fails if a setting is out of range.
    pub fn new(
        gpu: &Gpu,
        settings: TemporalSettings,
        noisy: Box<dyn ShadowMethod>,
    ) -> Result<Self> {
        settings.validate()?;
        let mut inputs = Inputs::new(gpu)?;
        inputs.bindings.create::<Accumulation>(gpu, "accumulation", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            settings,
            noisy,
            inputs,
            accumulate: Kernel::new(gpu, &programs::ACCUMULATE, &[]),
            textures: textures(gpu, UVec2::ONE)?,
            lamps: None,
            past: None,
        })
    }

    fn accumulation(&self, past: Past, frame: &Frame) -> Accumulation {
        let world_from_light = DMat4::from_mat3(frame.first_sun().light_from_world().transpose());
        let last_clip_from_light = past.clip_from_relative
            * DMat4::from_translation(frame.camera.eye - past.eye)
            * world_from_light;
        let drift = past.sun.direction().distance(frame.first_sun().direction())
            + (past.sun.angle() - frame.first_sun().angle()).abs();
        let most = f64::from(self.settings.frames);
        let (eye_high, eye_low) = split_position(frame.camera.eye);
        Accumulation {
            last_clip_from_light: last_clip_from_light.as_mat4(),
            light_from_last_clip: last_clip_from_light.inverse().as_mat4(),
            eye_high,
            eye_low,
            change_count: frame.scene.changes().boxes,
            max_frames: most as f32,
            max_sun_frames: if drift == 0.0 {
                most
            } else {
                most.min(SUN_DRIFT * frame.first_sun().angle() / drift)
            } as f32,
            ..Default::default()
        }
    }
}

fn textures(gpu: &Gpu, size: UVec2) -> Result<[wgpu::TextureView; 3]> {
    let usage = wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_DST;
    let history = || gpu.texture("history", size, wgpu::TextureFormat::Rgba32Float, usage);
    Ok([gpu.texture("noisy mask", size, MASK_FORMAT, usage)?, history()?, history()?])
}

impl ShadowMethod for Temporal {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()> {
        frame.validate()?;
        if size_of_view(&self.textures[0]) != frame.size() {
            (self.textures, self.past) = (textures(&self.gpu, frame.size())?, None);
        }
        self.textures.swap(1, 2);
        let [noisy, last_history, history] = &self.textures;
        self.noisy.record(recorder, &Frame { mask: noisy, noise_seed: frame.number, ..*frame })?;

        let changes = frame.scene.changes();
        let now = Past {
            clip_from_relative: frame.camera.clip_from_relative(frame.size()),
            eye: frame.camera.eye,
            sun: frame.first_sun(),
            seen: changes.revision,
        };
        let past = self.past.replace(now).filter(|past| {
            changes.are_all_since(past.seen) && past.sun.channels() == now.sun.channels()
        });
        let accumulation = past.map(|past| self.accumulation(past, frame)).unwrap_or_default();
        self.inputs
            .bindings
            .set("noisy", noisy)
            .set("last_history", last_history)
            .set("history", history);
        self.inputs.write(recorder.encoder, "accumulation", &[accumulation]);
        self.lamps.take_if(|_| !frame.has_lamps());
        if frame.has_lamps() {
            let lamps = self.lamps.take().map_or_else(|| LampHistory::new(&self.gpu), Ok)?;
            self.lamps.insert(lamps).upload(recorder.encoder, &mut self.inputs, frame)?;
        }
        self.inputs.finish(recorder.encoder, frame);
        let sets = [&self.inputs.bindings, frame.scene.bindings(), frame.lamps.bindings()];
        let mut pass = recorder.compute(&sets);
        // Even with no sun, since it keeps the camera's depth.
        pass.dispatch("accumulate", &mut self.accumulate, frame.pixel_grid());
        self.lamps.iter_mut().for_each(|lamps| lamps.accumulate(&mut pass, frame));
        drop(pass);
        self.lamps.iter_mut().try_for_each(|lamps| lamps.keep_lists(recorder.encoder, frame))
    }

    fn flush(&mut self) {
        self.past = None;
        self.noisy.flush();
    }

    fn stats(&mut self) -> Stats {
        self.noisy.stats()
    }

    fn gpu_bytes(&self) -> u64 {
        self.noisy.gpu_bytes()
            + self.inputs.bindings.bytes()
            + self.textures.iter().map(texture_bytes).sum::<u64>()
    }

    fn maps(&mut self) -> Option<&mut dyn Inspect> {
        self.noisy.maps()
    }
}
