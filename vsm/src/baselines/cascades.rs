//! Cascaded shadow maps, fitted on the GPU, and a baked map behind them.
//!
//! A cascade is a map whose pages are all there and have fixed places. So it has the very culling,
//! rasterisers and filters that the virtual map has, and nothing is marked or allocated.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec2, UVec3, Vec2, Vec3Swizzles};
use vsm_compute::{
    Error, Result,
    geometry::split_position,
    gpu::{ComputePass, Gpu, Kernel, image_grid},
    raster::{PoolLayout, RasterLayout},
    scene::Revision,
};
use vsm_shaders::{
    constants::{PIXEL_GROUP, RANGE_ROWS, WAS_LOADED},
    programs,
    types::{CascadeSetup, Paging, Ring},
};

use super::{
    BakedMap, BakedSettings, CascadeCache, CsmSettings,
    baked::Baking,
    classic::{ClassicMaps, Start},
};
use crate::{
    Frame, MapOptions,
    inputs::Inputs,
    maps::{Plan, Room, Sampling, ShadowMap},
};

/// The widest penumbra that a map serves, in texels from its centre.
const CONE_REACH: f32 = 256.0;
/// Splits that are not fitted divide the depths from this share of their end on.
const NEAREST_SHARE: f64 = 1e-3;

/// The pages of one map.
#[derive(Clone, Copy, Default)]
pub(super) struct Grid {
    pub side: u32,
}

impl Grid {
    pub const PAGE_SIZE: u32 = 128;

    /// For a map whose texels count from its corner.
    pub fn cornered(resolution: u32) -> Self {
        Self { side: resolution.div_ceil(Self::PAGE_SIZE) }
    }

    /// For a map whose anchor lies in its middle.
    pub fn new(resolution: u32) -> Self {
        Self { side: 2 * resolution.div_ceil(2 * Grid::PAGE_SIZE) }
    }

    pub fn pages(self) -> u32 {
        self.side.pow(2)
    }

    pub fn texels(self) -> usize {
        self.pages() as usize * Grid::PAGE_SIZE.pow(2) as usize
    }

    pub fn table_shift(self) -> u32 {
        self.side.next_power_of_two().ilog2().max(3)
    }

    pub fn entries(self) -> u32 {
        1 << (2 * self.table_shift())
    }
}

/// Shadows from cascades around slices of the view, from one baked map, or from both.
pub type CascadedShadowMap = ShadowMap<Cascades>;

impl CascadedShadowMap {
    /// Cascades. `baked` is used only if the settings hand over to it.
    pub fn new(
        gpu: &Gpu,
        settings: CsmSettings,
        baked: BakedSettings,
        options: MapOptions,
    ) -> Result<Self> {
        settings.validate()?;
        baked.validate()?;
        let maps = Maps {
            count: settings.count(),
            baked: settings.baked.then_some(baked),
            csm: settings,
            loaded: None,
        };
        Self::with_plan(gpu, maps, options)
    }

    /// One map of the static casters, and no cascades.
    pub fn baked(gpu: &Gpu, baked: BakedSettings, options: MapOptions) -> Result<Self> {
        baked.validate()?;
        Self::with_plan(
            gpu,
            Maps { count: 0, baked: Some(baked), csm: CsmSettings::default(), loaded: None },
            options,
        )
    }

    /// Uses a map that was baked earlier, until the light or the static casters change.
    pub fn load_baked(&mut self, map: BakedMap) -> Result<()> {
        if let Some(settings) = &self.settings.baked {
            map.validate(settings)?;
            (self.settings.loaded, self.pipeline) = (Some(Arc::new(map)), None);
        }
        Ok(())
    }

