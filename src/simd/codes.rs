//! Binary pattern codes: each pixel compared with a few of its neighbours.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x16, u16x8, u16x32};

/// Pixels are read this many at a time, so a plane needs this many spare bytes at its end.
pub const SPARE: usize = 16;

/// A rectangle of a plane that has a border wide enough for every neighbour.
#[derive(Debug, Clone, Copy)]
pub struct Window<'a> {
    pub plane: &'a [u8],
    pub stride: usize,
    /// The index in `plane` of the top-left pixel.
    pub start: usize,
    pub width: usize,
    pub height: usize,
}

/// Replaces `codes` by the code of each pixel, row by row. Bit i is set where the pixel is darker
/// than the one `steps[i]` bytes away. There are at most 16 steps.
pub fn pattern_codes(level: Level, window: Window, steps: &[isize], codes: &mut Vec<u16>) {
    let len = window.width * window.height;
    codes.resize(len + SPARE, 0);
    dispatch!(level, simd => fill(simd, window, steps, codes));
    codes.truncate(len);
}

#[inline(always)]
fn fill<S: Simd>(simd: S, window: Window, steps: &[isize], codes: &mut [u16]) {
    let (low_steps, high_steps) = steps.split_at(steps.len().min(8));
    for y in 0..window.height {
        // Lanes past the row's end land on the next row, which then overwrites them.
        for x in (0..window.width).step_by(SPARE) {
            let at = window.start + y * window.stride + x;
            let low = code_byte(simd, window.plane, at, low_steps);
            let (first, second) = low.interleave(code_byte(simd, window.plane, at, high_steps));
            let out = &mut codes[y * window.width + x..][..SPARE];
            first.bitcast::<u16x8<S>>().store_slice(&mut out[..8]);
            second.bitcast::<u16x8<S>>().store_slice(&mut out[8..]);
        }
    }
}

#[inline(always)]
fn code_byte<S: Simd>(simd: S, plane: &[u8], at: usize, steps: &[isize]) -> u8x16<S> {
    let centre = u8x16::from_slice(simd, &plane[at..at + SPARE]);
    let mut code = u8x16::splat(simd, 0);
    for &step in steps.iter().rev() {
        let from = at.wrapping_add_signed(step);
        let neighbour = u8x16::from_slice(simd, &plane[from..from.wrapping_add(SPARE)]);
        code = code + code + neighbour.saturating_sub(centre).min(1);
    }
    code
}

/// For each of `pixels` (a plane and an index into it), adds 1 to `counts[i][lane]` if it is darker
/// than the one `steps[i] + lane` bytes away.
pub fn count_brighter<'a>(
    level: Level,
    mut pixels: impl ExactSizeIterator<Item = (&'a [u8], usize)> + Clone,
    steps: &[isize],
    counts: &mut [[u32; SPARE]],
) {
    /// As many as a byte can count.
    const BATCH: usize = u8::MAX as usize;
    /// Eight sums stay in registers.
    const STRIPS: usize = 8;
    dispatch!(level, simd => while pixels.len() > 0 {
        for (steps, counts) in steps.chunks(STRIPS).zip(counts.chunks_mut(STRIPS)) {
            let steps: [isize; STRIPS] = std::array::from_fn(|i| steps.get(i).copied().unwrap_or(0));
            let mut sums = [u8x16::splat(simd, 0); STRIPS];
            for (plane, at) in pixels.clone().take(BATCH) {
                let centre = u8x16::splat(simd, plane[at]);
                for (sum, step) in sums.iter_mut().zip(steps) {
                    let from = at.wrapping_add_signed(step);
                    let strip = u8x16::from_slice(simd, &plane[from..from.wrapping_add(SPARE)]);
                    *sum += strip.saturating_sub(centre).min(1);
                }
            }
            for (counts, sum) in counts.iter_mut().zip(sums) {
                counts.iter_mut().zip(sum.to_array()).for_each(|(all, new)| *all += u32::from(new));
            }
        }
        pixels.nth(BATCH - 1);
    });
}

/// A bit for each count that is not zero.
#[inline]
pub fn filled_bins(level: Level, counts: &[u16; 64]) -> u64 {
    dispatch!(level, simd => {
        let low = u16x32::from_slice(simd, &counts[..32]).simd_eq(0).to_bitmask();
        let high = u16x32::from_slice(simd, &counts[32..]).simd_eq(0).to_bitmask();
        !(low | high << 32)
    })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_finds_the_filled_bins() {
        let mut counts = [0; 64];
        (counts[0], counts[33], counts[63]) = (1, 256, u16::MAX);
        for level in supported_levels() {
            assert_eq!(filled_bins(level, &counts), 1 | 1 << 33 | 1 << 63, "{level:?}");
        }
    }

    #[test]
    fn every_level_counts_the_brighter_neighbours_past_what_a_byte_holds() {
        let mut rng = seeded::rng(3, 1);
        let plane: Vec<u8> = (0..1100).map(|_| rng.random_range(0..4u8) * 85).collect();
        for (len, strips) in [(1, 1), (255, 8), (256, 9), (1000, 15)] {
            let steps = Vec::from_iter((0..strips).map(|strip| 3 * strip - 20));
            let darker = |at: usize, step| plane[at] < plane[at.wrapping_add_signed(step)];
            let count = |step| (20..20 + len).filter(|&at| darker(at, step)).count() as u32;
            let strip = |step: &isize| std::array::from_fn(|lane| 1 + count(step + lane as isize));
            let want: Vec<[u32; SPARE]> = steps.iter().map(strip).collect();
            for level in supported_levels() {
                let mut counts = vec![[1; SPARE]; steps.len()];
                count_brighter(level, (20..20 + len).map(|at| (&*plane, at)), &steps, &mut counts);
                assert_eq!(counts, want, "{level:?}, {len} pixels");
            }
        }
    }

    #[test]
    fn every_level_matches_comparing_one_pixel_at_a_time() {
        let mut rng = seeded::rng(3, 0);
        for (width, bits) in (1..=40).zip((1..=16).cycle()) {
            let (height, stride) = (5, width + 6);
            // Few grey levels make ties common, and values past 127 catch a signed comparison.
            let plane: Vec<u8> =
                (0..stride * (height + 6) + SPARE).map(|_| rng.random_range(0..4u8) * 85).collect();
            let mut shift = || rng.random_range(-3..=3i32) as isize;
            let steps: Vec<isize> =
                (0..bits).map(|_| shift() * stride as isize + shift()).collect();
            let window = Window { plane: &plane, stride, start: 3 * stride + 3, width, height };
            let oracle = |i: usize| -> u16 {
                let at = window.start + i / width * stride + i % width;
                let darker = |step| u16::from(plane[at] < plane[at.wrapping_add_signed(step)]);
                steps.iter().enumerate().map(|(bit, &step)| darker(step) << bit).sum()
            };
            let want: Vec<u16> = (0..width * height).map(oracle).collect();
            for level in supported_levels() {
                let mut codes = vec![7; 3];
                pattern_codes(level, window, &steps, &mut codes);
                assert_eq!(codes, want, "{level:?}, width {width}, {bits} bits");
            }
        }
    }
}
