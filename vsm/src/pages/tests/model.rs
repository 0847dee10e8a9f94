//! The allocator, plain and serial. Where the rules leave a choice, such as between pages of equal
//! age, the model checks the GPU's choice and then adopts it.

use std::collections::{BTreeMap, BTreeSet};

use vsm_shaders::constants::{
    AGES, CALM_FRAMES, MAX_LEVELS, MAX_PRESSURE, MOVING_CHANGED, MOVING_PRESENT, STATIC_CHANGED,
};

use super::rig::{FALLBACK, Input, LEVELS};
use crate::{Page, PageMap};

#[derive(Clone, Copy, PartialEq)]
enum Movers {
    Absent,
    OwnPage,
    Mixed,
}

struct Resident {
    last_used: u32,
    movers: Movers,
}

pub struct Model {
    pub pool_pages: u32,
    pub clock: u32,
    resident: BTreeMap<Page, Resident>,
    pressure: u32,
    /// The pressure needed in each frame since less would have done.
    calm: Vec<u32>,
}

fn require(condition: bool, rule: &str) -> Result<(), String> {
    condition.then_some(()).ok_or_else(|| format!("broken: {rule}"))
}

fn pooled<'a>(pages: impl IntoIterator<Item = &'a Page>) -> u32 {
    pages.into_iter().filter(|&&page| page != FALLBACK).count() as u32
}

/// A page, and each page above it up to the fallback, whether or not a window holds them.
fn lineage(page: Page) -> impl Iterator<Item = Page> {
    let parent = |page: &Page| Some(Page { view: page.view + 1, x: page.x >> 1, y: page.y >> 1 });
    std::iter::successors(Some(page), parent)
        .take_while(|page| page.view < LEVELS as u32)
        .chain([FALLBACK])
}

fn cover(input: &Input, pressure: u32) -> BTreeSet<Page> {
    let stand_in = |&page: &Page| {
        let steps = pressure / MAX_LEVELS + u32::from(page.view < pressure % MAX_LEVELS);
        lineage(page).skip(steps as usize).find(|&page| input.in_window(page)).unwrap_or(FALLBACK)
    };
    input.requests.iter().map(stand_in).collect()
}

impl Model {
    pub fn new(pool_pages: u32) -> Self {
        Self { pool_pages, clock: 0, resident: BTreeMap::new(), pressure: 0, calm: Vec::new() }
    }

    /// Takes one frame's input, and checks what the GPU made of it.
    pub fn follow(&mut self, input: &Input, gpu: &PageMap) -> Result<(), String> {
        self.clock += 1;
        self.retire(input);
        let granted: BTreeSet<_> =
            gpu.pages.iter().filter(|(_, state)| state.is_granted).map(|(&page, _)| page).collect();
        self.check_grants(input, &granted)?;
        let moving = self.check_drawing(input, &granted, gpu)?;
        self.check_eviction(gpu, moving)?;
        require(
            gpu.stats.requested as usize == input.requests.len(),
            "`requested` is the true demand",
        )?;
        require(
            gpu.stats.overflow as usize == input.requests.difference(&granted).count(),
            "`overflow` counts the requests not granted",
        )
    }

    fn retire(&mut self, input: &Input) {
        self.resident.retain(|page, state| {
            let changed = input.changes.get(page).copied().unwrap_or(0);
            let is_flushed = input.flushed.get(page.view as usize) == Some(&true);
            let movers_changed = changed & MOVING_CHANGED != 0;
            let is_stale =
                changed & STATIC_CHANGED != 0 || movers_changed && state.movers == Movers::Mixed;
            if movers_changed {
                state.movers = Movers::Absent;
            }
            input.in_window(*page) && !is_flushed && !is_stale
        });
    }

    fn update_pressure(&mut self, input: &Input) {
        let fits = |pressure| pooled(&cover(input, pressure)) <= self.pool_pages;
        let (mut too_low, mut needed) = (0, if fits(0) { 0 } else { MAX_PRESSURE });
        while needed - too_low > 1 {
            let middle = (too_low + needed) / 2;
            *if fits(middle) { &mut needed } else { &mut too_low } = middle;
        }
        self.calm.push(needed);
        let next = if needed >= self.pressure || 4 * pooled(&input.requests) <= 3 * self.pool_pages
        {
            Some(needed)
        } else {
            self.calm.iter().copied().max().filter(|_| self.calm.len() == CALM_FRAMES as usize)
        };
        if next.is_some() || !fits(self.pressure) {
            self.pressure = next.filter(|&next| fits(next)).unwrap_or(needed);
            self.calm.clear();
        }
    }

