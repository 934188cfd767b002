//! Who in a large gallery is worth an exact score.
//!
//! The first line of everyone's sketch is weighed, as a code's first numbers are its most telling.
//! Each further line is weighed only for those who have done best so far. Every cut is a function of
//! the people in the order of their ids, and never parts equals, so the shortlist does not depend on
//! how the gallery came to be.

use super::Means;
use super::page::Part;
use crate::simd::signs::{self, Line, Weights};
use crate::simd::{Level, prefetch};

/// Up to this many faces, an exact scan takes about as long as making the probe did.
const EXACT_FACES: usize = 10_000;
/// The first cut leaves this many times the square root of the number of people. A falling share is
/// enough, because the line that a match must pass rises with their number.
const PER_ROOT: usize = 32;
/// Each later cut leaves one in this many.
const NARROWING: usize = 4;
/// No cut leaves fewer than this many times the people asked for,
const PER_WANTED: usize = 8;
/// who count as at least this many, so that asking for a few more changes no score.
const MIN_WANTED: usize = 20;
/// The step between weights, as a share of the probe's root mean square, that loses least.
const STEP: f32 = 0.65;
/// A cut is placed by a sample, of which this many pass.
const SAMPLE_PASSES: usize = 64;

/// Someone who has passed every cut so far.
struct Entrant {
    page: u32,
    index: u16,
    disagreement: u16,
}

/// At least `top` people, among whom the nearest to `probe` very nearly always is; or nothing, if
/// everyone may as well be scored.
pub fn shortlist<'a>(means: &'a Means, probe: &[i8], top: usize) -> Option<Vec<Part<'a>>> {
    let fewest = top.max(MIN_WANTED).saturating_mul(PER_WANTED);
    if means.faces <= EXACT_FACES || fewest >= means.people / 2 {
        return None;
    }
    let squares: i32 = probe.iter().map(|&value| i32::from(value).pow(2)).sum();
    let step = STEP * (squares.max(1) as f32 / probe.len() as f32).sqrt();
    let mut weights = probe.as_chunks().0.iter().map(|values| Weights::new(values, step));
    let (level, first) = (Level::new(), weights.next()?);

    let runs = Vec::from_iter(means.pages.iter().map(|page| page.sketches(0)));
    let mut count = (PER_ROOT * means.people.isqrt()).max(fewest * NARROWING.pow(2));
    let limit =
        cut(count, top, |stride| signs::disagreements(level, &every(stride, &runs), &first));
    let mut entrants = Vec::with_capacity(means.people.min(2 * count));
    signs::sift(level, &runs, &first, limit, |page, index, disagreement| {
        entrants.push(Entrant { page: page as u32, index: index as u16, disagreement });
    });

    let part =
        |one: &Entrant| Part { page: &means.pages[one.page as usize], index: one.index.into() };
    for (line, weights) in (1..).zip(weights) {
        let lines = Vec::from_iter(entrants.iter().map(|one| part(one).sketch_line(line)));
        for (one, more) in entrants.iter_mut().zip(signs::disagreements(level, &lines, &weights)) {
            one.disagreement += more;
        }
        count = (count / NARROWING).max(fewest);
        let sample = |stride| entrants.iter().step_by(stride).map(|one| one.disagreement).collect();
        let limit = cut(count, top, sample);
        entrants.retain(|one| one.disagreement <= limit);
    }
    Some(entrants.iter().map(part).inspect(|part| prefetch(part.person())).collect())
}

/// A limit that about `count` values are within, and no fewer than `top`. `sample` gives those that
/// are a stride apart.
fn cut(count: usize, top: usize, sample: impl FnOnce(usize) -> Vec<u16>) -> u16 {
    let stride = (count / SAMPLE_PASSES.max(top)).max(1);
    let (mut sample, rank) = (sample(stride), count / stride);
    if rank < sample.len() { *sample.select_nth_unstable(rank).1 } else { u16::MAX }
}

/// The lines that are `stride` apart, counting through the `runs`.
fn every<'a>(stride: usize, runs: &[&'a [Line]]) -> Vec<&'a Line> {
    let (mut lines, mut next) = (Vec::new(), 0);
    for run in runs {
        while let Some(line) = run.get(next) {
            lines.push(line);
            next += stride;
        }
        next -= run.len();
    }
    lines
}
