//! From the outcomes of trials to rates, with intervals.

use std::collections::HashSet;

use rand::RngExt;
use rayon::prelude::*;
use serde::Serialize;

use super::trial::{Outcome, Trial};
use crate::seeded;

/// DIR, the detection and identification rate, is measured where this share of strangers is named.
pub const STRANGER_RATE: f64 = 0.01;
const STEPS_A_DECADE: usize = 8;
const DECADES: usize = 4;
const RESAMPLES: u64 = 1_000;

/// The false accept rates at which the ROC is measured: 0.01% to 100%, evenly on a log scale.
pub fn false_accept_rates() -> impl Iterator<Item = f64> {
    let exponent = |step| step as f64 / STEPS_A_DECADE as f64 - DECADES as f64;
    (0..=DECADES * STEPS_A_DECADE).map(move |step| 10f64.powf(exponent(step)))
}

/// For each of [`false_accept_rates`], the distance below which no more than that share lies.
pub fn verification_lines(mut impostors: Vec<f32>) -> Vec<f32> {
    impostors.sort_unstable_by(f32::total_cmp);
    let line = |rate| impostors.get(allowed(rate, impostors.len())).copied();
    false_accept_rates().map(|rate| line(rate).unwrap_or(f32::INFINITY)).collect()
}

/// How many `of` make up no more than `rate`, whichever way the product rounds.
fn allowed(rate: f64, of: usize) -> usize {
    (rate * of as f64 + 1e-6) as usize
}

#[derive(Debug, Clone, Copy)]
pub enum Measure {
    /// The right person is among the nearest so many.
    Rank(usize),
    /// The right person is nearest, and nearer than all but [`STRANGER_RATE`] of strangers come.
    Dir,
    /// The right person is accepted at this one of [`false_accept_rates`].
    Verified(usize),
    NamedRightly,
    NamedWrongly,
}

impl Measure {
    pub const VERIFIED_AT_1_IN_100: Self = Self::Verified((DECADES - 2) * STEPS_A_DECADE);
    pub const VERIFIED_AT_1_IN_1000: Self = Self::Verified((DECADES - 3) * STEPS_A_DECADE);
}

/// A share from 0 to 1, or a difference of two, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// One method's outcomes on one set of probes.
pub struct Tally<'a> {
    trials: Vec<Counted<'a>>,
    /// Everyone who is sought, ascending.
    people: Vec<u32>,
}

struct Counted<'a> {
    probes: Vec<&'a Outcome>,
    /// Nearest first.
    strangers: Vec<&'a Outcome>,
    verification_lines: &'a [f32],
}

impl<'a> Tally<'a> {
    /// Where a trial has no strangers, each probe also stands in for one, as if its own person were
    /// not enrolled.
    pub fn new(trials: &'a [Trial], in_set: impl Fn(usize) -> bool) -> Self {
        let count = |trial: &'a Trial| {
            let probes = Vec::from_iter(trial.probes.iter().filter(|probe| in_set(probe.photo)));
            let mut strangers = Vec::from_iter(&trial.strangers);
            if strangers.is_empty() {
                strangers = probes.clone();
            }
            strangers.sort_by(|a, b| a.rival_distance.total_cmp(&b.rival_distance));
            Counted { probes, strangers, verification_lines: &trial.verification_lines }
        };
        let trials: Vec<_> = trials.iter().map(count).collect();
        let sought = trials.iter().flat_map(|trial| trial.probes.iter().chain(&trial.strangers));
        let mut people: Vec<_> = sought.map(|outcome| outcome.person).collect();
        people.sort_unstable();
        people.dedup();
        Self { trials, people }
    }

    /// How many different photos are probes.
    pub fn photos(&self) -> usize {
        let probes = self.trials.iter().flat_map(|trial| &trial.probes);
        probes.map(|probe| probe.photo).collect::<HashSet<_>>().len()
    }

    /// 0 without probes.
    pub fn rate(&self, measure: Measure) -> f64 {
        self.weighted_rate(measure, |_| 1).unwrap_or_default()
    }

    /// One person's photos succeed or fail together, so it is people that are resampled. That says
    /// nothing where every probe succeeds, so the interval is never narrower than Wilson's.
    pub fn estimate(&self, measure: Measure, seed: u64) -> Estimate {
        let value = self.rate(measure);
        let [low, high] =
            self.resample(seed, |weights| self.weighted_rate(measure, |person| weights[person]));
        let [least, most] = wilson(value, self.photos());
        Estimate { value, low: low.min(least), high: high.max(most) }
    }

    /// How far this method leads `other`, both being measured on the same resampled people.
    pub fn lead_over(&self, other: &Self, measure: Measure, seed: u64) -> Estimate {
        let [low, high] = self.resample(seed, |weights| {
            let rate = |tally: &Self| tally.weighted_rate(measure, |person| weights[person]);
            Some(rate(self)? - rate(other)?)
        });
        Estimate { value: self.rate(measure) - other.rate(measure), low, high }
    }

    /// The middle 95% of `statistic`, which is told how often each person was drawn.
    fn resample(&self, seed: u64, statistic: impl Fn(&[usize]) -> Option<f64> + Sync) -> [f64; 2] {
        let draw = |stream| {
            let mut rng = seeded::rng(seed, stream);
            let mut weights = vec![0; *self.people.last()? as usize + 1];
            for _ in &self.people {
                let drawn = self.people[rng.random_range(0..self.people.len() as u32) as usize];
                weights[drawn as usize] += 1;
            }
            statistic(&weights)
        };
        let mut values: Vec<f64> = (0..RESAMPLES).into_par_iter().filter_map(draw).collect();
        values.sort_unstable_by(f64::total_cmp);
        let at = |share| values.get((share * values.len() as f64) as usize).copied();
        [at(0.025).unwrap_or(0.0), at(0.975).unwrap_or(1.0)]
    }

    /// Pooled over the trials, each with thresholds of its own. `None` without probes.
    fn weighted_rate(&self, measure: Measure, of_person: impl Fn(usize) -> usize) -> Option<f64> {
        let weight = |outcome: &Outcome| of_person(outcome.person as usize);
        let (mut hits, mut all) = (0, 0);
        for trial in &self.trials {
            let line = match measure {
                Measure::Dir => stranger_line(&trial.strangers, weight),
                Measure::Verified(step) => trial.verification_lines[step],
                _ => f32::INFINITY,
            };
            for probe in &trial.probes {
                let hit = match measure {
                    Measure::Rank(most) => probe.rank.is_some_and(|rank| rank <= most),
                    Measure::Dir => probe.rank == Some(1) && probe.own_distance < line,
                    Measure::Verified(_) => probe.own_distance < line,
                    Measure::NamedRightly => probe.named == Some(probe.person),
                    Measure::NamedWrongly => probe.named.is_some_and(|named| named != probe.person),
                };
                hits += usize::from(hit) * weight(probe);
                all += weight(probe);
            }
        }
        (all > 0).then(|| hits as f64 / all as f64)
    }
}

