//! One cell of every training face, held so that trying a tweak is quick.
//!
//! Every comparison is made once. A tweak then changes one bit of each code, and what remains is to
//! count the codes. Faces are counted side by side in groups, as neighbouring pixels of one face
//! often share a code and each count would wait for the one before.

use super::Criterion;
use crate::descriptor::{Cell, Offset, Plane};
use crate::simd::overlap::BIN_GROUP;
use crate::simd::{Level, codes, tally};
use crate::train::pairs::Pairs;
use tally::{FACES, Tweak};

pub(super) struct CellCodes<'a> {
    pairs: &'a Pairs,
    pixels: usize,
    /// The bins of one histogram, with padding.
    bins: usize,
    /// By neighbour, then group of faces, then pixel: a bit for each face of the group.
    comparisons: Vec<Vec<u16>>,
    /// By group of faces, then pixel: each face's bin under the current set, counted through the group.
    current: Vec<[u16; FACES]>,
    /// By face, then bin.
    histograms: Vec<u16>,
}

impl<'a> CellCodes<'a> {
    pub fn new(
        planes: &[Plane],
        cell: Cell,
        neighbours: &[Offset],
        bits: u32,
        pairs: &'a Pairs,
    ) -> Self {
        let (pixels, groups) = (cell.pixels(), planes.len().div_ceil(FACES));
        let mut comparisons = vec![vec![0; groups * pixels]; neighbours.len()];
        let mut darker = Vec::new();
        for (face, plane) in planes.iter().enumerate() {
            for (&offset, words) in neighbours.iter().zip(&mut comparisons) {
                codes::pattern_codes(
                    Level::new(),
                    plane.window(cell),
                    &[plane.step(offset)],
                    &mut darker,
                );
                let words = &mut words[face / FACES * pixels..][..pixels];
                words
                    .iter_mut()
                    .zip(&darker)
                    .for_each(|(word, bit)| *word |= bit << (face % FACES));
            }
        }
        let bins = (1usize << bits).next_multiple_of(BIN_GROUP);
        let (current, histograms) =
            (vec![[0; FACES]; groups * pixels], vec![0; groups * FACES * bins]);
        Self { pairs, pixels, bins, comparisons, current, histograms }
    }
}

impl Criterion for CellCodes<'_> {
    fn move_to(&mut self, set: &[usize]) {
        self.current.fill(std::array::from_fn(|face| (face * self.bins) as u16));
        for (slot, &neighbour) in set.iter().enumerate() {
            tally::apply(
                Level::new(),
                &mut self.current,
                Tweak { slot, bits: &self.comparisons[neighbour] },
            );
        }
    }

    fn tweaked(&mut self, slot: usize, neighbour: usize) -> f64 {
        let tweak = Tweak { slot, bits: &self.comparisons[neighbour] };
        tally::count(Level::new(), &self.current, tweak, self.pixels, &mut self.histograms);
        self.pairs.separation(&self.histograms, self.bins)
    }
}
