//! The signs of 2-bit levels on their own, and how much they disagree with a probe.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u16x32, u64x8};

use super::{prefetch, two_bit};

/// The signs in a [`Line`].
pub const PER_LINE: usize = 2 * two_bit::GROUP;
pub const LINE_WORDS: usize = two_bit::GROUP / two_bit::PER_WORD;
/// Lines that are weighed together, giving one vector of sums.
const BLOCK: usize = 32;
/// How many blocks ahead a sift fetches. Runs are too short for the processor to do it well.
const AHEAD: usize = 6;

/// One bit of each level of two packed groups, filling a cache line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(align(64))]
pub struct Line(pub Words);

pub type Words = [u16; LINE_WORDS];

/// Turns two packed groups into their high bits, which are the signs, and their low bits; or back.
#[inline(always)]
pub fn exchange(a: &Words, b: &Words) -> [Words; 2] {
    const HIGH: u16 = 0xAAAA;
    let mut both = [[0; LINE_WORDS]; 2];
    for at in 0..LINE_WORDS {
        both[0][at] = a[at] & HIGH | (b[at] & HIGH) >> 1;
        both[1][at] = (a[at] & !HIGH) << 1 | b[at] & !HIGH;
    }
    both
}

impl Line {
    /// Sets the bit of each of the [`PER_LINE`] places that is `chosen`.
    pub fn of(chosen: impl Fn(usize) -> bool) -> Self {
        let levels: [u8; PER_LINE] = std::array::from_fn(|place| 2 * u8::from(chosen(place)));
        let words = two_bit::pack(&levels);
        let groups = words.as_chunks().0;
        Self(exchange(&groups[0], &groups[1])[0])
    }
}

/// A line's worth of a probe: each value's sign, and its size as a weight from 0 to 3.
pub struct Weights {
    signs: Line,
    ones: Line,
    twos: Line,
}

impl Weights {
    /// A value weighs its size in `step`s, rounded.
    pub fn new(values: &[i8; PER_LINE], step: f32) -> Self {
        let weights = values.map(|value| ((f32::from(value).abs() / step + 0.5) as u8).min(3));
        Self {
            signs: Line::of(|place| values[place] >= 0),
            ones: Line::of(|place| weights[place] & 1 != 0),
            twos: Line::of(|place| weights[place] & 2 != 0),
        }
    }
}

/// For each of `lines`, the weight of the signs that are not the probe's.
pub fn disagreements(level: Level, lines: &[&Line], probe: &Weights) -> Vec<u16> {
    let mut sums = Vec::with_capacity(lines.len() + BLOCK);
    dispatch!(level, simd => {
        for (index, block) in lines.chunks(BLOCK).enumerate() {
            let ahead = |at| lines.get((index + 1) * BLOCK + at).copied();
            let line = |at| *block.get(at).unwrap_or(&block[0]);
            sums.extend(weigh(simd, line, ahead, probe).to_array());
        }
    });
    sums.truncate(lines.len());
    sums
}

/// Gives `passes` the run, the place in it and the [`disagreements`] of each line that has no more
/// than `limit`.
pub fn sift(
    level: Level,
    runs: &[&[Line]],
    probe: &Weights,
    limit: u16,
    mut passes: impl FnMut(usize, usize, u16),
) {
    let blocks = runs.iter().enumerate().flat_map(|(run, lines)| {
        lines.chunks(BLOCK).enumerate().map(move |(index, block)| (run, index * BLOCK, block))
    });
    let mut later = blocks.clone().skip(AHEAD);
    dispatch!(level, simd => {
        for (run, first, block) in blocks {
            let ahead = later.next().map_or(block, |(.., block)| block);
            // Whole blocks are spared a check of each index.
            let sums = if block.len() == BLOCK && ahead.len() == BLOCK {
                weigh(simd, |at| &block[at], |at| Some(&ahead[at]), probe)
            } else {
                weigh(simd, |at| block.get(at).unwrap_or(&block[0]), |at| ahead.get(at), probe)
            };
            let mut lanes = sums.simd_le(limit).to_bitmask() & ((1 << block.len()) - 1);
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                passes(run, first + lane, sums[lane]);
                lanes &= lanes - 1;
            }
        }
    });
}

