//! Edge collapses (Garland and Heckbert 1997, by meshoptimizer), held to a measured error.
//!
//! A quadric's error is an average. So each vertex that goes is measured against what is left, and
//! one that has strayed too far is locked for another try.

use glam::Vec3;
use hashbrown::HashMap;
use meshopt::SimplifyOptions;
use rayon::prelude::*;

use super::{nearest::FacetTree, pieces::Pieces};
use crate::geometry::slab::{Facet, Slab};

/// The quadric error of each try, as a share of the error allowed.
const TRIES: [f32; 3] = [0.4, 0.25, 0.12];
/// A piece narrower than so many errors must keep most of its area, and a broad one some of it.
const NARROW: f32 = 8.0;
const AREA_KEPT_IF_NARROW: f32 = 0.7;
const AREA_KEPT_IF_BROAD: f32 = 0.4;
/// Borders larger than so many errors stay, so that no crack opens toward a neighbouring mesh.
const FREE_BORDER: f32 = 8.0;

/// Fewer facets, within `error` of the mesh. Pieces that would waste away are marked thin, and stay.
pub(super) fn collapse(
    facets: &[Facet],
    positions: &[Vec3],
    pieces: &mut Pieces,
    error: f32,
) -> Vec<Facet> {
    // The facets around a hub stay as they are, like a slab of their own.
    let hubs = Facet::hubs(facets, positions.len());
    let is_spoke = |facet: &Facet| {
        hubs.as_ref().is_some_and(|hubs| facet.corners.iter().any(|&vertex| hubs[vertex as usize]))
    };
    let (spokes, facets): (Vec<_>, Vec<_>) = facets.iter().copied().partition(is_spoke);
    let slabs = Slab::split(&facets, positions);
    let mut slabs_at_vertex = vec![0_u8; positions.len()];
    Facet::indices(&spokes).into_iter().for_each(|vertex| slabs_at_vertex[vertex as usize] = 1);
    for &vertex in slabs.iter().flat_map(|slab| &slab.vertices) {
        slabs_at_vertex[vertex as usize] = slabs_at_vertex[vertex as usize].saturating_add(1);
    }
    let is_locked = |vertex: &u32| {
        slabs_at_vertex[*vertex as usize] > 1
            || pieces.border_sizes.get(vertex).is_some_and(|&size| size > FREE_BORDER * error)
    };
    let collapse_slab = |slab: &Slab| {
        Collapse::new(slab, pieces, error).run(slab.vertices.iter().map(is_locked).collect())
    };
    let (facets, thin): (Vec<_>, Vec<_>) = slabs.par_iter().map(collapse_slab).unzip();
    thin.concat().into_iter().for_each(|piece| pieces.all[piece as usize].is_thin = true);
    facets.into_iter().flatten().chain(spokes).collect()
}

struct Collapse<'a> {
    slab: &'a Slab,
    pieces: &'a Pieces,
    error: f32,
    /// The error that each vertex has from earlier steps.
    carried: Vec<f32>,
}

impl<'a> Collapse<'a> {
    fn new(slab: &'a Slab, pieces: &'a Pieces, error: f32) -> Self {
        let mut carried = vec![0.0; slab.vertices.len()];
        for facet in &slab.facets {
            for vertex in facet.corners {
                carried[vertex as usize] = facet.error.max(carried[vertex as usize]);
            }
        }
        Self { slab, pieces, error, carried }
    }

    fn piece_at(&self, vertex: u32) -> u32 {
        self.pieces.of_vertex[self.slab.vertices[vertex as usize] as usize]
    }

    fn areas(&self, facets: &[Facet]) -> HashMap<u32, f32> {
        let mut areas = HashMap::new();
        for facet in facets {
            *areas.entry(self.piece_at(facet.corners[0])).or_default() +=
                facet.area_vector(&self.slab.positions).length();
        }
        areas
    }

