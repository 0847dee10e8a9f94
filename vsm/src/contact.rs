//! Contact shadows, marched through the camera's depth.

use glam::Vec2;
use vsm_compute::{
    Error, Result,
    gpu::{Gpu, Kernel, Recorder},
};
use vsm_shaders::{programs, types::Contact};

use crate::{Decal, Frame, Inspect, ShadowMethod, Stats, inputs::Inputs};

/// The default length and thickness, as shares of a pixel's distance. On top of another method the
/// march only has that one's bias to make up for, and each further step risks a false shadow.
const ALONE: (f32, f32) = (0.3, 0.03);
const COMBINED: (f32, f32) = (0.004, 0.001);

/// How a contact shadow gets its penumbra.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum ContactSoftness {
    /// Each pixel's ray aims at another point of the light.
    #[default]
    Jitter,
    /// The ray carries a growing sphere, and a near miss fades the light.
    Sphere,
}

/// Settings of [`ContactShadows`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct ContactSettings {
    /// How far the ray goes, in world units. By default it follows each pixel's distance.
    pub length: Option<f64>,
    /// How deep a surface is taken to be, in world units. By default it follows the distance too.
    pub thickness: Option<f64>,
    /// Taps along the ray.
    pub steps: u32,
    /// The form that a light with a size takes.
    pub soft: ContactSoftness,
}

impl Default for ContactSettings {
    fn default() -> Self {
        Self { length: None, thickness: None, steps: 32, soft: ContactSoftness::Jitter }
    }
}

impl ContactSettings {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        let are_lengths = self
            .length
            .iter()
            .chain(&self.thickness)
            .all(|length| *length > 0.0 && length.is_finite());
        Error::require(
            are_lengths,
            "contact.length and contact.thickness must be finite and above 0",
        )?;
        Error::require((1..=1024).contains(&self.steps), "contact.steps must be from 1 to 1024")
    }
}

/// Shadows of what the camera itself sees, alone or on top of another method's.
pub struct ContactShadows {
    gpu: Gpu,
    inputs: Inputs,
    march: Kernel,
    march_lamps: Option<Kernel>,
    beneath: Option<Box<dyn ShadowMethod>>,
}

impl ContactShadows {
    /// With a method `beneath`, each pixel gets the lesser of the two visibilities.
    pub fn new(
        gpu: &Gpu,
        settings: ContactSettings,
        beneath: Option<Box<dyn ShadowMethod>>,
    ) -> Result<Self> {
        settings.validate()?;
        let (length, thickness) = if beneath.is_some() { COMBINED } else { ALONE };
        let fixed_or = |given: Option<f64>, share| {
            given.map_or(Vec2::Y * share, |given| Vec2::X * given as f32)
        };
        let contact = Contact {
            length: fixed_or(settings.length, length),
            thickness: fixed_or(settings.thickness, thickness),
            steps: settings.steps,
            traces_sphere: (settings.soft == ContactSoftness::Sphere).into(),
            combines: beneath.is_some().into(),
            ..Default::default()
        };
        let mut inputs = Inputs::new(gpu)?;
        inputs.bindings.set("contact", &gpu.buffer_of("contact", &[contact]));
        Ok(Self {
            gpu: gpu.clone(),
            march_lamps: None,
            inputs,
            march: Kernel::new(gpu, &programs::MARCH_CONTACT, &[]),
            beneath,
        })
    }
}

impl ShadowMethod for ContactShadows {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()> {
        frame.validate()?;
        self.beneath.iter_mut().try_for_each(|method| method.record(recorder, frame))?;
        self.inputs.finish(recorder.encoder, frame);
        if frame.has_lamps() {
            self.march_lamps
                .get_or_insert_with(|| Kernel::new(&self.gpu, &programs::CONTACT_LAMPS, &[]));
        }
        let sets = [&self.inputs.bindings, frame.lamps.bindings()];
        let mut pass = recorder.compute(&sets);
        pass.dispatch("contact", &mut self.march, frame.sun_grid());
        frame.lamps.dispatch(&mut pass, "contact", self.march_lamps.as_mut());
        Ok(())
    }

    fn flush(&mut self) {
        self.beneath.iter_mut().for_each(|method| method.flush());
    }

    fn stats(&mut self) -> Stats {
        self.beneath.as_mut().map(|method| method.stats()).unwrap_or_default()
    }

    fn gpu_bytes(&self) -> u64 {
        self.inputs.bindings.bytes() + self.beneath.as_ref().map_or(0, |method| method.gpu_bytes())
    }

    fn maps(&mut self) -> Option<&mut dyn Inspect> {
        self.beneath.as_mut()?.maps()
    }

    fn decal(&self) -> Option<Decal<'_>> {
        self.beneath.as_ref()?.decal()
    }
}
