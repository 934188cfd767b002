//! Rows of 2-bit levels, and their dot products with a row of bytes.

use fearless_simd::{Level, Simd, dispatch, i16x32, prelude::*};

const LANES: usize = 32;
/// Levels in one 16-bit word.
pub const PER_WORD: usize = 8;
/// Levels are packed this many at a time, so that one shift and mask yields a vector of neighbours.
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

/// The dot product of `probe`, whose values fit a byte, with each packed row of as many levels.
pub fn dots(level: Level, rows: &[u16], probe: &[i16]) -> Vec<i32> {
    dispatch!(level, simd => multiply(simd, bytemuck::cast_slice(rows), probe))
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, rows: &[i16], probe: &[i16]) -> Vec<i32> {
    let (groups, words) = (probe.as_chunks::<GROUP>().0, probe.len() / PER_WORD);
    let mut dots = vec![0; rows.len() / words];
    for (dot, row) in dots.iter_mut().zip(rows.chunks_exact(words)) {
        let mut sums = [i16x32::splat(simd, 0); 2];
        for (words, group) in row.as_chunks::<LANES>().0.iter().zip(groups) {
            let words = i16x32::load_array_ref(simd, words);
            for (place, run) in group.as_chunks::<LANES>().0.iter().enumerate() {
                let levels = (words >> (2 * place as u32)) & 3;
                sums[place % 2] += levels * i16x32::load_array_ref(simd, run);
            }
        }
        *dot = (sums[0] + sums[1]).pairwise_dot_product(i16x32::splat(simd, 1)).reduce_sum();
    }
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
            let mut levels: Vec<u8> = (0..3 * len).map(|_| rng.random_range(0..4)).collect();
            levels[..len].fill(3);
            assert_eq!(unpack(&pack(&levels)), levels);
            let random = Vec::from_iter((0..len).map(|_| i16::from(rng.random::<i8>())));
            for probe in [random, vec![-128; len], vec![127; len]] {
                let dot = |row: &[u8]| (0..len).map(|i| i32::from(row[i] as i16 * probe[i])).sum();
                let want: Vec<i32> = levels.chunks(len).map(dot).collect();
                for level in supported_levels() {
                    assert_eq!(dots(level, &pack(&levels), &probe), want, "{level:?}, {len}");
                }
            }
        }
    }
}
