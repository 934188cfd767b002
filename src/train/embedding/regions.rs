//! Fisher's discriminant of each patch.

use rayon::prelude::*;

use super::with_means;
use crate::Result;
use crate::descriptor::Descriptor;
use crate::model::Recipe;
use crate::model::embedding::patches::{REGIONS, Sides, patches};
use crate::model::embedding::{EmbeddingRecipe, Regions};
use crate::progress::Progress;
use crate::subspace::linalg::{Matrix, fisher, product, scatter, trace};
use crate::train::FaceSet;
use crate::vision::Face;
use crate::vision::linear::Linear;

/// Many times the length of a patch, and a bound on memory.
const MAX_FACES: usize = 5_000;
/// The faces whose sides are kept apart, to measure the usual energy of one side.
const SIDED_FACES: usize = 800;
/// In mean variances of one person's patches.
const RIDGE: f64 = 3.0;

pub(super) fn fit(
    recipe: &Recipe,
    settings: &EmbeddingRecipe,
    descriptors: &[Descriptor],
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Regions> {
    let faces = faces.at_most(MAX_FACES, recipe.seed);
    let describe = |face: &Face| patches(&settings.filters, descriptors, &recipe.align(face));
    let add = |[left, right]: Sides| Vec::from_iter(left.iter().zip(right).map(|(a, b)| a + b));
    let summed = faces.map("describing faces", progress, |face| {
        Vec::from_iter(describe(face).into_iter().map(add))
    })?;
    let sided =
        faces.at_most(SIDED_FACES, recipe.seed).map("describing faces", progress, describe)?;
    let layers = settings.layers(recipe);
    progress.begin("shortening patches", layers.len() * REGIONS);
    let mut maps = Vec::new();
    for (layer, shape) in layers.into_iter().enumerate() {
        let map = |region: usize| {
            progress.step()?;
            let span = region * shape.inputs..(region + 1) * shape.inputs;
            let sums = Vec::from_iter(summed.iter().map(|face| &face[layer][span.clone()]));
            let (directions, centre) = discriminant(&sums, faces.people(), shape.outputs)?;
            let sides = sided.iter().flat_map(|face| &face[layer]).map(|side| &side[span.clone()]);
            Ok(side_map(&directions, &centre, &Vec::from_iter(sides), shape.outputs))
        };
        maps.push((0..REGIONS).into_par_iter().map(map).collect::<Result<_>>()?);
    }
    Ok(Regions::new(settings, recipe, maps))
}

/// Up to `count` directions as columns, and the mean of `patches`.
fn discriminant(patches: &[&[i16]], people: &[u32], count: usize) -> Result<(Matrix, Vec<f64>)> {
    let (columns, means) = with_means(patches, people);
    let (len, faces) = (columns.nrows(), columns.ncols());
    let mut centre = vec![0.0; len];
    for patch in patches {
        centre
            .iter_mut()
            .zip(*patch)
            .for_each(|(sum, &root)| *sum += f64::from(root) / faces as f64);
    }
    let within = Matrix::from_fn(len, faces, |at, of| columns[(at, of)] - means[(at, of)]);
    let between = Matrix::from_fn(len, faces, |at, of| means[(at, of)] - centre[at]);
    let [within, between] = [within, between].map(|deviations| scatter(deviations.as_ref()));
    let ridge = RIDGE * trace(within.as_ref()) / len as f64 + 1.0;
    // Few people leave few directions between them. The floor adds others, the most varied first.
    let floor = |a, b| 0.01 * within[(a, b)] + 1e-4 * ridge * f64::from(a == b);
    let floored = Matrix::from_fn(len, len, |a, b| between[(a, b)] + floor(a, b));
    Ok((fisher(floored, within, ridge, count)?.vectors, centre))
}

/// The map for one side, which gives `sides` a mean energy of 1. `centre` is that of two sides' sum.
fn side_map(directions: &Matrix, centre: &[f64], sides: &[&[i16]], outputs: usize) -> Linear {
    let centre = Vec::from_iter(centre.iter().map(|sum| sum / 2.0));
    let deviation = |at: usize, of: usize| f64::from(sides[of][at]) - centre[at];
    let deviations = Matrix::from_fn(centre.len(), sides.len(), deviation);
    let mapped = product(directions.transpose(), deviations.as_ref());
    let scale = (sides.len() as f64 / trace(scatter(mapped.as_ref()).as_ref()).max(1e-3)).sqrt();
    let mut rows = vec![vec![0.0; centre.len()]; outputs];
    for (output, row) in rows.iter_mut().enumerate().take(directions.ncols()) {
        *row = directions.col_as_slice(output).iter().map(|weight| scale * weight).collect();
    }
    Linear::quantise(&Vec::from_iter(rows.iter().map(Vec::as_slice)), &centre, &vec![0.0; outputs])
}