    /// Waits for the GPU and reads the baked map, if one has been drawn.
    pub fn read_baked(&self) -> Result<Option<BakedMap>> {
        let Some(pipeline) = &self.pipeline else { return Ok(None) };
        let (plan, maps) = (&pipeline.plan, &pipeline.plan.maps);
        let drawn = plan.baking.as_ref().and_then(|baking| baking.drawn);
        let Some(((projection, _), settings)) = drawn.zip(maps.baked) else { return Ok(None) };
        let pages = maps.cascade_pages()..maps.cascade_pages() + maps.baked_grid().pages();
        Ok(Some(BakedMap {
            to_sun: projection.light_from_world.row(2).into(),
            resolution: settings.resolution,
            texel: projection.texel,
            anchor: projection.anchor.into(),
            texels: plan.pool.read_pages(&plan.gpu, &pipeline.inputs.bindings, pages)?,
        }))
    }
}

#[derive(Clone)]
pub struct Maps {
    count: u32,
    csm: CsmSettings,
    baked: Option<BakedSettings>,
    loaded: Option<Arc<BakedMap>>,
}

impl Maps {
    /// With no sun there are no cascades, and nothing is baked.
    fn for_frame(&self, frame: &Frame) -> Self {
        Self {
            count: frame.sun.map_or(0, |_| self.count),
            baked: frame.sun.and(self.baked),
            ..self.clone()
        }
    }

    /// Where the lamps' maps start.
    fn end(&self) -> Start {
        let baked = self.baked.map(|_| self.baked_grid());
        Start {
            view: self.view_count(),
            entry: self.count * self.grid().entries() + baked.map_or(0, Grid::entries),
            page: self.cascade_pages() + baked.map_or(0, Grid::pages),
        }
    }

    fn grid(&self) -> Grid {
        Grid::new(self.csm.resolution)
    }

    fn baked_grid(&self) -> Grid {
        self.baked.map(|baked| Grid::new(baked.resolution)).unwrap_or_default()
    }

    fn cascade_pages(&self) -> u32 {
        self.count * self.grid().pages()
    }

    fn view_count(&self) -> u32 {
        self.count + u32::from(self.baked.is_some())
    }

    fn fits(&self) -> bool {
        self.count > 0 && self.csm.fit && self.csm.splits.is_empty()
    }
}

pub struct Cascades {
    gpu: Gpu,
    maps: Maps,
    pool: PoolLayout,
    find_range: Kernel,
    fit: Kernel,
    schedule: Kernel,
    baking: Option<Baking>,
    classic: ClassicMaps,
    /// The size of the window of each lamp's view, as last scheduled.
    lamp_windows: Vec<i32>,
    /// The direction of the sun and the state of the scene that the cached cascades show.
    seen: Option<(DVec3, Revision)>,
    turn: u32,
}

impl Cascades {
    /// A bit for each cascade that is never cached, and for each that must be redrawn now.
    fn due(&mut self, frame: &Frame) -> (u32, u32) {
        let (changes, direction) = (frame.scene.changes(), frame.first_sun().direction());
        let seen = self.seen.replace((direction, changes.revision));
        let holds =
            seen.is_some_and(|seen| seen.0 == direction && changes.are_none_static_since(seen.1));
        let outdated = if holds { 0 } else { u32::MAX };
        self.turn = (self.turn + 1) % self.maps.count.saturating_sub(1).max(1);
        match self.maps.csm.cache {
            CascadeCache::Off => (u32::MAX, u32::MAX),
            CascadeCache::Turns => (1, outdated | 2 << self.turn),
            CascadeCache::Moved => (0, outdated),
        }
    }