/// The distance of the first stranger who is one too many.
fn stranger_line(strangers: &[&Outcome], weight: impl Fn(&Outcome) -> usize) -> f32 {
    let room = allowed(STRANGER_RATE, strangers.iter().map(|stranger| weight(stranger)).sum());
    let mut passed = 0;
    let excess = strangers.iter().find(|stranger| {
        passed += weight(stranger);
        passed > room
    });
    excess.map_or(f32::INFINITY, |stranger| stranger.rival_distance)
}

/// Wilson's 95% score interval.
fn wilson(share: f64, samples: usize) -> [f64; 2] {
    let spread = 1.96f64.powi(2) / samples.max(1) as f64;
    let reach = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt();
    [-reach, reach].map(|reach| ((share + spread / 2.0 + reach) / (1.0 + spread)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(photo: usize, rank: Option<usize>, own: f32, rival: f32) -> Outcome {
        let person = photo as u32;
        Outcome {
            photo,
            person,
            rank,
            own_distance: own,
            rival: None,
            rival_distance: rival,
            named: None,
        }
    }

    /// 100 probes of as many people, of which the first `right` are ranked first.
    fn trial(right: usize) -> [Trial; 1] {
        let probe = |photo| outcome(photo, Some(1 + usize::from(photo >= right)), 1.0, 2.0);
        [Trial { probes: (0..100).map(probe).collect(), ..Trial::default() }]
    }

    #[test]
    fn rates_match_a_case_counted_by_hand() {
        let trials = [Trial {
            probes: vec![
                outcome(0, Some(1), 11.5, 20.0),
                // Level with the third of 200 strangers, who is one too many.
                outcome(1, Some(1), 12.0, 20.0),
                outcome(2, Some(3), 5.0, 4.0),
                outcome(3, None, f32::INFINITY, f32::INFINITY),
            ],
            strangers: (10..210).map(|n| outcome(n, None, f32::INFINITY, n as f32)).collect(),
            verification_lines: verification_lines((0..1000).map(|n| n as f32 + 1.75).collect()),
            ..Trial::default()
        }];
        let tally = Tally::new(&trials, |_| true);
        let ranks = [1, 2, 3, 100].map(|rank| tally.rate(Measure::Rank(rank)));
        assert_eq!(ranks, [0.5, 0.5, 0.75, 0.75]);
        assert_eq!(tally.rate(Measure::Dir), 0.25);
        assert_eq!(tally.rate(Measure::VERIFIED_AT_1_IN_100), 0.5);
        assert_eq!(tally.rate(Measure::VERIFIED_AT_1_IN_1000), 0.0);
        assert_eq!(Tally::new(&trials, |photo| photo < 2).rate(Measure::Rank(1)), 1.0);
    }

    #[test]
    fn without_strangers_the_nearest_wrong_person_sets_the_line() {
        let probes = vec![outcome(0, Some(1), 1.0, 3.0), outcome(1, Some(1), 4.0, 5.0)];
        let trials = [Trial { probes, ..Trial::default() }];
        assert_eq!(Tally::new(&trials, |_| true).rate(Measure::Dir), 0.5);
    }

    #[test]
    fn intervals_match_the_binomial_and_stay_open_at_a_perfect_score() {
        let estimate = |right| Tally::new(&trial(right), |_| true).estimate(Measure::Rank(1), 0);
        let Estimate { low, high, .. } = estimate(50);
        assert!((low - 0.40).abs() < 0.015 && (high - 0.60).abs() < 0.015, "{low} to {high}");
        assert!((estimate(100).low - 0.963).abs() < 0.001);
    }

    #[test]
    fn photos_of_few_people_widen_the_interval() {
        let mut trials = trial(50);
        trials[0].probes.iter_mut().for_each(|probe| probe.person /= 10);
        assert!(Tally::new(&trials, |_| true).estimate(Measure::Rank(1), 0).low <= 0.3);
    }

    #[test]
    fn pairing_shows_a_lead_that_the_two_intervals_hide() {
        let (better, worse) = (trial(58), trial(50));
        let (better, worse) = (Tally::new(&better, |_| true), Tally::new(&worse, |_| true));
        let measure = Measure::Rank(1);
        assert!(better.estimate(measure, 0).low < worse.estimate(measure, 0).high);
        let lead = better.lead_over(&worse, measure, 0);
        assert!((lead.value - 0.08).abs() < 1e-9 && lead.low > 0.0, "{lead:?}");
    }
}
