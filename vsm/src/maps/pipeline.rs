//! One frame of shadow maps: plan, draw, project.

use glam::UVec2;
use vsm_compute::{
    Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel, Readback, Recorder},
    raster::{PageRaster, RasterLayout},
};
use vsm_shaders::{
    Program, programs,
    types::{Inspection, LampMap, PageReport, Paging, ProbedPixel},
};

use super::{DebugView, MapOptions, Plan, Probe, Sampling};
use crate::{
    Frame, Lamp, OVERLAY_FORMAT, Stats, Sun, inputs::Inputs, pages::create_table, rays::Tracer,
};

/// The kernels that read the maps, compiled for one filter.
struct Readers {
    sampling: Sampling,
    rays_per_pixel: u32,
    sun: Kernel,
    lamps: Option<Kernel>,
    inspect: Option<Kernel>,
}

pub struct Pipeline<P> {
    gpu: Gpu,
    pub layout: RasterLayout,
    pub plan: P,
    pub inputs: Inputs,
    reports: Readback<PageReport>,
    raster: PageRaster,
    readers: Option<Readers>,
    /// Made only for a filter that traces.
    tracer: Option<Tracer>,
    /// The sun that the pages were drawn under, once any have been.
    drawn_under: Option<Option<Sun>>,
    paging: Paging,
    is_inspected: bool,
}