#[inline(always)]
fn load<S: Simd>(simd: S, line: &Line) -> u64x8<S> {
    u16x32::load_array_ref(simd, &line.0).bitcast()
}

/// The disagreements of a block of lines, while those `ahead` are fetched.
#[inline(always)]
fn weigh<'a, S: Simd>(
    simd: S,
    line: impl Fn(usize) -> &'a Line,
    ahead: impl Fn(usize) -> Option<&'a Line>,
    probe: &Weights,
) -> u16x32<S> {
    // Four lines' sums share the 64 bits of a lane.
    let mut fours = [u64x8::splat(simd, 0); BLOCK / 4];
    for (index, sums) in fours.iter_mut().enumerate() {
        for at in 4 * index..4 * index + 4 {
            ahead(at).into_iter().for_each(prefetch);
            let unlike = load(simd, line(at)) ^ load(simd, &probe.signs);
            let twos = (unlike & load(simd, &probe.twos)).count_ones();
            let sum = (unlike & load(simd, &probe.ones)).count_ones() + twos + twos;
            *sums += sum << (16 * (at % 4) as u32);
        }
    }
    for pairs in [4, 2, 1] {
        for pair in 0..pairs {
            let (even, odd) = fours[2 * pair].deinterleave(fours[2 * pair + 1]);
            fours[pair] = even + odd;
        }
    }
    fours[0].bitcast()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn exchanging_parts_the_signs_from_the_rest_and_undoes_itself() {
        let mut rng = seeded::rng(9, 0);
        let levels: Vec<u8> = (0..PER_LINE).map(|_| rng.random_range(0..4)).collect();
        let words = two_bit::pack(&levels);
        let groups = words.as_chunks().0;
        let [signs, rest] = exchange(&groups[0], &groups[1]);
        assert_eq!(Line(signs), Line::of(|place| levels[place] >= 2));
        assert_eq!(Line(rest), Line::of(|place| levels[place] % 2 == 1));
        assert_eq!(exchange(&signs, &rest), groups);
    }

    #[test]
    fn every_level_matches_weighing_one_sign_at_a_time() {
        let mut rng = seeded::rng(9, 1);
        let mut rows: Vec<[bool; PER_LINE]> = (0..75).map(|_| rng.random()).collect();
        rows[..4].fill([true; PER_LINE]);
        let lines = Vec::from_iter(rows.iter().map(|row| Line::of(|place| row[place])));
        let (runs, starts) = ([&lines[..5], &[], &lines[5..6], &lines[6..]], [0, 5, 5, 6]);
        for values in [rng.random(), [i8::MIN; PER_LINE]] {
            let plain = |row: &[bool; PER_LINE]| {
                let unlike = values.iter().zip(row).filter(|&(&value, &sign)| (value >= 0) != sign);
                unlike.map(|(value, _)| ((u16::from(value.unsigned_abs()) + 16) / 32).min(3)).sum()
            };
            let (want, probe) =
                (Vec::from_iter(rows.iter().map(plain)), Weights::new(&values, 32.0));
            for level in supported_levels() {
                assert_eq!(
                    disagreements(level, &Vec::from_iter(&lines), &probe),
                    want,
                    "{level:?}"
                );
                let mut got = Vec::new();
                let passes = |run: usize, at, sum| got.push((starts[run] + at, sum));
                sift(level, &runs, &probe, want[70], passes);
                let near = want.iter().copied().enumerate().filter(|&(_, sum)| sum <= want[70]);
                assert_eq!(got, Vec::from_iter(near), "{level:?}");
            }
        }
    }
}
