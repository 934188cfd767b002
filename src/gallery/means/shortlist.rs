//! Who in a large gallery is worth an exact score.
//!
//! The first line of everyone's sketch is weighed, as a code's first numbers are its most telling.
//! Each further line is weighed only for those who have done best so far. Every cut is a function of
//! the people in the order of their ids, and never parts equals, so the shortlist does not depend on
//! how the gallery came to be.

use super::Means;
use super::page::Part;
use crate::gallery::nearest::Wanted;
use crate::model::Code;
use crate::simd::signs::{self, Line, Weights};
use crate::simd::{Level, prefetch};

/// Up to this many faces, an exact scan takes about as long as making the probe did.
const EXACT_FACES: usize = 10_000;
/// The first cut leaves this many times the square root of the number of people. A falling share is
/// enough, because the line that a match must pass rises with their number.
const PER_ROOT: usize = 32;
/// Most of those are there for the runners-up. A match stands far enough out for this many to do.
const PER_ROOT_FOR_MATCH: usize = 6;
/// Each later cut leaves one in this many.
const NARROWING: usize = 4;
/// No cut leaves fewer than this many times the people asked for,
const PER_WANTED: usize = 8;
/// who count as at least this many, so that asking for a few more changes no score.
const MIN_WANTED: usize = 20;
/// The step between weights, as a share of the probe's root mean square, that loses least.
const STEP: f32 = 0.65;
/// A cut is placed by a sample, of which twice as many pass as people count as asked for, and this
/// many more.
const SAMPLE_PASSES: usize = 16;
/// The first lines of this many pages stay in the cache while each probe of a picture reads them.
const PAGES_AT_ONCE: usize = 6;

/// Someone who has passed every cut so far.
#[derive(Clone, Copy)]
struct Entrant {
    page: u32,
    index: u16,
    disagreement: u16,
}

/// One probe's way through the cuts.
struct Sieve {
    /// For each line.
    weights: Vec<Weights>,
    /// How much disagreement on the first line passes.
    limit: u16,
    entrants: Vec<Entrant>,
}

/// How many people the cuts leave.
#[derive(Clone, Copy)]
pub struct Cuts {
    first: usize,
    fewest: usize,
    sample_passes: usize,
}

impl Cuts {
    /// For codes of `len` numbers; none if everyone may as well be scored.
    pub fn new(means: &Means, wanted: Wanted, len: usize) -> Option<Self> {
        let (per_root, counted) = match wanted {
            Wanted::Nearest(top) => (PER_ROOT, top.max(MIN_WANTED)),
            Wanted::Match => (PER_ROOT_FOR_MATCH, 1),
        };
        let fewest = counted.saturating_mul(PER_WANTED);
        let is_worthwhile = means.faces > EXACT_FACES && fewest < means.people / 2;
        (is_worthwhile && len >= signs::PER_LINE).then(|| {
            let first = (per_root * means.people.isqrt()).max(fewest * NARROWING.pow(2));
            Self { first, fewest, sample_passes: SAMPLE_PASSES + 2 * counted }
        })
    }

    /// For each of `probes`, at least as many people as are wanted, among whom the nearest very
    /// nearly always is.
    pub fn shortlists<'a>(self, means: &'a Means, probes: &[&Code]) -> Vec<Vec<Part<'a>>> {
        let runs = Vec::from_iter(means.pages.iter().map(|page| page.sketches(0)));
        let mut sieves = Vec::from_iter(probes.iter().map(|probe| self.sieve(probe, &runs)));
        // A lone probe reads straight through, as each stop breaks off the fetching ahead.
        let at_once = if probes.len() == 1 { runs.len() } else { PAGES_AT_ONCE };
        for (first_page, runs) in (0..).step_by(at_once).zip(runs.chunks(at_once)) {
            for Sieve { weights, limit, entrants } in &mut sieves {
                signs::sift(Level::new(), runs, &weights[0], *limit, |run, index, disagreement| {
                    let page = first_page + run as u32;
                    entrants.push(Entrant { page, index: index as u16, disagreement });
                });
            }
        }
        sieves.into_iter().map(|sieve| self.narrow(means, sieve)).collect()
    }

    /// `runs` hold everyone's first line.
    fn sieve(self, probe: &Code, runs: &[&[Line]]) -> Sieve {
        let values = probe.values();
        let step = STEP * (probe.squares() / values.len() as f32).sqrt();
        let weights =
            Vec::from_iter(values.as_chunks().0.iter().map(|line| Weights::new(line, step)));
        let sample = |stride| signs::disagreements(Level::new(), &every(stride, runs), &weights[0]);
        let limit = cut(self.first, self.sample_passes, sample);
        Sieve { weights, limit, entrants: Vec::with_capacity(self.first * 3 / 2) }
    }

    /// Makes the cuts that follow the first.
    fn narrow<'a>(self, means: &'a Means, sieve: Sieve) -> Vec<Part<'a>> {
        let (mut entrants, mut count) = (sieve.entrants, self.first);
        let part =
            |one: &Entrant| Part { page: &means.pages[one.page as usize], index: one.index.into() };
        for (line, weights) in sieve.weights.iter().enumerate().skip(1) {
            let lines = Vec::from_iter(entrants.iter().map(|one| part(one).sketch_line(line)));
            let further = signs::disagreements(Level::new(), &lines, weights);
            entrants.iter_mut().zip(further).for_each(|(one, more)| one.disagreement += more);
            count = (count / NARROWING).max(self.fewest);
            let sample =
                |stride| entrants.iter().step_by(stride).map(|one| one.disagreement).collect();
            let limit = cut(count, self.sample_passes, sample);
            keep_within(limit, &mut entrants);
        }
        entrants.iter().map(part).inspect(|part| prefetch(part.person())).collect()
    }
}

/// As `retain` would, but with no branch, which would be guessed wrong for every fourth entrant.
fn keep_within(limit: u16, entrants: &mut Vec<Entrant>) {
    let mut kept = 0;
    for at in 0..entrants.len() {
        let one = entrants[at];
        entrants[kept] = one;
        kept += usize::from(one.disagreement <= limit);
    }
    entrants.truncate(kept);
}

/// A limit that about `count` values are within, and no fewer than `passes` of the sample.
/// `sample` gives the values that are a stride apart.
fn cut(count: usize, passes: usize, sample: impl FnOnce(usize) -> Vec<u16>) -> u16 {
    let stride = (count / passes).max(1);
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
