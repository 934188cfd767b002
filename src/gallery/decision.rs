//! Whether the nearest person is named.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Gallery;
use crate::model::{Calibration, Score, Template};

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
    /// Two people are about equally alike.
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

impl Gallery {
    /// Names the nearest person if they score at least `threshold`, and lists the `top` nearest.
    pub fn identify(
        &self,
        calibration: &Calibration,
        probe: &Template,
        top: usize,
        threshold: Score,
    ) -> Verdict {
        /// The least lead over the runner-up, in deviations of the distances between strangers.
        const MIN_LEAD: f32 = 0.1;
        let nearest = self.nearest_people(probe, top.max(2));
        let score = |distance| calibration.score(distance, self.len());
        let person = match nearest[..] {
            [] => Err(Reason::EmptyCollection),
            [(_, best), ..] if score(best) < threshold => Err(Reason::Stranger),
            [(_, best), (_, second), ..]
                if score(second) >= threshold
                    && second.0 - best.0 < MIN_LEAD * calibration.deviation =>
            {
                Err(Reason::Ambiguous)
            }
            [(person, _), ..] => Ok(person),
        };
        let candidate = |&(person, distance)| Candidate { person, score: score(distance) };
        Verdict { person, candidates: nearest.iter().take(top).map(candidate).collect() }
    }
}
