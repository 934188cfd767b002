//! What training a collection tried, and what came of it.

use serde::{Deserialize, Serialize};

use crate::error::counted;
use crate::subspace::Findings;

/// A difference in merit that other photos of the same people could well reverse.
const NOISE: f64 = 0.02;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Report {
    pub people: usize,
    pub faces: usize,
    /// How often a photo was left out of a fit and then sought.
    pub held_out: usize,
    /// The serving model's figures; null when no photo could be spared.
    pub before: Option<Performance>,
    /// The chosen model's figures.
    pub after: Option<Performance>,
    /// The name of the best of `tried`.
    pub chosen: String,
    pub tried: Vec<Attempt>,
    /// The chosen model's kernel weights and Fisher scalar, if it has kernels.
    pub learned: Option<Findings>,
    /// Whether the chosen model should replace the serving one.
    pub better: bool,
    /// The faces that seem not to show the person whose name they bear.
    pub mislabelled: Vec<usize>,
    /// The outcome in words.
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Attempt {
    pub name: String,
    /// Null where the photos were too few to fit it without some of them.
    pub figures: Option<Figures>,
    /// The kernel weights and Fisher scalar of its last trial fit, if it has kernels.
    pub learned: Option<Findings>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Figures {
    /// The share of held-out photos whose nearest person is the right one.
    pub rank_1: f64,
    /// The share that are right, and also nearer than all but 1% of the left-out people's photos.
    pub dir: f64,
    /// The deviations between the right person's closeness and a stranger's. It tells models apart
    /// that both get every photo right.
    pub separation: f64,
}

/// A model's figures, and whom it names at the default threshold.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Performance {
    #[serde(flatten)]
    pub figures: Figures,
    /// The share of held-out photos that get the right name.
    pub named: f64,
    /// The share of the left-out people's photos that get a name before those people are enrolled.
    pub strangers_named: f64,
}

impl Performance {
    /// Whether it ranks better, without naming clearly fewer people, or more strangers.
    pub(super) fn beats(&self, other: &Self) -> bool {
        self.figures.beats(&other.figures)
            && self.named >= other.named - NOISE
            && self.strangers_named <= other.strangers_named.max(0.01)
    }
}

impl Figures {
    /// `probes` are closenesses to the right person, with whether that was the nearest.
    pub(super) fn of(probes: &[(f32, bool)], strangers: &[f32]) -> Option<Self> {
        let mut ranked = strangers.to_vec();
        ranked.sort_by(|a, b| b.total_cmp(a));
        let line = *ranked.get(ranked.len() / 100).filter(|_| !probes.is_empty())?;
        let share = |count: usize| count as f64 / probes.len() as f64;
        let right = || probes.iter().filter(|(_, right)| *right);
        let (own_mean, own_variance) = moments(probes.iter().map(|&(closeness, _)| closeness));
        let (other_mean, other_variance) = moments(strangers.iter().copied());
        let deviation = own_variance.midpoint(other_variance).max(1e-12).sqrt();
        Some(Self {
            rank_1: share(right().count()),
            dir: share(right().filter(|(closeness, _)| *closeness > line).count()),
            separation: (own_mean - other_mean) / deviation,
        })
    }

    pub(super) fn merit(&self) -> f64 {
        self.rank_1.midpoint(self.dir)
    }

    pub(super) fn clearly_beats(&self, other: &Self) -> bool {
        self.merit() > other.merit() + NOISE
    }

    /// Whether it does clearly better, or somewhat better and no worse in rank or merit.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let no_worse = self.merit() >= other.merit() && self.rank_1 >= other.rank_1;
        let gains = self.merit() > other.merit() || self.separation > other.separation;
        self.clearly_beats(other) || (no_worse && gains)
    }
}

/// The mean and the variance.
fn moments(values: impl Iterator<Item = f32>) -> (f64, f64) {
    let values: Vec<f64> = values.map(f64::from).collect();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

impl Report {
    pub(super) fn in_words(&self) -> String {
        let names = Vec::from_iter(self.tried.iter().map(|attempt| attempt.name.as_str()));
        let tried = match names[..] {
            [_] => String::new(),
            _ => format!("Tried {}, and chose {}. ", names.join(", "), self.chosen),
        };
        let rates = |one: Performance| {
            let [right, named, strangers] =
                [one.figures.rank_1, one.named, one.strangers_named].map(|share| 100.0 * share);
            format!(
                "ranks {right:.1}% right and names {named:.1}%, and {strangers:.1}% of strangers"
            )
        };
        let comparison = match self.before.zip(self.after) {
            Some((before, after)) => format!(
                "Of {} left out of the fit, {} {}; the serving model {}.",
                counted(self.held_out, "photo", "photos"),
                self.chosen,
                rates(after),
                rates(before)
            ),
            None => {
                "There were too few photos to leave some out and compare models on them; enrol 3 \
                 or more of each of 3 or more people."
                    .into()
            }
        };
        let outcome = match (self.better, self.after) {
            (true, Some(_)) => format!("{} is the better choice", self.chosen),
            (true, None) => format!("{} is the better choice on research data", self.chosen),
            (false, _) => "nothing is known to beat the serving model".into(),
        };
        let suspects = match self.mislabelled.len() {
            0 => String::new(),
            count => format!(" Check the labels of {count} of the photos."),
        };
        format!("{tried}{comparison} So {outcome}.{suspects}")
    }
}
