//! From a recipe and labelled faces to a model: fit, calibrate, compare.
//!
//! Training is seeded, and gives the same model on any number of threads.

pub mod adapt;
mod calibrate;
pub mod descriptor;
pub mod dlbp;
pub mod face_set;
pub mod finder;
pub mod pairs;

use std::sync::Arc;

use crate::descriptor::Descriptor;
use crate::model::{Model, Recipe, Recognizer};
use crate::progress::Progress;
use crate::{Error, Result};
pub use face_set::FaceSet;

/// Fits `recipe` to `faces`, and calibrates it.
pub fn train(recipe: &Recipe, faces: &FaceSet, progress: &Progress) -> Result<Recognizer> {
    let model = Arc::new(fit(recipe, faces, progress)?);
    let calibration = calibrate::calibrate(&model, faces, progress)?;
    Ok(Recognizer { model, calibration })
}

pub fn fit(recipe: &Recipe, faces: &FaceSet, progress: &Progress) -> Result<Model> {
    fit_with(recipe, &[], faces, progress)
}

/// As [`fit`], but takes from `trained` each descriptor that it has, instead of learning it.
pub fn fit_with(
    recipe: &Recipe,
    trained: &[Descriptor],
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Model> {
    recipe.check()?;
    require_enough(faces.people())?;
    Ok(Model::new(recipe.clone(), descriptor::fit_all(recipe, trained, faces, progress)?))
}

/// Refuses faces that show too little of how one person varies. `people` has each face's person.
pub fn require_enough(people: &[u32]) -> Result<()> {
    let groups = face_set::group_by_person(people);
    let repeated = groups.iter().filter(|faces| faces.len() >= 2).count();
    if repeated >= 2 {
        return Ok(());
    }
    Err(Error::NotEnoughData(format!(
        "training needs at least 2 people with at least 2 photos each; of the {} people here, {repeated} \
         have 2 or more",
        groups.len()
    )))
}
