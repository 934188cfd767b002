//! Refits a trained embedding to a collection, keeping what it learned before.
//!
//! The whitening has made the training faces' nuisance the identity matrix. Adding the collection's
//! to it changes only the few directions that the collection spans, so no old face is needed.

use super::nuisance;
use crate::model::embedding::{Adaptation, Embedding};
use crate::model::{Model, Projection};
use crate::progress::Progress;
use crate::subspace::linalg::principal;
use crate::train::FaceSet;
use crate::{Error, Result};

/// More faces than this span more directions than an adaptation keeps.
const MAX_FACES: usize = 2_000;
/// What one face of unit length adds to the identity matrix. More would draw each person's fitted
/// photos together until they seemed to be from one camera, which raises their line.
const WEIGHT: f64 = 0.4;
/// As the recipe's `between`. More would shrink the enrolled people's scores, but not those of
/// strangers against people who are enrolled later.
const BETWEEN: f64 = 0.01;

/// `base` adapted to `faces`, in place of any adaptation that it has.
///
/// # Panics
/// If `base` is not of the default method.
pub fn refit(base: &Model, faces: &FaceSet, progress: &Progress) -> Result<Model> {
    let embedding = base.embedding().expect("only an embedding is adapted");
    let faces = faces.at_most(MAX_FACES, base.recipe().seed);
    let vectors = faces.map("adapting", progress, |face| {
        embedding.vector(base.descriptors(), &base.recipe().align(face)).0
    })?;
    let vectors = Vec::from_iter(vectors.iter().map(Vec::as_slice));
    let (columns, _) = nuisance(&vectors, faces.people(), BETWEEN);
    let found = principal(columns.as_ref(), Adaptation::MAX_RANK)?;
    if found.values.is_empty() {
        return Err(Error::NotEnoughData("the photos are all blank; enrol clear ones".into()));
    }
    let share = |value: &f64| 1.0 - (1.0 + WEIGHT * value / columns.nrows() as f64).sqrt().recip();
    let shares: Vec<f64> = found.values.iter().map(share).collect();
    Ok(with_adaptation(base, Some(Adaptation::new(found.vectors.as_ref(), &shares))))
}

/// `model`, which has an embedding, with another adaptation or none.
pub fn with_adaptation(model: &Model, adaptation: Option<Adaptation>) -> Model {
    let changed = |old: &Embedding| Projection::Embedding(Embedding { adaptation, ..old.clone() });
    let (recipe, descriptors) = (model.recipe().clone(), model.descriptors().to_vec());
    Model::new(recipe, descriptors, model.embedding().map(changed))
}
