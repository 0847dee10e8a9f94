//! The lamps' virtual maps. Each lamp has a block of views. Only those that the camera could need
//! have tables: a point light's would take 1.5 MiB in full, and most lights are far from the camera.

use std::ops::Range;

use glam::IVec2;
use range_alloc::RangeAllocator;
use vsm_shaders::{
    constants::{CELL_SHIFT, CUBE_FACES, NONE},
    types::{LampMap, Level, View},
};

use super::faces::{Faces, sun_map};
use crate::{
    Frame, Lamp, Sun, VsmSettings,
    levels::{Levels, Projection, VIEW_COUNT},
    windows::pixel_angle,
};

/// A map looks past its face by this share of its size on each side, if its light has a size.
const PENUMBRA_MARGIN: f64 = 0.125;
/// If not, by this many texels of its last mip, which holds every filter of a fixed width.
const FILTER_MARGIN: f64 = 3.0;
/// The smallest table there is.
const LEAST_SHIFT: u32 = 3;

/// What a lamp needs in a frame.
enum Need {
    /// The finest mip of each face. The fallback's number stands for none.
    Local(Faces, [u32; CUBE_FACES as usize]),
    Sun(Sun, Levels),
}

#[derive(Default)]
struct Block {
    /// The entries of each view that has any. A sun's are all with its first.
    tables: Vec<Option<Range<u32>>>,
    /// For a local light, the faces and finest mips that its views were last written for, if they hold.
    written: Option<(Faces, [u32; CUBE_FACES as usize])>,
    /// For a sun, what its pages were drawn under.
    cached: Vec<Option<Projection>>,
}

pub struct LampViews {
    settings: VsmSettings,
    /// What each block holds.
    lamps: Vec<Option<Lamp>>,
    blocks: Vec<Block>,
    entries: RangeAllocator<u32>,
    pub views: Vec<View>,
    pub levels: Vec<Level>,
}

fn mip_count(settings: &VsmSettings) -> u32 {
    settings.table_size().ilog2() + 1
}

/// In texels, for a map of `size`.
fn margin(settings: &VsmSettings, faces: &Faces, size: u32) -> f64 {
    let share = FILTER_MARGIN / f64::from(size.min(settings.page_size));
    share.clamp(if faces.is_soft() { PENUMBRA_MARGIN } else { 0.0 }, 0.25) * f64::from(size)
}

fn footprint(settings: &VsmSettings, frame: &Frame) -> f64 {
    pixel_angle(&frame.camera, frame.size()) * (settings.lod_bias + settings.local_lod_bias).exp2()
}

impl Need {
    fn of(lamp: Lamp, settings: &VsmSettings, frame: &Frame) -> Self {
        let faces = match lamp {
            Lamp::Local(light) => Faces::of(light, frame),
            Lamp::Sun(sun) => return Self::Sun(sun, Levels::new(settings, frame, sun)),
        };
        let (mips, finest) = (
            mip_count(settings),
            faces.focal(settings.virtual_size, margin(settings, &faces, settings.virtual_size)),
        );
        let scale = f64::from(finest) * footprint(settings, frame);
        // The shaders round in their own way.
        let mip = |face: u32| {
            (0.99 * scale * faces.least_distance_ratio(face, &frame.camera))
                .log2()
                .clamp(0.0, f64::from(mips - 1)) as u32
        };
        Self::Local(
            faces,
            std::array::from_fn(
                |face| if (face as u32) < faces.count { mip(face as u32) } else { mips },
            ),
        )
    }

    /// The entries that view `index` of its block needs.
    fn entries(&self, settings: &VsmSettings, index: u32) -> u32 {
        let (mip, face) = (index / CUBE_FACES, index % CUBE_FACES);
        match self {
            Self::Sun(_, levels) => {
                u32::from(index == 0) * Levels::entries(settings, levels.tables())
            }
            Self::Local(..) if mip >= mip_count(settings) => {
                u32::from(index == mip_count(settings) * CUBE_FACES) << (2 * LEAST_SHIFT)
            }
            Self::Local(_, finest) => {
                u32::from(mip >= finest[face as usize])
                    * (settings.table_size() >> mip).max(1 << LEAST_SHIFT).pow(2)
            }
        }
    }
}

impl LampViews {
    /// How many views a lamp's block has.
    pub fn block_size(settings: &VsmSettings) -> u32 {
        (CUBE_FACES * (mip_count(settings) + 1)).max(VIEW_COUNT)
    }

