//! Counting the codes of many faces with one bit of each replaced: the inner loop of DLBP training.
//!
//! Counting is slow and adding vectors is quick. So a few replacements of the same bit are counted at
//! once, as further bits of one code, and each one's histogram is then summed out of that.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u16x16, u16x32};

use super::overlap::BIN_GROUP;

/// Faces are handled in groups of this many, one to a lane.
pub const FACES: usize = 16;
/// The most bins that one face's joint histogram has.
const MAX_JOINT_BINS: usize = 1 << 10;
const MAX_GROUP_BINS: usize = FACES * MAX_JOINT_BINS;

/// Other values for one bit of every code.
#[derive(Debug, Clone, Copy)]
pub struct Tweaks<'a> {
    /// Which bit of the codes.
    pub slot: usize,
    /// For each tweak and row of codes, a bit for each lane. At most [`at_once`] tweaks.
    pub bits: &'a [&'a [u16]],
}

/// A table that any masked code can index needs no bounds checks, and stays in the nearest cache.
#[repr(align(64))]
struct Table([u16; MAX_GROUP_BINS]);

/// The bins, with padding, of a histogram of codes of up to 10 `bits`.
pub fn bins(bits: u32) -> usize {
    (1 << bits).max(2 * BIN_GROUP)
}

/// How many tweaks can be counted together into histograms of this many `bins`.
pub fn at_once(bins: usize) -> usize {
    (2 * MAX_JOINT_BINS / bins).ilog2().min(3) as usize
}

/// Adds `value` to the codes whose `bits` are set.
pub fn add(level: Level, codes: &mut [[u16; FACES]], bits: &[u16], value: u16) {
    dispatch!(level, simd => {
        for (row, &bits) in codes.iter_mut().zip(bits) {
            added(simd, u16x16::load_array_ref(simd, row), bits, value).store_array(row);
        }
    });
}

/// Counts the tweaked `codes`, which have `pixels` rows for each group. `histograms` has `bins` for
/// each tweak and then face. In them, the new bit comes above the others, which close up.
pub fn count(
    level: Level,
    codes: &[[u16; FACES]],
    tweaks: Tweaks,
    pixels: usize,
    bins: usize,
    histograms: &mut [u16],
) {
    dispatch!(level, simd => match tweaks.bits.len() {
        1 => count_together::<_, 1>(simd, codes, tweaks, pixels, bins / 2, histograms),
        2 => count_together::<_, 2>(simd, codes, tweaks, pixels, bins / 2, histograms),
        _ => count_together::<_, 3>(simd, codes, tweaks, pixels, bins / 2, histograms),
    });
}

#[inline(always)]
fn count_together<S: Simd, const TWEAKS: usize>(
    simd: S,
    codes: &[[u16; FACES]],
    Tweaks { slot, bits }: Tweaks,
    pixels: usize,
    half: usize,
    histograms: &mut [u16],
) {
    let (mut table, mut rows) = (Table([0; MAX_GROUP_BINS]), vec![[0; FACES]; pixels]);
    let (joint, below) = (half << TWEAKS, (1u16 << slot) - 1);
    let starts = u16x16::from_fn(simd, |face| (face * joint) as u16);
    let faces = codes.len() / pixels * FACES;
    for (group, codes) in codes.chunks_exact(pixels).enumerate() {
        let bits: [_; TWEAKS] = std::array::from_fn(|at| &bits[at][group * pixels..][..pixels]);
        for (pixel, (row, codes)) in rows.iter_mut().zip(codes).enumerate() {
            let codes = u16x16::load_array_ref(simd, codes);
            let mut bins = starts + (codes & below) + ((codes >> 1) & !below);
            for (tweak, bits) in bits.iter().enumerate() {
                bins = added(simd, bins, bits[pixel], (half << tweak) as u16);
            }
            bins.store_array(row);
        }
        for row in &rows {
            for &bin in row {
                let count = &mut table.0[usize::from(bin) % MAX_GROUP_BINS];
                *count = count.wrapping_add(1);
            }
        }
        for (face, joint) in (group * FACES..).zip(table.0.chunks_exact_mut(joint).take(FACES)) {
            for first in (0..half).step_by(BIN_GROUP) {
                let sums = take_sums::<S, TWEAKS>(simd, &mut joint[first..], half);
                for (tweak, both) in sums.into_iter().enumerate() {
                    for (bit, sum) in both.into_iter().enumerate() {
                        let start = (2 * (tweak * faces + face) + bit) * half + first;
                        sum.store_slice(&mut histograms[start..][..BIN_GROUP]);
                    }
                }
            }
        }
    }
}

/// The first bins of each `half` of a `joint` histogram, summed by tweak and by the value of its bit.
/// They are left at 0.
#[inline(always)]
fn take_sums<S: Simd, const TWEAKS: usize>(
    simd: S,
    joint: &mut [u16],
    half: usize,
) -> [[u16x32<S>; 2]; TWEAKS] {
    let mut sums = [[u16x32::splat(simd, 0); 2]; TWEAKS];
    for new_bits in 0..1 << TWEAKS {
        let counts = &mut joint[new_bits * half..][..BIN_GROUP];
        for (tweak, both) in sums.iter_mut().enumerate() {
            both[new_bits >> tweak & 1] += u16x32::from_slice(simd, counts);
        }
        counts.fill(0);
    }
    sums
}

#[inline(always)]
fn added<S: Simd>(simd: S, codes: u16x16<S>, bits: u16, value: u16) -> u16x16<S> {
    (u16x16::from_fn(simd, |lane| 1 << lane) & bits).simd_eq(0).select(codes, codes + value)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_counting_one_code_at_a_time() {
        let (mut rng, pixels, groups) = (seeded::rng(7, 0), 9, 3);
        for (width, slot) in (1..=10).flat_map(|width| (0..width).map(move |slot| (width, slot))) {
            let mut plane = || Vec::from_iter((0..groups * pixels).map(|_| rng.random::<u16>()));
            let planes = Vec::from_iter((0..width + 3).map(|_| plane()));
            let (bins, new) =
                (bins(width as u32), Vec::from_iter(planes[width..].iter().map(Vec::as_slice)));
            for bits in (1..=at_once(bins)).map(|tweaks| &new[..tweaks]) {
                let mut want = vec![0; bits.len() * groups * FACES * bins];
                for (index, histogram) in want.chunks_mut(bins).enumerate() {
                    let (tweak, group) = (index / FACES / groups, index / FACES % groups);
                    for row in group * pixels..(group + 1) * pixels {
                        let bit = |plane: &[u16]| usize::from(plane[row] >> (index % FACES) & 1);
                        let others = (0..width).rev().filter(|&other| other != slot);
                        let code = others.fold(0, |code, other| 2 * code + bit(&planes[other]));
                        histogram[code + bit(bits[tweak]) * bins / 2] += 1;
                    }
                }
                for level in supported_levels() {
                    let (mut codes, mut got) =
                        (vec![[0; FACES]; groups * pixels], vec![9; want.len()]);
                    (0..width).for_each(|bit| add(level, &mut codes, &planes[bit], 1 << bit));
                    count(level, &codes, Tweaks { slot, bits }, pixels, bins, &mut got);
                    assert_eq!(got, want, "{level:?}, slot {slot} of {width}");
                }
            }
        }
    }
}
