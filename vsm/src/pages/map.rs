//! The page table as it stands on the GPU, read back for people and tests to look at.

use std::{collections::BTreeMap, fmt};

use glam::IVec2;
use vsm_compute::{
    Result,
    gpu::{Bindings, Gpu},
};
use vsm_shaders::{
    constants::{
        ENTRY_GRANTED, ENTRY_MIXED, NONE, PHYSICAL_BITS, PHYSICAL_MASK, SLOT_BASE, SLOT_FREE,
        SLOT_MOVING,
    },
    types::{DirtyPage, DirtyTotals, Level, PageReport, Slot, View},
};

use crate::PageStats;

/// A virtual page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Page {
    /// The map that it is in.
    pub view: u32,
    /// Its column, counted from the map's anchor.
    pub x: i32,
    /// Its row.
    pub y: i32,
}

impl Page {
    /// Its index in the table, as the shaders' `entry_of` finds it.
    pub(crate) fn entry(self, view: &View) -> usize {
        let wrap = |coordinate: i32| coordinate.rem_euclid(1 << view.shift) as u32;
        (view.table + (wrap(self.y) << view.shift) + wrap(self.x)) as usize
    }

    /// As the shaders' `page_id` makes it.
    pub(crate) fn id(self) -> u32 {
        self.view << 16 | u32::from(self.y as u8) << 8 | u32::from(self.x as u8)
    }
}

/// A virtual page that has a physical one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResidentPage {
    /// The physical page, from 1.
    pub base: u32,
    /// The physical page of its moving casters, if they have their own.
    pub moving: Option<u32>,
    /// Whether its moving casters are in the base page.
    pub is_mixed: bool,
    /// Whether it served the last frame.
    pub is_granted: bool,
    /// Whether the last frame drew its static casters.
    pub drew_static: bool,
    /// Whether the last frame drew its moving casters.
    pub drew_moving: bool,
}

/// A snapshot of the page table. It displays as a picture of each map that has pages.
#[derive(Clone, Debug, Default)]
pub struct PageMap {
    /// Every resident page, the fallback too.
    pub pages: BTreeMap<Page, ResidentPage>,
    /// The last frame's counters.
    pub stats: PageStats,
    /// Each way in which the table, the physical pages and the counters disagree. Always empty.
    pub faults: Vec<String>,
}

