//! The classic maps of lamps: one of a fixed size for a spot or a further sun, and a cube of them
//! for a point light. All whose lights reach into the view are drawn in every frame.

use glam::{DAffine3, IVec2};
use vsm_shaders::{
    constants::NONE,
    types::{LampMap, Level, View},
};

use super::{CsmSettings, cascades::Grid};
use crate::{
    Frame, Lamp,
    lamps::faces::{Faces, sun_map},
    levels::fitted,
    maps::Sampling,
};

/// By default, the maps of local lights are as large as lets them all fit in this many texels.
const DEFAULT_TEXELS: f64 = (1 << 27) as f64;
const LARGEST_DEFAULT: u32 = 2048;
/// Under a light with a size, a face looks past its edge by this share of its size.
const PENUMBRA_MARGIN: f64 = 1.0 / 16.0;

/// The size of each lamp's maps, and how many it has.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ClassicMaps(Vec<(u32, u32)>);

/// Where the classic maps start among all views, entries and pages.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub view: u32,
    pub entry: u32,
    pub page: u32,
}

impl ClassicMaps {
    pub fn new(settings: &CsmSettings, frame: &Frame) -> Self {
        let lamps = frame.lamps.lamps();
        let faces = |lamp: &Lamp| {
            if let Lamp::Local(light) = lamp { Faces::of(*light, frame).count } else { 0 }
        };
        let side =
            (DEFAULT_TEXELS / f64::from(lamps.iter().map(faces).sum::<u32>().max(1))).sqrt() as u32;
        let local = settings.local_resolution.unwrap_or(
            (side / Grid::PAGE_SIZE * Grid::PAGE_SIZE).clamp(Grid::PAGE_SIZE, LARGEST_DEFAULT),
        );
        Self(
            lamps
                .iter()
                .map(
                    |lamp| {
                        if faces(lamp) == 0 {
                            (settings.resolution, 1)
                        } else {
                            (local, faces(lamp))
                        }
                    },
                )
                .collect(),
        )
    }

    /// How many views, entries and pages they take.
    pub fn size(&self) -> Start {
        let sum = |of: fn(Grid) -> u32| {
            self.0
                .iter()
                .map(|&(resolution, faces)| u64::from(faces * of(Grid::cornered(resolution))))
                .sum::<u64>()
                .min(u32::MAX.into()) as u32
        };
        Start { view: sum(|_| 1), entry: sum(Grid::entries), page: sum(Grid::pages) }
    }

    pub fn place(
        &self,
        frame: &Frame,
        sampling: Sampling,
        mut next: Start,
    ) -> (Vec<LampMap>, Vec<View>, Vec<Level>) {
        let (mut maps, mut views, mut levels) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (lamp, &(resolution, count))) in
            frame.lamps.lamps().iter().zip(&self.0).enumerate()
        {
            let grid = Grid::cornered(resolution);
            let margin = f64::from(sampling.reach)
                + if sampling.has_penumbra && lamp.is_soft() {
                    PENUMBRA_MARGIN * f64::from(resolution)
                } else {
                    0.0
                };
            let mut map = LampMap { first_view: next.view, ..Default::default() };
            for face in 0..count {
                let (view, level) = match *lamp {
                    Lamp::Local(light) => {
                        let faces = Faces::of(light, frame);
                        map = faces.lamp_map(map.first_view);
                        faces.map(face, IVec2::ZERO, resolution, margin)
                    }
                    Lamp::Sun(sun) => {
                        map = sun_map(sun, frame, map.first_view);
                        map.ring.count = 1;
                        let scene = frame
                            .scene
                            .bounds()
                            .or_unit()
                            .transformed(DAffine3::from_mat3(sun.light_from_world()));
                        let projection = fitted(sun.light_from_world(), scene, resolution, 1)
                            .cornered(resolution);
                        (
                            projection.to_view(),
                            Level { coarser: NONE, ..projection.to_level(frame.camera.eye) },
                        )
                    }
                };
                let window_size = if frame.lamps.is_in_view(index) { grid.side as i32 } else { 0 };
                views.push(View {
                    table: next.entry,
                    shift: grid.table_shift(),
                    window_size,
                    first_sibling: next.view,
                    skipped: (!lamp.channels()).into(),
                    ..view
                });
                levels.push(Level { reserved: next.page, ..level });
                next = Start {
                    view: next.view + 1,
                    entry: next.entry + grid.entries(),
                    page: next.page + grid.pages(),
                };
            }
            maps.push(map);
        }
        (maps, views, levels)
    }
}
