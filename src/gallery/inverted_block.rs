//! Spatial histograms as an inverted index: for each bin, the templates that fill it.
//!
//! A cell's histograms all have the same total, so each metric is that total less a sum over the
//! bins that both fill. A search therefore reads only the probe's bins, and an empty bin takes one bit.

use std::hint::black_box;
use std::ops::Range;

use crate::descriptor::{CellLayout, Histograms};
use crate::model::{Distance, Metric};

#[derive(Debug)]
pub(super) struct InvertedBlock {
    len: usize,
    /// A bit for each bin that some template fills, with how many such bins precede the word.
    filled: Vec<(u64, u32)>,
    /// Where the entries of each filled bin start, and where the last end.
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

/// A template and its count in one bin, in three bytes.
#[derive(Debug, Clone, Copy, Default)]
struct Entry {
    template: u8,
    count: [u8; 2],
}

impl Entry {
    fn read(&self) -> (usize, u16) {
        (self.template.into(), u16::from_le_bytes(self.count))
    }
}

pub(super) struct InvertedProbe {
    metric: Metric,
    /// Bin, count and weight.
    bins: Vec<(u32, f32, f32)>,
}

impl InvertedProbe {
    pub fn new(cells: &[CellLayout], metric: Metric, histograms: &Histograms) -> Self {
        let mut weighted = Vec::with_capacity(histograms.bins.len());
        for (cell, bins, counts) in histograms.by_cell(cells) {
            let entry = |(&bin, &count): (&u32, &u16)| (bin, f32::from(count), cell.weight);
            weighted.extend(bins.iter().zip(counts).map(entry));
        }
        Self { metric, bins: weighted }
    }
}

impl InvertedBlock {
    pub const CAPACITY: usize = 1 << u8::BITS;

    pub fn pack(cells: &[CellLayout], histograms: &[&Histograms]) -> Self {
        let bins: usize = cells.iter().map(|cell| cell.bins as usize).sum();
        // First how many templates fill each bin, then where its next entry goes.
        let mut next = vec![0u32; bins];
        histograms.iter().flat_map(|one| &one.bins).for_each(|&bin| next[bin as usize] += 1);
        let (mut filled, mut starts, mut total) = (Vec::new(), Vec::new(), 0);
        for sizes in next.chunks_mut(64) {
            let (mut word, before) = (0, starts.len() as u32);
            for (bit, size) in sizes.iter_mut().enumerate().filter(|(_, size)| **size > 0) {
                word |= 1 << bit;
                starts.push(total);
                total += std::mem::replace(size, total);
            }
            filled.push((word, before));
        }
        starts.push(total);
        starts.shrink_to_fit();
        filled.shrink_to_fit();
        let mut entries = vec![Entry::default(); total as usize];
        for (template, one) in histograms.iter().enumerate() {
            for (bin, count) in one.iter() {
                let at = &mut next[bin as usize];
                entries[*at as usize] =
                    Entry { template: template as u8, count: count.to_le_bytes() };
                *at += 1;
            }
        }
        Self { len: histograms.len(), filled, starts, entries }
    }

    pub fn unpack(&self) -> impl Iterator<Item = Histograms> {
        let mut histograms = vec![Histograms::default(); self.len];
        for bin in 0..64 * self.filled.len() as u32 {
            for (template, count) in self.entries[self.range(bin)].iter().map(Entry::read) {
                histograms[template].bins.push(bin);
                histograms[template].counts.push(count);
            }
        }
        histograms.into_iter()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.filled) + size_of_val(&*self.starts) + size_of_val(&*self.entries)
    }

    pub fn push_distances(&self, probe: &InvertedProbe, distances: &mut Vec<Distance>) {
        let shared = match probe.metric {
            Metric::L1 | Metric::Intersection => {
                self.shared(probe, |a, b| if a < b { a } else { b })
            }
            Metric::ChiSquare => self.shared(probe, |a, b| 2.0 * a * b / (a + b)),
            Metric::Hellinger => self.shared(probe, |a, b| (a * b).sqrt()),
        };
        distances.extend(shared[..self.len].iter().map(|shared| Distance((1.0 - shared).max(0.0))));
    }

