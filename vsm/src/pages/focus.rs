//! Moves the suns' windows to the surfaces in view, for a lens too long for any fixed place.

use glam::UVec3;
use vsm_compute::{
    Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel},
    raster::RasterLayout,
};
use vsm_shaders::{
    constants::{MAX_LEVELS, PLACE_GROUP},
    programs,
    types::Focus,
};

use crate::{Frame, inputs::Inputs};

/// Its buffers are in the [`Bindings`] it was made with.
pub(crate) struct Focusing {
    gpu: Gpu,
    layout: RasterLayout,
    /// Compiled once a lens needs them.
    kernels: Option<[Kernel; 2]>,
    /// What this frame's windows are placed by, if they are.
    focus: Option<Focus>,
}

impl Focusing {
    pub fn new(gpu: &Gpu, layout: RasterLayout, bindings: &mut Bindings) -> Result<Self> {
        bindings.create::<Focus>(gpu, "focus", 1)?.create::<u32>(
            gpu,
            "focus_depths",
            2 * MAX_LEVELS,
        )?;
        Ok(Self { gpu: gpu.clone(), layout, kernels: None, focus: None })
    }

    /// Takes in a frame that is not frozen.
    pub fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        inputs: &mut Inputs,
        focus: Option<Focus>,
    ) {
        if std::mem::replace(&mut self.focus, focus).is_some() {
            // The GPU has written over the last upload.
            inputs.resend("views");
        }
        if let Some(focus) = focus {
            inputs.write(encoder, "focus", &[focus]);
            encoder.clear_buffer(inputs.bindings.buffer("focus_depths"), 0, None);
        }
    }

    /// Frozen windows go back to where they were.
    pub fn place_windows(&mut self, pass: &mut ComputePass, frame: &Frame, is_frozen: bool) {
        if self.focus.is_none() {
            return;
        }
        let kernel = |program| Kernel::new(&self.gpu, program, &self.layout.overrides(&self.gpu));
        let [find, place] = self
            .kernels
            .get_or_insert_with(|| [&programs::FIND_FOCUS, &programs::PLACE_WINDOWS].map(kernel));
        pass.dispatch("focus", find, frame.pixel_grid() * u32::from(!is_frozen));
        pass.dispatch("focus", place, UVec3::ONE.with_x(self.layout.views.div_ceil(PLACE_GROUP)));
    }
}
