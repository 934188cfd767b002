//! Fits the default method's projection, from the faces and from spoilt copies of them.

pub mod adaptation;
mod doubt;
mod regions;

use std::sync::Arc;

use rayon::prelude::*;

use super::FaceSet;
use super::spoil::{Spoiling, spoilt_group};
use crate::dataset::people::group_by_person;
use crate::descriptor::Descriptor;
use crate::model::Recipe;
use crate::model::embedding::{Embedding, EmbeddingRecipe, Reading, Whitening};
use crate::progress::Progress;
use crate::subspace::linalg::{Cholesky, Matrix, add_scatter};
use crate::vision::Face;
use crate::{Result, seeded};

/// Past this many faces, a seeded choice of people is learned from.
const MAX_FACES: usize = 20_000;
/// Spoilt copies for the whitening, if there are faces enough to make them of.
const SPOILT_COPIES: usize = 10_000;
/// The most spoilt copies of one face for each use.
const MAX_COPIES_PER_FACE: usize = 8;
/// Spoilt copies for the doubt, and how many share each spoiling.
const DOUBT_COPIES: usize = 24_000;
const GROUP: usize = 6;
/// The vectors that are held as `f64` at once.
const BATCH: usize = 1_024;

type Read<'a> = dyn Fn(&Face) -> Reading + Sync + 'a;

pub(super) fn fit(
    recipe: &Recipe,
    settings: &EmbeddingRecipe,
    descriptors: &[Descriptor],
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Embedding> {
    let faces = faces.at_most(MAX_FACES, recipe.seed);
    let regions = regions::fit(recipe, settings, descriptors, &faces, progress)?;
    let read = |face: &Face| regions.read(descriptors, &recipe.align(face));
    let whitening = whitening(settings, &faces, &read, recipe.seed, progress)?;
    let samples = doubt_samples(&whitening, &faces, &read, recipe.seed, progress)?;
    Ok(Embedding {
        doubt: Arc::new(doubt::fit(samples, recipe.seed, progress)?),
        whitening: Arc::new(whitening),
        regions: Arc::new(regions),
        adaptation: None,
    })
}

/// Vectors as columns, and beside each the mean of its person's. `people` has each one's person.
fn with_means<T: Copy + Into<f64>>(vectors: &[&[T]], people: &[u32]) -> (Matrix, Matrix) {
    let columns = Matrix::from_fn(vectors[0].len(), vectors.len(), |at, of| vectors[of][at].into());
    let mut means = Matrix::zeros(columns.nrows(), columns.ncols());
    for group in group_by_person(people) {
        let mean = |at| group.iter().map(|&of| columns[(at, of)]).sum::<f64>() / group.len() as f64;
        let mean: Vec<f64> = (0..columns.nrows()).map(mean).collect();
        group.iter().for_each(|&of| means.col_as_slice_mut(of).copy_from_slice(&mean));
    }
    (columns, means)
}

/// Columns whose scatter is that of `vectors` about their people's means, plus `between` times that
/// of the means about zero; and the sum of squares of the former.
fn nuisance(vectors: &[&[f32]], people: &[u32], between: f64) -> (Matrix, f64) {
    let (mut columns, means) = with_means(vectors, people);
    let mut within = 0.0;
    for of in 0..vectors.len() {
        for (value, mean) in columns.col_as_slice_mut(of).iter_mut().zip(means.col_as_slice(of)) {
            within += (*value - mean).powi(2);
            *value -= mean * (1.0 - between.sqrt());
        }
    }
    (columns, within)
}

fn whitening(
    settings: &EmbeddingRecipe,
    faces: &FaceSet,
    read: &Read,
    seed: u64,
    progress: &Progress,
) -> Result<Whitening> {
    let clear = faces.map("reading faces", progress, |face| read(face).values)?;
    let len = clear[0].len();
    let (mut scatter, mut within) = (Matrix::zeros(len, len), 0.0);
    let groups = group_by_person(faces.people());
    for batch in groups.chunks(BATCH / 4).map(<[_]>::concat) {
        let vectors = Vec::from_iter(batch.iter().map(|&face| &clear[face][..]));
        let people = Vec::from_iter(batch.iter().map(|&face| faces.people()[face]));
        let (columns, squares) = nuisance(&vectors, &people, settings.between.into());
        add_scatter(&mut scatter, columns.as_ref());
        within += squares;
        progress.check()?;
    }

    let copies = SPOILT_COPIES.min(MAX_COPIES_PER_FACE * faces.len());
    let weight = (settings.spoilt * faces.len() as f32 / copies as f32).sqrt();
    progress.begin("spoiling faces", copies);
    let change = |copy: usize| {
        progress.step()?;
        let (face, mut rng) = (copy % faces.len(), seeded::rng(seed, copy as u64));
        let spoilt = read(&Spoiling::draw(&mut rng).apply(faces.face(face)?, &mut rng)).values;
        Ok(spoilt.iter().zip(&clear[face]).map(|(new, old)| weight * (new - old)).collect())
    };
    for start in (0..copies).step_by(BATCH) {
        let batch = (start..copies.min(start + BATCH)).into_par_iter().map(change);
        let changes: Vec<Vec<f32>> = batch.collect::<Result<_>>()?;
        let columns = Matrix::from_fn(len, changes.len(), |at, of| changes[of][at].into());
        add_scatter(&mut scatter, columns.as_ref());
    }
    // Fewer faces than dimensions put all their variance into their own few directions, and
    // whitening those away would erase the very people who are to be recognised.
    let scarcity = (len as f64 / faces.len() as f64).max(1.0).powf(1.5);
    let ridge = f64::from(settings.ridge) * scarcity * within / len as f64 + 1e-6;
    Ok(Whitening::new(Cholesky::new(scatter, ridge)?.whiten(Matrix::identity(len, len)).as_ref()))
}

/// The signs of spoilt faces, each with its mean cosine to other people who are spoilt alike.
fn doubt_samples(
    whitening: &Whitening,
    faces: &FaceSet,
    read: &Read,
    seed: u64,
    progress: &Progress,
) -> Result<Vec<(Vec<f32>, f32)>> {
    let people = group_by_person(faces.people());
    let groups = DOUBT_COPIES.min(MAX_COPIES_PER_FACE * faces.len()).div_ceil(GROUP);
    progress.begin("comparing spoilt faces", groups);
    let group = |index: usize| {
        progress.step()?;
        let mut rng = seeded::rng(seed, (SPOILT_COPIES + index) as u64);
        let group = spoilt_group(faces, &people, GROUP, &mut rng)?;
        let readings: Vec<Reading> = group.iter().map(read).collect();
        let vectors = Vec::from_iter(readings.iter().map(|one| whitening.apply(&one.values)));
        let cosine = |a: usize, b: usize| {
            let products = vectors[a].iter().zip(&vectors[b]).map(|(a, b)| a * b);
            products.sum::<f32>() / vectors[a].len() as f32
        };
        let crowding = |own| {
            let others = (0..group.len()).filter(|&other| other != own);
            others.map(|other| cosine(own, other)).sum::<f32>() / (group.len() - 1) as f32
        };
        let samples = readings.into_iter().enumerate().map(|(own, one)| (one.signs, crowding(own)));
        Ok(samples.collect())
    };
    let groups: Vec<Vec<_>> = (0..groups).into_par_iter().map(group).collect::<Result<_>>()?;
    Ok(groups.into_iter().flatten().collect())
}
