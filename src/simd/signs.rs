//! The signs of 2-bit levels on their own, and how much they disagree with a probe.

use std::borrow::Borrow;

use fearless_simd::{Level, Simd, dispatch, prelude::*, u16x32, u64x8};

use super::{prefetch, two_bit};

/// The signs in a [`Line`].
pub const PER_LINE: usize = 2 * two_bit::GROUP;
pub const LINE_WORDS: usize = two_bit::GROUP / two_bit::PER_WORD;
/// Lines whose sums are finished together, and fill one mask.
const BLOCK: usize = 64;
/// How many lines ahead are fetched. Runs are too short for the processor to do it well.
const AHEAD: usize = 128;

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

/// A line's worth of a probe. Each value's size is a weight from 0 to 3, held bit by bit.
pub struct Weights {
    ones: WeightBit,
    twos: WeightBit,
}

/// The places whose weight has one bit set, and their signs.
struct WeightBit {
    places: Line,
    signs: Line,
}

impl Weights {
    /// A value weighs its size in `step`s, rounded.
    pub fn new(values: &[i8; PER_LINE], step: f32) -> Self {
        let least = [0.5, 1.5, 2.5].map(|steps| (steps * step).ceil() as u8);
        let weight = |place: usize| -> u8 {
            least.iter().map(|&least| u8::from(values[place].unsigned_abs() >= least)).sum()
        };
        let bit = |bit: u8| WeightBit {
            places: Line::of(|place| weight(place) & bit != 0),
            signs: Line::of(|place| (weight(place) & bit != 0) & (values[place] >= 0)),
        };
        Self { ones: bit(1), twos: bit(2) }
    }
}

/// For each of `lines`, the weight of the signs that are not the probe's.
pub fn disagreements(level: Level, lines: &[&Line], probe: &Weights) -> Vec<u16> {
    let (runs, mut sums) = (Vec::from_iter(lines.chunks(1_024)), Vec::new());
    dispatch!(level, simd => {
        let mut partial = Vec::new();
        for run in 0..runs.len() {
            for block in weigh(simd, &runs[run..], probe, &mut partial) {
                let [low, high] = totals(block);
                sums.extend_from_slice([low.to_array(), high.to_array()].as_flattened());
            }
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
    dispatch!(level, simd => {
        let mut partial = Vec::new();
        for (run, lines) in runs.iter().enumerate() {
            // A whole run is weighed first, so that no guess about who passes can stall the reading.
            let blocks = weigh(simd, &runs[run..], probe, &mut partial);
            for (first, block) in (0..).step_by(BLOCK).zip(blocks) {
                let [low, high] = totals(block);
                let within = low.simd_le(limit).to_bitmask() | high.simd_le(limit).to_bitmask() << 32;
                let sums = [low.to_array(), high.to_array()];
                let mut lanes = within & u64::MAX >> (first + BLOCK).saturating_sub(lines.len());
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    passes(run, first + lane, sums.as_flattened()[lane]);
                    lanes &= lanes - 1;
                }
            }
        }
    });
}

/// The disagreements of a block of lines, each still in eight parts. Four lines share each vector.
type Partial<S> = [u64x8<S>; BLOCK / 4];

/// Weighs the first of `runs` into `partial`, while fetching ahead as far as the second. What the
/// last block has beyond the run's end is arbitrary.
#[inline(always)]
fn weigh<'a, S: Simd, L: Borrow<Line>>(
    simd: S,
    runs: &[&[L]],
    probe: &Weights,
    partial: &'a mut Vec<u64x8<S>>,
) -> &'a [Partial<S>] {
    let (blocks, (fours, rest)) = (runs[0].len().div_ceil(BLOCK), runs[0].as_chunks::<4>());
    partial.resize(partial.len().max(blocks * BLOCK / 4), u64x8::splat(simd, 0));
    let later = fours.get(AHEAD / 4..).unwrap_or_default();
    let next = runs.get(1).map_or(fours, |next| next.as_chunks().0);
    let mut done = 0;
    // The run itself comes last, so that there is always something to fetch.
    for ahead in [later, next, fours] {
        for ((four, ahead), sums) in fours[done..].iter().zip(ahead).zip(&mut partial[done..]) {
            ahead.iter().for_each(|line| prefetch(line.borrow()));
            *sums = weigh_four(simd, four, probe);
            done += 1;
        }
    }
    if !rest.is_empty() {
        partial[done] = weigh_four(simd, rest, probe);
    }
    &partial.as_chunks().0[..blocks]
}

/// Up to four lines' sums, in 16 bits each of every lane.
#[inline(always)]
fn weigh_four<S: Simd>(simd: S, lines: &[impl Borrow<Line>], probe: &Weights) -> u64x8<S> {
    let mut sums = u64x8::splat(simd, 0);
    for (at, line) in lines.iter().enumerate() {
        let line = load(simd, line.borrow());
        let twos = unlike(simd, line, &probe.twos);
        sums += (unlike(simd, line, &probe.ones) + twos + twos) << (16 * at as u32);
    }
    sums
}

#[inline(always)]
fn load<S: Simd>(simd: S, line: &Line) -> u64x8<S> {
    u16x32::load_array_ref(simd, &line.0).bitcast()
}

#[inline(always)]
fn unlike<S: Simd>(simd: S, line: u64x8<S>, bit: &WeightBit) -> u64x8<S> {
    ((line & load(simd, &bit.places)) ^ load(simd, &bit.signs)).count_ones()
}

/// Each line's disagreement, in the lines' order.
#[inline(always)]
fn totals<S: Simd>(block: &Partial<S>) -> [u16x32<S>; 2] {
    let quarters = block.as_chunks().0;
    let first = add_pairs(add_fours(&quarters[0]), add_fours(&quarters[1]));
    let second = add_pairs(add_fours(&quarters[2]), add_fours(&quarters[3]));
    [first.bitcast(), second.bitcast()]
}

/// The sums of every four neighbouring lanes.
#[inline(always)]
fn add_fours<S: Simd>(&[a, b, c, d]: &[u64x8<S>; 4]) -> u64x8<S> {
    add_pairs(add_pairs(a, b), add_pairs(c, d))
}

/// The sums of neighbouring lanes: those of `first`, then those of `second`.
#[inline(always)]
fn add_pairs<S: Simd>(first: u64x8<S>, second: u64x8<S>) -> u64x8<S> {
    let (even, odd) = first.deinterleave(second);
    even + odd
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
        let mut rows: Vec<[bool; PER_LINE]> = (0..1_299).map(|_| rng.random()).collect();
        rows[..4].fill([true; PER_LINE]);
        let lines = Vec::from_iter(rows.iter().map(|row| Line::of(|place| row[place])));
        let (runs, starts) =
            ([&lines[..5], &[], &lines[5..6], &lines[6..300], &lines[300..]], [0, 5, 5, 6, 300]);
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