    fn setup(&self, frame: &Frame, sampling: Sampling) -> CascadeSetup {
        let (csm, camera) = (&self.maps.csm, &frame.camera);
        let (light_from_world, scene) =
            (frame.first_sun().light_from_world(), frame.scene.bounds().or_unit());
        let far =
            csm.splits.last().copied().or(csm.distance).unwrap_or(scene.farthest_from(camera.eye));
        let (eye_high, eye_low) = split_position(camera.eye);
        let (across_high, across_low) = split_position(light_from_world * camera.eye);
        let scene_depth =
            2.0 * scene.transformed(DAffine3::from_mat3(light_from_world)).half_size().z;
        let corner = camera.half_extent(frame.size()).length();
        let split = |index: usize| csm.splits.get(index).map_or(0.0, |&depth| depth as f32);
        CascadeSetup {
            splits: [0, 4].map(|first| std::array::from_fn(|index| split(first + index)).into()),
            eye_high,
            eye_low,
            count: self.maps.count,
            view_count: self.maps.view_count(),
            eye_across_high: across_high.xy(),
            eye_across_low: across_low.xy(),
            forward: (light_from_world * camera.forward()).as_vec3(),
            corner: camera.fixed_distance().map_or(corner, |_| 0.0) as f32,
            girth: (camera.fixed_distance().unwrap_or(0.0) * corner) as f32,
            skipped: (!frame.first_sun().channels()).into(),
            range: Vec2::new((NEAREST_SHARE * far) as f32, far as f32),
            fits: self.maps.fits().into(),
            lambda: csm.lambda as f32,
            resolution: csm.resolution as f32,
            window_size: self.maps.grid().side as i32,
            table_shift: self.maps.grid().table_shift(),
            // The sphere is larger by the snap, and has moved by as much.
            filter_room: sampling.reach + 2.0,
            penumbra_room: if sampling.has_penumbra {
                (frame.first_sun().spread() * scene_depth) as f32
            } else {
                0.0
            },
            slack: csm.cache_slack as f32,
            mover_distance: if frame.scene.movers().next().is_some() {
                csm.mover_distance.map_or(f32::MAX, |depth| depth as f32)
            } else {
                -1.0
            },
            depth_bias: csm.depth_bias as f32,
            normal_offset: csm.normal_offset as f32,
            blend: csm.blend as f32,
            ..Default::default()
        }
    }
}

/// A pool for each kind of map's pages. If it is too large, the error names the settings of the
/// kind that takes most.
fn pool_for(gpu: &Gpu, kinds: [(u32, &str); 3]) -> Result<PoolLayout> {
    let pages = kinds.iter().fold(0_u32, |sum, kind| sum.saturating_add(kind.0));
    let mebibytes =
        |pages: u32| (4 * u64::from(pages) * u64::from(Grid::PAGE_SIZE.pow(2))).div_ceil(1 << 20);
    let (_, settings) = kinds.into_iter().max().unwrap_or_default();
    Error::check_limit(
        &format!("lower {settings}, since the maps take more MiB than the device holds"),
        mebibytes(pages),
        mebibytes(PoolLayout::max_pages(gpu, Grid::PAGE_SIZE)),
    )?;
    PoolLayout::new(gpu, Grid::PAGE_SIZE, pages.max(1))
}

impl Plan for Cascades {
    type Settings = Maps;
    const IS_CASCADED: bool = true;

    fn room(gpu: &Gpu, maps: &Maps, frame: &Frame) -> Result<Room> {
        let (maps, lamps) = (maps.for_frame(frame), ClassicMaps::new(&maps.csm, frame).size());
        let moving = if maps.csm.cache == CascadeCache::Off { 0 } else { maps.cascade_pages() };
        let pool = pool_for(
            gpu,
            [
                (maps.cascade_pages() + moving, "csm.resolution or csm.cascades"),
                (maps.baked_grid().pages(), "baked.resolution"),
                (lamps.page, "csm.local_resolution, or csm.resolution for further suns"),
            ],
        )?;
        Ok(Room {
            pool,
            views: maps.end().view + lamps.view,
            entries: maps.end().entry + lamps.entry,
            list_capacity: None,
            list_budget: None,
            large_bytes: None,
        })
    }

    fn packed_inputs(_: RasterLayout) -> Vec<(&'static str, usize)> {
        vec![("cascade_setup", size_of::<CascadeSetup>())]
    }

