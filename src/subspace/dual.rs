//! Fisher's discriminant straight from the Gram matrix, for when every face is in the basis.
//!
//! It gives the directions that [`super::primal`] gives, in about half the work. With K the centred
//! Gram matrix and E a centred column of unit length for each person, the directions are
//! `(K + λI)⁻¹ E v` for the eigenvectors v of the small matrix `Eᵀ K (K + λI)⁻¹ E`.

use super::fit::Solution;
use super::kernel::all_alike;
use super::linalg::{Cholesky, Eigen, Matrix, eigen, product, scatter, trace};
use crate::Result;
use crate::progress::Progress;

/// An eigenvalue is the share of a direction's variance that lies between people. Less than this is
/// rounding.
const MIN_SHARE: f64 = 1e-8;

/// `gram` is `k₀` of the faces, and `factors` has each face's `q`.
pub(super) fn fisher(
    mut gram: Matrix,
    factors: &[f64],
    groups: &[Vec<usize>],
    ridge: f32,
    dimension: usize,
    progress: &Progress,
) -> Result<Solution> {
    progress.begin("finding directions", 2);
    let (faces, people) = (factors.len(), groups.len());
    let mean = Matrix::from_fn(faces, 1, |face, _| factors[face] / faces as f64);
    let centre = product(gram.as_ref(), mean.as_ref());
    let means: Vec<f64> = centre.col_as_slice(0).iter().zip(factors).map(|(k, q)| k * q).collect();
    let overall = means.iter().sum::<f64>() / faces as f64;
    // From `k₀` to K: scaled by the factors, and centred.
    for face in 0..faces {
        let each = gram.col_as_slice_mut(face).iter_mut().zip(factors).zip(&means);
        let (own, shift) = (factors[face], overall - means[face]);
        each.for_each(|((value, factor), mean)| *value = *value * factor * own - mean + shift);
    }
    let ridge = f64::from(ridge) * trace(gram.as_ref()) / faces as f64;
    let ridged = Cholesky::new(gram, ridge)?;
    progress.step()?;

    // `members` is E.
    let roots: Vec<f64> = groups.iter().map(|group| (group.len() as f64).sqrt()).collect();
    let mut members = Matrix::from_fn(faces, people, |_, person| -roots[person] / faces as f64);
    for (person, group) in groups.iter().enumerate() {
        group.iter().for_each(|&face| members[(face, person)] += roots[person].recip());
    }
    // K (K + λI)⁻¹ is I − λ (K + λI)⁻¹, and Eᵀ E is known from the people's sizes.
    let whitened = ridged.whiten(members.clone());
    let inverse = scatter(whitened.transpose());
    let small = Matrix::from_fn(people, people, |a, b| {
        f64::from(a == b) - roots[a] * roots[b] / faces as f64 - ridge * inverse[(a, b)]
    });
    let Eigen { values, vectors } = eigen(small.as_ref(), dimension.min(people - 1))?;
    progress.step()?;
    let kept = values.partition_point(|&share| share > MIN_SHARE);
    if kept == 0 {
        return Err(all_alike());
    }
    let vectors = vectors.subcols(0, kept);
    let directions = ridged.unwhiten(product(whitened.as_ref(), vectors));
    let targets = product(members.as_ref(), vectors);
    // These make the regularised scatter within people the identity.
    let scales = Vec::from_iter(values.iter().map(|share| (share * (1.0 - share)).sqrt().recip()));
    let projected = |face, at| scales[at] * (targets[(face, at)] - ridge * directions[(face, at)]);
    let spread = Matrix::from_fn(faces, kept, projected).squared_norm_l2();
    let map = Matrix::from_fn(faces, kept, |face, at| {
        factors[face] * scales[at] * directions[(face, at)]
    });
    Ok(Solution { map, variance: spread / faces as f64, mean, centre })
}
