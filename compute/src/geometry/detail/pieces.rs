//! The connected pieces of a mesh, and what their shapes allow.

use disjoint::DisjointSet;
use glam::Vec3;
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::geometry::{Bounds, slab::Facet};

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub diameter: f32,
    pub area: f32,
    /// The share of its area that a sheet needs to block as much light: a half for a closed solid.
    pub sheet_share: f32,
    /// Whether collapsing its edges would make it vanish.
    pub is_thin: bool,
}

impl Piece {
    pub fn width(&self) -> f32 {
        self.area * self.sheet_share / self.diameter
    }
}

pub(super) struct Pieces {
    pub all: Vec<Piece>,
    pub of_vertex: Vec<u32>,
    /// For each vertex on an open border, the size of that border.
    pub border_sizes: HashMap<u32, f32>,
}

impl Pieces {
    pub fn new(positions: &[Vec3], facets: &[Facet]) -> Self {
        let links = facets.iter().flat_map(|&Facet { corners: [a, b, c], .. }| [[a, b], [b, c]]);
        let (of_vertex, boxes) = connect(positions, links);
        let mut areas = vec![(0.0, glam::DVec3::ZERO); boxes.len()];
        for facet in facets {
            let (area, sum) = &mut areas[of_vertex[facet.corners[0] as usize] as usize];
            let vector = facet.area_vector(positions).as_dvec3();
            *area += vector.length();
            *sum += vector;
        }
        let piece = |(bounds, (area, sum)): (&Bounds, (f64, glam::DVec3))| Piece {
            diameter: bounds.diagonal() as f32,
            area: area as f32,
            sheet_share: (0.5 + 0.5 * sum.length() / area.max(f64::MIN_POSITIVE)) as f32,
            is_thin: false,
        };
        let all = boxes.iter().zip(areas).map(piece).collect();

        let border = border_edges(facets);
        let (of_border_vertex, boxes) = connect(positions, border.iter().copied());
        let size = |&vertex: &u32| {
            (vertex, boxes[of_border_vertex[vertex as usize] as usize].diagonal() as f32)
        };
        Self { all, of_vertex, border_sizes: border.as_flattened().iter().map(size).collect() }
    }

    pub fn number(&self, facet: &Facet) -> usize {
        self.of_vertex[facet.corners[0] as usize] as usize
    }

    pub fn of(&self, facet: &Facet) -> &Piece {
        &self.all[self.number(facet)]
    }

    pub fn mark_thin(&mut self, width: f32) {
        for piece in &mut self.all {
            piece.is_thin |= piece.diameter <= 2.0 * width || piece.width() < width;
        }
    }

    /// For each piece, whether it is thin, and either short or cheaper as a patch in each `cell`.
    /// Only short cut-outs are, since patches lose the pattern of the holes.
    pub fn better_as_patches(&self, facets: &[Facet], cell: f32, are_cut_out: bool) -> Vec<bool> {
        let mut counts = vec![0.0; self.all.len()];
        facets.iter().for_each(|facet| counts[self.number(facet)] += 1.0);
        let is_better = |(piece, count): (&Piece, f32)| {
            let cells = piece.diameter / cell * (1.0 + piece.width() / cell);
            let is_cheaper = count > 3.0 * cells && !are_cut_out;
            piece.is_thin && (piece.diameter <= 1.5 * cell || is_cheaper)
        };
        self.all.iter().zip(counts).map(is_better).collect()
    }
}

/// Numbers the sets of vertices that `links` join, and finds the box of each.
fn connect(
    positions: &[Vec3],
    links: impl Iterator<Item = [u32; 2]> + Clone,
) -> (Vec<u32>, Vec<Bounds>) {
    let mut sets = DisjointSet::with_len(positions.len());
    for [a, b] in links.clone() {
        sets.join(a as usize, b as usize);
    }
    let (mut numbers, mut boxes) = (vec![u32::MAX; positions.len()], Vec::new());
    for vertex in links.flatten().map(|vertex| vertex as usize) {
        let root = sets.root_of(vertex);
        if numbers[root] == u32::MAX {
            numbers[root] = boxes.len() as u32;
            boxes.push(Bounds::EMPTY);
        }
        numbers[vertex] = numbers[root];
        let bounds: &mut Bounds = &mut boxes[numbers[root] as usize];
        *bounds = bounds.union(Bounds::around([positions[vertex]]));
    }
    (numbers, boxes)
}

/// The edges that only one triangle has.
fn border_edges(facets: &[Facet]) -> Vec<[u32; 2]> {
    let key = |a: u32, b: u32| u64::from(a.min(b)) << 32 | u64::from(a.max(b));
    let mut edges: Vec<_> = (facets.par_iter())
        .flat_map_iter(|&Facet { corners: [a, b, c], .. }| [key(a, b), key(b, c), key(c, a)])
        .collect();
    edges.par_sort_unstable();
    let lone = edges.chunk_by(|a, b| a == b).filter(|same| same.len() == 1);
    lone.map(|edge| [(edge[0] >> 32) as u32, edge[0] as u32]).collect()
}
