//! Learns a subspace: chooses a basis, tunes the kernel, then finds the directions.

use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::criterion::BATCH;
use super::kernel::{Kernel, Tuned};
use super::linalg::{Matrix, View, product, scale_columns, scatter};
use super::primal::Coordinates;
use super::{Criterion, Findings, Subspace, SubspaceRecipe, dual, scale_to_unit};
use crate::dataset::people::{choose, group_by_person};
use crate::progress::Progress;
use crate::{Error, Result, seeded};

/// Widths, weights and the factor are few numbers, and this many faces settle them.
const MAX_TUNING_FACES: usize = 600;
/// In fewer dimensions any face is at a small angle to somebody, so its length has to count too.
const MIN_COSINE_DIMENSION: usize = 4;

/// Gives the inputs of the face with this index. They need not have unit length.
pub type Load<'a> = dyn Fn(usize) -> Result<Vec<Vec<f32>>> + Sync + 'a;

/// What a solver finds. Each matrix has a row for each face of the basis.
pub(super) struct Solution {
    /// A column for each direction, which takes a kernel row less `centre` to a number.
    pub map: Matrix,
    /// The mean squared length of the training faces once they are mapped.
    pub variance: f64,
    /// The mean training face, as a weighted sum of the basis.
    pub mean: Matrix,
    /// The mean kernel row.
    pub centre: Matrix,
}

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
    let compare = |dots: Vec<Matrix>| {
        let dots: Vec<View> = dots.iter().map(Matrix::as_ref).collect();
        (kernel.mix(recipe, &dots), kernel.factors(recipe, &dots))
    };
    let (gram, factors) = compare(grams);
    let groups = group_by_person(&people);
    let Solution { mut map, variance, mean, mut centre } = match recipe.criterion {
        Criterion::Fisher { ridge } if recipe.components.is_none() && basis_len == order.len() => {
            dual::fisher(gram, &factors, &groups, ridge, recipe.dimension as usize, progress)?
        }
        _ => {
            let mut coordinates = Coordinates::of_basis(gram, &factors, order.len())?;
            progress.begin("reading faces", order.len() - basis_len);
            for batch in order[basis_len..].chunks(BATCH) {
                let pairs = basis.iter().zip(loader.inputs(batch)?);
                let (rows, factors) =
                    compare(pairs.map(|(a, b)| product(a.transpose(), b.as_ref())).collect());
                coordinates.extend(rows, &factors);
            }
            coordinates.solve(recipe, &groups, progress)?
        }
    };
    // Every model's training faces get a mean squared length of 1, so that distances have one scale.
    scale_columns(&mut map, |_| variance.sqrt().recip());
    let findings = Findings {
        faces: order.len(),
        basis: basis_len,
        dimension: map.ncols(),
        kernels: weights,
        margin,
        fisher_scalar,
    };
    let kept_basis = if recipe.is_linear() {
        // A linear kernel's row is a linear map of the input, so the two maps become one.
        let gain: f32 = kernel.gains.iter().sum();
        map = product(basis[0].as_ref(), map.as_ref());
        scale_columns(&mut map, |_| gain.into());
        centre = product(basis[0].as_ref(), mean.as_ref());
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

/// The columns, end to end.
fn floats(matrix: &Matrix) -> Vec<f32> {
    let mut values = Vec::with_capacity(matrix.nrows() * matrix.ncols());
    for column in 0..matrix.ncols() {
        values.extend(matrix.col_as_slice(column).iter().map(|&value| value as f32));
    }
    values
}
