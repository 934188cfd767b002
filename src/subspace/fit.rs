//! Learns a subspace.
//!
//! With `L Lᵀ` the Gram matrix of the basis, `L⁻¹ k(basis, x)` is x's coordinates on orthonormal
//! axes of the kernel's space. Those differ from all the kernel principal components only by a
//! rotation, which no criterion can tell, so no large eigenproblem is solved unless components are
//! to be dropped. Faces outside the basis get their coordinates in the same way (Nyström).

use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::criterion::{self, BATCH, squared_lengths};
use super::kernel::{Kernel, Tuned, all_alike};
use super::linalg::{Cholesky, Matrix, View, product, scale_columns, scatter};
use super::{Findings, Subspace, SubspaceRecipe, margin, scale_to_unit};
use crate::dataset::people::{choose, group_by_person};
use crate::progress::Progress;
use crate::{Error, Result, seeded};

/// Widths, weights and the factor are few numbers, and this many faces settle them.
const MAX_TUNING_FACES: usize = 600;
/// In fewer dimensions any face is at a small angle to somebody, so its length has to count too.
const MIN_COSINE_DIMENSION: usize = 4;

/// Gives the inputs of the face with this index. They need not have unit length.
pub type Load<'a> = dyn Fn(usize) -> Result<Vec<Vec<f32>>> + Sync + 'a;

/// Fits `recipe` to faces whose inputs are `lens` long. Face `i` shows `people[i]`, and is loaded once.
pub fn fit(
    recipe: &SubspaceRecipe,
    lens: &[usize],
    people: &[u32],
    load: &Load,
    seed: u64,
    progress: &Progress,
) -> Result<Subspace> {
    recipe.check(lens)?;
    recipe.require_enough(people)?;
    let Order { faces: order, basis: basis_len, tuning } = Order::new(recipe, people, seed);
    let people: Vec<u32> = order.iter().map(|&face| people[face]).collect();
    let loader = Loader { load, lens, progress };

    progress.begin("reading the basis", basis_len);
    let basis = loader.inputs(&order[..basis_len])?;
    progress.begin("learning the kernel", 3);
    let grams: Vec<Matrix> = basis.iter().map(|input| scatter(input.transpose())).collect();
    progress.step()?;
    let corners: Vec<View> = grams.iter().map(|gram| gram.get(..tuning, ..tuning)).collect();
    let Tuned { kernel, weights, margin, fisher_scalar } =
        Kernel::tune(recipe, &corners, &group_by_person(&people[..tuning]), progress)?;
    progress.step()?;
    let mixed = kernel.mix(recipe, &views(&grams));
    let jitter = margin::jitter(mixed.as_ref());
    let axes = Cholesky::new(mixed, jitter)?;

    let mut faces = Matrix::zeros(basis_len, order.len());
    let mut place = |first: usize, coordinates: View, dots: Vec<Matrix>| {
        faces.subcols_mut(first, coordinates.ncols()).copy_from(coordinates);
        for index in 0..coordinates.ncols() {
            let factor = kernel.factor_of(recipe, &views(&dots), index);
            faces.col_as_slice_mut(first + index).iter_mut().for_each(|value| *value *= factor);
        }
    };
    place(0, axes.lower().transpose(), grams);
    progress.begin("reading faces", order.len() - basis_len);
    for first in (basis_len..order.len()).step_by(BATCH) {
        let batch = loader.inputs(&order[first..order.len().min(first + BATCH)])?;
        let dots = basis.iter().zip(&batch).map(|(a, b)| product(a.transpose(), b.as_ref()));
        let dots: Vec<Matrix> = dots.collect();
        place(first, axes.whiten(kernel.mix(recipe, &views(&dots))).as_ref(), dots);
    }
    let mean = centre(&mut faces);

    let directions = criterion::directions(recipe, &faces, &group_by_person(&people), progress)?;
    progress.check()?;
    let directions = standardise(directions, &faces, jitter)?;
    let findings = Findings {
        faces: order.len(),
        basis: basis_len,
        dimension: directions.ncols(),
        kernels: weights,
        margin,
        fisher_scalar,
    };
    let mut map = axes.unwhiten(directions);
    let mut centre = product(axes.lower(), mean.as_ref());
    let kept_basis = if recipe.is_linear() {
        // A linear kernel's row is a linear map of the input, so the two maps become one.
        let gain: f32 = kernel.gains.iter().sum();
        map = product(basis[0].as_ref(), map.as_ref());
        scale_columns(&mut map, |_| gain.into());
        centre = product(basis[0].as_ref(), axes.unwhiten(mean).as_ref());
        Vec::new()
    } else {
        basis.iter().map(floats).collect()
    };
    Ok(Subspace {
        recipe: recipe.clone(),
        kernel,
        basis: Arc::new(kept_basis),
        centre: floats(&centre),
        map: floats(&map),
        unit: recipe.cosine && findings.dimension >= MIN_COSINE_DIMENSION,
        findings,
    })
}

