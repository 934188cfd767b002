//! The pairs of faces over which a cell's worth is measured, and that measure.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::dataset::people::group_by_person;
use crate::seeded;
use crate::simd::{Level, overlap};

/// Same-person pairs grow with the square of a person's photos, so past this many for each face
/// they are sampled.
const MAX_SAME_PAIRS_PER_FACE: usize = 16;

/// Indices of faces: of one person, and of two.
#[derive(Debug, Clone)]
pub struct Pairs {
    pub same: Vec<[u32; 2]>,
    pub different: Vec<[u32; 2]>,
}

impl Pairs {
    /// The same-person pairs, and `different` others drawn at random.
    ///
    /// # Panics
    /// If `people` are fewer than two.
    pub fn sample(people: &[u32], different: usize, seed: u64) -> Self {
        assert!(people.iter().any(|&person| person != people[0]), "pairs need two people");
        let mut rng = seeded::rng(seed, u64::MAX);
        let mut same = Vec::new();
        for mut faces in group_by_person(people) {
            faces.shuffle(&mut rng);
            for (position, &a) in faces.iter().enumerate() {
                let later = faces[position + 1..].iter().take(MAX_SAME_PAIRS_PER_FACE);
                same.extend(later.map(|&b| [a as u32, b as u32]));
            }
        }
        let draws =
            std::iter::repeat_with(|| [(); 2].map(|()| rng.random_range(0..people.len() as u32)));
        let mut different: Vec<_> = draws
            .filter(|&[a, b]| people[a as usize] != people[b as usize])
            .take(different)
            .collect();
        // In order, consecutive pairs share a histogram that is still in the cache.
        same.sort_unstable();
        different.sort_unstable();
        Self { same, different }
    }

    /// The thesis's criterion `J = (µw − µb)² / (σw² + σb²)` over the L1 distances of one cell's
    /// histograms, laid out as [`overlap::pair_moments`] takes them.
    ///
    /// A distance is linear in the overlap, so the overlaps give the same J.
    pub fn separation(&self, histograms: &[u16], bins: usize) -> f64 {
        let moments = |pairs| overlap::pair_moments(Level::new(), histograms, bins, pairs);
        self.separation_of(moments(&self.same), moments(&self.different))
    }

    /// J from each face's codes, ascending: the form that stays small however many bins there are.
    pub fn separation_of_codes(&self, codes: &[Vec<u16>]) -> f64 {
        let moments = |pairs: &[[u32; 2]]| {
            let overlaps =
                pairs.iter().map(|&[a, b]| shared(&codes[a as usize], &codes[b as usize]));
            overlaps.fold((0, 0), |(sum, squares), one| (sum + one, squares + one * one))
        };
        self.separation_of(moments(&self.same), moments(&self.different))
    }

    /// J from the sum and the sum of squares of the overlaps of each kind of pair. It is 0 where
    /// different people are the more alike.
    pub fn separation_of(&self, same: (u64, u64), different: (u64, u64)) -> f64 {
        /// The variance of rounding to whole counts; it keeps J finite when all pairs are alike.
        const MIN_VARIANCE: f64 = 1.0 / 12.0;
        let spread = |(sum, squares): (u64, u64), pairs: usize| {
            let mean = sum as f64 / pairs.max(1) as f64;
            (mean, squares as f64 / pairs.max(1) as f64 - mean * mean)
        };
        let (within, between) =
            (spread(same, self.same.len()), spread(different, self.different.len()));
        (within.0 - between.0).max(0.0).powi(2) / (within.1 + between.1).max(MIN_VARIANCE)
    }
}

/// How many codes two ascending lists have in common: the overlap of their histograms.
fn shared(a: &[u16], b: &[u16]) -> u64 {
    let (mut i, mut j, mut common) = (0, 0, 0);
    while let (Some(a), Some(b)) = (a.get(i), b.get(j)) {
        common += u64::from(a == b);
        i += usize::from(a <= b);
        j += usize::from(b <= a);
    }
    common
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "two people")]
    fn one_person_is_not_searched_for_a_different_pair() {
        Pairs::sample(&[7, 7, 7], 10, 0);
    }
}
