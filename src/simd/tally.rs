//! Counting the codes of many faces with one bit of each replaced: the inner loop of DLBP training.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u16x16};

/// Faces are handled in groups of this many, one to a lane.
pub const FACES: usize = 16;
/// The most bins that a group's histograms have together.
const MAX_GROUP_BINS: usize = FACES << 10;

/// New values for one bit of every code.
#[derive(Debug, Clone, Copy)]
pub struct Tweak<'a> {
    /// Which bit of the codes.
    pub slot: usize,
    /// For each row of codes, a bit for each lane.
    pub bits: &'a [u16],
}

pub fn apply(level: Level, codes: &mut [[u16; FACES]], tweak: Tweak) {
    dispatch!(level, simd => {
        for (row, &bits) in codes.iter_mut().zip(tweak.bits) {
            *row = tweaked(simd, row, tweak.slot, bits);
        }
    });
}

/// Counts the tweaked `codes`, which have `pixels` rows for each group and are left unchanged. Each
/// group has an equal share of `histograms`, and its codes index that share.
pub fn count(
    level: Level,
    codes: &[[u16; FACES]],
    tweak: Tweak,
    pixels: usize,
    histograms: &mut [u16],
) {
    let share = histograms.len() / (codes.len() / pixels);
    // A table that any masked code can index needs no bounds checks, and stays in the nearest cache.
    let (mut table, mut rows) = (vec![0u16; MAX_GROUP_BINS], vec![[0; FACES]; pixels]);
    let table: &mut [u16; MAX_GROUP_BINS] = table.as_mut_slice().try_into().expect("its length");
    let groups = codes.chunks_exact(pixels).zip(tweak.bits.chunks_exact(pixels));
    for ((codes, bits), histograms) in groups.zip(histograms.chunks_exact_mut(share)) {
        rows.copy_from_slice(codes);
        apply(level, &mut rows, Tweak { bits, ..tweak });
        for row in &rows {
            for &code in row {
                let count = &mut table[usize::from(code) % MAX_GROUP_BINS];
                *count = count.wrapping_add(1);
            }
        }
        histograms.copy_from_slice(&table[..share]);
        table[..share].fill(0);
    }
}

#[inline(always)]
fn tweaked<S: Simd>(simd: S, row: &[u16; FACES], slot: usize, bits: u16) -> [u16; FACES] {
    let (lane_bits, mask) = (u16x16::from_fn(simd, |lane| 1 << lane), 1u16 << (slot % 16));
    let set = u16x16::load_array_ref(simd, row) | mask;
    (lane_bits & bits).simd_eq(0).select(set ^ mask, set).to_array()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_counting_one_code_at_a_time() {
        let (mut rng, bins, pixels, groups) = (seeded::rng(7, 0), 32, 9, 3);
        let mut row =
            || std::array::from_fn(|face| (face * bins) as u16 + rng.random_range(0..bins as u16));
        let codes: Vec<[u16; FACES]> = (0..groups * pixels).map(|_| row()).collect();
        let bits: Vec<u16> = codes.iter().map(|_| rng.random()).collect();
        for slot in 0..5 {
            let mut want = vec![0; groups * FACES * bins];
            for (index, row) in codes.iter().enumerate() {
                for (face, code) in row.iter().enumerate() {
                    let code = code & !(1 << slot) | (bits[index] >> face & 1) << slot;
                    want[index / pixels * FACES * bins + usize::from(code)] += 1;
                }
            }
            for level in supported_levels() {
                let mut got = vec![9; want.len()];
                count(level, &codes, Tweak { slot, bits: &bits }, pixels, &mut got);
                assert_eq!(got, want, "{level:?}");
            }
        }
    }
}
