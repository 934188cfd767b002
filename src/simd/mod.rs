//! The few hot kernels, each written once and compiled for every instruction set.
//!
//! A kernel takes the [`Level`] to run at: [`Level::new`] in the product, every level that the CPU
//! has in tests. Kernels use no fused multiply-add and sum in a fixed order, so every level gives
//! the same bits.

pub mod affine;
pub mod blur;
pub mod channels;
pub mod codes;
pub mod contrast;
pub mod ferns;
pub mod halve;
pub mod lattice;
pub mod orientations;
pub mod overlap;
pub mod scattered;
pub mod shrink;
pub mod signs;
pub mod steered;
pub mod tally;
pub mod two_bit;
pub mod vectors;

pub use fearless_simd::Level;

/// The whole number nearest to `value`, which is within the range of `i16`. A loop of these
/// vectorises; one of casts does not.
#[inline(always)]
pub fn whole(value: f32) -> i16 {
    // Adding 1.5 × 2²³ leaves the rounded number in the low bits.
    (value + 12_582_912.0).to_bits() as i16
}

/// Asks for the memory at `place` ahead of its use. Only x86 has a safe way to.
#[inline(always)]
pub fn prefetch<T>(place: &T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = Level::baseline().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(_sse2: Sse2, place: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(place)
            }
        );
        hint(sse2, std::ptr::from_ref(place).cast());
    }
    let _ = place;
}

/// Every level that this CPU can run, for comparing each with a plain oracle.
#[cfg(test)]
pub(crate) fn supported_levels() -> Vec<Level> {
    #[cfg(target_arch = "x86_64")]
    {
        use fearless_simd::Simd;
        let best = Level::new();
        let levels = [
            Some(Level::baseline()),
            best.as_sse4_2().map(Simd::level),
            best.as_avx2().map(Simd::level),
            best.as_avx512().map(Simd::level),
        ];
        levels.into_iter().flatten().collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    vec![Level::new()]
}