impl PageMap {
    pub(crate) fn read(gpu: &Gpu, bindings: &Bindings) -> Result<Self> {
        let views: Vec<View> = bindings.read(gpu, "views")?;
        let levels: Vec<Level> = bindings.read(gpu, "levels")?;
        let slots: Vec<Slot> = bindings.read(gpu, "slots")?;
        let table: Vec<u32> = bindings.read(gpu, "page_table")?;
        let targets: Vec<u32> = bindings.read(gpu, "draw_targets")?;
        let mut dirty: Vec<DirtyPage> = bindings.read(gpu, "dirty_pages")?;
        dirty.truncate(bindings.read::<DirtyTotals>(gpu, "dirty_totals")?[0].pages as usize);
        let mut map = Self {
            stats: bindings.read::<PageReport>(gpu, "page_report")?[0].pages.into(),
            ..Self::default()
        };

        let page_of = |slot: &Slot| Page { view: slot.view, x: slot.page.x, y: slot.page.y };
        for (physical, slot) in (1..).zip(&slots).filter(|(_, slot)| slot.role != SLOT_FREE) {
            let (page, view) = (page_of(slot), &views[slot.view as usize]);
            let (entry, target) = (table[page.entry(view)], targets[page.entry(view)]);
            let (base, moving) = (entry & PHYSICAL_MASK, entry >> PHYSICAL_BITS & PHYSICAL_MASK);
            let owner_names_it = physical == if slot.role == SLOT_BASE { base } else { moving };
            map.expect(owner_names_it, || {
                format!("physical page {physical} leaks: {page:?} does not name it")
            });
            let inside =
                (slot.page - view.window_origin).as_uvec2().max_element() < view.window_size as u32;
            map.expect(inside, || format!("{page:?} is outside its window"));
            if slot.role != SLOT_BASE {
                continue;
            }
            let moving_slot = moving.checked_sub(1).map(|index| &slots[index as usize]);
            let owns_moving =
                moving_slot.is_none_or(|slot| slot.role == SLOT_MOVING && page_of(slot) == page);
            map.expect(owns_moving, || {
                format!("{page:?} names moving page {moving}, which is not its own")
            });
            let resident = ResidentPage {
                base,
                moving: moving_slot.map(|_| moving),
                is_mixed: entry & ENTRY_MIXED != 0,
                is_granted: entry & ENTRY_GRANTED != 0,
                drew_static: target & 0xffff != 0,
                drew_moving: target >> 16 != 0,
            };
            // A lamp's faces share one fallback page, which any of their views may have listed.
            let is_listed = |dirty: &&DirtyPage| {
                dirty.table == view.table && dirty.id as u16 == page.id() as u16
            };
            let cleared = dirty.iter().find(is_listed).map(|dirty| dirty.clear);
            let fresh = target & if resident.is_mixed { 0xffff } else { u32::MAX };
            map.expect(cleared == (target != 0).then_some(fresh), || {
                format!("{page:?} is not cleared as it is drawn")
            });
            map.pages.insert(page, resident);
        }

        let entries_in_use = table.iter().filter(|&&entry| entry != 0).count();
        map.expect(entries_in_use == map.pages.len(), || {
            "an entry names a physical page that is not its own".into()
        });
        let count = |test: &dyn Fn(&Page, &ResidentPage) -> bool| {
            map.pages.iter().filter(|(page, state)| test(page, state)).count() as u32
        };
        let counted = PageStats {
            resident: count(&|page, _| levels[page.view as usize].coarser != NONE),
            rendered: targets.iter().filter(|&&target| target != 0).count() as u32,
            moving: count(&|_, state| state.moving.is_some()),
            rendered_moving_only: count(&|_, state| state.drew_moving && !state.drew_static),
            ..map.stats
        };
        map.expect(counted == map.stats, || format!("the table gives {counted:?}"));
        Ok(map)
    }

    fn expect(&mut self, condition: bool, fault: impl FnOnce() -> String) {
        self.faults.extend((!condition).then(fault));
    }

    /// The pages of one map from `low` to `high`, a row of characters for each row of pages:
    /// `D` drawn, `M` only its movers drawn, `K` kept and in use, `c` cached, `.` absent.
    pub fn picture(&self, view: u32, low: IVec2, high: IVec2) -> Vec<String> {
        let letter = |x, y| match self.pages.get(&Page { view, x, y }) {
            None => '.',
            Some(page) if page.drew_static => 'D',
            Some(page) if page.drew_moving => 'M',
            Some(page) if page.is_granted => 'K',
            Some(_) => 'c',
        };
        (low.y..=high.y).map(|y| (low.x..=high.x).map(|x| letter(x, y)).collect()).collect()
    }
}

impl fmt::Display for PageMap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{:?}\nD drawn, M movers drawn, K kept, c cached", self.stats)?;
        let pages: Vec<_> = self.pages.keys().collect();
        for map in pages.chunk_by(|a, b| a.view == b.view) {
            let points = || map.iter().map(|page| IVec2::new(page.x, page.y));
            let (low, high) =
                (points().fold(IVec2::MAX, IVec2::min), points().fold(IVec2::MIN, IVec2::max));
            writeln!(
                formatter,
                "view {} from {low}:\n  {}",
                map[0].view,
                self.picture(map[0].view, low, high).join("\n  ")
            )?;
        }
        self.faults.iter().try_for_each(|fault| writeln!(formatter, "fault: {fault}"))
    }
}
