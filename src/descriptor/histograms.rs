//! The spatial histogram: the code counts of every cell, end to end.

use crate::simd::{Level, codes::filled_bins};

/// One cell of a spatial histogram.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CellLayout {
    pub bins: u32,
    /// What the cell's counts add up to.
    pub pixels: usize,
    pub weight: f32,
}

/// Holds only the filled bins: a cell of N pixels fills at most N, however many codes there are.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Histograms {
    /// Ascending. Bins are numbered through all cells.
    pub bins: Vec<u32>,
    /// One for each of `bins`, never zero.
    pub counts: Vec<u16>,
}

impl Histograms {
    pub fn iter(&self) -> impl Iterator<Item = (u32, u16)> {
        self.bins.iter().copied().zip(self.counts.iter().copied())
    }

    /// Appends `other`, numbering its bins from `first_bin`.
    pub fn append(&mut self, other: &Self, first_bin: u32) {
        self.bins.extend(other.bins.iter().map(|bin| first_bin + bin));
        self.counts.extend(&other.counts);
    }

    /// Each cell with its filled bins and their counts.
    pub fn by_cell<'a>(
        &'a self,
        layout: &'a [CellLayout],
    ) -> impl Iterator<Item = (&'a CellLayout, &'a [u32], &'a [u16])> {
        let (mut start, mut end_bin) = (0, 0);
        layout.iter().map(move |cell| {
            end_bin += cell.bins;
            let filled = start..start + self.bins[start..].partition_point(|&bin| bin < end_bin);
            start = filled.end;
            (cell, &self.bins[filled.clone()], &self.counts[filled])
        })
    }
}

impl FromIterator<(u32, u16)> for Histograms {
    /// Takes bins in ascending order, and drops the empty ones.
    fn from_iter<I: IntoIterator<Item = (u32, u16)>>(counts: I) -> Self {
        let (bins, counts) = counts.into_iter().filter(|&(_, count)| count > 0).unzip();
        Self { bins, counts }
    }
}

/// Builds [`Histograms`] cell by cell.
pub(super) struct Counter {
    histograms: Histograms,
    first_bin: u32,
    bins: u32,
    /// One cell's counts, all zero between cells. Rounded up to whole words of 64 bins.
    tally: Vec<u16>,
}

impl Counter {
    pub fn new(bins: u32, pixels: usize) -> Self {
        let histograms = Histograms {
            bins: Vec::with_capacity(pixels / 2),
            counts: Vec::with_capacity(pixels / 2),
        };
        Self {
            histograms,
            first_bin: 0,
            bins,
            tally: vec![0; (bins as usize).next_multiple_of(64)],
        }
    }

    pub fn add_cell(&mut self, codes: &[u16]) {
        for &code in codes {
            let count = &mut self.tally[usize::from(code)];
            *count = count.wrapping_add(1);
        }
        for (word, first) in
            self.tally.as_chunks_mut::<64>().0.iter_mut().zip((self.first_bin..).step_by(64))
        {
            // Walking set bits costs one branch a word; testing each bin mispredicts on a third of them.
            let mut filled = filled_bins(Level::new(), word);
            while filled != 0 {
                let bin = filled.trailing_zeros() % 64;
                self.histograms.bins.push(first + bin);
                self.histograms.counts.push(word[bin as usize]);
                filled &= filled - 1;
            }
            word.fill(0);
        }
        self.first_bin += self.bins;
    }

    pub fn finish(self) -> Histograms {
        self.histograms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_cell_can_fall_in_one_bin() {
        let mut counter = Counter::new(32, 0);
        counter.add_cell(&[31; 256]);
        counter.add_cell(&[4, 0, 4]);
        assert_eq!(Vec::from_iter(counter.finish().iter()), [(31, 256), (32, 1), (36, 2)]);
    }
}