    fn check_grants(&mut self, input: &Input, granted: &BTreeSet<Page>) -> Result<(), String> {
        self.update_pressure(input);
        let is_covered = |&page: &Page| lineage(page).any(|page| granted.contains(&page));
        require(
            input.requests.iter().all(is_covered),
            "every request is served by itself or by an ancestor",
        )?;
        require(pooled(granted) <= self.pool_pages, "the grants fit the pool")?;

        let wanted = cover(input, self.pressure);
        let missing = |pages: &BTreeSet<Page>| {
            pages.iter().filter(|page| !self.resident.contains_key(page)).count() as u32
        };
        let Some(cap) = input.draw_cap.filter(|&cap| missing(&wanted) > cap) else {
            return require(
                *granted == wanted,
                "fine levels give way to coarse ones, and no further than the pool demands",
            );
        };
        require(missing(granted) <= cap, "no more pages are drawn than the cap allows")?;
        require(
            missing(granted) == cap || pooled(granted) == self.pool_pages,
            "the cap is used in full",
        )?;
        let is_served = |page: &Page| granted.contains(page) || !self.resident.contains_key(page);
        require(wanted.iter().all(is_served), "the cap takes no resident page away")
    }

    /// Returns how many moving pages there must be.
    fn check_drawing(
        &mut self,
        input: &Input,
        granted: &BTreeSet<Page>,
        gpu: &PageMap,
    ) -> Result<u32, String> {
        let room = self.pool_pages - pooled(granted);
        let has_own = |page: &&Page| {
            self.resident.get(page).is_some_and(|state| state.movers == Movers::OwnPage)
        };
        let is_crowded = granted.iter().filter(has_own).count() as u32 > room;
        for (page, state) in &mut self.resident {
            if state.movers == Movers::OwnPage && (is_crowded || !granted.contains(page)) {
                state.movers = Movers::Absent;
            }
        }

        let mut wanting_own = 0;
        for &page in granted {
            let seen = gpu.pages[&page];
            require(
                seen.drew_static != self.resident.contains_key(&page),
                "a page is drawn if, and only if, it was missing",
            )?;
            let state = self
                .resident
                .entry(page)
                .or_insert(Resident { last_used: 0, movers: Movers::Absent });
            state.last_used = self.clock;
            let has_movers =
                input.changes.get(&page).is_some_and(|flags| flags & MOVING_PRESENT != 0);
            require(
                seen.drew_moving == (has_movers && state.movers == Movers::Absent),
                "movers are drawn if, and only if, they were missing",
            )?;
            wanting_own += u32::from(
                page != FALLBACK && (seen.drew_moving || state.movers == Movers::OwnPage),
            );
            if seen.drew_moving {
                state.movers = if seen.is_mixed { Movers::Mixed } else { Movers::OwnPage };
            }
        }
        Ok(wanting_own.min(room))
    }

    fn check_eviction(&mut self, gpu: &PageMap, moving: u32) -> Result<(), String> {
        let age = |state: &Resident| (self.clock - state.last_used).min(AGES - 1);
        let due = (pooled(self.resident.keys()) + moving).saturating_sub(self.pool_pages);
        let evicted: BTreeMap<_, _> =
            self.resident.extract_if(.., |page, _| !gpu.pages.contains_key(page)).collect();
        require(
            evicted.len() as u32 == due && gpu.stats.evicted == due,
            "pages are evicted only for want of free ones",
        )?;
        let oldest_kept = self
            .resident
            .iter()
            .filter(|(page, _)| **page != FALLBACK)
            .map(|(_, state)| age(state))
            .max();
        let is_due = |state: &Resident| age(state) > 0 && Some(age(state)) >= oldest_kept;
        require(
            evicted.values().all(is_due),
            "the least recently used go first, and none that is in use",
        )?;

        require(gpu.stats.moving == moving, "movers get their own pages as far as there is room")?;
        let agrees = |(page, seen): (&Page, &crate::ResidentPage)| {
            let movers = self
                .resident
                .get(page)
                .map(|state| (state.movers == Movers::OwnPage, state.movers == Movers::Mixed));
            movers == Some((seen.moving.is_some(), seen.is_mixed))
        };
        require(gpu.pages.iter().all(agrees), "no page stays that is stale or out of its window")
    }
}
