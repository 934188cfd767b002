//! The overlap of histograms, `Σ min(a, b)`.
//!
//! Two histograms of N pixels each lie `2 (N − overlap)` apart under L1. Only bins that both fill
//! add to the overlap, so a search reads just the bins that the probe fills.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*, u8x64, u16x32, u32x16};

/// Histograms in a batch are padded with zeros to a multiple of this many bins.
pub const BIN_GROUP: usize = 32;
/// The most templates that one [`Columns`] holds: two to a byte of a cache line.
pub const COLUMN_TEMPLATES: usize = 2 * LINE;
/// The largest count that a column holds.
pub const NIBBLE_MAX: u16 = 15;
const LINE: usize = 64;

/// The sum and the sum of squares of the overlaps of `pairs`, which index histograms of `bins` bins
/// laid end to end. No histogram may total more than `u16::MAX`.
pub fn pair_moments(
    level: Level,
    histograms: &[u16],
    bins: usize,
    pairs: &[[u32; 2]],
) -> (u64, u64) {
    dispatch!(level, simd => pair_moments_with(simd, histograms, bins, pairs))
}

#[inline(always)]
fn pair_moments_with<S: Simd>(
    simd: S,
    histograms: &[u16],
    bins: usize,
    pairs: &[[u32; 2]],
) -> (u64, u64) {
    let (groups, per_histogram) = (histograms.as_chunks::<BIN_GROUP>().0, bins / BIN_GROUP);
    let (mut sum, mut squares) = (0u64, 0u64);
    for pair in pairs {
        let a = &groups[pair[0] as usize * per_histogram..][..per_histogram];
        let b = &groups[pair[1] as usize * per_histogram..][..per_histogram];
        let mut shared = u16x32::splat(simd, 0);
        for (a, b) in a.iter().zip(b) {
            shared += u16x32::load_array_ref(simd, a).min(u16x32::load_array_ref(simd, b));
        }
        let overlap = u64::from(shared.reduce_sum());
        sum += overlap;
        squares += overlap * overlap;
    }
    (sum, squares)
}

/// Four-bit counts of up to [`COLUMN_TEMPLATES`] templates, stored bin by bin.
#[derive(Debug)]
pub struct Columns {
    bytes: Vec<u8>,
    /// Where bin 0 starts, chosen so that a full column is exactly one cache line.
    origin: usize,
    stride: usize,
}

