//! The few matrix operations that subspaces need. Samples and directions are columns.
//!
//! faer splits work by the number of threads, which changes its rounding. Here it runs sequentially
//! on strips of a fixed width, so any number of threads gives the same bits. Its generics are slow
//! to compile, so only this file calls them, and only for `f64`.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, MatMut, Par, diag::Diag};
use rayon::prelude::*;

use crate::{Error, Result};

pub type Matrix = faer::Mat<f64>;
pub type View<'a> = faer::MatRef<'a, f64>;

/// The columns in one piece of parallel work.
const STRIP: usize = 192;
/// An eigenvalue below this share of the largest is rounding error.
const NEGLIGIBLE: f64 = 1e-9;

/// Calls `work` on each strip of `matrix`, with the index of the strip's first column.
fn for_strips(matrix: &mut Matrix, work: &(dyn Fn(usize, MatMut<'_, f64>) + Sync)) {
    let strips = matrix.as_mut().par_col_chunks_mut(STRIP).enumerate();
    strips.for_each(|(index, strip)| work(index * STRIP, strip));
}

fn add_product(sum: MatMut<'_, f64>, left: View, right: View) {
    faer::linalg::matmul::matmul(sum, Accum::Add, left, right, 1.0, Par::Seq);
}

pub fn product(left: View, right: View) -> Matrix {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    for_strips(&mut result, &|first, strip| {
        let columns = right.subcols(first, strip.ncols());
        add_product(strip, left, columns);
    });
    result
}

/// `samples · samplesᵀ`: the scatter of the columns about zero. Of a transposed view, their Gram matrix.
pub fn scatter(samples: View) -> Matrix {
    let mut sum = Matrix::zeros(samples.nrows(), samples.nrows());
    add_scatter(&mut sum, samples);
    sum
}

/// Adds `samples · samplesᵀ` to the symmetric `sum`, in half the work of a product.
pub fn add_scatter(sum: &mut Matrix, samples: View) {
    let size = sum.nrows();
    for_strips(sum, &|first, strip| {
        let across = samples.subrows(first, strip.ncols()).transpose();
        add_product(strip.subrows_mut(first, size - first), samples.get(first.., ..), across);
    });
    // In tiles, because a row's values lie a cache line or more apart.
    const TILE: usize = 16;
    for first in (0..size).step_by(TILE) {
        for far in first..size {
            for near in first..far.min(first + TILE) {
                sum[(near, far)] = sum[(far, near)];
            }
        }
    }
}

pub fn trace(matrix: View) -> f64 {
    (0..matrix.nrows()).map(|index| matrix[(index, index)]).sum()
}

/// Multiplies column `j` by `factor(j)`.
pub fn scale_columns(matrix: &mut Matrix, factor: impl Fn(usize) -> f64) {
    for column in 0..matrix.ncols() {
        let factor = factor(column);
        matrix.col_as_slice_mut(column).iter_mut().for_each(|value| *value *= factor);
    }
}

/// Eigenvalues, largest first, and a vector for each.
#[derive(Debug, Clone)]
pub struct Eigen {
    pub values: Vec<f64>,
    pub vectors: Matrix,
}

fn unstable() -> Error {
    Error::NotEnoughData(
        "the faces vary too little to fit a projection; add different photos, or raise the ridge"
            .into(),
    )
}

/// Up to `count` leading eigenpairs of `symmetric`, leaving out values that are not clearly positive.
pub fn eigen(symmetric: View, count: usize) -> Result<Eigen> {
    let size = symmetric.nrows();
    let (mut values, mut vectors) = (Diag::zeros(size), Matrix::zeros(size, size));
    let scratch = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    self_adjoint_evd(
        symmetric,
        values.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| unstable())?;
    let descending = (0..size).rev().map(|index| values[index]);
    let floor = descending.clone().next().map_or(0.0, |largest| NEGLIGIBLE * largest.abs());
    let values: Vec<f64> = descending.take_while(|&value| value > floor).take(count).collect();
    Ok(Eigen { vectors: vectors.reverse_cols().subcols(0, values.len()).to_owned(), values })
}

/// [`eigen`] of the [`scatter`] of `samples`, worked out on whichever side is the shorter.
pub fn principal(samples: View, count: usize) -> Result<Eigen> {
    if samples.nrows() <= samples.ncols() {
        return eigen(scatter(samples).as_ref(), count);
    }
    let Eigen { values, vectors } = eigen(scatter(samples.transpose()).as_ref(), count)?;
    let mut vectors = product(samples, vectors.as_ref());
    scale_columns(&mut vectors, |column| values[column].sqrt().recip());
    Ok(Eigen { values, vectors })
}

/// The lower triangle `L` of a positive definite `L · Lᵀ`.
#[derive(Debug, Clone)]
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Factors `symmetric + ridge · I`.
    ///
    /// # Errors
    /// [`Error::NotEnoughData`] if that is not positive definite.
    pub fn new(mut symmetric: Matrix, ridge: f64) -> Result<Self> {
        let size = symmetric.nrows();
        (0..size).for_each(|index| symmetric[(index, index)] += ridge);
        let scratch = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        cholesky_in_place(
            symmetric.as_mut(),
            Default::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .map_err(|_| unstable())?;
        (0..size).for_each(|column| symmetric.col_as_slice_mut(column)[..column].fill(0.0));
        Ok(Self(symmetric))
    }

    pub fn lower(&self) -> View<'_> {
        self.0.as_ref()
    }

    /// `L⁻¹ · samples`: samples in coordinates where the factored matrix is the identity.
    pub fn whiten(&self, mut samples: Matrix) -> Matrix {
        for_strips(&mut samples, &|_, strip| solve_lower(self.lower(), strip));
        samples
    }

    /// `L⁻ᵀ · directions`: what does to samples as they were what `directions` do to whitened ones.
    pub fn unwhiten(&self, mut directions: Matrix) -> Matrix {
        let reversed = self.lower().transpose().reverse_rows_and_cols();
        for_strips(&mut directions, &|_, strip| solve_lower(reversed, strip.reverse_rows_mut()));
        directions
    }
}

fn solve_lower(lower: View, columns: MatMut<'_, f64>) {
    solve_lower_triangular_in_place(lower, columns, Par::Seq);
}

/// Up to `count` directions `w` with the largest `wᵀ · between · w`, given that
/// `wᵀ · (within + ridge · I) · w = 1`: Fisher's discriminant, regularised.
pub fn fisher(between: Matrix, within: Matrix, ridge: f64, count: usize) -> Result<Eigen> {
    let within = Cholesky::new(within, ridge)?;
    let whitened = within.whiten(within.whiten(between).transpose().to_owned());
    let Eigen { values, vectors } = eigen(whitened.as_ref(), count)?;
    Ok(Eigen { values, vectors: within.unwhiten(vectors) })
}

/// [`fisher`] where `between` is the [`scatter`] of `means`. Much faster when the means are few.
pub fn fisher_of_means(means: Matrix, within: Matrix, ridge: f64, count: usize) -> Result<Eigen> {
    let within = Cholesky::new(within, ridge)?;
    let Eigen { values, vectors } = principal(within.whiten(means).as_ref(), count)?;
    Ok(Eigen { values, vectors: within.unwhiten(vectors) })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;

    fn random(rows: usize, columns: usize) -> Matrix {
        let mut rng = seeded::rng(rows as u64, columns as u64);
        Matrix::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
    }

    fn assert_near(got: &Matrix, want: impl Fn(usize, usize) -> f64) {
        for (row, column) in (0..got.nrows()).flat_map(|r| (0..got.ncols()).map(move |c| (r, c))) {
            let (got, want) = (got[(row, column)], want(row, column));
            assert!((got - want).abs() < 1e-8, "({row}, {column}): {got} against {want}");
        }
    }

    #[test]
    fn products_match_plain_sums_across_strips() {
        let samples = random(STRIP + 21, 7);
        let plain = |a, b| (0..7).map(|k| samples[(a, k)] * samples[(b, k)]).sum();
        assert_near(&scatter(samples.as_ref()), plain);
        assert_near(&product(samples.as_ref(), samples.transpose()), plain);
    }

    #[test]
    fn fisher_directions_diagonalise_both_scatters() {
        for people in [5, 60] {
            let (means, within) = (random(40, people), scatter(random(40, 30).as_ref()));
            let between = scatter(means.as_ref());
            let ridged = Matrix::from_fn(40, 40, |a, b| within[(a, b)] + f64::from(a == b) / 2.0);
            for found in [
                fisher(between.clone(), within.clone(), 0.5, 9).unwrap(),
                fisher_of_means(means, within, 0.5, 9).unwrap(),
            ] {
                let Eigen { values, vectors } = found;
                assert_eq!(values.len(), people.min(9));
                assert!(values.is_sorted_by(|a, b| a >= b));
                let along = |matrix: &Matrix| {
                    product(
                        vectors.transpose(),
                        product(matrix.as_ref(), vectors.as_ref()).as_ref(),
                    )
                };
                assert_near(&along(&ridged), |a, b| f64::from(a == b));
                assert_near(&along(&between), |a, b| f64::from(a == b) * values[a]);
            }
        }
    }

    #[test]
    fn the_number_of_threads_changes_no_bit() {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let within = || scatter(random(2 * STRIP + 5, 300).as_ref());
            pool.install(|| {
                fisher_of_means(random(2 * STRIP + 5, 200), within(), 1.0, 200).unwrap()
            })
        };
        assert!(on(1).vectors == on(3).vectors);
    }

    #[test]
    fn no_variation_gives_no_direction_or_a_refusal() {
        assert!(principal(Matrix::zeros(6, 3).as_ref(), 3).unwrap().values.is_empty());
        assert!(fisher_of_means(random(6, 3), Matrix::zeros(6, 6), 0.0, 3).is_err());
    }
}
