//! Learns a subspace: chooses a basis, tunes the kernel, then finds the directions.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::seq::SliceRandom;

use super::criterion::BATCH;
use super::kernel::{Kernel, Tuned};
use super::linalg::{Matrix, View, product, scale_columns, scatter};
use super::loader::{Load, Loader};
use super::primal::Coordinates;
use super::{Criterion, Findings, Subspace, SubspaceRecipe, dual};
use crate::dataset::people::{choose, group_by_person};
use crate::progress::Progress;
use crate::{Result, seeded};

/// Widths, weights and the factor are few numbers, and this many faces settle them.
const MAX_TUNING_FACES: usize = 600;
/// In fewer dimensions any face is at a small angle to somebody, so its length has to count too.
const MIN_COSINE_DIMENSION: usize = 4;

/// What a solver finds. Each matrix has a row for each vector of the basis.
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

/// Fits `recipe` to faces whose inputs are `lens` long. Face `i` shows `people[i]`.
///
/// The same `seed` gives the same bits on any number of threads. A face may be loaded more than once.
///
/// # Errors
/// [`Invalid`](crate::Error::Invalid) if the recipe or a loaded face does not fit `lens`, and
/// [`NotEnoughData`](crate::Error::NotEnoughData) if the faces are too few or all alike.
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
    let (order, tuning) = order(recipe, people, seed);
    let people: Vec<u32> = order.iter().map(|&face| people[face]).collect();
    let groups = group_by_person(&people);
    let (loader, exact) = (Loader { load, lens, progress }, order.len() <= recipe.basis as usize);

    let first = if exact { &order } else { &order[..tuning] };
    progress.begin("reading faces", first.len());
    let mut basis = loader.matrices(first)?;
    progress.begin("learning the kernel", 2);
    let grams = grams_of(&basis);
    progress.step()?;
    let corners: Vec<View> = grams.iter().map(|gram| gram.get(..tuning, ..tuning)).collect();
    let Tuned { kernel, weights, margin, fisher_scalar } =
        Kernel::tune(recipe, &corners, &group_by_person(&people[..tuning]), progress)?;
    let compare = |dots: Vec<Matrix>| {
        let dots: Vec<View> = dots.iter().map(Matrix::as_ref).collect();
        (kernel.mix(recipe, &dots), kernel.factors(recipe, &dots))
    };

    let Solution { mut map, variance, mean, mut centre } = if exact {
        let (gram, factors) = compare(grams);
        if let (Criterion::Fisher { ridge }, None) = (recipe.criterion, recipe.components) {
            dual::fisher(gram, &factors, &groups, ridge, recipe.dimension as usize, progress)?
        } else {
            let mut coordinates = Coordinates::new(gram, order.len())?;
            coordinates.add_basis(&factors);
            coordinates.solve(recipe, &groups, progress)?
        }
    } else {
        // A sample of faces would span little of what sets the other people apart. Means of faces
        // that lie person by person have a share of everyone.
        let by_person: Vec<usize> = groups.iter().flatten().map(|&face| order[face]).collect();
        let cores = &order[..kernel.cores()];
        progress.begin("pooling faces", cores.len() + order.len());
        basis = loader.pooled(cores, &by_person, recipe.basis as usize - cores.len())?;
        let mut coordinates = Coordinates::new(compare(grams_of(&basis)).0, order.len())?;
        progress.begin("comparing faces", order.len());
        for batch in order.chunks(BATCH) {
            let pairs = basis.iter().zip(loader.matrices(batch)?);
            let (rows, factors) =
                compare(pairs.map(|(a, b)| product(a.transpose(), b.as_ref())).collect());
            coordinates.add(rows, &factors);
        }
        coordinates.solve(recipe, &groups, progress)?
    };
    // Every model's training faces get a mean squared length of 1, so that distances have one scale.
    scale_columns(&mut map, |_| variance.sqrt().recip());
    let findings = Findings {
        faces: order.len(),
        basis: map.nrows(),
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

/// The faces to learn from, and how many of the first, which are in random order, tune the kernel.
fn order(recipe: &SubspaceRecipe, people: &[u32], seed: u64) -> (Vec<usize>, usize) {
    let mut faces = choose(people, recipe.fit_faces as usize, seed);
    let owners: Vec<u32> = faces.iter().map(|&face| people[face]).collect();
    let tuning = choose(&owners, MAX_TUNING_FACES.min(recipe.basis as usize), seed);
    let tuning: BTreeSet<usize> = tuning.into_iter().map(|index| faces[index]).collect();
    faces.sort_by_key(|face| !tuning.contains(face));
    faces[..tuning.len()].shuffle(&mut seeded::rng(seed, 1));
    (faces, tuning.len())
}

fn grams_of(inputs: &[Matrix]) -> Vec<Matrix> {
    inputs.iter().map(|input| scatter(input.transpose())).collect()
}

/// The columns, end to end.
fn floats(matrix: &Matrix) -> Vec<f32> {
    let mut values = Vec::with_capacity(matrix.nrows() * matrix.ncols());
    for column in 0..matrix.ncols() {
        values.extend(matrix.col_as_slice(column).iter().map(|&value| value as f32));
    }
    values
}