impl Columns {
    pub fn zeroed(bins: usize, templates: usize) -> Self {
        assert!(templates <= COLUMN_TEMPLATES);
        let stride = templates.div_ceil(2);
        let bytes = vec![0; bins * stride + 2 * LINE];
        let origin = bytes.as_ptr().addr().wrapping_neg() % LINE;
        Self { bytes, origin, stride }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Template t lies in the low half of byte t, or the high half of byte t − stride.
    fn place(&self, template: usize) -> (usize, u32) {
        match template.checked_sub(self.stride) {
            None => (self.origin + template, 0),
            Some(byte) => (self.origin + byte, 4),
        }
    }

    /// Stores the counts of a template whose column is still zero, each capped at [`NIBBLE_MAX`].
    pub fn write(&mut self, template: usize, counts: impl Iterator<Item = (u32, u16)>) {
        let (first, shift) = self.place(template);
        for (bin, count) in counts {
            self.bytes[first + bin as usize * self.stride] |=
                (count.min(NIBBLE_MAX) as u8) << shift;
        }
    }

    /// A template's count in each bin.
    pub fn read(&self, template: usize, bins: usize) -> impl Iterator<Item = u16> {
        let (first, shift) = self.place(template);
        let bytes = self.bytes[first..].iter().step_by(self.stride).take(bins);
        bytes.map(move |byte| u16::from(byte >> shift) & NIBBLE_MAX)
    }

    /// Adds each template's weighted overlap with `probe` to `totals`, which has one value for each.
    pub fn add_overlaps(&self, level: Level, probe: &ColumnProbe, totals: &mut [f32]) {
        let halves = dispatch!(level, simd => self.scan(simd, probe));
        let in_order = halves[0][..self.stride].iter().chain(&halves[1]);
        totals.iter_mut().zip(in_order).for_each(|(total, overlap)| *total += overlap);
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, probe: &ColumnProbe) -> [[f32; LINE]; 2] {
        let (columns, mut totals) = (&self.bytes[self.origin..], [[0.0; LINE]; 2]);
        let mut start = 0;
        for &(end, weight) in &probe.runs {
            let (mut low, mut high) = (u8x64::splat(simd, 0), u8x64::splat(simd, 0));
            for (&bin, &count) in probe.bins[start..end].iter().zip(&probe.counts[start..end]) {
                // Lanes past the stride read the next bin, and are never looked at.
                let at = (bin as usize).wrapping_mul(self.stride);
                let column = u8x64::from_slice(simd, &columns[at..at.wrapping_add(LINE)]);
                low += (column & 15).min(count);
                high +=
                    ((column.bitcast::<u16x32<S>>() >> 4).bitcast::<u8x64<S>>() & 15).min(count);
            }
            add_weighted(simd, &mut totals[0], low, weight);
            add_weighted(simd, &mut totals[1], high, weight);
            start = end;
        }
        totals
    }
}

#[inline(always)]
fn add_weighted<S: Simd>(simd: S, totals: &mut [f32; LINE], sums: u8x64<S>, weight: f32) {
    let (first, second) = sums.widen();
    let ((a, b), (c, d)) = (first.widen(), second.widen());
    let quarters: [u32x16<S>; 4] = [a, b, c, d];
    for (total, quarter) in totals.as_chunks_mut::<16>().0.iter_mut().zip(quarters) {
        let weighted = quarter.cast_signed().to_float::<f32x16<S>>() * weight;
        (f32x16::load_array_ref(simd, total) + weighted).store_array(total);
    }
}

/// A probe's filled bins, in runs that share a weight and whose overlap fits a byte.
#[derive(Debug, Default)]
pub struct ColumnProbe {
    bins: Vec<u32>,
    counts: Vec<u8>,
    /// Where each run ends, and its weight.
    runs: Vec<(usize, f32)>,
}

impl ColumnProbe {
    /// Adds one cell's filled bins, their counts capped at [`NIBBLE_MAX`].
    pub fn push_cell(&mut self, bins: &[u32], counts: &[u16], weight: f32) {
        let start = self.bins.len();
        self.bins.extend_from_slice(bins);
        self.counts.extend(counts.iter().map(|&count| count.min(NIBBLE_MAX) as u8));
        let mut room = u8::MAX;
        for (index, &count) in (start..).zip(&self.counts[start..]) {
            room = room.checked_sub(count).unwrap_or_else(|| {
                self.runs.push((index, weight));
                u8::MAX - count
            });
        }
        self.runs.push((self.bins.len(), weight));
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    fn overlap(a: &[u16], b: &[u16]) -> u64 {
        a.iter().zip(b).map(|(a, b)| u64::from(*a.min(b))).sum()
    }

    #[test]
    fn pair_moments_match_a_plain_sum_even_with_a_whole_cell_in_one_bin() {
        let mut rng = seeded::rng(4, 0);
        for bins in [32, 64, 256, 512] {
            let mut histograms: Vec<u16> = (0..4 * bins).map(|_| rng.random_range(0..9)).collect();
            (histograms[5], histograms[bins + 5]) = (256, 256);
            let pairs = [[0, 1], [2, 0], [3, 3]];
            let of = |i: u32| &histograms[i as usize * bins..][..bins];
            let overlaps = pairs.map(|[a, b]| overlap(of(a), of(b)));
            let want = (overlaps.iter().sum(), overlaps.iter().map(|o| o * o).sum());
            for level in supported_levels() {
                assert_eq!(pair_moments(level, &histograms, bins, &pairs), want, "{level:?}");
            }
        }
    }

    #[test]
    fn a_column_scan_matches_a_plain_sum_for_every_number_of_templates() {
        const BINS: usize = 96;
        let mut rng = seeded::rng(5, 0);
        let mut counts = || -> Vec<u16> { (0..BINS).map(|_| rng.random_range(0..=15)).collect() };
        for len in 1..=COLUMN_TEMPLATES {
            let templates: Vec<Vec<u16>> = (0..len).map(|_| counts()).collect();
            let mut columns = Columns::zeroed(BINS, len);
            for (index, template) in templates.iter().enumerate() {
                columns.write(index, (0..).zip(template.iter().copied()));
            }
            // The probe is a template too, so that byte sums reach their limit.
            let (sought, bins) = (&templates[len / 2], Vec::from_iter(0..BINS as u32));
            let mut probe = ColumnProbe::default();
            probe.push_cell(&bins[..64], &sought[..64], 2.0);
            probe.push_cell(&bins[64..], &sought[64..], 3.0);
            let weighted =
                |t: &Vec<u16>| 2 * overlap(&t[..64], sought) + 3 * overlap(&t[64..], &sought[64..]);
            let want: Vec<f32> = templates.iter().map(|t| weighted(t) as f32).collect();
            for level in supported_levels() {
                let mut totals = vec![0.0; len];
                columns.add_overlaps(level, &probe, &mut totals);
                assert_eq!(totals, want, "{level:?}, {len} templates");
            }
            assert_eq!(&columns.read(len - 1, BINS).collect::<Vec<_>>(), &templates[len - 1]);
        }
    }
}
