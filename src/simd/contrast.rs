//! The contrast equalisation that ends Tan and Triggs's light normalisation.

use fearless_simd::{Level, Simd, dispatch, f32x16, i32x16, prelude::*};

const LANES: usize = 16;
const ALPHA: f32 = 0.1;
const TAU: f32 = 10.0;
/// `TAU` to the power `ALPHA`.
const TAU_POWERED: f32 = 1.258_925_4;
/// Smaller differences are rounding noise, which a flat picture must not have stretched into texture.
const NOISE: f32 = 1e-5;

/// How −τ…τ is mapped onto 1…255.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Steps {
    Even,
    /// By the signed square root, which gives faint detail more steps.
    FineNearZero,
}

/// Divides by two robust means of the magnitudes, squashes with `tanh`, and rounds to `steps`.
pub fn equalise(level: Level, values: &[f32], steps: Steps) -> Vec<u8> {
    match steps {
        Steps::Even => dispatch!(level, simd => equalise_with(simd, values, |x| x)),
        Steps::FineNearZero => {
            dispatch!(level, simd => equalise_with(simd, values, |x| x.abs().sqrt().copysign(x)))
        }
    }
}

#[inline(always)]
fn equalise_with<S: Simd>(simd: S, values: &[f32], curve: impl Fn(f32) -> f32) -> Vec<u8> {
    let mut powers = values.to_vec();
    powers.resize(values.len().next_multiple_of(LANES), 0.0);
    for chunk in powers.as_chunks_mut::<LANES>().0 {
        tenth_root(f32x16::load_array_ref(simd, chunk).abs().max(NOISE)).store_array(chunk);
    }
    powers[values.len()..].fill(0.0);
    // Dividing x by m^(1/α) divides |x|^α by m, so the second mean needs no new powers.
    let first = capped_sum(simd, &powers, f32::INFINITY) / values.len() as f32;
    let second = capped_sum(simd, &powers, TAU_POWERED * first) / values.len() as f32;
    let squared = second * second;
    let fourth = squared * squared;
    let gain = 1.0 / (fourth * fourth * squared * TAU);

    let mut bytes = vec![0; values.len()];
    for (byte, &value) in bytes.iter_mut().zip(values) {
        let value = if value.abs() < NOISE { 0.0 } else { value };
        // Adding 2²³ leaves the rounded integer in the low bits, which vectorises; a cast does not.
        *byte = (127.0 * curve(tanh(value * gain)) + (128.0 + 8_388_608.0)).to_bits() as u8;
    }
    bytes
}

#[inline(always)]
fn capped_sum<S: Simd>(simd: S, values: &[f32], cap: f32) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for chunk in values.as_chunks::<LANES>().0 {
        sum += f32x16::load_array_ref(simd, chunk).min(cap);
    }
    sum.as_slice().iter().sum()
}

/// `x^ALPHA` for positive x: a guess from scaling the float's bits, then Halley's method.
#[inline(always)]
fn tenth_root<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    const BITS_OF_ONE: f32 = 1_064_866_805.0;
    let bits: f32x16<S> = x.bitcast::<i32x16<S>>().to_float();
    let mut root: f32x16<S> =
        (bits * ALPHA + BITS_OF_ONE * (1.0 - ALPHA)).to_int::<i32x16<S>>().bitcast();
    for _ in 0..2 {
        let squared = root * root;
        let fourth = squared * squared;
        let tenth = fourth * fourth * squared;
        root *= (tenth * 9.0 + x * 11.0) / (tenth * 11.0 + x * 9.0);
    }
    root
}

/// A Padé approximation, good to a fifth of one output step.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-3.6, 3.6);
    let squared = x * x;
    x * (945.0 + squared * (105.0 + squared)) / (945.0 + squared * (420.0 + squared * 15.0))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    fn oracle(values: &[f32]) -> Vec<f64> {
        let mut values: Vec<f64> = values.iter().copied().map(f64::from).collect();
        for cap in [f64::INFINITY, 10.0] {
            let total: f64 = values.iter().map(|value| value.abs().min(cap).powf(0.1)).sum();
            let scale = (total / values.len() as f64).powf(10.0);
            values.iter_mut().for_each(|value| *value /= scale);
        }
        values.iter().map(|value| (value / 10.0).tanh()).collect()
    }

    #[test]
    fn every_level_matches_the_published_formula() {
        let mut rng = seeded::rng(2, 0);
        for len in (1..40).chain([112 * 112]) {
            let mut sample = || {
                let magnitude = 10f32.powf(rng.random_range(-4.0..1.0));
                if rng.random() { magnitude } else { -magnitude }
            };
            let values: Vec<f32> = (0..len).map(|_| sample()).collect();
            for steps in [Steps::Even, Steps::FineNearZero] {
                let first = equalise(Level::baseline(), &values, steps);
                for (&got, squashed) in first.iter().zip(oracle(&values)) {
                    let root = squashed.abs().sqrt().copysign(squashed);
                    let want = 128.0 + 127.0 * if steps == Steps::Even { squashed } else { root };
                    assert!(
                        (f64::from(got) - want).abs() < 0.75,
                        "{got} against {want}, length {len}"
                    );
                }
                for level in supported_levels() {
                    assert_eq!(equalise(level, &values, steps), first, "{level:?}");
                }
            }
        }
    }

    #[test]
    fn rounding_noise_stays_flat() {
        assert_eq!(equalise(Level::new(), &[0.0, 2e-7, -4e-7], Steps::FineNearZero), [128; 3]);
    }
}
