//! The sun's virtual shadow map, frame by frame.

use glam::{DVec3, UVec2};
use vsm_compute::{
    Result,
    gpu::{ComputePass, Gpu, Kernel, image_grid},
    raster::{PoolLayout, RasterLayout},
    scene::Revision,
};
use vsm_shaders::{
    constants::{MARK_GROUP, MARK_ROWS},
    programs,
    types::Paging,
};

use crate::{
    Frame, MapOptions, VsmSettings,
    inputs::Inputs,
    levels::{Levels, Projection, VIEW_COUNT},
    maps::{Plan, Room, Sampling, ShadowMap},
    pages::PageTable,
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
    mark: Kernel,
    table: PageTable,
    clock: u32,
    /// The state of the scene that the cached pages show.
    seen: Option<Revision>,
    cached: [Option<Projection>; VIEW_COUNT as usize],
    /// The maps of the last frame that was not frozen, and where its camera stood.
    placed: Option<(Levels, DVec3)>,
    /// Whether `page_changes` holds flags of an earlier frame.
    has_old_flags: bool,
}

impl Plan for VirtualPages {
    type Settings = VsmSettings;
    const IS_CASCADED: bool = false;

    fn room(gpu: &Gpu, settings: &VsmSettings, size: UVec2) -> Result<Room> {
        // One more, for the fallback.
        let pages = settings.pool_pages_for(gpu, size).saturating_add(1);
        Ok(Room {
            pool: PoolLayout::new(gpu, settings.page_size, pages)?,
            views: VIEW_COUNT,
            entries: Levels::entries(settings),
            list_capacity: settings.list_capacity,
        })
    }

    fn new(
        gpu: &Gpu,
        settings: &VsmSettings,
        layout: RasterLayout,
        inputs: &mut Inputs,
    ) -> Result<Self> {
        Ok(Self {
            settings: *settings,
            pool_pages: layout.pool.pages() - 1,
            mark: Kernel::new(gpu, &programs::MARK, &layout.overrides(gpu)),
            table: PageTable::new(gpu, layout, &mut inputs.bindings)?,
            clock: 0,
            seen: None,
            cached: [None; VIEW_COUNT as usize],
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
                self.cached.fill(None);
            }
            if std::mem::replace(&mut self.has_old_flags, changes.boxes > 0) {
                encoder.clear_buffer(inputs.bindings.buffer("page_changes"), 0, None);
            }
            self.clock = self.clock.wrapping_add(1);
            self.placed = None;
        }
        let (levels, origin) = self.placed.get_or_insert_with(|| {
            (
                Levels::new(settings, &frame.camera, frame.size(), frame.sun, frame.scene.bounds()),
                frame.camera.eye,
            )
        });
        let (views, gpu_levels) = levels.to_gpu(settings, frame.camera.eye, &mut self.cached);
        inputs.write(encoder, "views", &views);
        inputs.write(encoder, "levels", &gpu_levels);
        // Marking looks at the corners of a pixel's square, which must not span more than a page.
        let cone_reach = CONE_REACH.min(settings.page_size / 2 - 2);
        Paging {
            level_origin: (frame.sun.light_from_world() * (*origin - frame.camera.eye)).as_vec3(),
            level_scale: levels.scale as f32,
            finest_exponent: levels.finest_exponent,
            level_count: levels.maps.len() as i32 - 1,
            finest_view: levels.maps[0].view,
            reach: sampling.reach,
            cone_reach: if sampling.has_penumbra { cone_reach as f32 } else { 0.0 },
            clock: self.clock,
            pool_pages: self.pool_pages,
            draw_cap: settings.max_pages_per_frame.unwrap_or(u32::MAX),
            change_count: changes.boxes,
            max_moving_pages: if settings.moving_layer { u32::MAX } else { 0 },
            ..Default::default()
        }
    }

    fn schedule(&mut self, pass: &mut ComputePass, frame: &Frame, is_frozen: bool) {
        if !is_frozen {
            self.table.invalidate(pass, frame.scene.changes().boxes);
            pass.dispatch(
                "mark",
                &mut self.mark,
                image_grid(frame.size(), UVec2::new(MARK_GROUP, MARK_GROUP * MARK_ROWS)),
            );
            self.table.allocate(pass);
        }
    }

    fn flush(&mut self) {
        self.seen = None;
    }
}
