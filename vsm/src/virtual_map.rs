//! The virtual shadow map, frame by frame.

use glam::{DVec3, UVec2, UVec3};
use vsm_compute::{
    Error, Result,
    gpu::{ComputePass, Gpu, Kernel, image_grid},
    raster::{PoolLayout, RasterLayout},
    scene::Revision,
};
use vsm_shaders::{
    constants::{MARK_COLUMNS, MARK_GROUP, MARK_ROWS},
    programs,
    types::{LampMap, Level, Paging, View},
};

use crate::{
    Frame, MapOptions, VsmSettings,
    inputs::Inputs,
    lamps::views::LampViews,
    levels::{Levels, Projection, VIEW_COUNT},
    maps::{Plan, Room, Sampling, ShadowMap},
    pages::{Focusing, PageTable},
    textures::size_of_view,
};

/// The widest penumbra that a level serves, in texels from its centre. A wider margin around each
/// pixel would cost more pages than the next level does.
const CONE_REACH: u32 = 32;

/// Shadows from a virtual shadow map: only the pages that the camera needs exist, and only those
/// that are new or out of date are drawn.
pub type VirtualShadowMap = ShadowMap<VirtualPages>;

impl VirtualShadowMap {
    /// Fails if a setting is out of range.
    pub fn new(gpu: &Gpu, settings: VsmSettings, options: MapOptions) -> Result<Self> {
        settings.validate()?;
        Self::with_plan(gpu, settings, options)
    }
}

pub struct VirtualPages {
    settings: VsmSettings,
    pool_pages: u32,
    /// What that would be with no budget.
    wanted_pages: u32,
    gpu: Gpu,
    mark: Kernel,
    mark_lamps: Option<Kernel>,
    lamps: LampViews,
    lamp_maps: Vec<LampMap>,
    table: PageTable,
    /// How many tables the first sun's levels have.
    sun_tables: u32,
    focusing: Focusing,
    clock: u32,
    /// The state of the scene that the cached pages show.
    seen: Option<Revision>,
    cached: Vec<Option<Projection>>,
    /// The maps of the last frame that was not frozen, and where its camera stood.
    placed: Option<(Levels, DVec3)>,
    /// Whether `page_changes` holds flags of an earlier frame.
    has_old_flags: bool,
}

/// The share of a memory budget that goes to the work lists.
const LIST_SHARE: u64 = 8;
/// The share of the pool's size that large triangles may take, unless they are huge.
const LARGE_SHARE: u64 = 5;
/// With fewer pages than this, a budget gives no useful shadow.
const LEAST_PAGES: u32 = 4;

impl Plan for VirtualPages {
    type Settings = VsmSettings;
    const IS_CASCADED: bool = false;

    fn room(gpu: &Gpu, settings: &VsmSettings, frame: &Frame) -> Result<Room> {
        let fallbacks = VsmSettings::fallback_pages(frame.lamps.lamps());
        // Coming close to a few lights gives each of them its finest tables.
        let spare = u32::from(frame.has_lamps()) * 24 * settings.table_size().pow(2);
        let views = VIEW_COUNT + (fallbacks - 1) * LampViews::block_size(settings);
        let entries = Levels::entries(settings, sun_tables(settings, frame))
            + (LampViews::entries_for(settings, frame) / 4 * 5 + spare).next_multiple_of(64);
        let mut pages = wanted_pages(gpu, settings, frame).saturating_add(fallbacks);
        if let Some(budget) = settings.memory_budget {
            let [fixed, per_page] = Room::bytes(views, entries, settings.page_size);
            let least = (fixed + per_page * u64::from(LEAST_PAGES + fallbacks)) / (LIST_SHARE - 1)
                * LIST_SHARE;
            Error::check_limit(
                "raise vsm.memory_budget to the bytes that the least shadow map needs",
                least + LIST_SHARE,
                budget,
            )?;
            pages = u64::from(pages).min((budget - budget / LIST_SHARE - fixed) / per_page) as u32;
        }
        Error::check_limit(
            "lower vsm.pool_pages to the physical pages that the device holds",
            (pages - fallbacks).into(),
            PoolLayout::max_pages(gpu, settings.page_size).saturating_sub(fallbacks).into(),
        )?;
        Ok(Room {
            pool: PoolLayout::new(gpu, settings.page_size, pages)?,
            views,
            entries,
            list_capacity: settings.list_capacity,
            list_budget: settings.memory_budget.map(|budget| budget / LIST_SHARE),
            large_bytes: Some(
                4 * u64::from(pages) * u64::from(settings.page_size.pow(2)) / LARGE_SHARE,
            ),
        })
    }

    fn packed_inputs(layout: RasterLayout) -> Vec<(&'static str, usize)> {
        let views = layout.views as usize;
        vec![("levels", views * size_of::<Level>()), ("views", views * size_of::<View>())]
    }

    fn suits(&self, frame: &Frame) -> bool {
        // A window being dragged to a new size, or a light coming and going, should not rebuild the pool.
        let wanted = wanted_pages(&self.gpu, &self.settings, frame);
        (wanted - wanted / 4..=wanted.saturating_mul(3)).contains(&self.wanted_pages)
            && self.lamps.holds(frame)
            && sun_tables(&self.settings, frame) <= self.sun_tables
    }

