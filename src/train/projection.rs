//! Fits a recipe's projection, on descriptors that are trained already.

use super::{FaceSet, embedding};
use crate::descriptor::Descriptor;
use crate::model::projection::Input;
use crate::model::{Projection, ProjectionRecipe, Recipe};
use crate::progress::Progress;
use crate::{Result, subspace};

pub(super) fn fit(
    recipe: &Recipe,
    projection: &ProjectionRecipe,
    descriptors: &[Descriptor],
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Projection> {
    match projection {
        ProjectionRecipe::Subspace { inputs, subspace } => {
            let lens = Input::lens(inputs, recipe)?;
            let load = |index| {
                Ok(Input::read_all(inputs, descriptors, &recipe.align(&faces.face(index)?)))
            };
            let subspace =
                subspace::fit(subspace, &lens, faces.people(), &load, recipe.seed, progress)?;
            Ok(Projection::Subspace { inputs: inputs.clone(), subspace })
        }
        ProjectionRecipe::Embedding(settings) => {
            embedding::fit(recipe, settings, descriptors, faces, progress)
                .map(Projection::Embedding)
        }
    }
}