    /// How many entries a frame's lamps need.
    pub fn entries_for(settings: &VsmSettings, frame: &Frame) -> u32 {
        let of_lamp = |&lamp: &Lamp| {
            let need = Need::of(lamp, settings, frame);
            (0..Self::block_size(settings)).map(|index| need.entries(settings, index)).sum::<u32>()
        };
        frame.lamps.lamps().iter().map(of_lamp).sum()
    }

    /// The blocks follow the first sun's views, and take their tables from `entries`.
    pub fn new(settings: VsmSettings, blocks: u32, entries: Range<u32>) -> Self {
        let size = Self::block_size(&settings) as usize;
        Self {
            settings,
            lamps: vec![None; blocks as usize],
            blocks: (0..blocks)
                .map(|_| Block { tables: vec![None; size], ..Block::default() })
                .collect(),
            entries: RangeAllocator::new(entries),
            views: vec![View::default(); blocks as usize * size],
            levels: vec![Level::default(); blocks as usize * size],
        }
    }

    /// Whether there is room for a frame's lamps.
    pub fn holds(&self, frame: &Frame) -> bool {
        frame.lamps.lamps().len() <= self.blocks.len()
            && Self::entries_for(&self.settings, frame) as usize
                <= self.entries.initial_range().len()
    }

    /// Has every page drawn again.
    pub fn flush(&mut self) {
        for block in &mut self.blocks {
            (block.written, block.cached) = Default::default();
        }
    }

    /// Brings the views up to date. Returns each lamp's map, and the views that have changed.
    pub fn update(&mut self, frame: &Frame) -> (Vec<LampMap>, Range<usize>) {
        let lamps = frame.lamps.lamps();
        let mut needs: Vec<Option<Need>> = self.blocks.iter().map(|_| None).collect();
        let places = self.place(lamps);
        for (&lamp, &place) in lamps.iter().zip(&places) {
            needs[place] = Some(Need::of(lamp, &self.settings, frame));
        }
        if self.fit_tables(&needs).is_none() {
            // There is room, but in pieces that are too small.
            self.entries.reset();
            self.blocks.iter_mut().for_each(|block| block.tables.fill(None));
            self.views.fill(View::default());
            self.flush();
            self.fit_tables(&needs).expect("the caller has made sure of the room");
        }

        let (size, mut maps) = (Self::block_size(&self.settings) as usize, Vec::new());
        let (mut first, mut last) = (usize::MAX, 0);
        for (place, need) in needs.iter().enumerate() {
            let range = place * size..(place + 1) * size;
            let mut has_changed = false;
            self.levels[range.clone()]
                .iter_mut()
                .for_each(|level| has_changed |= std::mem::take(&mut level.flush) != 0);
            let (map, was_written) = match need {
                Some(Need::Local(faces, finest)) => self.write_local(place, faces, *finest, frame),
                Some(Need::Sun(sun, levels)) => (self.write_sun(place, *sun, levels, frame), true),
                None => (
                    LampMap::default(),
                    self.views[range.clone()]
                        .iter_mut()
                        .map(|view| std::mem::take(view).window_size)
                        .sum::<i32>()
                        > 0,
                ),
            };
            if has_changed || was_written {
                (first, last) = (first.min(range.start), range.end);
            }
            maps.push(map);
        }
        (places.into_iter().map(|place| maps[place]).collect(), first.min(last)..last)
    }

    /// The maps as they stand, for lamps that may since have moved. Those get none.
    pub fn frozen(&self, lamps: &[Lamp], last: &[LampMap]) -> Vec<LampMap> {
        let size = Self::block_size(&self.settings);
        let map_of = |place: usize| {
            last.iter().find(|map| map.first_view == VIEW_COUNT + place as u32 * size).copied()
        };
        Lamp::matches(lamps, &self.lamps)
            .into_iter()
            .map(|place| {
                place.and_then(map_of).unwrap_or(LampMap { first_view: NONE, ..Default::default() })
            })
            .collect()
    }

    /// Gives each lamp the block that it had, or else a free one.
    fn place(&mut self, lamps: &[Lamp]) -> Vec<usize> {
        let kept = Lamp::matches(lamps, &self.lamps);
        self.lamps.fill(None);
        kept.iter().zip(lamps).for_each(|(place, &lamp)| {
            place.iter().for_each(|&place| self.lamps[place] = Some(lamp))
        });
        let free: Vec<_> =
            (0..self.lamps.len()).filter(|&place| self.lamps[place].is_none()).collect();
        for &place in &free {
            (self.blocks[place].written, self.blocks[place].cached) = Default::default();
        }
        let mut free = free.into_iter();
        let places: Vec<_> = kept
            .into_iter()
            .map(|place| place.or_else(|| free.next()).expect("there is a block for each"))
            .collect();
        places.iter().zip(lamps).for_each(|(&place, &lamp)| self.lamps[place] = Some(lamp));
        places
    }

