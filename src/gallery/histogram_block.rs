//! Spatial histograms laid out for exact L1 search.
//!
//! Nearly every count fits four bits, and those go in columns that are scanned for all templates at
//! once. What a count has above 15 goes in a short list. The overlap of two counts is the overlap of
//! their capped parts plus the overlap of their excesses, so nothing is approximated.

use crate::descriptor::{CellLayout, Histograms};
use crate::model::{Distance, Metric};
use crate::simd::Level;
use crate::simd::overlap::{COLUMN_TEMPLATES, ColumnProbe, Columns, NIBBLE_MAX};

#[derive(Debug)]
pub(super) struct HistogramBlock {
    len: usize,
    bins: usize,
    columns: Columns,
    /// Ascending by bin, then by template.
    excesses: Vec<Excess>,
    /// Each bin that has excesses, with where they end.
    excess_bins: Vec<(u32, u32)>,
}

#[derive(Debug, Clone, Copy)]
struct Excess {
    template: u16,
    count: u16,
}

pub(super) struct HistogramProbe {
    columns: ColumnProbe,
    /// Bin, excess and weight, ascending by bin.
    excesses: Vec<(u32, u16, f32)>,
}

fn excess((bin, count): (u32, u16)) -> Option<(u32, u16)> {
    (count > NIBBLE_MAX).then(|| (bin, count - NIBBLE_MAX))
}

impl HistogramProbe {
    pub fn new(cells: &[CellLayout], histograms: &Histograms) -> Self {
        let (mut columns, mut excesses) = (ColumnProbe::default(), Vec::new());
        for (cell, bins, counts) in histograms.by_cell(cells) {
            columns.push_cell(bins, counts, cell.weight);
            let above = bins.iter().copied().zip(counts.iter().copied()).filter_map(excess);
            excesses.extend(above.map(|(bin, count)| (bin, count, cell.weight)));
        }
        Self { columns, excesses }
    }
}

impl HistogramBlock {
    pub const CAPACITY: usize = COLUMN_TEMPLATES;

    /// Columns hold every bin, filled or not. Past four bins to a pixel, an inverted index is smaller.
    pub fn suits(cells: &[CellLayout], metric: Metric) -> bool {
        let bins: usize = cells.iter().map(|cell| cell.bins as usize).sum();
        let pixels: usize = cells.iter().map(|cell| cell.pixels).sum();
        matches!(metric, Metric::L1 | Metric::Intersection) && bins <= 4 * pixels
    }

    pub fn pack(cells: &[CellLayout], templates: &[&Histograms]) -> Self {
        let bins = cells.iter().map(|cell| cell.bins as usize).sum();
        let mut columns = Columns::zeroed(bins, templates.len());
        let mut above = Vec::new();
        for (index, histograms) in templates.iter().enumerate() {
            columns.write(index, histograms.iter());
            let template = index as u16;
            above.extend(
                histograms
                    .iter()
                    .filter_map(excess)
                    .map(|(bin, count)| (bin, Excess { template, count })),
            );
        }
        above.sort_by_key(|&(bin, _)| bin);
        let mut end = 0;
        let runs = above.chunk_by(|a, b| a.0 == b.0).map(|run| {
            end += run.len() as u32;
            (run[0].0, end)
        });
        let excess_bins = runs.collect();
        let excesses = above.iter().map(|&(_, excess)| excess).collect();
        Self { len: templates.len(), bins, columns, excesses, excess_bins }
    }

    pub fn unpack(&self) -> impl Iterator<Item = Histograms> {
        let read = |index| (0..).zip(self.columns.read(index, self.bins)).collect();
        let mut templates: Vec<Histograms> = (0..self.len).map(read).collect();
        for (bin, excesses) in self.excess_runs() {
            for excess in excesses {
                let histograms = &mut templates[usize::from(excess.template)];
                histograms.counts[histograms.bins.partition_point(|&other| other < bin)] +=
                    excess.count;
            }
        }
        templates.into_iter()
    }

    pub fn bytes(&self) -> usize {
        self.columns.bytes() + size_of_val(&*self.excesses) + size_of_val(&*self.excess_bins)
    }

    pub fn push_distances(&self, probe: &HistogramProbe, distances: &mut Vec<Distance>) {
        let mut overlaps = [0.0; Self::CAPACITY];
        self.columns.add_overlaps(Level::new(), &probe.columns, &mut overlaps[..self.len]);
        let mut runs = self.excess_runs().peekable();
        for &(bin, count, weight) in &probe.excesses {
            while runs.next_if(|&(other, _)| other < bin).is_some() {}
            for excess in runs.next_if(|&(other, _)| other == bin).map_or(&[][..], |(_, run)| run) {
                overlaps[usize::from(excess.template) % Self::CAPACITY] +=
                    weight * f32::from(excess.count.min(count));
            }
        }
        distances
            .extend(overlaps[..self.len].iter().map(|overlap| Distance((1.0 - overlap).max(0.0))));
    }

    fn excess_runs(&self) -> impl Iterator<Item = (u32, &[Excess])> {
        let mut start = 0;
        self.excess_bins.iter().map(move |&(bin, end)| {
            (bin, &self.excesses[std::mem::replace(&mut start, end as usize)..end as usize])
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;

    const CELLS: [CellLayout; 2] = [
        CellLayout { bins: 256, pixels: 256, weight: 0.25 / 256.0 },
        CellLayout { bins: 32, pixels: 900, weight: 0.75 / 900.0 },
    ];

    /// Dense counts in which codes crowd into the first `spread` bins of each cell.
    fn counts(rng: &mut seeded::Rng, spread: u32) -> Vec<u16> {
        let cell = |cell: &CellLayout| {
            let mut counts = vec![0; cell.bins as usize];
            (0..cell.pixels)
                .for_each(|_| counts[rng.random_range(0..spread.min(cell.bins)) as usize] += 1);
            counts
        };
        CELLS.iter().flat_map(cell).collect()
    }

    fn half_weighted_l1(a: &[u16], b: &[u16]) -> f32 {
        let weight = |bin| CELLS[usize::from(bin >= 256)].weight;
        (0..a.len()).map(|bin| weight(bin) * f32::from(a[bin].abs_diff(b[bin])) / 2.0).sum()
    }

    #[test]
    fn distances_are_exact_l1_and_unpacking_loses_nothing() {
        let mut rng = seeded::rng(6, 0);
        for len in [1, 2, 7, 65, 128] {
            let spreads = [1, 3, 17, 40, 256].into_iter().cycle().take(len);
            let dense: Vec<Vec<u16>> = spreads.map(|spread| counts(&mut rng, spread)).collect();
            let sparse: Vec<Histograms> =
                dense.iter().map(|c| (0..).zip(c.iter().copied()).collect()).collect();
            let block = HistogramBlock::pack(&CELLS, &Vec::from_iter(&sparse));
            assert_eq!(Vec::from_iter(block.unpack()), sparse);
            for (probe, probe_counts) in sparse.iter().zip(&dense).take(10) {
                let mut distances = Vec::new();
                block.push_distances(&HistogramProbe::new(&CELLS, probe), &mut distances);
                assert_eq!(distances.len(), len);
                for (got, counts) in distances.iter().zip(&dense) {
                    assert!((got.0 - half_weighted_l1(probe_counts, counts)).abs() < 1e-5);
                }
            }
        }
    }
}
