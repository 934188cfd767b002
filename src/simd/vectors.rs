//! One `f32` vector against many that lie end to end.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

const LANES: usize = 16;

/// The dot product of `probe`, which is not empty, with each of `rows`.
pub fn dots(level: Level, rows: &[f32], probe: &[f32]) -> Vec<f32> {
    dispatch!(level, simd => sum_rows::<_, false>(simd, rows, probe))
}

/// The squared distance from `probe`, which is not empty, to each of `rows`.
pub fn squared_distances(level: Level, rows: &[f32], probe: &[f32]) -> Vec<f32> {
    dispatch!(level, simd => sum_rows::<_, true>(simd, rows, probe))
}

#[inline(always)]
fn sum_rows<S: Simd, const DISTANCE: bool>(simd: S, rows: &[f32], probe: &[f32]) -> Vec<f32> {
    let (probe_groups, probe_tail) = probe.as_chunks::<LANES>();
    let mut totals = vec![0.0; rows.len() / probe.len()];
    for (total, row) in totals.iter_mut().zip(rows.chunks_exact(probe.len())) {
        let (groups, tail) = row.as_chunks::<LANES>();
        let mut sums = f32x16::splat(simd, 0.0);
        for (a, b) in groups.iter().zip(probe_groups) {
            let (a, b) = (f32x16::load_array_ref(simd, a), f32x16::load_array_ref(simd, b));
            sums += if DISTANCE { (a - b) * (a - b) } else { a * b };
        }
        *total = sums.reduce_sum();
        for (a, b) in tail.iter().zip(probe_tail) {
            *total += if DISTANCE { (a - b) * (a - b) } else { a * b };
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_gives_the_same_bits_and_matches_a_plain_sum_at_every_length() {
        type Kernel = fn(Level, &[f32], &[f32]) -> Vec<f32>;
        type Term = fn(f64, f64) -> f64;
        let kernels: [(Kernel, Term); 2] =
            [(dots, |a, b| a * b), (squared_distances, |a, b| (a - b).powi(2))];
        let mut rng = seeded::rng(6, 0);
        for len in (1..=67).chain([1_024, 12_545]) {
            let rows: Vec<f32> = (0..3 * len).map(|_| rng.random_range(-1.0..1.0)).collect();
            let probe = &rows[len..2 * len];
            for (kernel, term) in kernels {
                let got = kernel(Level::new(), &rows, probe);
                assert_eq!(got.len(), 3);
                for (&got, row) in got.iter().zip(rows.chunks(len)) {
                    let want: f64 =
                        row.iter().zip(probe).map(|(&a, &b)| term(a.into(), b.into())).sum();
                    assert!((f64::from(got) - want).abs() < 1e-6 * len as f64, "length {len}");
                }
                for level in supported_levels() {
                    assert_eq!(kernel(level, &rows, probe), got, "{level:?}, length {len}");
                }
            }
        }
    }
}