    /// For each template, the weighted sum of `term` over the bins that it and the probe fill.
    fn shared(
        &self,
        probe: &InvertedProbe,
        term: impl Fn(f32, f32) -> f32,
    ) -> [f32; Self::CAPACITY] {
        /// Few enough bins that their entries stay in the nearest caches.
        const BATCH: usize = 128;
        let (mut sums, mut ranges) = ([0.0; Self::CAPACITY], Vec::with_capacity(BATCH));
        for bins in probe.bins.chunks(BATCH) {
            // The lists are short and scattered. These two loops have no branch to mispredict, so
            // their reads wait for memory together; the summing loop would wait for each in turn.
            ranges.clear();
            ranges.extend(bins.iter().map(|&(bin, ..)| self.range(bin)));
            let touch = |at: usize| self.entries.get(at).map_or(0, |entry| entry.template);
            black_box(
                ranges.iter().fold(0, |any, range| any | touch(range.start) | touch(range.end)),
            );
            for (&(_, sought, weight), range) in bins.iter().zip(&ranges) {
                for (template, count) in self.entries[range.clone()].iter().map(Entry::read) {
                    sums[template] += weight * term(sought, f32::from(count));
                }
            }
        }
        sums
    }

    /// Where the entries of `bin` are.
    #[inline]
    fn range(&self, bin: u32) -> Range<usize> {
        let ((word, before), bit) = (self.filled[bin as usize / 64], bin % 64);
        let place = (before + (word & ((1 << bit) - 1)).count_ones()) as usize;
        self.starts[place] as usize..self.starts[place + (word >> bit & 1) as usize] as usize
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;

    const CELLS: [CellLayout; 2] = [
        CellLayout { bins: 1000, pixels: 256, weight: 0.25 / 256.0 },
        CellLayout { bins: 32, pixels: 900, weight: 0.75 / 900.0 },
    ];

    /// The metric as textbooks write it, over every bin.
    fn textbook(metric: Metric, a: &[u16], b: &[u16]) -> f64 {
        let term = |bin: usize| {
            let (a, b) = (f64::from(a[bin]), f64::from(b[bin]));
            f64::from(CELLS[usize::from(bin >= 1000)].weight)
                * match metric {
                    Metric::L1 => (a - b).abs() / 2.0,
                    Metric::Intersection => a - a.min(b),
                    Metric::ChiSquare => (a - b).powi(2) / (a + b).max(1.0) / 2.0,
                    Metric::Hellinger => (a.sqrt() - b.sqrt()).powi(2) / 2.0,
                }
        };
        (0..a.len()).map(term).sum()
    }

    #[test]
    fn distances_match_the_textbook_formulas_and_unpacking_loses_nothing() {
        let mut rng = seeded::rng(9, 0);
        let mut counts = |spread: u32| {
            let mut counts = vec![0; 1032];
            for (cell, end) in CELLS.iter().zip([1000, 1032]) {
                let mut bin = || end - 1 - rng.random_range(0..spread.min(cell.bins)) as usize;
                (0..cell.pixels).for_each(|_| counts[bin()] += 1);
            }
            counts
        };
        let sparse = |counts: &Vec<u16>| (0..).zip(counts.iter().copied()).collect();
        for len in [1, 2, 70, InvertedBlock::CAPACITY] {
            let dense =
                Vec::from_iter([1, 40, 1000].into_iter().cycle().take(len).map(&mut counts));
            let templates: Vec<Histograms> = dense.iter().map(sparse).collect();
            let block = InvertedBlock::pack(&CELLS, &Vec::from_iter(&templates));
            assert_eq!(Vec::from_iter(block.unpack()), templates);
            for metric in [Metric::L1, Metric::Intersection, Metric::ChiSquare, Metric::Hellinger] {
                for probe in [1, 40, 1000].map(&mut counts) {
                    let mut distances = Vec::new();
                    let sought = InvertedProbe::new(&CELLS, metric, &sparse(&probe));
                    block.push_distances(&sought, &mut distances);
                    assert_eq!(distances.len(), len);
                    for (got, template) in distances.iter().zip(&dense) {
                        let want = textbook(metric, &probe, template);
                        assert!((f64::from(got.0) - want).abs() < 1e-5, "{metric:?}");
                    }
                }
            }
        }
    }
}
