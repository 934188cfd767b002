//! A matrix of bytes times a vector of small whole numbers.

use fearless_simd::{Level, Simd, dispatch, i8x64, i16x32, i32x16, prelude::*};

const LANES: usize = 64;

/// The dot product of `input` with each row of `weights`. Sums wrap.
pub fn products(level: Level, weights: &[i8], input: &[i16]) -> Vec<i32> {
    dispatch!(level, simd => multiply(simd, weights, input))
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, weights: &[i8], input: &[i16]) -> Vec<i32> {
    let (blocks, rest) = input.as_chunks::<LANES>();
    let mut products = Vec::with_capacity(weights.len() / input.len());
    for row in weights.chunks_exact(input.len()) {
        let (row_blocks, row_rest) = row.as_chunks::<LANES>();
        let mut sums = i32x16::splat(simd, 0);
        for (weights, block) in row_blocks.iter().zip(blocks) {
            let (low, high) = i8x64::load_array_ref(simd, weights).widen();
            sums += low.pairwise_dot_product(i16x32::from_slice(simd, &block[..32]))
                + high.pairwise_dot_product(i16x32::from_slice(simd, &block[32..]));
        }
        let rest = row_rest.iter().zip(rest).map(|(&a, &b)| i32::from(a) * i32::from(b));
        products.push(rest.fold(sums.reduce_sum(), i32::wrapping_add));
    }
    products
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_plain_sums() {
        let mut rng = seeded::rng(1, 0);
        for len in [1, 63, 64, 65, 200] {
            let weights: Vec<i8> = (0..3 * len).map(|_| rng.random()).collect();
            let input: Vec<i16> = (0..len).map(|_| rng.random()).collect();
            let dot = |row: &[i8]| (0..len).map(|i| i32::from(row[i]) * i32::from(input[i])).sum();
            let plain: Vec<i32> = weights.chunks(len).map(dot).collect();
            for level in supported_levels() {
                assert_eq!(products(level, &weights, &input), plain, "{level:?}, {len}");
            }
        }
    }
}
