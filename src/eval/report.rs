//! What an evaluation found. Rates are shares from 0 to 1.

use std::collections::BTreeMap;
use std::sync::Arc;

use image::GrayImage;
use serde::Serialize;

use super::measures::{Estimate, Measure, Tally, false_accept_rates};
use super::protocol::{Draws, Protocol};
use super::served::{Served, ServedTrials};
use super::trial::Trial;
use crate::model::{Model, Recipe};
use crate::subspace::Findings;

const MAX_CMC_RANK: usize = 50;
const MAX_CONFUSIONS: usize = 10;

#[derive(Debug, Serialize)]
pub struct Report {
    /// Of the draws and the intervals. Each recipe has its own.
    pub seed: u64,
    pub datasets: Vec<DatasetReport>,
}

#[derive(Debug, Serialize)]
pub struct DatasetReport {
    pub name: String,
    /// Null where the roles are the manifest's.
    pub draws: Option<Draws>,
    /// This and the three counts below are those of one trial.
    pub people: usize,
    pub gallery: usize,
    pub probes: usize,
    pub strangers: usize,
    /// Photos in which no face was found. As probes they are misses.
    pub no_face: usize,
    pub notes: Vec<String>,
    pub methods: Vec<MethodReport>,
}

#[derive(Debug, Serialize)]
pub struct MethodReport {
    pub label: String,
    /// The id of the first trial's model.
    pub model_id: String,
    pub recipe: Recipe,
    /// Null for a model that came trained.
    pub trained_on: Option<String>,
    #[serde(flatten)]
    pub all: Figures,
    pub sets: Vec<ProbeSet>,
    /// Null for a method that the evaluation trained, which it does not calibrate.
    pub served: Option<Served>,
    /// The rate at rank 1, 2 and so on.
    pub cmc: Vec<f64>,
    /// False accept rates, each with its verification rate.
    pub roc: Vec<(f64, f64)>,
    /// With 1, 2 and more of a projection's directions, as far as every trial has them.
    pub rank_1_by_dimension: Vec<f64>,
    /// What each trial's projection learned.
    pub findings: Vec<Findings>,
    pub confusions: Vec<Confusion>,
    pub cost: Cost,
    #[serde(skip)]
    pub model: Arc<Model>,
    #[serde(skip)]
    pub mean_face: GrayImage,
}

#[derive(Debug, Serialize)]
pub struct ProbeSet {
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Serialize)]
pub struct Figures {
    /// The different photos that were probes in any trial.
    pub photos: usize,
    pub rank_1: Estimate,
    pub rank_5: Estimate,
    pub rank_10: Estimate,
    /// At 1% of strangers named.
    pub dir: Estimate,
    pub verified_at_far_1_in_100: Estimate,
    pub verified_at_far_1_in_1000: Estimate,
    /// Over the first method, on the same probes. Null for the first method.
    pub lead: Option<Lead>,
}

