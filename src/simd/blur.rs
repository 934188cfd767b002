//! Separable Gaussian blur.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

const LANES: usize = 16;
/// Four vectors at a time hide the latency of their sums.
const BLOCK: usize = 4 * LANES;

/// One side of a Gaussian, centre first, cut at three sigma and summing to 1 over both sides.
fn half_kernel(sigma: f32) -> Vec<f32> {
    let reach = (3.0 * sigma).ceil() as usize;
    let spread = 2.0 * f64::from(sigma).powi(2);
    let taps: Vec<f64> = (0..=reach).map(|i| (-((i * i) as f64) / spread).exp()).collect();
    let total = 2.0 * taps.iter().sum::<f64>() - taps[0];
    taps.iter().map(|tap| (tap / total) as f32).collect()
}

/// Blurs an image whose rows are `width` long. Beyond the border it repeats the edge pixel.
pub fn gaussian(level: Level, image: &[f32], width: usize, sigma: f32) -> Vec<f32> {
    let taps = half_kernel(sigma);
    dispatch!(level, simd => blur(simd, image, width, &taps))
}

#[inline(always)]
fn blur<S: Simd>(simd: S, image: &[f32], width: usize, taps: &[f32]) -> Vec<f32> {
    let (height, reach) = (image.len() / width, taps.len() - 1);
    let stride = width + 2 * reach;
    let mut padded = Vec::with_capacity(stride * (height + 2 * reach) + BLOCK);
    for y in 0..height + 2 * reach {
        let row = &image[y.saturating_sub(reach).min(height - 1) * width..][..width];
        padded.extend(std::iter::repeat_n(row[0], reach));
        padded.extend_from_slice(row);
        padded.extend(std::iter::repeat_n(row[width - 1], reach));
    }
    // Both passes run over the rows laid end to end, so that no row has a tail of its own.
    let mut down = convolve(simd, &mut padded, stride * height, stride, taps);
    let across = convolve(simd, &mut down, stride * height - 2 * reach, 1, taps);
    let mut blurred = Vec::with_capacity(image.len());
    for y in 0..height {
        blurred.extend_from_slice(&across[y * stride..][..width]);
    }
    blurred
}

/// `len` outputs, each from inputs `step` apart, the first of them at its own index.
#[inline(always)]
fn convolve<S: Simd>(
    simd: S,
    input: &mut Vec<f32>,
    len: usize,
    step: usize,
    taps: &[f32],
) -> Vec<f32> {
    let (len, centre) = (len.next_multiple_of(BLOCK), (taps.len() - 1) * step);
    input.resize(len + 2 * centre, 0.0);
    let mut output = Vec::with_capacity(len + BLOCK + 2 * taps.len());
    for start in (centre..centre + len).step_by(BLOCK) {
        let block = |at: usize| input[at..][..BLOCK].as_chunks::<LANES>().0;
        let mut sums = [f32x16::splat(simd, 0.0); 4];
        for (sum, middle) in sums.iter_mut().zip(block(start)) {
            *sum = f32x16::load_array_ref(simd, middle) * taps[0];
        }
        for (i, &tap) in taps.iter().enumerate().skip(1) {
            let (before, after) = (block(start - i * step), block(start + i * step));
            for (k, sum) in sums.iter_mut().enumerate() {
                let pair = f32x16::load_array_ref(simd, &before[k])
                    + f32x16::load_array_ref(simd, &after[k]);
                *sum += pair * tap;
            }
        }
        for sum in sums {
            output.extend_from_slice(sum.as_slice());
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_a_plain_two_dimensional_blur() {
        let mut rng = seeded::rng(1, 0);
        for (width, height, sigma) in [(1, 1, 1.0), (3, 20, 2.0), (17, 5, 0.6), (70, 33, 2.0)] {
            let image: Vec<f32> = (0..width * height).map(|_| rng.random()).collect();
            let taps = half_kernel(sigma);
            let reach = taps.len() as i32 - 1;
            let oracle = |x: i32, y: i32| -> f32 {
                let shifts =
                    (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| (dx, dy)));
                let term = |(dx, dy): (i32, i32)| {
                    let at = (y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1);
                    image[at as usize]
                        * taps[dx.unsigned_abs() as usize]
                        * taps[dy.unsigned_abs() as usize]
                };
                shifts.map(term).sum()
            };
            let first = gaussian(Level::baseline(), &image, width as usize, sigma);
            assert_eq!(first.len(), image.len());
            for (i, got) in (0..).zip(&first) {
                assert!(
                    (got - oracle(i % width, i / width)).abs() < 1e-5,
                    "{width}x{height} at {i}"
                );
            }
            for level in supported_levels() {
                assert_eq!(gaussian(level, &image, width as usize, sigma), first, "{level:?}");
            }
        }
    }
}
