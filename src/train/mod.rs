//! From a recipe and labelled faces to a model: fit, calibrate, compare.
//!
//! Training is seeded, and gives the same model on any number of threads.

pub mod adapt;
mod calibrate;
pub mod descriptor;
pub mod dlbp;
mod dtlbp;
mod embedding;
pub mod face_set;
pub mod finder;
mod folds;
pub mod pairs;
mod projection;
mod spoil;

use std::sync::Arc;

use crate::Result;
use crate::dataset::people::{require_people, require_repeats};
use crate::descriptor::{Descriptor, DescriptorRecipe};
use crate::model::{Model, Recipe, Recognizer};
use crate::progress::Progress;
pub use face_set::FaceSet;

/// Fits `recipe` to `faces`, and calibrates it.
///
/// # Errors
/// [`Invalid`](crate::Error::Invalid) if the recipe fails its check,
/// [`NotEnoughData`](crate::Error::NotEnoughData) if the faces are too few or all alike,
/// [`TooLarge`](crate::Error::TooLarge) if a descriptor would need too much memory,
/// [`Cancelled`](crate::Error::Cancelled), and whatever loading a face fails with.
pub fn train(recipe: &Recipe, faces: &FaceSet, progress: &Progress) -> Result<Recognizer> {
    require_enough(recipe, faces.people())?;
    let model = Arc::new(fit(recipe, faces, progress)?);
    let calibration = calibrate::calibrate(&model, faces, progress)?;
    Ok(Recognizer { model, calibration })
}

/// As [`train`] without the calibration, which fits a projection up to five more times. The model
/// gives distances, but no scores.
pub fn fit(recipe: &Recipe, faces: &FaceSet, progress: &Progress) -> Result<Model> {
    fit_with(recipe, &[], faces, progress)
}

/// As [`fit`], but each descriptor that is among the `trained` is taken from there.
pub fn fit_with(
    recipe: &Recipe,
    trained: &[Descriptor],
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Model> {
    recipe.check()?;
    recipe.projection.iter().try_for_each(|part| part.require_enough(faces.people()))?;
    let descriptors = descriptor::fit_all(recipe, trained, faces, progress)?;
    let fit = |part| projection::fit(recipe, part, &descriptors, faces, progress);
    let projection = recipe.projection.as_ref().map(fit).transpose()?;
    Ok(Model::new(recipe.clone(), descriptors, projection))
}

/// `model` with its descriptors as they are, and its projection fitted to `faces`.
pub fn refit(model: &Model, faces: &FaceSet, progress: &Progress) -> Result<Model> {
    fit_with(model.recipe(), model.descriptors(), faces, progress)
}

/// Refuses faces that `recipe` cannot be trained on. `people` has each face's person.
pub fn require_enough(recipe: &Recipe, people: &[u32]) -> Result<()> {
    if recipe.descriptors.iter().any(DescriptorRecipe::is_learned) {
        require_repeats(people)?;
    }
    match &recipe.projection {
        Some(projection) => projection.require_enough(people),
        None => require_people(people),
    }
}