#[derive(Debug, Serialize)]
pub struct Lead {
    pub rank_1: Estimate,
    pub dir: Estimate,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Confusion {
    pub person: String,
    pub taken_for: String,
    pub times: usize,
}

#[derive(Debug, Serialize)]
pub struct Cost {
    /// For one model, on all threads. Next to nothing where its parts were trained already.
    pub train_seconds: f64,
    /// From a located face to its template, on one thread.
    pub template_ms: f64,
    /// To rank every enrolled person, on one thread.
    pub search_ms: f64,
    /// In the gallery's memory.
    pub bytes_per_face: usize,
}

/// Everything that one method did on one dataset.
pub(super) struct Run {
    pub label: String,
    pub trained_on: Option<String>,
    pub train_seconds: f64,
    /// The first trial's.
    pub model: Arc<Model>,
    pub mean_face: GrayImage,
    pub findings: Vec<Findings>,
    pub trials: Vec<Trial>,
    pub served: ServedTrials,
}

impl Run {
    /// `names` has each person's name, by number.
    pub fn report(
        &self,
        baseline: Option<&Self>,
        protocol: &Protocol,
        names: &[&str],
        seed: u64,
    ) -> MethodReport {
        let figures = |in_set: &dyn Fn(usize) -> bool| {
            let baseline = baseline.map(|run| Tally::new(&run.trials, in_set));
            Figures::new(&Tally::new(&self.trials, in_set), baseline.as_ref(), seed)
        };
        let sets = protocol.sets.iter().map(|(name, members)| ProbeSet {
            name: name.to_string(),
            figures: figures(&|photo| members.contains(&photo)),
        });
        let all = Tally::new(&self.trials, |_| true);
        let verified = |(step, rate)| (rate, all.rate(Measure::Verified(step)));
        let ranks = 1..=protocol.people().min(MAX_CMC_RANK);
        MethodReport {
            label: self.label.clone(),
            model_id: self.model.id().to_owned(),
            recipe: self.model.recipe().clone(),
            trained_on: self.trained_on.clone(),
            all: figures(&|_| true),
            sets: sets.filter(|set| set.figures.photos > 0).collect(),
            served: self.served.report(seed),
            cmc: ranks.map(|rank| all.rate(Measure::Rank(rank))).collect(),
            roc: false_accept_rates().enumerate().map(verified).collect(),
            rank_1_by_dimension: self.rank_1_by_dimension(),
            findings: self.findings.clone(),
            confusions: self.confusions(names),
            cost: self.cost(),
            model: self.model.clone(),
            mean_face: self.mean_face.clone(),
        }
    }

    fn rank_1_by_dimension(&self) -> Vec<f64> {
        let probes: usize = self.trials.iter().map(|trial| trial.probes.len()).sum();
        let rate = |dimension: usize| {
            let hits = self.trials.iter().map(|trial| trial.hits_by_dimension.get(dimension));
            Some(hits.sum::<Option<usize>>()? as f64 / probes as f64)
        };
        (0..).map_while(rate).collect()
    }

    fn confusions(&self, names: &[&str]) -> Vec<Confusion> {
        let mut counts = BTreeMap::<_, usize>::new();
        for probe in self.trials.iter().flat_map(|trial| &trial.probes) {
            if let Some(rival) = probe.rival.filter(|_| probe.rank != Some(1)) {
                *counts.entry([probe.person, rival]).or_default() += 1;
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, times)| std::cmp::Reverse(times));
        let confusion = |(people, times): ([u32; 2], usize)| {
            let [person, taken_for] = people.map(|person| names[person as usize].to_owned());
            Confusion { person, taken_for, times }
        };
        counts.into_iter().take(MAX_CONFUSIONS).map(confusion).collect()
    }

    fn cost(&self) -> Cost {
        let mean = |of: fn(&Trial) -> f64| {
            self.trials.iter().map(of).sum::<f64>() / self.trials.len() as f64
        };
        Cost {
            train_seconds: self.train_seconds,
            template_ms: mean(|trial| 1e3 * trial.template_time.as_secs_f64()),
            search_ms: mean(|trial| 1e3 * trial.search_time.as_secs_f64()),
            bytes_per_face: mean(|trial| trial.bytes_per_face as f64) as usize,
        }
    }
}

impl Figures {
    fn new(tally: &Tally, baseline: Option<&Tally>, seed: u64) -> Self {
        let estimate = |measure| tally.estimate(measure, seed);
        Self {
            photos: tally.photos(),
            rank_1: estimate(Measure::Rank(1)),
            rank_5: estimate(Measure::Rank(5)),
            rank_10: estimate(Measure::Rank(10)),
            dir: estimate(Measure::Dir),
            verified_at_far_1_in_100: estimate(Measure::VERIFIED_AT_1_IN_100),
            verified_at_far_1_in_1000: estimate(Measure::VERIFIED_AT_1_IN_1000),
            lead: baseline.map(|baseline| Lead {
                rank_1: tally.lead_over(baseline, Measure::Rank(1), seed),
                dir: tally.lead_over(baseline, Measure::Dir, seed),
            }),
        }
    }
}