    fn suits(&self, frame: &Frame) -> bool {
        frame.sun.is_some() == (self.maps.view_count() > 0)
            && self.classic == ClassicMaps::new(&self.maps.csm, frame)
    }

    fn new(
        gpu: &Gpu,
        maps: &Maps,
        layout: RasterLayout,
        inputs: &mut Inputs,
        frame: &Frame,
    ) -> Result<Self> {
        let maps = &maps.for_frame(frame);
        (inputs.bindings).create::<u32>(gpu, "visible_range", 2)?.create::<[u32; 2]>(
            gpu,
            "cascade_work",
            layout.views,
        )?;
        let kernel = |program| Kernel::new(gpu, program, &layout.overrides(gpu));
        let loaded = maps.loaded.clone().filter(|_| !layout.counts_overdraw);
        Ok(Self {
            gpu: gpu.clone(),
            maps: maps.clone(),
            pool: layout.pool,
            find_range: kernel(&programs::FIND_RANGE),
            fit: kernel(&programs::FIT_CASCADES),
            schedule: kernel(&programs::SCHEDULE_CASCADES),
            baking: maps.baked.map(|settings| Baking::new(settings, loaded)),
            classic: ClassicMaps::new(&maps.csm, frame),
            lamp_windows: Vec::new(),
            seen: None,
            turn: 0,
        })
    }

    fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        inputs: &mut Inputs,
        frame: &Frame,
        sampling: Sampling,
        is_frozen: bool,
    ) -> Paging {
        let mut setup = CascadeSetup { is_frozen: is_frozen.into(), ..self.setup(frame, sampling) };
        if !is_frozen {
            (setup.uncached, setup.due) = self.due(frame);
            let (start, last) = (self.maps.end(), std::mem::take(&mut self.lamp_windows));
            let (maps, views, levels) = self.classic.place(frame, sampling, start);
            inputs.write(encoder, "lamp_maps", &maps);
            inputs.write_at(encoder, "views", start.view as usize, &views);
            inputs.write_at(encoder, "levels", start.view as usize, &levels);
            self.lamp_windows = views.iter().map(|view| view.window_size).collect();
            setup.lamps_changed = (self.lamp_windows != last).into();
            setup.pages_in_use =
                start.page + self.lamp_windows.iter().map(|side| side.pow(2) as u32).sum::<u32>();
        }
        if let Some(baking) = &mut self.baking {
            (setup.baked, setup.baked_work) = baking.update(frame, is_frozen);
            setup.baked.skipped = setup.skipped;
            setup.baked.table = self.maps.count * self.maps.grid().entries();
            if let Some(map) = baking.loaded.as_ref().filter(|_| setup.baked_work == WAS_LOADED) {
                self.pool.write_pages(
                    &self.gpu,
                    &inputs.bindings,
                    self.maps.cascade_pages(),
                    &map.texels,
                );
            }
        }
        inputs.write(encoder, "cascade_setup", &[setup]);
        let ring = Ring { count: setup.view_count as i32, ..Default::default() };
        Paging { ring, cone_reach: CONE_REACH, blend: setup.blend, ..Default::default() }
    }

    fn schedule(&mut self, pass: &mut ComputePass, frame: &Frame, is_frozen: bool) {
        if self.maps.fits() && !is_frozen {
            pass.dispatch(
                "range",
                &mut self.find_range,
                image_grid(frame.size(), UVec2::new(PIXEL_GROUP, PIXEL_GROUP * RANGE_ROWS)),
            );
        }
        pass.dispatch("fit", &mut self.fit, UVec3::ONE);
        if !is_frozen {
            pass.dispatch("schedule", &mut self.schedule, UVec3::ONE);
        }
    }

    fn flush(&mut self) {
        self.seen = None;
        self.baking.iter_mut().for_each(Baking::flush);
    }
}
