//! Rows of 2-bit levels, and their dot products with a row of bytes.

use fearless_simd::{Level, Simd, dispatch, i16x32, prelude::*, u16x32};

const LANES: usize = 32;
/// Levels in one 16-bit word.
pub const PER_WORD: usize = 8;
/// Levels are packed this many at a time, so that one shift yields a vector of neighbours.
pub const GROUP: usize = LANES * PER_WORD;
/// Longer rows could overflow a 16-bit sum.
pub const MAX_LEN: usize = 10 * GROUP;

/// `levels` are from 0 to 3, and a multiple of [`GROUP`] in number.
pub fn pack(levels: &[u8]) -> Vec<u16> {
    let group = |group: &[u8; GROUP]| {
        let mut words = [0; LANES];
        for run in group.as_chunks::<LANES>().0.iter().rev() {
            words.iter_mut().zip(run).for_each(|(word, &level)| *word = *word << 2 | level as u16);
        }
        words
    };
    levels.as_chunks().0.iter().flat_map(group).collect()
}

pub fn unpack(words: &[u16]) -> Vec<u8> {
    let mut levels = Vec::with_capacity(words.len() * PER_WORD);
    for words in words.as_chunks::<LANES>().0 {
        for place in 0..PER_WORD {
            levels.extend(words.map(|word| (word >> (2 * place) & 3) as u8));
        }
    }
    levels
}

/// A row of bytes, prepared so that levels need no masking. A level is a shifted word less 4 times
/// the next shift of it, so each value is held less 4 times the one before. Products wrap, but their
/// sum comes out right because it fits. The top level is unsigned, so shifts are too.
pub struct Probe(Vec<Factors>);

#[repr(align(64))]
struct Factors([[i16; LANES]; PER_WORD]);

impl Probe {
    /// `values` are a multiple of [`GROUP`] in number, and not none.
    pub fn new(values: &[i8]) -> Self {
        let group = |group: &[i8; GROUP]| {
            let factor = |at: usize| {
                i16::from(group[at]) - 4 * at.checked_sub(LANES).map_or(0, |at| group[at].into())
            };
            let run = |place| std::array::from_fn(|lane| factor(place * LANES + lane));
            Factors(std::array::from_fn(run))
        };
        Self(values.as_chunks().0.iter().map(group).collect())
    }
}

/// The dot product of `probe` with each packed row of as many levels.
pub fn dots(level: Level, rows: &[u16], probe: &Probe) -> Vec<i32> {
    dispatch!(level, simd => multiply(simd, bytemuck::cast_slice(rows), probe))
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, rows: &[i16], probe: &Probe) -> Vec<i32> {
    /// Rows that share each load of the probe.
    const ABREAST: usize = 4;
    let rows = rows.as_chunks::<LANES>().0;
    let groups = probe.0.len();
    let count = rows.len() / groups;
    let mut dots = Vec::with_capacity(count + ABREAST);
    for first in (0..count).step_by(ABREAST) {
        let abreast: [&[[i16; LANES]]; ABREAST] =
            std::array::from_fn(|row| &rows[(first + row).min(count - 1) * groups..][..groups]);
        let mut sums = [i16x32::splat(simd, 0); ABREAST];
        for (index, group) in probe.0.iter().enumerate() {
            let mut words = sums;
            for (words, row) in words.iter_mut().zip(abreast) {
                *words = i16x32::load_array_ref(simd, &row[index]);
            }
            for factors in &group.0 {
                let factors = i16x32::load_array_ref(simd, factors);
                for (sum, words) in sums.iter_mut().zip(&mut words) {
                    *sum += *words * factors;
                    *words = (words.bitcast::<u16x32<S>>() >> 2).bitcast();
                }
            }
        }
        for sum in sums {
            dots.push(sum.pairwise_dot_product(i16x32::splat(simd, 1)).reduce_sum());
        }
    }
    dots.truncate(count);
    dots
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_plain_sums_even_at_the_extremes() {
        let mut rng = seeded::rng(8, 0);
        for len in [GROUP, 3 * GROUP, MAX_LEN] {
            let mut levels: Vec<u8> = (0..5 * len).map(|_| rng.random_range(0..4)).collect();
            levels[..len].fill(3);
            assert_eq!(unpack(&pack(&levels)), levels);
            let random = Vec::from_iter((0..len).map(|_| rng.random::<i8>()));
            for probe in [random, vec![-128; len], vec![127; len]] {
                let dot =
                    |row: &[u8]| (0..len).map(|i| i32::from(row[i]) * i32::from(probe[i])).sum();
                let want: Vec<i32> = levels.chunks(len).map(dot).collect();
                for level in supported_levels() {
                    assert_eq!(
                        dots(level, &pack(&levels), &Probe::new(&probe)),
                        want,
                        "{level:?}, {len}"
                    );
                }
            }
        }
    }
}
