//! A trained model as the service runs it: with its quality gate, its scores and its default line.

use rayon::prelude::*;
use serde::Serialize;

use super::measures::{Estimate, Measure, Tally};
use super::protocol::Split;
use super::shelf::{Form, Shelf};
use super::trial::{Outcome, Trial};
use crate::Result;
use crate::gallery::{Gallery, Policy};
use crate::model::Recognizer;
use crate::progress::Progress;
use crate::vision::Quality;

#[derive(Debug, Serialize)]
pub struct Served {
    /// Shares of the probes. The rest are not named.
    pub named_rightly: Estimate,
    pub named_wrongly: Estimate,
    /// Null without strangers, as is `dir`.
    pub strangers_named: Option<Estimate>,
    /// By the service's scores in place of distances.
    pub dir: Option<Estimate>,
    /// Gallery photos too poor to enrol, in the mean trial.
    pub refused: f64,
}

/// The trials of one model. In their outcomes, a distance is the best score, negated.
#[derive(Default)]
pub(super) struct ServedTrials {
    trials: Vec<Trial>,
    refused: usize,
}

impl ServedTrials {
    pub fn run(
        &mut self,
        recognizer: &Recognizer,
        shelf: &Shelf,
        split: &Split,
        strangers: &[usize],
        progress: &Progress,
    ) -> Result<()> {
        let offered = shelf.face_set(split.gallery.iter().copied(), Form::Enrolled);
        let passes = offered.map("checking quality", progress, |face| {
            Quality::of(face).require_enrollable().is_ok()
        })?;
        let enrolled =
            offered.subset(&Vec::from_iter((0..offered.len()).filter(|&face| passes[face])));
        let gallery = enrolled.gallery(&recognizer.model, "enrolling", progress)?;
        let identify_all = |photos: &[usize]| {
            progress.begin("identifying", photos.len());
            let one = |&photo| {
                progress.step().and_then(|()| identify(recognizer, &gallery, shelf, photo))
            };
            photos.par_iter().map(one).collect::<Result<_>>()
        };
        let (probes, strangers) = (identify_all(&split.probes)?, identify_all(strangers)?);
        self.trials.push(Trial { probes, strangers, ..Trial::default() });
        self.refused += offered.len() - enrolled.len();
        Ok(())
    }

    pub fn report(&self, seed: u64) -> Option<Served> {
        let has_strangers = !self.trials.first()?.strangers.is_empty();
        let as_probes =
            |trial: &Trial| Trial { probes: trial.strangers.clone(), ..Trial::default() };
        let strangers = Vec::from_iter(self.trials.iter().map(as_probes));
        let estimate = |trials, measure| Tally::new(trials, |_| true).estimate(measure, seed);
        Some(Served {
            named_rightly: estimate(&self.trials, Measure::NamedRightly),
            named_wrongly: estimate(&self.trials, Measure::NamedWrongly),
            strangers_named: has_strangers.then(|| estimate(&strangers, Measure::NamedWrongly)),
            dir: has_strangers.then(|| estimate(&self.trials, Measure::Dir)),
            refused: self.refused as f64 / self.trials.len() as f64,
        })
    }
}

fn identify(
    recognizer: &Recognizer,
    gallery: &Gallery,
    shelf: &Shelf,
    photo: usize,
) -> Result<Outcome> {
    let probes =
        Vec::from_iter(shelf.face(photo, Form::Probe)?.map(|face| recognizer.model.probe(&face)));
    let verdict = gallery.identify(&recognizer.calibration, &probes, &Policy::default()).pop();
    let best = verdict.as_ref().and_then(|verdict| verdict.candidates.first());
    let (person, distance) =
        (shelf.people()[photo], best.map_or(f32::INFINITY, |best| -best.score.0));
    Ok(Outcome {
        photo,
        person,
        rank: best.filter(|best| best.person.as_u128() == person.into()).map(|_| 1),
        own_distance: distance,
        rival: None,
        rival_distance: distance,
        named: verdict.and_then(|verdict| Some(verdict.person.ok()?.as_u128() as u32)),
    })
}
