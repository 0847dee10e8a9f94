//! The sun's virtual shadow map, frame by frame.

use glam::UVec2;
use vsm_compute::{
    Result,
    gpu::{Bindings, Gpu, Kernel, Readback, Recorder, Uploader, tracy},
    raster::{PageRaster, PoolLayout, RasterLayout},
    scene::Revision,
};
use vsm_shaders::{
    constants::{MARK_GROUP, MARK_ROWS, PROJECT_GROUP},
    programs,
    types::{self, PageReport, Paging},
};

use crate::{
    Frame, ShadowMethod, Stats, VsmSettings,
    levels::{Levels, Projection, VIEW_COUNT},
    pages::{PageMap, PageTable},
};

/// Half a texel for the bilinear comparison, and some for rounding.
const HARD_REACH: f32 = 0.75;

/// Shadows from a virtual shadow map: only the pages that the camera needs exist, and only those
/// that are new or out of date are drawn.
pub struct VirtualShadowMap {
    gpu: Gpu,
    settings: VsmSettings,
    /// Made in the first frame, since the pool's size follows the image's.
    pipeline: Option<Pipeline>,
}

impl VirtualShadowMap {
    /// Fails if a setting is out of range.
    pub fn new(gpu: &Gpu, settings: VsmSettings) -> Result<Self> {
        settings.validate()?;
        Ok(Self { gpu: gpu.clone(), settings, pipeline: None })
    }

    /// Waits for the GPU and reads the page table. For tests and tools: it stalls the pipeline.
    pub fn read_page_map(&self) -> Result<PageMap> {
        let read = |pipeline: &Pipeline| PageMap::read(&self.gpu, &pipeline.bindings);
        self.pipeline.as_ref().map_or_else(|| Ok(PageMap::default()), read)
    }

    fn pipeline_for(&mut self, size: UVec2) -> Result<&mut Pipeline> {
        let wanted = self.settings.pool_pages_for(&self.gpu, size);
        // A window being dragged to a new size should not rebuild the pool at every step.
        let fitting = self.pipeline.take().filter(|kept| {
            (wanted - wanted / 4..=wanted.saturating_mul(2)).contains(&kept.pool_pages)
        });
        let pipeline =
            fitting.map_or_else(|| Pipeline::new(&self.gpu, &self.settings, wanted), Ok)?;
        Ok(self.pipeline.insert(pipeline))
    }
}

impl ShadowMethod for VirtualShadowMap {
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()> {
        let _zone = tracy::zone("vsm");
        frame.validate()?;
        let settings = self.settings;
        self.pipeline_for(frame.size())?.record(&settings, recorder, frame)
    }

    fn flush(&mut self) {
        if let Some(pipeline) = &mut self.pipeline {
            pipeline.seen = None;
        }
    }

    fn stats(&mut self) -> Stats {
        let latest = self.pipeline.as_mut().and_then(|pipeline| pipeline.reports.latest());
        latest.map_or_else(Stats::default, |(frame, report)| Stats {
            frame,
            pages: report.pages.into(),
        })
    }

    fn gpu_bytes(&self) -> u64 {
        self.pipeline.as_ref().map_or(0, |pipeline| pipeline.bindings.bytes())
    }
}

struct Pipeline {
    pool_pages: u32,
    bindings: Bindings,
    uploader: Uploader,
    reports: Readback<PageReport>,
    mark: Kernel,
    table: PageTable,
    raster: PageRaster,
    project: Kernel,
    clock: u32,
    /// The state of the scene that the cached pages show.
    seen: Option<Revision>,
    cached: [Option<Projection>; VIEW_COUNT as usize],
    /// Whether `page_changes` holds flags of an earlier frame.
    has_old_flags: bool,
}

