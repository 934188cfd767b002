//! Compares contenders on photos and people that they were not fitted to.
//!
//! Each fold leaves out a fifth of the people, and a fifth of the photos of the others. Those left out
//! are first strangers, and are then enrolled too, as people are after training.

use std::slice;
use std::sync::Arc;

use uuid::Uuid;

use super::{Contender, Figures, Performance};
use crate::Result;
use crate::gallery::{Gallery, Owner, Policy};
use crate::model::{Calibration, Model, Probe};
use crate::progress::Progress;
use crate::subspace::Findings;
use crate::train::FaceSet;
use crate::train::folds::{FOLDS, if_enough, shuffled_people, split};

/// Enough to tell two models apart, and a bound on the time and memory that comparing takes.
const MAX_FACES: usize = 1_500;
const ENOUGH_PHOTOS: usize = 300;
/// The most that recalibrating a refit raises its line.
const MAX_WIDENING: f32 = 2.0;

pub struct Trial<'a> {
    faces: FaceSet<'a>,
    people: Vec<Vec<usize>>,
}

/// Indices of faces.
struct Fold {
    fitted: Vec<usize>,
    strangers: Vec<usize>,
    /// Those of the strangers' photos that are enrolled after the fit.
    later: Vec<usize>,
    probes: Vec<usize>,
}

#[derive(Default, Clone)]
pub struct Outcome {
    /// `None` if nothing could be left out, or the rest was too little to fit.
    pub figures: Option<Figures>,
    pub findings: Option<Findings>,
    /// Each probe's closeness to its own person, and whether that was the nearest.
    probes: Vec<(f32, bool)>,
    /// Each stranger's closeness to the nearest person.
    strangers: Vec<f32>,
    /// Every search, with the right answer, to be decided once there is a calibration.
    queries: Vec<(Gallery, Probe, Option<Uuid>)>,
}

pub struct Results {
    pub held_out: usize,
    pub incumbent: Outcome,
    pub contenders: Vec<Outcome>,
}

impl<'a> Trial<'a> {
    pub fn new(faces: &FaceSet<'a>, seed: u64) -> Self {
        let faces = faces.at_most(MAX_FACES, seed);
        Self { people: shuffled_people(&faces, seed), faces }
    }

    fn fold(&self, fold: usize) -> Fold {
        let [inside, outside] = split(&self.people, fold);
        let mut probes = Vec::new();
        // Spares some photos of each person as probes, and returns the others.
        let mut rest = |people: &[Vec<usize>], fewest: usize| {
            let mut kept = Vec::new();
            for (turn, own) in (fold..).zip(people) {
                // People take turns to spare one of only two photos, so that some keep both to fit.
                let spares = own.len() > fewest || (own.len() == 2 && turn % 2 == 0);
                for (place, &face) in own.iter().enumerate() {
                    let spared = spares && place % FOLDS == fold % own.len().min(FOLDS);
                    if spared {
                        probes.push(face);
                    } else {
                        kept.push(face);
                    }
                }
            }
            kept
        };
        let (fitted, later) = (rest(&inside, 2), rest(&outside, 1));
        Fold { fitted, strangers: outside.concat(), later, probes }
    }

    /// The first `most` folds, or fewer once they hold out enough photos. None if they hold out none.
    fn folds(&self, most: usize) -> Vec<Fold> {
        let (mut folds, mut held_out) = (Vec::new(), 0);
        for fold in (0..most.min(self.people.len())).map(|fold| self.fold(fold)) {
            if held_out < ENOUGH_PHOTOS && !fold.fitted.is_empty() {
                held_out += fold.probes.len();
                folds.push(fold);
            }
        }
        if held_out > 0 { folds } else { Vec::new() }
    }

    pub fn run(
        &self,
        incumbent: &mut Contender,
        contenders: &mut [Contender],
        progress: &Progress,
    ) -> Result<Results> {
        let folds = self.folds(if contenders.iter().any(Contender::remembers) { 1 } else { FOLDS });
        let serving = self.judge(incumbent, &folds, progress)?;
        let judge = |contender: &mut Contender| {
            // The serving model is usually among the contenders too.
            if contender.is_same(incumbent) {
                return Ok(serving.clone());
            }
            self.judge(contender, &folds, progress)
        };
        let contenders = contenders.iter_mut().map(judge).collect::<Result<_>>()?;
        let held_out = folds.iter().map(|fold| fold.probes.len()).sum();
        Ok(Results { held_out, incumbent: serving, contenders })
    }

    fn judge(
        &self,
        contender: &mut Contender,
        folds: &[Fold],
        progress: &Progress,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let mut described: Option<(Arc<Model>, Vec<Probe>)> = None;
        for fold in folds {
            let fitted = self.faces.subset(&fold.fitted);
            let Some(model) = if_enough(contender.fit(&fitted, progress))? else {
                return Ok(Outcome::default());
            };
            outcome.findings = model.findings().cloned();
            let probes = match described.take().filter(|(old, _)| Arc::ptr_eq(old, &model)) {
                Some((_, probes)) => probes,
                None => self.faces.map("comparing models", progress, |face| model.probe(face))?,
            };
            outcome.add(&model, fold, &probes, self.faces.people());
            described = Some((model, probes));
        }
        outcome.figures = Figures::of(&outcome.probes, &outcome.strangers);
        Ok(outcome)
    }
}

impl Outcome {
    fn add(&mut self, model: &Arc<Model>, fold: &Fold, described: &[Probe], people: &[u32]) {
        let owner = |face: usize| Owner::numbered(face, people[face]);
        let entry = |&face: &usize| (owner(face), described[face].template.clone());
        let mut fitted = Gallery::new(model.clone());
        fitted.extend(fold.fitted.iter().map(entry));
        for &face in &fold.strangers {
            self.strangers
                .push(fitted.nearest_people(&described[face].template, 1)[0].1.closeness());
            self.queries.push((fitted.clone(), described[face].clone(), None));
        }
        let mut all = fitted;
        all.extend(fold.later.iter().map(entry));
        for &face in &fold.probes {
            let ranked = all.nearest_people(&described[face].template, all.len());
            let own = ranked.iter().position(|&(person, _)| person == owner(face).person);
            self.probes.extend(own.map(|rank| (ranked[rank].1.closeness(), rank == 0)));
            self.queries.push((all.clone(), described[face].clone(), Some(owner(face).person)));
        }
    }

    /// The figures, with whom the trial's models name under `calibration`.
    pub fn performance(&self, calibration: &Calibration) -> Option<Performance> {
        let (figures, mut named, mut strangers) = (self.figures?, 0.0, 0.0);
        for (gallery, probe, own) in &self.queries {
            let verdicts =
                gallery.identify(calibration, slice::from_ref(probe), &Policy::default());
            let name = verdicts[0].person.ok();
            named += f64::from(own.is_some() && name == *own);
            strangers += f64::from(own.is_none() && name.is_some());
        }
        Some(Performance {
            figures,
            named: named / self.probes.len() as f64,
            strangers_named: strangers / self.strangers.len() as f64,
        })
    }

    /// How many times nearer than `base` this put the same strangers. It is never less than 1, as
    /// people from other cameras may be enrolled later.
    pub fn widening_since(&self, base: &Self) -> f32 {
        let worst_tenth = |outcome: &Self| {
            let mut strangers = outcome.strangers.clone();
            strangers.sort_by(|a, b| b.total_cmp(a));
            strangers[..strangers.len().div_ceil(10)].iter().sum::<f32>().max(1e-3)
        };
        (worst_tenth(self) / worst_tenth(base)).clamp(1.0, MAX_WIDENING)
    }
}
