//! Feeds requests and changes to the allocator, as `mark` and `invalidate` would.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DMat3, DVec3, IVec2};
use vsm_compute::{
    gpu::{Bindings, Gpu, Recorder},
    raster::{PageRaster, PoolLayout, RasterLayout},
};
use vsm_shaders::types::Paging;

use super::model::Model;
use crate::{
    Page, PageMap, VsmSettings,
    levels::{FALLBACK_VIEW, Levels, Map, Projection, VIEW_COUNT},
    pages::{PageTable, create_table},
};

/// The rig has this many levels, whose views are their ranks, with windows of 8×8 pages.
pub const LEVELS: usize = 4;
pub const WINDOW: i32 = 8;
pub const FALLBACK: Page = Page { view: FALLBACK_VIEW, x: 0, y: 0 };

/// One frame's input.
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub requests: BTreeSet<Page>,
    /// The flags of `invalidate`.
    pub changes: BTreeMap<Page, u32>,
    pub window_origins: [IVec2; LEVELS],
    pub flushed: [bool; LEVELS],
    pub draw_cap: Option<u32>,
}

impl Input {
    pub fn in_window(&self, page: Page) -> bool {
        let inside = |origin: &IVec2| {
            (IVec2::new(page.x, page.y) - origin).as_uvec2().max_element() < WINDOW as u32
        };
        self.window_origins.get(page.view as usize).is_none_or(inside)
    }
}

pub struct Rig {
    gpu: Gpu,
    settings: VsmSettings,
    bindings: Bindings,
    table: PageTable,
    cached: Vec<Option<Projection>>,
    model: Model,
}

impl Rig {
    pub fn new(gpu: &Gpu, pool_pages: u32) -> Self {
        let settings =
            VsmSettings { page_size: 16, virtual_size: 16 * WINDOW as u32, ..Default::default() };
        let layout = RasterLayout {
            pool: PoolLayout::new(gpu, settings.page_size, pool_pages + 1).unwrap(),
            views: VIEW_COUNT,
            entries: Levels::entries(&settings, LEVELS as u32),
            list_capacity: Some(1),
            list_budget: None,
            large_bytes: None,
            has_perspective: false,
            uses_hardware: false,
            counts_overdraw: false,
            shortcuts: Default::default(),
        };
        let mut bindings = Bindings::default();
        PageRaster::new(gpu, layout, &mut bindings).unwrap();
        create_table(gpu, layout, &mut bindings).unwrap();
        Self {
            gpu: gpu.clone(),
            settings,
            table: PageTable::new(gpu, layout, &mut bindings).unwrap(),
            bindings,
            cached: Vec::new(),
            model: Model::new(pool_pages),
        }
    }

    /// Runs a frame. Panics with a picture of the table if the model disagrees.
    pub fn frame(&mut self, input: &Input) -> PageMap {
        self.upload(input);
        let mut encoder = self.gpu.encoder();
        self.table.allocate(&mut Recorder::new(&mut encoder, None).compute(&[&self.bindings]));
        self.gpu.queue.submit([encoder.finish()]);

        let map = PageMap::read(&self.gpu, &self.bindings).unwrap();
        assert!(map.faults.is_empty(), "{map}");
        if let Err(disagreement) = self.model.follow(input, &map) {
            panic!("{disagreement}\n{map}");
        }
        map
    }

    fn upload(&mut self, input: &Input) {
        let map = |view: u32, window_origin| Map {
            view,
            window_origin,
            projection: Projection {
                light_from_world: DMat3::IDENTITY,
                texel: 1.0,
                anchor: DVec3::ZERO,
            },
        };
        let levels = Levels {
            maps: (0..)
                .zip(input.window_origins)
                .chain([(FALLBACK_VIEW, IVec2::ZERO)])
                .map(|(view, origin)| map(view, origin))
                .collect(),
            scale: 1.0,
            finest_exponent: 0,
            channels: crate::ALL_CHANNELS,
            strip_length: None,
        };
        for (cached, flushed) in self.cached.iter_mut().zip(input.flushed) {
            cached.take_if(|_| flushed);
        }
        let (views, levels) =
            levels.to_gpu(&self.settings, LEVELS as u32, DVec3::ZERO, &mut self.cached);
        let mut flags = vec![0; Levels::entries(&self.settings, LEVELS as u32) as usize / 8];
        for (page, bits) in &input.changes {
            let entry = page.entry(&views[page.view as usize]);
            flags[entry / 8] |= bits << (4 * (entry % 8));
        }
        let paging = Paging {
            clock: self.model.clock + 1,
            pool_pages: self.model.pool_pages,
            draw_cap: input.draw_cap.unwrap_or(u32::MAX),
            max_moving_pages: u32::MAX,
            ..Default::default()
        };
        self.write("views", &views);
        self.write("levels", &levels);
        self.write("paging", &[paging]);
        self.write("page_changes", &flags);
        self.write("requests", &input.requests.iter().map(|page| page.id()).collect::<Vec<_>>());
        self.write("request_count", &[input.requests.len() as u32]);
    }

    fn write<T: bytemuck::Pod>(&self, name: &str, values: &[T]) {
        self.gpu.queue.write_buffer(self.bindings.buffer(name), 0, bytemuck::cast_slice(values));
    }
}