/// The faces to learn from. The basis is the first of them, and the tuning faces the first of those.
struct Order {
    faces: Vec<usize>,
    basis: usize,
    tuning: usize,
}

impl Order {
    fn new(recipe: &SubspaceRecipe, people: &[u32], seed: u64) -> Self {
        let mut faces: Vec<usize> = (0..people.len()).collect();
        let mut len = faces.len();
        let limits = [recipe.fit_faces as usize, recipe.basis as usize, MAX_TUNING_FACES];
        let [all, basis, tuning] = limits.map(|limit| {
            let among = &mut faces[..len];
            let owners: Vec<u32> = among.iter().map(|&face| people[face]).collect();
            let mut chosen = vec![false; people.len()];
            choose(&owners, limit, seed).into_iter().for_each(|index| chosen[among[index]] = true);
            among.sort_by_key(|&face| !chosen[face]);
            len = among.partition_point(|&face| chosen[face]);
            len
        });
        faces.truncate(all);
        faces[..tuning].shuffle(&mut seeded::rng(seed, 1));
        Self { faces, basis, tuning }
    }
}

struct Loader<'a> {
    load: &'a Load<'a>,
    lens: &'a [usize],
    progress: &'a Progress,
}

impl Loader<'_> {
    /// A matrix for each input, with a column of unit length for each of `faces`.
    fn inputs(&self, faces: &[usize]) -> Result<Vec<Matrix>> {
        let one = |&face: &usize| {
            self.progress.step()?;
            let mut inputs = (self.load)(face)?;
            let fits = inputs.iter().map(Vec::len).eq(self.lens.iter().copied());
            if !fits || !inputs.iter().flatten().all(|value| value.is_finite()) {
                let cause = format!("face {face} is not finite vectors of lengths {:?}", self.lens);
                return Err(Error::Invalid(cause));
            }
            inputs.iter_mut().for_each(|input| scale_to_unit(input));
            Ok(inputs)
        };
        let loaded: Vec<_> = faces.par_iter().map(one).collect::<Result<_>>()?;
        let matrix = |(input, &len): (usize, &usize)| {
            Matrix::from_fn(len, faces.len(), |row, face| loaded[face][input][row].into())
        };
        Ok(self.lens.iter().enumerate().map(matrix).collect())
    }
}

fn views(matrices: &[Matrix]) -> Vec<View<'_>> {
    matrices.iter().map(Matrix::as_ref).collect()
}

/// The columns, end to end.
fn floats(matrix: &Matrix) -> Vec<f32> {
    let mut values = Vec::with_capacity(matrix.nrows() * matrix.ncols());
    for column in 0..matrix.ncols() {
        values.extend(matrix.col_as_slice(column).iter().map(|&value| value as f32));
    }
    values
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

/// Drops the directions along which only the `jitter` varies, and scales the rest alike, so that
/// the projected faces have a mean squared length of 1.
fn standardise(directions: Matrix, faces: &Matrix, jitter: f64) -> Result<Matrix> {
    let projected = product(faces.transpose(), directions.as_ref());
    let spreads = squared_lengths(&projected).zip(squared_lengths(&directions)).enumerate();
    let real = spreads.filter(|(_, (spread, length))| *spread > 100.0 * jitter * length);
    let (kept, spreads): (Vec<usize>, Vec<f64>) =
        real.map(|(at, (spread, _))| (at, spread)).unzip();
    if kept.is_empty() {
        return Err(all_alike());
    }
    let scale = (faces.ncols() as f64 / spreads.iter().sum::<f64>()).sqrt();
    Ok(Matrix::from_fn(faces.nrows(), kept.len(), |row, at| scale * directions[(row, kept[at])]))
}
