//! The kernel `k(x, y) = q(x) q(y) k₀(x, y)`, where `k₀` is a weighted sum of base kernels.
//!
//! Inputs have unit length, so every kernel here is a function of their dot product.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::linalg::{Matrix, View, trace};
use super::{Change, KernelKind, KernelWeight, SubspaceRecipe, factor, margin};
use crate::progress::Progress;
use crate::{Error, Result};

/// Squared distances below this are the rounding of `f32` inputs: the two faces are the same.
const SAME: f64 = 1e-6;

/// What was learned to turn a recipe's base kernels into one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kernel {
    /// For each input, the median squared distance between training faces.
    pub spreads: Vec<f32>,
    /// For each base kernel, its weight over its variance.
    pub gains: Vec<f32>,
    /// α: the constant, then a value for each core. The cores are the first faces of the basis.
    pub factor: Vec<f32>,
}

pub(super) struct Tuned {
    pub kernel: Kernel,
    pub weights: Vec<KernelWeight>,
    pub margin: Option<Change>,
    pub fisher_scalar: Option<Change>,
}

impl KernelKind {
    fn of(self, dot: f64, spread: f32) -> f64 {
        match self {
            Self::Linear => dot,
            Self::Gaussian { width } => ((dot - 1.0) / f64::from(width * width * spread)).exp(),
            Self::Polynomial { degree } => (1.0 + dot).powi(degree.into()),
        }
    }
}

impl Kernel {
    /// Learns from faces in random order, given each input's Gram matrix and each person's faces.
    pub fn tune(
        recipe: &SubspaceRecipe,
        grams: &[View],
        groups: &[Vec<usize>],
        progress: &Progress,
    ) -> Result<Tuned> {
        let faces = grams[0].ncols();
        let spreads: Vec<f32> = grams.iter().map(|&gram| spread(gram)).collect::<Result<_>>()?;
        let (mut bases, mut variances) = (Vec::new(), Vec::new());
        for base in &recipe.kernels {
            let (gram, spread) = (grams[base.input], spreads[base.input]);
            let raw = Matrix::from_fn(faces, faces, |a, b| base.kernel.of(gram[(a, b)], spread));
            let variance = (trace(raw.as_ref()) - raw.sum() / faces as f64) / faces as f64;
            if variance <= 0.0 {
                return Err(all_alike());
            }
            bases.push(Matrix::from_fn(faces, faces, |a, b| raw[(a, b)] / variance));
            variances.push(variance);
        }
        let (weights, margin) = if recipe.learn_weights {
            let (weights, margin) = margin::maximise(&bases, groups, progress)?;
            (weights, Some(margin))
        } else {
            (vec![1.0 / bases.len() as f64; bases.len()], None)
        };
        let gains = weights.iter().zip(variances).map(|(w, variance)| (w / variance) as f32);
        let mut kernel = Self { spreads, gains: gains.collect(), factor: vec![1.0] };
        let fisher_scalar = recipe.factor.map(|settings| {
            let nearness = |face, core| kernel.nearness(settings.gamma, grams, face, core);
            let cores = Matrix::from_fn(faces, faces.div_ceil(3), nearness);
            let mixed = margin::weighted_sum(&bases, &weights);
            let (alpha, change) = factor::ascend(settings, mixed.as_ref(), cores.as_ref(), groups);
            kernel.factor = alpha.into_iter().map(|value| value as f32).collect();
            change
        });
        let weights = recipe.kernels.iter().zip(weights).map(|(base, weight)| KernelWeight {
            kernel: base.kernel.name().into(),
            input: base.input,
            weight: weight as f32,
        });
        Ok(Tuned { kernel, weights: weights.collect(), margin, fisher_scalar })
    }

    pub fn cores(&self) -> usize {
        self.factor.len() - 1
    }

    /// `k₀`, from each input's `dots` of the basis (rows) with some faces (columns).
    pub fn mix(&self, recipe: &SubspaceRecipe, dots: &[View]) -> Matrix {
        let mut mixed = Matrix::zeros(dots[0].nrows(), dots[0].ncols());
        // One face, as in a search, stays on the calling thread.
        let columns = mixed.par_col_iter_mut().enumerate().with_min_len(16);
        columns.for_each(|(face, mut column)| {
            for (base, &gain) in recipe.kernels.iter().zip(&self.gains) {
                let spread = self.spreads[base.input];
                for (sum, &dot) in column.as_mut().iter_mut().zip(dots[base.input].col(face).iter())
                {
                    *sum += f64::from(gain) * base.kernel.of(dot, spread);
                }
            }
        });
        mixed
    }

    /// Each face's `q`, from `dots` as for [`Self::mix`].
    pub fn factors(&self, recipe: &SubspaceRecipe, dots: &[View]) -> Vec<f64> {
        let factor = |face| {
            let Some(settings) = recipe.factor else { return 1.0 };
            let cores = self.factor[1..].iter().enumerate();
            let terms = cores.map(|(core, &alpha)| {
                f64::from(alpha) * self.nearness(settings.gamma, dots, face, core)
            });
            f64::from(self.factor[0]) + terms.sum::<f64>()
        };
        (0..dots[0].ncols()).map(factor).collect()
    }

    /// `exp(−γ ‖x − e‖²)`, with the distance averaged over the inputs.
    fn nearness(&self, gamma: f32, dots: &[View], face: usize, core: usize) -> f64 {
        let each = dots.iter().zip(&self.spreads);
        let distances = each.map(|(dots, &spread)| apart(dots[(core, face)]) / f64::from(spread));
        (-f64::from(gamma) * distances.sum::<f64>() / dots.len() as f64).exp()
    }
}

/// The squared distance between two vectors of unit length.
fn apart(dot: f64) -> f64 {
    2.0 - 2.0 * dot
}

/// The median squared distance between faces that differ.
fn spread(gram: View) -> Result<f32> {
    let pairs = (0..gram.ncols()).flat_map(|b| (0..b).map(move |a| apart(gram[(a, b)])));
    let mut distances: Vec<f64> = pairs.filter(|&distance| distance > SAME).collect();
    if distances.is_empty() {
        return Err(all_alike());
    }
    let middle = distances.len() / 2;
    Ok(*distances.select_nth_unstable_by(middle, f64::total_cmp).1 as f32)
}

pub(super) fn all_alike() -> Error {
    Error::NotEnoughData(
        "the training photos are flat, or nothing in them tells the people apart; train on \
         different photos of each person"
            .into(),
    )
}
