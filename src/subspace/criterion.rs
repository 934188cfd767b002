//! The directions that are best by each criterion: PCA, LPP and LDA.

use rayon::prelude::*;

use super::linalg::{self, Matrix, View, add_scatter, product, scale_columns};
use super::{Criterion, SubspaceRecipe};
use crate::Result;
use crate::progress::Progress;

/// Faces are worked through this many at a time, which bounds memory and the wait to cancel.
pub(super) const BATCH: usize = 1_024;

/// The leading directions, as columns, for `faces` whose mean is zero.
pub(super) fn directions(
    recipe: &SubspaceRecipe,
    faces: &Matrix,
    groups: &[Vec<usize>],
    progress: &Progress,
) -> Result<Matrix> {
    let Some(components) = recipe.components else {
        return best(recipe, faces, groups, progress);
    };
    let axes = linalg::principal(faces.as_ref(), components as usize)?.vectors;
    let best = best(recipe, &product(axes.transpose(), faces.as_ref()), groups, progress)?;
    Ok(product(axes.as_ref(), best.as_ref()))
}

/// As [`directions`], with no principal components dropped first.
fn best(
    recipe: &SubspaceRecipe,
    faces: &Matrix,
    groups: &[Vec<usize>],
    progress: &Progress,
) -> Result<Matrix> {
    let (len, count) = (faces.nrows(), recipe.dimension as usize);
    let mean_variance = squared_lengths(faces).sum::<f64>() / len as f64;
    let found = match recipe.criterion {
        Criterion::Variance => linalg::principal(faces.as_ref(), count),
        Criterion::Locality { neighbours, ridge } => {
            let edges = nearest_pairs(faces, neighbours as usize, progress)?;
            let mut degrees = vec![0.0; faces.ncols()];
            for edge in &edges {
                edge.ends.iter().for_each(|&face| degrees[face] += edge.weight);
            }
            let weighted = |face: usize| (faces.col_as_slice(face), None, degrees[face]);
            let spread = scatter_of(len, faces.ncols(), weighted, progress)?;
            let stretch = |index: usize| {
                let Edge { ends: [a, b], weight } = edges[index];
                (faces.col_as_slice(a), Some(faces.col_as_slice(b)), weight)
            };
            let local = scatter_of(len, edges.len(), stretch, progress)?;
            linalg::fisher(spread, local, f64::from(ridge) * mean_variance, count)
        }
        Criterion::Fisher { ridge } => {
            let mut means = Matrix::zeros(len, groups.len());
            let mut owners = vec![0; faces.ncols()];
            for (person, group) in groups.iter().enumerate() {
                for &face in group {
                    owners[face] = person;
                    let parts =
                        means.col_as_slice_mut(person).iter_mut().zip(faces.col_as_slice(face));
                    parts.for_each(|(mean, value)| *mean += value / group.len() as f64);
                }
            }
            let deviation =
                |face| (faces.col_as_slice(face), Some(means.col_as_slice(owners[face])), 1.0);
            let within = scatter_of(len, faces.ncols(), deviation, progress)?;
            scale_columns(&mut means, |person| (groups[person].len() as f64).sqrt());
            let count = count.min(groups.len() - 1);
            linalg::fisher_of_means(means, within, f64::from(ridge) * mean_variance, count)
        }
    };
    Ok(found?.vectors)
}

pub(super) fn squared_lengths(columns: &Matrix) -> impl Iterator<Item = f64> {
    (0..columns.ncols()).map(|index| columns.col_as_slice(index).iter().map(|v| v * v).sum())
}

/// `Σ weight (a − b)(a − b)ᵀ` over `count` terms `(a, b, weight)`; a missing `b` is zero.
fn scatter_of<'a>(
    len: usize,
    count: usize,
    term: impl Fn(usize) -> (&'a [f64], Option<&'a [f64]>, f64),
    progress: &Progress,
) -> Result<Matrix> {
    progress.begin("finding directions", count.div_ceil(BATCH) + 1);
    let (mut sum, mut batch) = (Matrix::zeros(len, len), Matrix::zeros(len, BATCH.min(count)));
    let zero = vec![0.0; len];
    for first in (0..count).step_by(BATCH) {
        let width = BATCH.min(count - first);
        for index in 0..width {
            let (a, b, weight) = term(first + index);
            let (root, pairs) = (weight.sqrt(), a.iter().zip(b.unwrap_or(&zero)));
            let values = batch.col_as_slice_mut(index).iter_mut();
            values.zip(pairs).for_each(|(value, (a, b))| *value = root * (a - b));
        }
        add_scatter(&mut sum, batch.subcols(0, width));
        progress.step()?;
    }
    Ok(sum)
}

#[derive(Clone, Copy)]
struct Edge {
    ends: [usize; 2],
    weight: f64,
}

/// Joins each face to its nearest `neighbours`, with He and Niyogi's heat weight `exp(−d² / t)`,
/// where t is the mean of d² over the joined pairs.
fn nearest_pairs(faces: &Matrix, neighbours: usize, progress: &Progress) -> Result<Vec<Edge>> {
    let (count, lengths) = (faces.ncols(), Vec::from_iter(squared_lengths(faces)));
    let neighbours = neighbours.min(count - 1);
    let nearest_to = |face: usize, dots: View| {
        let others = (0..count).filter(|&other| other != face);
        let apart = |other: usize| lengths[face] + lengths[other] - 2.0 * dots[(other, 0)];
        let mut others: Vec<_> = others.map(|other| (apart(other).max(0.0), other)).collect();
        others.select_nth_unstable_by(neighbours - 1, |a, b| a.0.total_cmp(&b.0));
        let pair = |&(apart, other): &(f64, usize)| ([face.min(other), face.max(other)], apart);
        Vec::from_iter(others[..neighbours].iter().map(pair))
    };
    progress.begin("finding neighbours", count.div_ceil(BATCH));
    let mut pairs: Vec<([usize; 2], f64)> = Vec::new();
    for first in (0..count).step_by(BATCH) {
        let dots = product(faces.transpose(), faces.subcols(first, BATCH.min(count - first)));
        let nearest = |index| nearest_to(first + index, dots.subcols(index, 1));
        pairs.par_extend((0..dots.ncols()).into_par_iter().flat_map_iter(nearest));
        progress.step()?;
    }
    pairs.sort_by_key(|&(ends, _)| ends);
    pairs.dedup_by_key(|&mut (ends, _)| ends);
    let heat = pairs.iter().map(|(_, apart)| apart).sum::<f64>() / pairs.len() as f64;
    let edge = |(ends, apart): (_, f64)| Edge { ends, weight: (-apart / heat.max(1e-12)).exp() };
    Ok(pairs.into_iter().map(edge).collect())
}
