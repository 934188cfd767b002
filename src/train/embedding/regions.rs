//! Fisher's discriminant of each patch.

use rayon::prelude::*;

use super::with_means;
use crate::Result;
use crate::descriptor::Descriptor;
use crate::model::Recipe;
use crate::model::embedding::patches::{REGIONS, patches};
use crate::model::embedding::{EmbeddingRecipe, Regions};
use crate::progress::Progress;
use crate::subspace::linalg::{Matrix, fisher, product, scatter, trace};
use crate::train::FaceSet;
use crate::vision::linear::Linear;

/// Many times the length of a patch, and a bound on memory.
const MAX_FACES: usize = 5_000;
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
    let described = faces.map("describing faces", progress, |face| {
        patches(&settings.filters, descriptors, &recipe.align(face))
    })?;
    let layers = settings.layers(recipe);
    progress.begin("shortening patches", layers.len() * REGIONS);
    let mut maps = Vec::new();
    for (layer, shape) in layers.into_iter().enumerate() {
        let map = |region: usize| {
            progress.step()?;
            let span = region * shape.inputs..(region + 1) * shape.inputs;
            let patches = Vec::from_iter(described.iter().map(|face| &face[layer][span.clone()]));
            discriminant(&patches, faces.people(), shape.outputs)
        };
        maps.push((0..REGIONS).into_par_iter().map(map).collect::<Result<_>>()?);
    }
    Ok(Regions::new(settings, recipe, maps))
}

fn discriminant(patches: &[&[i16]], people: &[u32], outputs: usize) -> Result<Linear> {
    let (columns, means) = with_means(patches, people);
    let (len, count) = (columns.nrows(), columns.ncols());
    let mut centre = vec![0.0; len];
    for patch in patches {
        centre
            .iter_mut()
            .zip(*patch)
            .for_each(|(sum, &root)| *sum += f64::from(root) / count as f64);
    }
    let scatter_of =
        |value: &dyn Fn(usize, usize) -> f64| scatter(Matrix::from_fn(len, count, value).as_ref());
    let within = scatter_of(&|at, of| columns[(at, of)] - means[(at, of)]);
    let between = scatter_of(&|at, of| means[(at, of)] - centre[at]);
    let ridge = RIDGE * trace(within.as_ref()) / len as f64 + 1.0;
    // Few people leave few directions between them. The floor adds others, the most varied first.
    let floor = |a, b| 0.01 * within[(a, b)] + 1e-4 * ridge * f64::from(a == b);
    let total = Matrix::from_fn(len, len, |a, b| within[(a, b)] + between[(a, b)]);
    let floored = Matrix::from_fn(len, len, |a, b| between[(a, b)] + floor(a, b));
    let directions = fisher(floored, within, ridge, outputs)?.vectors;
    let along =
        product(directions.transpose(), product(total.as_ref(), directions.as_ref()).as_ref());
    let scale = (count as f64 / trace(along.as_ref()).max(1e-3)).sqrt();
    let row = |output| {
        let weight = |at| if output < directions.ncols() { directions[(at, output)] } else { 0.0 };
        Vec::from_iter((0..len).map(|at| scale * weight(at)))
    };
    let rows: Vec<Vec<f64>> = (0..outputs).map(row).collect();
    Ok(Linear::quantise(
        &Vec::from_iter(rows.iter().map(Vec::as_slice)),
        &centre,
        &vec![0.0; outputs],
    ))
}