    fn fit_tables(&mut self, needs: &[Option<Need>]) -> Option<()> {
        let is_settled = |block: &Block, need: &Option<Need>| matches!(need, Some(Need::Local(faces, finest)) if block.written == Some((*faces, *finest)));
        let mut missing = Vec::new();
        for (block, need) in
            self.blocks.iter_mut().zip(needs).filter(|(block, need)| !is_settled(block, need))
        {
            for (index, table) in (0..).zip(&mut block.tables) {
                let wanted = need.as_ref().map_or(0, |need| need.entries(&self.settings, index));
                if let Some(old) = table.take_if(|table| table.len() != wanted as usize) {
                    self.entries.free_range(old);
                    block.cached = Default::default();
                }
                missing.extend((wanted != 0 && table.is_none()).then_some((table, wanted)));
            }
        }
        for (table, wanted) in missing {
            *table = Some(self.entries.allocate_range(wanted).ok()?);
        }
        Some(())
    }

    /// Also returns whether any view was written.
    fn write_local(
        &mut self,
        place: usize,
        faces: &Faces,
        finest: [u32; CUBE_FACES as usize],
        frame: &Frame,
    ) -> (LampMap, bool) {
        let (settings, block) = (&self.settings, &mut self.blocks[place]);
        let (mips, size) = (mip_count(settings), Self::block_size(settings));
        let first = VIEW_COUNT + place as u32 * size;
        // The fallback has all of a cube's faces in one page, three abreast.
        let mut cell = if faces.count == 1 { settings.page_size } else { settings.page_size / 3 };
        if faces.is_soft() && cell > 1 << CELL_SHIFT {
            // So that no square of depth bounds lies across two faces.
            cell -= cell % (1 << CELL_SHIFT);
        }
        let focal = |size: u32| faces.focal(size, margin(settings, faces, size));
        let mut map = LampMap {
            finest_focal: focal(settings.virtual_size),
            fallback_focal: focal(cell),
            distant_bias: settings.distant_lod_bias_for(frame.lamps.lamps()) as f32,
            ..faces.lamp_map(first)
        };
        (map.ring.scale, map.ring.count) = (footprint(settings, frame) as f32, mips as i32);
        let written = block.written.replace((*faces, finest));
        if written == Some((*faces, finest)) {
            return (map, false);
        }

        for index in 0..size {
            let (mip, face) = (index / CUBE_FACES, index % CUBE_FACES);
            let is_fallback = mip == mips;
            let (corner, texels) = match is_fallback {
                true => (IVec2::new(face as i32 % 3, face as i32 / 3) * cell as i32, cell),
                false => (IVec2::ZERO, settings.virtual_size >> mip),
            };
            let (mut view, mut level) =
                faces.map(face, corner, texels, margin(settings, faces, texels));
            let table =
                block.tables[if is_fallback { mips * CUBE_FACES } else { index } as usize].as_ref();
            if let Some(table) = table.filter(|_| face < faces.count) {
                (view.table, view.shift, view.window_size) = (
                    table.start,
                    table.len().ilog2() / 2,
                    texels.div_ceil(settings.page_size) as i32,
                );
            }
            (view.first_sibling, view.siblings) = if is_fallback {
                (first + mips * CUBE_FACES, faces.count)
            } else {
                (first + index, 1)
            };
            level.coarser = if mip < mips { first + index + CUBE_FACES } else { NONE };
            (level.rank, level.reserved) = (mip, 1 + place as u32);
            let at = place * size as usize + index as usize;
            level.flush = (written.is_none() || self.views[at] != view).into();
            (self.views[at], self.levels[at]) = (view, level);
        }
        (map, true)
    }

    fn write_sun(&mut self, place: usize, sun: Sun, placed: &Levels, frame: &Frame) -> LampMap {
        let (block, size) = (&mut self.blocks[place], Self::block_size(&self.settings) as usize);
        let (first, table) = (
            VIEW_COUNT + (place * size) as u32,
            block.tables[0].as_ref().map_or(0, |table| table.start),
        );
        let (views, levels) =
            placed.to_gpu(&self.settings, placed.tables(), frame.camera.eye, &mut block.cached);
        self.views[place * size..][..size].fill(View::default());
        for (at, (view, level)) in (place * size..).zip(views.into_iter().zip(levels)) {
            self.views[at] = View { table: view.table + table, ..view };
            self.levels[at] = Level {
                coarser: level.coarser.saturating_add(first),
                reserved: 1 + place as u32,
                ..level
            };
        }
        LampMap { ring: placed.ring(), ..sun_map(sun, frame, first) }
    }
}