impl Pipeline {
    fn new(gpu: &Gpu, settings: &VsmSettings, pool_pages: u32) -> Result<Self> {
        let layout = RasterLayout {
            // One more, for the fallback.
            pool: PoolLayout::new(gpu, settings.page_size, pool_pages.saturating_add(1))?,
            views: VIEW_COUNT,
            entries: Levels::entries(settings),
            list_capacity: settings.list_capacity,
        };
        let mut bindings = Bindings::default();
        bindings.create::<types::Frame>(gpu, "frame", 1)?;
        Ok(Self {
            pool_pages,
            uploader: Uploader::new(gpu),
            reports: Readback::new(gpu),
            mark: Kernel::new(gpu, &programs::MARK, &layout.pool.overrides()),
            table: PageTable::new(gpu, layout, &mut bindings)?,
            raster: PageRaster::new(gpu, layout, &mut bindings)?,
            project: Kernel::new(gpu, &programs::PROJECT, &layout.pool.overrides()),
            bindings,
            clock: 0,
            seen: None,
            cached: [None; VIEW_COUNT as usize],
            has_old_flags: false,
        })
    }

    fn record(
        &mut self,
        settings: &VsmSettings,
        recorder: &mut Recorder,
        frame: &Frame,
    ) -> Result<()> {
        let boxes = frame.scene.changes().boxes;
        self.upload(settings, recorder.encoder, frame)?;
        if std::mem::replace(&mut self.has_old_flags, boxes > 0) {
            recorder.encoder.clear_buffer(self.bindings.buffer("page_changes"), 0, None);
        }

        let groups = |pixels: UVec2| ((frame.size() + pixels - 1) / pixels).extend(1);
        let sets = [&self.bindings, frame.scene.bindings()];
        let mut pass = recorder.compute(&sets);
        self.table.invalidate(&mut pass, boxes);
        pass.dispatch(
            "mark",
            &mut self.mark,
            groups(UVec2::new(MARK_GROUP, MARK_GROUP * MARK_ROWS)),
        );
        self.table.allocate(&mut pass);
        self.raster.draw(&mut pass);
        pass.dispatch("project", &mut self.project, groups(UVec2::splat(PROJECT_GROUP)));
        drop(pass);

        self.reports.request(recorder.encoder, frame.number, self.bindings.buffer("page_report"));
        Ok(())
    }

    fn upload(
        &mut self,
        settings: &VsmSettings,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
    ) -> Result<()> {
        let changes = frame.scene.changes();
        let seen = self.seen.replace(changes.revision);
        if !(settings.cache && seen.is_some_and(|seen| changes.are_all_since(seen))) {
            self.cached.fill(None);
        }
        let levels =
            Levels::new(settings, &frame.camera, frame.size(), frame.sun, frame.scene.bounds());
        let (views, gpu_levels) = levels.to_gpu(settings, frame.camera.eye, &mut self.cached);
        self.clock = self.clock.wrapping_add(1);
        let paging = Paging {
            level_scale: levels.scale as f32,
            finest_exponent: levels.finest_exponent,
            level_count: levels.maps.len() as i32 - 1,
            finest_view: levels.maps[0].view,
            reach: HARD_REACH,
            clock: self.clock,
            pool_pages: self.pool_pages,
            draw_cap: settings.max_pages_per_frame.unwrap_or(u32::MAX),
            change_count: changes.boxes,
            max_moving_pages: if settings.moving_layer { u32::MAX } else { 0 },
        };

        let (uploader, bindings) = (&mut self.uploader, &mut self.bindings);
        let demand = self.reports.latest().unwrap_or_default().1.last_raster;
        self.raster.prepare(frame.scene.part_count(), demand, bindings, uploader, encoder)?;
        frame.bind(bindings);
        uploader.write(encoder, bindings.buffer("frame"), &[frame.uniforms()]);
        uploader.write(encoder, bindings.buffer("paging"), &[paging]);
        uploader.write(encoder, bindings.buffer("views"), &views);
        uploader.write(encoder, bindings.buffer("levels"), &gpu_levels);
        uploader.finish(encoder);
        Ok(())
    }
}
