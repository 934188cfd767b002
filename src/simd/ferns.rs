//! A cascade of ferns, run on 64 neighbouring windows at once.
//!
//! A fern is a tree that asks the same four questions on every path. So neighbouring windows read
//! neighbouring bytes, and the answers index a table that fits in one register.

use fearless_simd::{Level, Simd, dispatch, i8x16, i8x64, i16x32, prelude::*, u8x64, u32x16};

/// Windows are read this many at a time, so the planes need this many spare bytes at their end.
pub const LANES: usize = 64;
pub const QUESTIONS: usize = 4;
pub const LEAVES: usize = 1 << QUESTIONS;
/// The ferns between one chance to reject a window and the next.
pub const FERNS_PER_STAGE: usize = 4;

/// Whether the byte at the first place exceeds that at the second by more than `threshold`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Question {
    pub places: [u32; 2],
    pub threshold: i8,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Fern {
    pub questions: [Question; QUESTIONS],
    /// What each set of answers adds to the score. The first answer is the lowest bit.
    pub leaves: [i8; LEAVES],
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Stage {
    pub ferns: [Fern; FERNS_PER_STAGE],
    /// A window whose score so far is below this is rejected.
    pub floor: i16,
}

impl Question {
    pub fn answer(self, window: &[i8]) -> bool {
        let [a, b] = self.places.map(|place| window[place as usize]);
        a.saturating_sub(b) > self.threshold
    }
}

impl Fern {
    pub fn leaf(&self, window: &[i8]) -> usize {
        let answers = self.questions.iter().map(|question| usize::from(question.answer(window)));
        answers.rfold(0, |leaf, answer| 2 * leaf + answer)
    }
}

/// The score of one window, unless a stage rejects it. A stage's votes are summed in a byte.
pub fn score(stages: &[Stage], window: &[i8]) -> Option<i16> {
    stages.iter().try_fold(0, |score: i16, stage| {
        let votes = stage.ferns.iter().map(|fern| fern.leaves[fern.leaf(window)]);
        let score = score.saturating_add(votes.fold(0, i8::saturating_add).into());
        (score >= stage.floor).then_some(score)
    })
}

/// The start and the [`score`] of each window that passes, of those that start at `0..windows`.
/// `offsets` says how far from a window's start each of its places lies.
pub fn scan(
    level: Level,
    stages: &[Stage],
    offsets: &[u32],
    planes: &[i8],
    windows: usize,
) -> Vec<(usize, i16)> {
    dispatch!(level, simd => scan_blocks(simd, stages, offsets, planes, windows))
}

/// A fern with where in the planes it reads. It fills one cache line, so that a whole cascade
/// stays in the nearest cache.
#[repr(align(64))]
struct Bound {
    offsets: [[u32; 2]; QUESTIONS],
    /// Each one four times over, as a word is quicker to spread across a register than a byte.
    thresholds: [u32; QUESTIONS],
    leaves: [i8; LEAVES],
}

#[inline(never)]
fn bind(stage: &Stage, offsets: &[u32], bound: &mut Vec<Bound>) {
    bound.extend(stage.ferns.iter().map(|Fern { questions, leaves }| Bound {
        offsets: questions.map(|question| question.places.map(|place| offsets[place as usize])),
        thresholds: questions.map(|question| u32::from_ne_bytes([question.threshold as u8; 4])),
        leaves: *leaves,
    }));
}

#[inline(always)]
fn scan_blocks<S: Simd>(
    simd: S,
    stages: &[Stage],
    offsets: &[u32],
    planes: &[i8],
    windows: usize,
) -> Vec<(usize, i16)> {
    let mut bound = Vec::with_capacity(stages.len() * FERNS_PER_STAGE);
    let mut passed = Vec::new();
    'blocks: for block in 0..windows.div_ceil(LANES) {
        let bytes = &planes[block * LANES..];
        assert!(bytes.len() >= LANES, "the planes have their spare bytes");
        let mut alive = u64::MAX >> ((block + 1) * LANES).saturating_sub(windows);
        let (mut low, mut high) = (i16x32::splat(simd, 0), i16x32::splat(simd, 0));
        for (first, stage) in (0..).step_by(FERNS_PER_STAGE).zip(stages) {
            // In a small picture most stages are never reached.
            if first == bound.len() {
                bind(stage, offsets, &mut bound);
            }
            let mut sum = i8x64::splat(simd, 0);
            for fern in &bound[first..][..FERNS_PER_STAGE] {
                sum = sum.saturating_add(votes(simd, fern, bytes));
            }
            let sum = sum.widen();
            (low, high) = (low.saturating_add(sum.0), high.saturating_add(sum.1));
            alive &= low.simd_ge(stage.floor).to_bitmask()
                | high.simd_ge(stage.floor).to_bitmask() << 32;
            if alive == 0 {
                continue 'blocks;
            }
        }
        let scores = [low.to_array(), high.to_array()];
        while alive != 0 {
            let lane = alive.trailing_zeros() as usize;
            passed.push((block * LANES + lane, scores.as_flattened()[lane]));
            alive &= alive - 1;
        }
    }
    passed
}

#[inline(always)]
fn votes<S: Simd>(simd: S, fern: &Bound, bytes: &[i8]) -> i8x64<S> {
    let mut leaf = u8x64::splat(simd, 0);
    for (bit, (&[a, b], &threshold)) in fern.offsets.iter().zip(&fern.thresholds).enumerate() {
        let difference = read(simd, bytes, a).saturating_sub(read(simd, bytes, b));
        let threshold: i8x64<S> = u32x16::splat(simd, threshold).bitcast();
        let yes: u8x64<S> = difference.simd_gt(threshold).to_vector().bitcast();
        leaf |= yes & (1 << bit);
    }
    i8x64::block_splat(i8x16::load_array_ref(simd, &fern.leaves)).swizzle_dyn_within_blocks(leaf)
}

#[inline(always)]
fn read<S: Simd>(simd: S, bytes: &[i8], offset: u32) -> i8x64<S> {
    // Put this way, the check of the bounds is one comparison.
    assert!(offset as usize <= bytes.len() - LANES);
    i8x64::from_slice(simd, &bytes[offset as usize..offset as usize + LANES])
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_scoring_one_window_at_a_time() {
        let mut rng = seeded::rng(1, 0);
        let mut stages = [Stage { floor: -120, ..Stage::default() }; 5];
        for fern in stages.iter_mut().flat_map(|stage| &mut stage.ferns) {
            fern.leaves = rng.random();
            fern.questions = [(); QUESTIONS].map(|()| Question {
                places: [(); 2].map(|()| rng.random_range(0..100)),
                threshold: rng.random(),
            });
        }
        for windows in [0, 1, 63, 64, 65, 1_000] {
            let planes: Vec<i8> = (0..windows + 100 + LANES).map(|_| rng.random()).collect();
            let one = |start| Some((start, score(&stages, &planes[start + 1..])?));
            let plain: Vec<_> = (0..windows).filter_map(one).collect();
            assert!(windows < 1_000 || (1..windows).contains(&plain.len()));
            for level in supported_levels() {
                assert_eq!(
                    scan(level, &stages, &Vec::from_iter(1..=100), &planes, windows),
                    plain,
                    "{level:?}, {windows}"
                );
            }
        }
    }
}