impl<P: Plan> Pipeline<P> {
    pub fn new(
        gpu: &Gpu,
        settings: &P::Settings,
        layout: RasterLayout,
        frame: &Frame,
    ) -> Result<Self> {
        let mut bindings = Bindings::default();
        create_table(gpu, layout, &mut bindings)?;
        let raster = PageRaster::new(gpu, layout, &mut bindings)?;
        let packed = [vec![("paging", size_of::<Paging>())], P::packed_inputs(layout)].concat();
        let mut inputs = Inputs::with(gpu, bindings, &packed)?;
        (inputs.bindings)
            .create::<LampMap>(gpu, "lamp_maps", Lamp::MAX_COUNT as u32)?
            .create::<Inspection>(gpu, "inspection", 1)?
            .create::<ProbedPixel>(gpu, "probed", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            layout,
            raster,
            plan: P::new(gpu, settings, layout, &mut inputs, frame)?,
            inputs,
            reports: Readback::new(gpu),
            readers: None,
            tracer: None,
            drawn_under: None,
            paging: Paging::default(),
            is_inspected: false,
        })
    }

    fn reader(&self, program: &Program, sampling: Sampling, rays_per_pixel: u32) -> Kernel {
        let own = [("CASCADED", P::IS_CASCADED.into()), ("RAYS_PER_PIXEL", rays_per_pixel.into())];
        Kernel::new(
            &self.gpu,
            program,
            &[&self.layout.overrides(&self.gpu)[..], &sampling.overrides, &own].concat(),
        )
    }

    fn compile_readers(&mut self, frame: &Frame, sampling: Sampling) {
        let rays_per_pixel = sampling.rays.map_or(1, |rays| rays.rays_per_pixel(frame.first_sun()));
        if self.readers.as_ref().is_none_or(|readers| {
            (readers.sampling, readers.rays_per_pixel) != (sampling, rays_per_pixel)
        }) {
            let reader = |program| self.reader(program, sampling, rays_per_pixel);
            let sun = reader(if sampling.rays.is_some() {
                &programs::CLASSIFY
            } else {
                &programs::PROJECT
            });
            let lamps = self.layout.has_perspective.then(|| reader(&programs::PROJECT_LAMPS));
            self.readers = Some(Readers { sampling, rays_per_pixel, sun, lamps, inspect: None });
            // Cached pages may lack their depth bounds.
            self.plan.flush();
        }
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        options: &MapOptions,
        freeze: bool,
    ) -> Result<()> {
        let frozen_sun = self.drawn_under.filter(|_| freeze);
        let (frame, is_frozen) =
            (&Frame { sun: frozen_sun.unwrap_or(frame.sun), ..*frame }, frozen_sun.is_some());
        let channels = |sun: Option<Sun>| sun.map(|sun| sun.channels());
        if self
            .drawn_under
            .replace(frame.sun)
            .is_some_and(|last| channels(last) != channels(frame.sun))
        {
            self.plan.flush();
        }
        let sampling = options.sampling(frame.is_soft());
        self.compile_readers(frame, sampling);

        let (encoder, inputs) = (&mut *recorder.encoder, &mut self.inputs);
        let demand = self.reports.latest().unwrap_or_default().1.last_raster;
        self.raster.prepare(
            frame.scene.size(),
            demand,
            &mut inputs.bindings,
            &mut inputs.uploader,
            encoder,
        )?;
        self.paging = self.plan.upload(encoder, inputs, frame, sampling, is_frozen);
        inputs.write(encoder, "paging", &[self.paging]);
        inputs.finish(encoder, frame);

        let mut sets = vec![&self.inputs.bindings, frame.scene.bindings(), frame.lamps.bindings()];
        let mut trace = None;
        if let Some(rays) = sampling.rays.filter(|_| !self.layout.counts_overdraw) {
            let tracer = self.tracer.take().map_or_else(|| Tracer::new(&self.gpu, true), Ok)?;
            let (more, work) = self.tracer.insert(tracer).prepare(recorder, frame, rays)?;
            sets.extend(more);
            trace = Some(work);
        }
        let mut schedule = |pass: &mut ComputePass| self.plan.schedule(pass, frame, is_frozen);
        let mut project = |pass: &mut ComputePass| {
            if let Some(readers) = self.readers.as_mut().filter(|_| !self.layout.counts_overdraw) {
                let stage = if trace.is_some() { "classify" } else { "project" };
                pass.dispatch(stage, &mut readers.sun, frame.sun_grid());
                frame.lamps.dispatch(pass, stage, readers.lamps.as_mut());
                trace.iter_mut().for_each(|trace| trace(pass));
            }
        };
        if is_frozen {
            let mut pass = recorder.compute(&sets);
            schedule(&mut pass);
            project(&mut pass);
        } else {
            self.raster.draw(recorder, &sets, schedule, |raster, pass| {
                if sampling.has_penumbra {
                    raster.bound_pages(pass);
                }
                project(pass);
            });
            self.reports.request(
                recorder.encoder,
                frame.number,
                self.inputs.bindings.buffer("page_report"),
            );
        }
        drop(trace);
        self.tracer.iter_mut().for_each(|tracer| tracer.count(recorder.encoder, frame));
        Ok(())
    }

    pub fn stats(&mut self) -> Stats {
        let (frame, report) = self.reports.latest().unwrap_or_default();
        Stats {
            frame,
            pages: report.pages.into(),
            traced_percent: self.tracer.as_mut().map_or(0.0, Tracer::traced_percent),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.inputs.bindings.bytes()
            + self.raster.texture_bytes()
            + self.tracer.as_ref().map_or(0, Tracer::bytes)
    }

    /// Whether it has been inspected since the last call.
    pub fn was_inspected(&mut self) -> bool {
        std::mem::take(&mut self.is_inspected)
    }

    pub fn inspect(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        inspection: Inspection,
        overlay: &wgpu::TextureView,
    ) -> Result<()> {
        let Some(mut readers) = self.readers.take() else { return Ok(()) };
        self.is_inspected = true;
        // A level of a clipmap serves the pixels up to 2 / scale of its texels away.
        let served =
            4.0 / (self.paging.ring.scale * f32::from(1_u16 << self.layout.pool.page_shift));
        self.inputs.bindings.set("overlay", overlay);
        self.inputs.write(
            recorder.encoder,
            "inspection",
            &[Inspection { table_span: (served.ceil() as u32).saturating_add(4), ..inspection }],
        );
        self.inputs.flush(recorder.encoder);
        let kernel = readers
            .inspect
            .get_or_insert_with(|| self.reader(&programs::INSPECT, readers.sampling, 1));
        recorder.compute(&[&self.inputs.bindings, frame.lamps.bindings()]).dispatch(
            "inspect",
            kernel,
            frame.pixel_grid(),
        );
        self.readers = Some(readers);
        Ok(())
    }

    pub fn probe(
        &mut self,
        frame: &Frame,
        lamp: Option<usize>,
        pixel: UVec2,
    ) -> Result<Option<Probe>> {
        let unseen = self.gpu.texture(
            "overlay",
            frame.size(),
            OVERLAY_FORMAT,
            wgpu::TextureUsages::STORAGE_BINDING,
        )?;
        let mut encoder = self.gpu.encoder();
        self.inspect(
            &mut Recorder::new(&mut encoder, None),
            frame,
            DebugView::Level.inspection(lamp, pixel),
            &unseen,
        )?;
        self.gpu.queue.submit([encoder.finish()]);
        let probed = self.gpu.read_buffer::<ProbedPixel>(self.inputs.bindings.buffer("probed"))?[0];
        Ok(Probe::from_gpu(probed).filter(|_| pixel.cmplt(frame.size()).all()))
    }
}
