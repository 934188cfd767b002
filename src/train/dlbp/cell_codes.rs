//! One cell of every training face, held so that trying a tweak is quick.
//!
//! Every comparison is made once. A tweak then changes one bit of each code, and what remains is to
//! count the codes. Faces are counted side by side in groups, as neighbouring pixels of one face
//! often share a code and each count would wait for the one before.

use super::Criterion;
use crate::descriptor::{Cell, Offset, Plane};
use crate::simd::{Level, codes, tally};
use crate::train::pairs::Pairs;
use tally::{FACES, Tweaks};

const CACHE_LINE: usize = 64;

pub(super) struct CellCodes<'a> {
    pairs: &'a Pairs,
    pixels: usize,
    /// The bins of one histogram, with padding.
    bins: usize,
    /// By neighbour, then group of faces, then pixel: a bit for each face of the group.
    comparisons: Vec<Vec<u16>>,
    /// By group of faces, then pixel: each face's code under the current set.
    current: Vec<[u16; FACES]>,
    /// By tweak, then face, then bin; with room to start at a cache line, which reads a third quicker.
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
        let (bins, current) = (tally::bins(bits), vec![[0; FACES]; groups * pixels]);
        let histograms = vec![0; tally::at_once(bins) * groups * FACES * bins + CACHE_LINE];
        Self { pairs, pixels, bins, comparisons, current, histograms }
    }
}

impl Criterion for CellCodes<'_> {
    fn move_to(&mut self, set: &[usize]) {
        self.current.fill([0; FACES]);
        for (slot, &neighbour) in set.iter().enumerate() {
            tally::add(Level::new(), &mut self.current, &self.comparisons[neighbour], 1 << slot);
        }
    }

    fn tweaked(&mut self, slot: usize, neighbours: &[usize]) -> Vec<f64> {
        let Self { pairs, pixels, bins, .. } = *self;
        let start = self.histograms.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<u16>();
        let (histograms, mut separations) = (&mut self.histograms[start..], Vec::new());
        for together in neighbours.chunks(tally::at_once(bins)) {
            let bits = &Vec::from_iter(together.iter().map(|&one| &self.comparisons[one][..]));
            let tweaks = Tweaks { slot, bits };
            tally::count(Level::new(), &self.current, tweaks, pixels, bins, histograms);
            let each = histograms.chunks(self.current.len() / pixels * FACES * bins);
            separations.extend(each.take(bits.len()).map(|one| pairs.separation(one, bins)));
        }
        separations
    }
}
