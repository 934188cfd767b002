//! Signs that a face is being enrolled under the wrong name.

use uuid::Uuid;

use super::decision::Scorer;
use super::{Candidate, Gallery, Owner, Policy, Wanted};
use crate::model::calibration::Situation;
use crate::model::{Calibration, Distance, Probe};

/// A face is unlike its person's if this share of strangers are more like them.
const UNLIKE_SHARE: f32 = 0.05;
/// It is also unlike them if it reaches less than this share of their agreement with each other.
const AGREEMENT_SHARE: f32 = 0.35;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Review {
    /// Someone else whom the face matches, and better than it does its own person.
    pub resembles: Option<Candidate>,
    /// Whether the person has faces, and this one is no more like them than a stranger's might be.
    pub unlike_own: bool,
}

impl Gallery {
    /// Looks at a face that is about to be enrolled as `person`.
    pub fn review(&self, calibration: &Calibration, probe: &Probe, person: Uuid) -> Review {
        let policy = Policy::default();
        let resembles = self.match_other_than(person, calibration, probe, &policy);
        let unlike_own = self.near(&probe.template, person).is_some_and(|own| {
            let strangers =
                calibration.exceeded_by(UNLIKE_SHARE / self.chances(Some(person)) as f32);
            let fails =
                || self.verify(calibration, probe, person, &policy) < Some(policy.threshold);
            calibration.standing(own.distance) < strangers
                || own.distance > Distance(1.0 - AGREEMENT_SHARE * own.agreement)
                || (resembles.is_some() && fails())
        });
        Review { resembles, unlike_own }
    }

    /// Looks at a face of this gallery as if it were about to be enrolled among the others.
    pub fn review_left_out(
        &self,
        calibration: &Calibration,
        probe: &Probe,
        owner: Owner,
    ) -> Review {
        let mut others = self.clone();
        others.remove_from(owner.person, |face| face == owner.face);
        others.review(calibration, probe, owner.person)
    }

    /// Whom the face matches best, unless that is nobody or `person`.
    fn match_other_than(
        &self,
        person: Uuid,
        calibration: &Calibration,
        probe: &Probe,
        policy: &Policy,
    ) -> Option<Candidate> {
        // Runners-up can only raise the line, so most faces need no search for them.
        let chances = self.chances(None);
        let lowest_line = calibration.exceeded_by(policy.stranger_rate / chances as f32);
        let (best, distance) = self.best_match(&probe.template)?;
        if best == person || calibration.standing(distance) < lowest_line {
            return None;
        }
        let nearest = self.nearest(&probe.template, Wanted::Nearest(1 + Situation::RUNNERS_UP));
        let scorer = Scorer::new(calibration, probe, &nearest, chances, policy.stranger_rate);
        Some(scorer.candidate(&nearest[0]))
            .filter(|best| best.person != person && best.score >= policy.threshold)
    }
}