    /// The facets, and the pieces that turned out to be thin. Each piece takes the first try that
    /// leaves it whole.
    fn run(&self, mut locks: Vec<bool>) -> (Vec<Facet>, Vec<u32>) {
        let (mut done, mut thin, mut pending) = (Vec::new(), Vec::new(), self.slab.facets.clone());
        let mut open = self.areas(&pending);
        for share in TRIES {
            let mut fewer = self.simplify(&pending, &locks, share * self.error);
            let (areas, mut wasted) = (self.areas(&fewer), Vec::new());
            for (&number, &before) in &open {
                let (piece, after) = (self.pieces.all[number as usize], areas.get(&number));
                let is_all_here = before > 0.5 * piece.area;
                let least = match is_all_here && piece.width() < NARROW * self.error {
                    true => AREA_KEPT_IF_NARROW * piece.area,
                    false => AREA_KEPT_IF_BROAD * before,
                };
                if after.is_none_or(|&after| after < least) {
                    wasted.push(number);
                    thin.extend(is_all_here.then_some(number));
                }
            }
            wasted.iter().for_each(|number| _ = open.remove(number));
            let is_open = |facet: &Facet| open.contains_key(&self.piece_at(facet.corners[0]));
            done.extend(pending.extract_if(.., |facet| !is_open(facet)));
            fewer.retain(is_open);

            let strays = self.measure(&pending, &mut fewer);
            strays.iter().for_each(|&vertex| locks[vertex as usize] = true);
            let stray_piece = |&vertex: &u32| (self.piece_at(vertex), open[&self.piece_at(vertex)]);
            open = strays.iter().map(stray_piece).collect();
            let is_open = |facet: &Facet| open.contains_key(&self.piece_at(facet.corners[0]));
            done.extend(fewer.into_iter().filter(|facet| !is_open(facet)));
            pending.retain(is_open);
            if pending.is_empty() {
                break;
            }
        }
        (done.iter().chain(&pending).map(|facet| self.slab.in_mesh(facet)).collect(), thin)
    }

    fn simplify(&self, facets: &[Facet], locks: &[bool], quadric_error: f32) -> Vec<Facet> {
        let indices = meshopt::simplify_with_locks(
            &Facet::indices(facets),
            &self.slab.adapter(),
            locks,
            0,
            quadric_error,
            SimplifyOptions::ErrorAbsolute,
            None,
        );
        let facet = |&corners: &[u32; 3]| Facet {
            corners,
            error: corners.map(|v| self.carried[v as usize]).into_iter().fold(0.0, f32::max),
        };
        indices.as_chunks().0.iter().map(facet).collect()
    }

    /// Charges each vertex that went to the nearest facet left, and returns those that have none.
    fn measure(&self, before: &[Facet], after: &mut [Facet]) -> Vec<u32> {
        let mut is_gone = vec![false; self.carried.len()];
        for (facets, value) in [(before, true), (&*after, false)] {
            facets.iter().flat_map(|facet| facet.corners).for_each(|v| is_gone[v as usize] = value);
        }
        let tree = FacetTree::new(after, &self.slab.positions);
        let search = |vertex: u32| {
            let (point, carried) =
                (self.slab.positions[vertex as usize], self.carried[vertex as usize]);
            let is_own = |facet: &Facet| self.piece_at(facet.corners[0]) == self.piece_at(vertex);
            let found = tree.nearest(point, self.error - carried, is_own);
            found.map(|(facet, distance)| (facet, distance + carried)).ok_or(vertex)
        };
        let gone = (0..).zip(is_gone).filter_map(|(vertex, is_gone)| is_gone.then_some(vertex));
        let mut strays = Vec::new();
        for found in gone.map(search).collect::<Vec<_>>() {
            match found {
                Ok((facet, error)) => after[facet].error = after[facet].error.max(error),
                Err(vertex) => strays.push(vertex),
            }
        }
        strays
    }
}
