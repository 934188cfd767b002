//! The data-dependent factor, by gradient ascent on the Fisher scalar `J = tr S_b / tr S_w`
//! (Xiong, Swamy and Ahmad, 2005).
//!
//! J's exact maximum overfits, and can drive the factor through zero. A few short steps do not.

use super::linalg::{Matrix, View, product};
use super::{Change, FactorRecipe};

/// No training face's factor may be more than this many times another's.
const MAX_RATIO: f64 = 4.0;
/// The least `tr S_w`, as a share of `tr S_b`. It keeps J finite when a person's photos are copies.
const MIN_WITHIN: f64 = 1e-6;

/// α, and J before and after. `gram` is `k₀` of the faces, and `cores` has a row for each face with
/// its nearness to each core.
pub(super) fn ascend(
    recipe: FactorRecipe,
    gram: View,
    cores: View,
    groups: &[Vec<usize>],
) -> (Vec<f64>, Change) {
    // The factors are `terms · α`: a column of ones for α₀, then the cores.
    let terms = Matrix::from_fn(cores.nrows(), cores.ncols() + 1, |face, term| {
        term.checked_sub(1).map_or(1.0, |core| cores[(face, core)])
    });
    let at = |alpha: Matrix| Candidate::new(alpha, terms.as_ref(), gram, groups);
    let mut current = at(Matrix::from_fn(terms.ncols(), 1, |term, _| f64::from(term == 0)));
    let before = current.scalar;
    // More cores move the factor further in one step, so they share the rate.
    let mut rate = f64::from(recipe.rate) / cores.ncols() as f64;
    for step in 0..recipe.steps {
        let size = rate * (1.0 - f64::from(step) / f64::from(recipe.steps));
        let moved = |term, _| current.alpha[(term, 0)] + size * current.slope[(term, 0)];
        let next = at(Matrix::from_fn(terms.ncols(), 1, moved));
        if next.is_even && next.scalar >= current.scalar {
            current = next;
        } else {
            rate /= 2.0;
        }
    }
    let change = Change { before: before as f32, after: current.scalar as f32 };
    (current.alpha.col_as_slice(0).to_vec(), change)
}

/// One α on the way up, with its J.
struct Candidate {
    /// Of unit length.
    alpha: Matrix,
    scalar: f64,
    /// `(M₀ − J N₀) α / αᵀ N₀ α`.
    slope: Matrix,
    /// Whether the factor is positive and within [`MAX_RATIO`].
    is_even: bool,
}

impl Candidate {
    fn new(mut alpha: Matrix, terms: View, gram: View, groups: &[Vec<usize>]) -> Self {
        let length = alpha.col_as_slice(0).iter().map(|value| value * value).sum::<f64>().sqrt();
        alpha.col_as_slice_mut(0).iter_mut().for_each(|value| *value /= length);
        let factors = product(terms, alpha.as_ref());
        let (overall, q) = (product(gram, factors.as_ref()), factors.col_as_slice(0));
        // B₀ q and W₀ q.
        let (mut between, mut within) = (vec![0.0; q.len()], vec![0.0; q.len()]);
        for faces in groups {
            for &face in faces {
                let own = faces.iter().map(|&other| gram[(other, face)] * q[other]);
                let person = own.sum::<f64>() / faces.len() as f64;
                between[face] = person - overall[(face, 0)] / q.len() as f64;
                within[face] = gram[(face, face)] * q[face] - person;
            }
        }
        let total = |parts: &[f64]| parts.iter().zip(q).map(|(part, q)| part * q).sum::<f64>();
        let spread = total(&between).max(0.0);
        let scatter = total(&within).max(MIN_WITHIN * spread).max(f64::MIN_POSITIVE);
        let scalar = spread / scatter;
        let pull = |face: usize, _| (between[face] - scalar * within[face]) / scatter;
        let slope = product(terms.transpose(), Matrix::from_fn(q.len(), 1, pull).as_ref());
        let largest = q.iter().copied().fold(0.0, f64::max);
        Self { alpha, scalar, slope, is_even: q.iter().all(|q| q * MAX_RATIO > largest) }
    }
}
