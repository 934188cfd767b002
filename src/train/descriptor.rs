//! Fits each of a recipe's descriptors.

use image::GrayImage;
use rayon::prelude::*;

use super::pairs::Pairs;
use super::{FaceSet, dlbp};
use crate::Result;
use crate::dataset::people::require_repeats;
use crate::descriptor::{CodeRecipe, Coder, Descriptor, DescriptorRecipe, Plane};
use crate::model::Recipe;
use crate::progress::Progress;

/// Takes from `trained` each descriptor that it has, and learns the others from `faces`.
pub fn fit_all(
    recipe: &Recipe,
    trained: &[Descriptor],
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Vec<Descriptor>> {
    let known = |part| trained.iter().find_map(|descriptor| descriptor.standing_in_for(part));
    if let Some(all) = recipe.descriptors.iter().map(known).collect() {
        return Ok(all);
    }
    require_repeats(faces.people())?;
    let faces = faces.at_most(recipe.schedule.max_faces as usize, recipe.seed);
    let crops = faces.map("aligning faces", progress, |face| recipe.align(face))?;
    let pairs =
        Pairs::sample(faces.people(), recipe.schedule.different_pairs as usize, recipe.seed);
    let one = |part| known(part).map_or_else(|| fit(recipe, part, &crops, &pairs, progress), Ok);
    recipe.descriptors.iter().map(one).collect()
}

fn fit(
    recipe: &Recipe,
    part: &DescriptorRecipe,
    crops: &[GrayImage],
    pairs: &Pairs,
    progress: &Progress,
) -> Result<Descriptor> {
    let planes: Vec<Plane> = crops.par_iter().map(|crop| part.plane(crop)).collect();
    let (coder, separations) = match part.code {
        CodeRecipe::Dlbp { bits } => {
            let search = dlbp::Search {
                planes: &planes,
                pairs,
                bits,
                radius: part.radius,
                schedule: recipe.schedule,
                seed: recipe.seed,
            };
            let (patterns, separations) = search.learn_grid(recipe.size, part.grid, progress)?;
            (Coder::Patterns(patterns), separations)
        }
    };
    let mut weights: Vec<f32> = separations.into_iter().map(|j| j as f32).collect();
    // Where no cell tells anyone apart, as in flat pictures, all count alike.
    if !part.weighted || !weights.iter().sum::<f32>().is_normal() {
        weights.fill(1.0);
    }
    Ok(Descriptor { recipe: part.clone(), coder, weights })
}
