//! Kernel weights by the maximum margin criterion.
//!
//! `F(ω) = max tr Wᵀ (S_b − S_w) W`, over orthonormal directions `W` in the space of `Σ ω_p k_p`.
//! F is convex and grows in proportion to ω, so under `Σ ω = 1` its maximum is always one kernel
//! alone. Under `‖ω‖₂ = 1` it is where ω lies along F's gradient, and moving there never lowers F.

use super::Change;
use super::linalg::{Cholesky, Eigen, Matrix, View, eigen, product, scale_columns, trace};
use crate::Result;
use crate::progress::Progress;

const MAX_ROUNDS: usize = 20;
/// The search ends once no weight would move by this much.
const SETTLED: f64 = 1e-3;

/// Added to the diagonal of a Gram matrix, which repeated photos make singular.
pub(super) fn jitter(gram: View) -> f64 {
    1e-10 * trace(gram) / gram.ncols() as f64
}

pub(super) fn weighted_sum(grams: &[Matrix], weights: &[f64]) -> Matrix {
    let sum = |a, b| grams.iter().zip(weights).map(|(gram, weight)| weight * gram[(a, b)]).sum();
    Matrix::from_fn(grams[0].nrows(), grams[0].ncols(), sum)
}

/// The weights, scaled to add up to 1, and the margin at equal weights and at these.
pub(super) fn maximise(
    grams: &[Matrix],
    groups: &[Vec<usize>],
    progress: &Progress,
) -> Result<(Vec<f64>, Change)> {
    let mut weights = vec![(grams.len() as f64).sqrt().recip(); grams.len()];
    let (before, mut slopes) = margin(grams, &weights, groups)?;
    let mut after = before;
    for _ in 0..MAX_ROUNDS {
        progress.check()?;
        let length = slopes.iter().map(|slope| slope * slope).sum::<f64>().sqrt();
        let settled = slopes.iter().zip(&weights).all(|(s, w)| (s / length - w).abs() < SETTLED);
        // With no margin under any kernel, nothing speaks for one over another.
        if !length.is_normal() || settled {
            break;
        }
        weights = slopes.iter().map(|slope| slope / length).collect();
        (after, slopes) = margin(grams, &weights, groups)?;
    }
    let total: f64 = weights.iter().sum();
    let shares = weights.iter().map(|weight| weight / total).collect();
    Ok((shares, Change { before: before as f32, after: after as f32 }))
}

/// F for one face on average, and a vector along its gradient.
fn margin(grams: &[Matrix], weights: &[f64], groups: &[Vec<usize>]) -> Result<(f64, Vec<f64>)> {
    let mixed = weighted_sum(grams, weights);
    let (faces, jitter) = (mixed.ncols(), jitter(mixed.as_ref()));
    let factored = Cholesky::new(mixed, jitter)?;
    // Row i of L is face i's coordinates, so `S_b − S_w = Lᵀ C L`.
    let contrasted = contrast(factored.lower(), groups);
    let difference = product(factored.lower().transpose(), contrasted.as_ref());
    let Eigen { values, vectors } = eigen(difference.as_ref(), groups.len() - 1)?;
    // An eigenvalue λ with vector w changes with ω_p by `uᵀ K_p u / λ`, where `u = C L w`.
    let mut duals = product(contrasted.as_ref(), vectors.as_ref());
    scale_columns(&mut duals, |column| values[column].sqrt().recip());
    let slope = |gram: &Matrix| {
        let mapped = product(gram.as_ref(), duals.as_ref());
        trace(product(duals.transpose(), mapped.as_ref()).as_ref()).max(0.0)
    };
    Ok((values.iter().sum::<f64>() / faces as f64, grams.iter().map(slope).collect()))
}

/// `C · rows`: each face's person less everyone, less the face less its person.
fn contrast(rows: View, groups: &[Vec<usize>]) -> Matrix {
    let mut contrasted = rows.to_owned();
    for column in 0..rows.ncols() {
        let values = contrasted.col_as_slice_mut(column);
        let overall = values.iter().sum::<f64>() / values.len() as f64;
        for faces in groups {
            let person = faces.iter().map(|&face| values[face]).sum::<f64>() / faces.len() as f64;
            faces.iter().for_each(|&face| values[face] = 2.0 * person - overall - values[face]);
        }
    }
    contrasted
}
