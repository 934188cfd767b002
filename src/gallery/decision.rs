//! Whether the nearest person is named.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Gallery, Near, Owner, Wanted};
use crate::Result;
use crate::error::require_within;
use crate::model::calibration::Situation;
use crate::model::{Calibration, Probe, Recognizer, Score};
use crate::vision::Quality;

/// A smaller lead over a runner-up who also passes is a tie, in deviations.
const MIN_LEAD: f32 = 1.0;
/// So is a lead of less than this share of the nearest person's standing.
const MIN_LEAD_SHARE: f32 = 0.12;
/// What is left of the scores of a hopeless face, so that none reaches the default line.
const HOPELESS_SHARE: f32 = 0.45;
/// Below this quality, the face is blamed for any failure to name it.
const POOR: f32 = 0.55;

/// How strict a decision is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Policy {
    /// How many candidates are listed.
    pub top: usize,
    /// The least score that is a match.
    pub threshold: Score,
    /// The share of strangers, at most, that score 0.5 or more.
    pub stranger_rate: f32,
}

impl Default for Policy {
    fn default() -> Self {
        Self { top: 3, threshold: Score::LINE, stranger_rate: 0.01 }
    }
}

impl Policy {
    pub const MAX_TOP: usize = 1_000;

    pub fn check(&self) -> Result<()> {
        require_within("top", self.top, 1..=Self::MAX_TOP)?;
        require_within("threshold", self.threshold.0, 0.0..=1.0)?;
        require_within("stranger_rate", self.stranger_rate, 0.000_001..=0.5)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Candidate {
    pub person: Uuid,
    pub score: Score,
}

/// Why a face is not named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Nobody enrolled is alike enough.
    Stranger,
    /// Two people are about equally alike, or another face of the picture is more like this person.
    Ambiguous,
    /// The face is too poor to tell.
    PoorQuality,
    /// Nobody is enrolled.
    EmptyCollection,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub person: Result<Uuid, Reason>,
    /// Distinct people, best first.
    pub candidates: Vec<Candidate>,
}

/// Scores all of one probe's candidates against one line, so that scores keep the order of distances.
pub(super) struct Scorer<'a> {
    calibration: &'a Calibration,
    line: f32,
    /// How much of the line is there for the probe's poor quality.
    penalty: f32,
    share: f32,
}

impl<'a> Scorer<'a> {
    /// `nearest` is not empty, and its first is the best of `chances`.
    pub fn new(
        calibration: &'a Calibration,
        probe: &Probe,
        nearest: &[Near],
        chances: usize,
        stranger_rate: f32,
    ) -> Self {
        let runners_up = nearest[1..].iter().take(Situation::RUNNERS_UP);
        let situation = Situation {
            stranger_rate,
            chances,
            averaged: nearest[0].averaged,
            agreement: nearest[0].agreement,
            quality: &probe.quality,
            doubt: probe.template.doubt().midpoint(nearest[0].doubt),
            runners_up: &Vec::from_iter(runners_up.map(|near| calibration.standing(near.distance))),
        };
        let line = calibration.line(&situation);
        let clear = &Quality { score: 1.0, flaws: Vec::new() };
        let penalty =
            line - calibration.line(&Situation { quality: clear, doubt: 0.0, ..situation });
        let share = if probe.quality.is_hopeless() { HOPELESS_SHARE } else { 1.0 };
        Self { calibration, line, penalty, share }
    }

    /// How far `near` stands above the line.
    fn lead(&self, near: &Near) -> f32 {
        self.calibration.standing(near.distance) - self.line
    }

    pub fn candidate(&self, near: &Near) -> Candidate {
        let score = Score(self.share * Score::of_lead(self.lead(near)).0);
        Candidate { person: near.person, score }
    }
}

impl Gallery {
    /// A verdict on each of the faces of one picture. No two get one name.
    pub fn identify(
        &self,
        calibration: &Calibration,
        probes: &[Probe],
        policy: &Policy,
    ) -> Vec<Verdict> {
        let templates = Vec::from_iter(probes.iter().map(|probe| &probe.template));
        let wanted = Wanted::Nearest(policy.top.max(1 + Situation::RUNNERS_UP));
        let nearest = self.nearest_to_each(&templates, wanted);
        let judge =
            |(probe, nearest): (_, Vec<_>)| self.judge(calibration, probe, &nearest, policy);
        let (mut verdicts, leads): (Vec<Verdict>, Vec<f32>) =
            probes.iter().zip(nearest).map(judge).unzip();
        let mut named = Vec::from_iter(
            verdicts.iter().enumerate().filter_map(|(face, one)| Some((one.person.ok()?, face))),
        );
        named.sort_by(|a, b| a.0.cmp(&b.0).then(leads[b.1].total_cmp(&leads[a.1])));
        for rivals in named.chunk_by(|a, b| a.0 == b.0) {
            rivals[1..]
                .iter()
                .for_each(|&(_, face)| verdicts[face].person = Err(Reason::Ambiguous));
        }
        verdicts
    }

    /// The verdict on a probe, and how far the first of its `nearest` people stands above the line.
    fn judge(
        &self,
        calibration: &Calibration,
        probe: &Probe,
        nearest: &[Near],
        policy: &Policy,
    ) -> (Verdict, f32) {
        let Some(best) = nearest.first() else {
            return (Verdict { person: Err(Reason::EmptyCollection), candidates: Vec::new() }, 0.0);
        };
        let scorer =
            Scorer::new(calibration, probe, nearest, self.chances(None), policy.stranger_rate);
        let passes = |near| scorer.candidate(near).score >= policy.threshold;
        let lead = scorer.lead(best);
        let would_pass_if_clear = Score::of_lead(lead + scorer.penalty) >= policy.threshold;
        let tie = MIN_LEAD.max(MIN_LEAD_SHARE * calibration.standing(best.distance));
        let person = match nearest.get(1) {
            Some(next) if passes(next) && lead - scorer.lead(next) < tie => Err(Reason::Ambiguous),
            _ if passes(best) => Ok(best.person),
            _ if probe.quality.flaws.is_empty() => Err(Reason::Stranger),
            _ if probe.quality.score < POOR || would_pass_if_clear => Err(Reason::PoorQuality),
            _ => Err(Reason::Stranger),
        };
        let candidates = nearest.iter().take(policy.top).map(|near| scorer.candidate(near));
        (Verdict { person, candidates: candidates.collect() }, lead)
    }

    /// The score of `probe` against `person` alone, if they have a face. Nobody else affects it.
    pub fn verify(
        &self,
        calibration: &Calibration,
        probe: &Probe,
        person: Uuid,
        policy: &Policy,
    ) -> Option<Score> {
        let (near, chances) = (self.near(&probe.template, person)?, self.chances(Some(person)));
        let scorer = Scorer::new(calibration, probe, &[near], chances, policy.stranger_rate);
        Some(scorer.candidate(&near).score)
    }
}

/// The score of two faces against each other, in either order.
pub fn compare(recognizer: &Recognizer, a: &Probe, b: &Probe, policy: &Policy) -> Score {
    let one_way = |enrolled: &Probe, probe| {
        let (mut gallery, owner) = (Gallery::new(recognizer.model.clone()), Owner::numbered(0, 0));
        gallery.extend([(owner, enrolled.template.clone())]);
        let score = gallery.verify(&recognizer.calibration, probe, owner.person, policy);
        score.map_or(0.0, |score| score.0)
    };
    Score(one_way(a, b).min(one_way(b, a)))
}
