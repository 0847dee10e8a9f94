//! What every source of shadow maps shares: pages, the rasteriser, the filters and the debug views.
//! A source only plans where its maps lie, and which of their pages to draw.

mod inspect;
mod options;
mod pipeline;

use glam::UVec2;
use vsm_compute::{
    Result,
    gpu::{ComputePass, Gpu, Recorder, tracy},
    raster::{PoolLayout, RasterLayout},
};
use vsm_shaders::types::Paging;

use self::pipeline::Pipeline;
pub use self::{
    inspect::{DebugView, Inspect, PageState, Probe},
    options::{Filter, MapOptions, PcssSettings, Raster, Sampling, SmrtSettings},
};
use crate::{Frame, PageMap, ShadowMethod, Stats, inputs::Inputs};

/// The sizes that a source asks for.
pub struct Room {
    pub pool: PoolLayout,
    pub views: u32,
    pub entries: u32,
    pub list_capacity: Option<u32>,
    pub list_budget: Option<u64>,
    pub large_bytes: Option<u64>,
}

impl Room {
    /// No less than what so many views and entries take, and than what each page adds.
    pub fn bytes(views: u32, entries: u32, page_size: u32) -> [u64; 2] {
        let texels = u64::from(page_size.pow(2));
        [
            (128 << 10) + 256 * u64::from(views) + 17 * u64::from(entries),
            4 * texels + texels / 6 + texels / 16 + 64,
        ]
    }
}

/// A source of shadow maps.
pub trait Plan: Sized {
    type Settings;
    /// Whether a pixel's map is chosen by spheres, and not by distance.
    const IS_CASCADED: bool;

    /// What to make for a frame, with some to spare.
    fn room(gpu: &Gpu, settings: &Self::Settings, frame: &Frame) -> Result<Room>;

    /// The names and sizes of the inputs that only the CPU writes, and nearly every frame.
    fn packed_inputs(layout: RasterLayout) -> Vec<(&'static str, usize)>;

    /// Whether what was made still suits a frame.
    fn suits(&self, frame: &Frame) -> bool;

    fn new(
        gpu: &Gpu,
        settings: &Self::Settings,
        layout: RasterLayout,
        inputs: &mut Inputs,
        frame: &Frame,
    ) -> Result<Self>;

    /// Places the maps for a frame. If they are frozen, it only follows the camera.
    fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        inputs: &mut Inputs,
        frame: &Frame,
        sampling: Sampling,
        is_frozen: bool,
    ) -> Paging;

    /// Lists the pages to draw, unless the maps are frozen.
    fn schedule(&mut self, pass: &mut ComputePass, frame: &Frame, is_frozen: bool);

    /// Has everything drawn again.
    fn flush(&mut self);
}

/// Shadows from shadow maps. See [`VirtualShadowMap`](crate::VirtualShadowMap).
pub struct ShadowMap<P: Plan> {
    gpu: Gpu,
    pub(crate) settings: P::Settings,
    options: MapOptions,
    is_frozen: bool,
    /// Made in the first frame, since the pool's size may follow the image's.
    pub(crate) pipeline: Option<Pipeline<P>>,
    /// A twin that counts fragments, for as long as the overdraw is shown.
    overdraw: Option<Pipeline<P>>,
}

impl<P: Plan> ShadowMap<P> {
    pub(crate) fn with_plan(gpu: &Gpu, settings: P::Settings, options: MapOptions) -> Result<Self> {
        options.validate()?;
        Ok(Self {
            gpu: gpu.clone(),
            settings,
            options,
            is_frozen: false,
            pipeline: None,
            overdraw: None,
        })
    }

    fn draw(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        counts_overdraw: bool,
    ) -> Result<&mut Pipeline<P>> {
        frame.validate()?;
        let slot = if counts_overdraw { &mut self.overdraw } else { &mut self.pipeline };
        let suits = |kept: &Pipeline<P>| {
            (self.is_frozen || kept.plan.suits(frame))
                && (kept.layout.has_perspective || !frame.has_lamps())
        };
        let pipeline = match slot.take().filter(suits) {
            Some(kept) => kept,
            None => {
                let Room { pool, views, entries, list_capacity, list_budget, large_bytes } =
                    P::room(&self.gpu, &self.settings, frame)?;
                // On every adapter measured, compute is the faster.
                let uses_hardware = self.options.raster == Raster::Hardware;
                let layout = RasterLayout {
                    pool,
                    views,
                    entries,
                    list_capacity,
                    list_budget,
                    large_bytes,
                    has_perspective: frame.has_lamps(),
                    uses_hardware,
                    counts_overdraw,
                    shortcuts: self.options.shortcuts,
                };
                Pipeline::new(&self.gpu, &self.settings, layout, frame)?
            }
        };
        let pipeline = slot.insert(pipeline);
        pipeline.record(recorder, frame, &self.options, self.is_frozen)?;
        Ok(pipeline)
    }
}

impl<P: Plan> ShadowMethod for ShadowMap<P> {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()> {
        let _zone = tracy::zone("shadow maps");
        self.overdraw.take_if(|twin| !twin.was_inspected());
        self.draw(recorder, frame, false).map(drop)
    }

    fn flush(&mut self) {
        self.pipeline.iter_mut().for_each(|pipeline| pipeline.plan.flush());
    }

    fn stats(&mut self) -> Stats {
        self.pipeline.as_mut().map_or_else(Stats::default, Pipeline::stats)
    }

    fn gpu_bytes(&self) -> u64 {
        self.pipeline.as_ref().map_or(0, Pipeline::bytes)
    }

    fn maps(&mut self) -> Option<&mut dyn Inspect> {
        Some(self)
    }
}

impl<P: Plan> Inspect for ShadowMap<P> {
    fn has_view(&self, view: DebugView) -> bool {
        match view {
            DebugView::Cascades => P::IS_CASCADED,
            DebugView::Traced => self.options.filter == Some(Filter::Exact),
            _ => true,
        }
    }

    fn show(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        view: DebugView,
        lamp: Option<usize>,
        overlay: &wgpu::TextureView,
    ) -> Result<()> {
        let pipeline = match view {
            DebugView::Overdraw => Some(self.draw(recorder, frame, true)?),
            _ => self.pipeline.as_mut(),
        };
        pipeline.map_or(Ok(()), |pipeline| {
            pipeline.inspect(recorder, frame, view.inspection(lamp, UVec2::MAX), overlay)
        })
    }

    fn probe(&mut self, frame: &Frame, lamp: Option<usize>, pixel: UVec2) -> Result<Option<Probe>> {
        self.pipeline.as_mut().map_or(Ok(None), |pipeline| pipeline.probe(frame, lamp, pixel))
    }

    fn freeze(&mut self, is_frozen: bool) {
        self.is_frozen = is_frozen;
    }

    fn read_page_map(&self) -> Result<PageMap> {
        let read = |pipeline: &Pipeline<P>| PageMap::read(&self.gpu, &pipeline.inputs.bindings);
        self.pipeline.as_ref().map_or_else(|| Ok(PageMap::default()), read)
    }
}
