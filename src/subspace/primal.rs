//! Directions by any criterion, from the faces' coordinates in the kernel's space.
//!
//! With `L Lᵀ` the Gram matrix of the basis, `L⁻¹ k(basis, x)` is x's coordinates on orthonormal
//! axes of that space. Those differ from all the kernel principal components only by a rotation,
//! which no criterion can tell, so no large eigenproblem is solved unless components are to be
//! dropped. That holds also for a basis smaller than the training set (Nyström).

use super::criterion::{self, squared_lengths};
use super::fit::Solution;
use super::kernel::all_alike;
use super::linalg::{Cholesky, Matrix, View, product};
use super::{SubspaceRecipe, margin};
use crate::Result;
use crate::progress::Progress;

pub(super) struct Coordinates {
    axes: Cholesky,
    jitter: f64,
    faces: Matrix,
    filled: usize,
}

impl Coordinates {
    /// Room for `faces`, on a basis whose `k₀` is `gram`.
    pub fn new(gram: Matrix, faces: usize) -> Result<Self> {
        let (jitter, faces) = (margin::jitter(gram.as_ref()), Matrix::zeros(gram.nrows(), faces));
        Ok(Self { axes: Cholesky::new(gram, jitter)?, jitter, faces, filled: 0 })
    }

    /// Adds the faces that are the basis, given each one's `q`.
    pub fn add_basis(&mut self, factors: &[f64]) {
        place(&mut self.faces, self.filled, self.axes.lower().transpose(), factors);
        self.filled += factors.len();
    }

    /// Adds faces, given a column for each of its `k₀` with the basis.
    pub fn add(&mut self, rows: Matrix, factors: &[f64]) {
        place(&mut self.faces, self.filled, self.axes.whiten(rows).as_ref(), factors);
        self.filled += factors.len();
    }

    pub fn solve(
        self,
        recipe: &SubspaceRecipe,
        groups: &[Vec<usize>],
        progress: &Progress,
    ) -> Result<Solution> {
        let Self { axes, jitter, mut faces, .. } = self;
        let mean = centre(&mut faces);
        let directions = criterion::directions(recipe, &faces, groups, progress)?;
        progress.check()?;
        // A direction along which only the jitter varies would magnify rounding.
        let projected = product(faces.transpose(), directions.as_ref());
        let (mut kept, mut spreads) = (Vec::new(), Vec::new());
        let each = squared_lengths(&projected).zip(squared_lengths(&directions));
        for (at, (spread, length)) in each.enumerate() {
            if spread > 100.0 * jitter * length {
                kept.push(at);
                spreads.push(spread);
            }
        }
        if kept.is_empty() {
            return Err(all_alike());
        }
        let kept =
            Matrix::from_fn(faces.nrows(), kept.len(), |row, at| directions[(row, kept[at])]);
        Ok(Solution {
            map: axes.unwhiten(kept),
            variance: spreads.iter().sum::<f64>() / faces.ncols() as f64,
            centre: product(axes.lower(), mean.as_ref()),
            mean: axes.unwhiten(mean),
        })
    }
}

/// Writes the columns of `coordinates`, each times its factor, into `faces` from column `first` on.
fn place(faces: &mut Matrix, first: usize, coordinates: View, factors: &[f64]) {
    for (index, factor) in factors.iter().enumerate() {
        let parts =
            faces.col_as_slice_mut(first + index).iter_mut().zip(coordinates.col(index).iter());
        parts.for_each(|(value, coordinate)| *value = factor * coordinate);
    }
}

/// Subtracts the mean column, and returns it.
fn centre(faces: &mut Matrix) -> Matrix {
    let shares = Matrix::full(faces.ncols(), 1, 1.0 / faces.ncols() as f64);
    let mean = product(faces.as_ref(), shares.as_ref());
    for face in 0..faces.ncols() {
        let parts = faces.col_as_slice_mut(face).iter_mut().zip(mean.col_as_slice(0));
        parts.for_each(|(value, mean)| *value -= mean);
    }
    mean
}