    fn new(
        gpu: &Gpu,
        settings: &VsmSettings,
        layout: RasterLayout,
        inputs: &mut Inputs,
        frame: &Frame,
    ) -> Result<Self> {
        let fallbacks = VsmSettings::fallback_pages(frame.lamps.lamps());
        let kernel = |program| Kernel::new(gpu, program, &layout.overrides(gpu));
        let sun_tables = sun_tables(settings, frame);
        Ok(Self {
            settings: *settings,
            sun_tables,
            focusing: Focusing::new(gpu, layout, &mut inputs.bindings)?,
            pool_pages: layout.pool.pages() - fallbacks,
            wanted_pages: wanted_pages(gpu, settings, frame),
            gpu: gpu.clone(),
            mark: kernel(&programs::MARK),
            mark_lamps: frame.has_lamps().then(|| kernel(&programs::MARK_LAMPS)),
            lamps: LampViews::new(
                *settings,
                fallbacks - 1,
                Levels::entries(settings, sun_tables)..layout.entries,
            ),
            lamp_maps: Vec::new(),
            table: PageTable::new(gpu, layout, &mut inputs.bindings)?,
            clock: 0,
            seen: None,
            cached: Vec::new(),
            placed: None,
            has_old_flags: false,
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
        let (settings, changes) = (&self.settings, frame.scene.changes());
        if !is_frozen {
            let seen = self.seen.replace(changes.revision);
            if !(settings.cache && seen.is_some_and(|seen| changes.are_all_since(seen))) {
                self.cached.clear();
                self.lamps.flush();
            }
            if std::mem::replace(&mut self.has_old_flags, changes.boxes > 0) {
                encoder.clear_buffer(inputs.bindings.buffer("page_changes"), 0, None);
            }
            self.clock = self.clock.wrapping_add(1);
            self.placed = None;
            let changed;
            (self.lamp_maps, changed) = self.lamps.update(frame);
            let first = VIEW_COUNT as usize + changed.start;
            inputs.write_at(encoder, "views", first, &self.lamps.views[changed.clone()]);
            inputs.write_at(encoder, "levels", first, &self.lamps.levels[changed]);
            inputs.write(encoder, "lamp_maps", &self.lamp_maps);
        } else {
            inputs.write(
                encoder,
                "lamp_maps",
                &self.lamps.frozen(frame.lamps.lamps(), &self.lamp_maps),
            );
        }
        let (levels, origin) = self.placed.get_or_insert_with(|| {
            (Levels::new(settings, frame, frame.first_sun()), frame.camera.eye)
        });
        if !is_frozen {
            self.focusing.upload(encoder, inputs, levels.focus(&frame.camera));
        }
        let (views, gpu_levels) =
            levels.to_gpu(settings, self.sun_tables, frame.camera.eye, &mut self.cached);
        inputs.write(encoder, "views", &views);
        inputs.write(encoder, "levels", &gpu_levels);
        // Marking looks at the corners of a pixel's square, which must not span more than a page.
        let cone_reach = CONE_REACH.min(settings.page_size / 2 - 2);
        Paging {
            level_origin: (frame.first_sun().light_from_world() * (*origin - frame.camera.eye))
                .as_vec3(),
            ring: levels.ring(),
            reach: sampling.reach,
            cone_reach: if sampling.has_penumbra { cone_reach as f32 } else { 0.0 },
            clock: self.clock,
            pool_pages: self.pool_pages,
            draw_cap: settings.max_pages_per_frame.unwrap_or(u32::MAX),
            change_count: changes.boxes,
            max_moving_pages: if settings.moving_layer { u32::MAX } else { 0 },
            coarse_radius: settings.coarse_radius as i32,
            marking_retires: frame.sun.is_some().into(),
            ..Default::default()
        }
    }

    fn schedule(&mut self, pass: &mut ComputePass, frame: &Frame, is_frozen: bool) {
        self.focusing.place_windows(pass, frame, is_frozen);
        if !is_frozen {
            self.table.invalidate(pass, frame.scene.changes().boxes);
            let groups = image_grid(frame.size(), MARK_GROUP * UVec2::new(MARK_COLUMNS, MARK_ROWS));
            pass.dispatch(
                "mark",
                &mut self.mark,
                (groups + UVec3::Y) * u32::from(frame.sun.is_some()),
            );
            if let Some(kernel) = self.mark_lamps.as_mut().filter(|_| frame.has_lamps()) {
                pass.dispatch("mark", kernel, frame.lamps.tile_grid());
            }
            self.table.allocate(pass);
        }
    }

    fn flush(&mut self) {
        self.seen = None;
    }
}

fn sun_tables(settings: &VsmSettings, frame: &Frame) -> u32 {
    Levels::new(settings, frame, frame.first_sun()).tables()
}

/// For the whole of the depth texture, so that the pool stays as the viewport changes.
fn wanted_pages(gpu: &Gpu, settings: &VsmSettings, frame: &Frame) -> u32 {
    settings.pool_pages_for(
        gpu,
        size_of_view(frame.depth),
        frame.sun.is_some(),
        frame.lamps.lamps(),
    )
}
