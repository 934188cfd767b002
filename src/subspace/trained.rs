//! A trained subspace: applying it, saving it and loading it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SubspaceRecipe;
use super::kernel::Kernel;
use super::linalg::View;
use crate::sections::Sections;
use crate::simd::{Level, vectors};
use crate::{Error, Result};

/// A trained [`SubspaceRecipe`], as [`fit`](super::fit()) makes it.
#[derive(Debug, Clone, PartialEq)]
pub struct Subspace {
    pub(super) recipe: SubspaceRecipe,
    pub(super) kernel: Kernel,
    /// For each input, the basis faces end to end. A linear recipe has none.
    pub(super) basis: Arc<Vec<Vec<f32>>>,
    /// The mean kernel row of the training faces; for a linear recipe, their mean input.
    pub(super) centre: Vec<f32>,
    /// The directions, best first, each as long as `centre`.
    pub(super) map: Vec<f32>,
    pub(super) unit: bool,
    pub(super) findings: Findings,
}

/// What training a projection learned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Findings {
    /// The faces that it was fitted to.
    pub faces: usize,
    /// How many vectors span its space: the faces, or means of them if they are too many.
    pub basis: usize,
    /// The numbers in a template.
    pub dimension: usize,
    pub kernels: Vec<KernelWeight>,
    /// The margin `tr (S_b − S_w)` with equal and with learned weights; null unless they were learned.
    pub margin: Option<Change>,
    /// `tr S_b / tr S_w` without and with the data-dependent factor; null if there is none.
    pub fisher_scalar: Option<Change>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct KernelWeight {
    pub kernel: String,
    /// Which of the recipe's inputs it sees, from 0.
    pub input: usize,
    /// The weights add up to 1.
    pub weight: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Change {
    pub before: f32,
    pub after: f32,
}

/// Scales `vector` to length 1. Zeros become a constant, as any other flat picture is.
pub fn scale_to_unit(vector: &mut [f32]) {
    let (groups, tail) = vector.as_chunks::<8>();
    let mut sums = [0.0; 8];
    let mut add = |values: &[f32]| {
        sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += f64::from(value).powi(2));
    };
    groups.iter().for_each(|group| add(group));
    add(tail);
    match sums.iter().sum::<f64>().sqrt().recip() {
        scale if scale.is_finite() => {
            vector.iter_mut().for_each(|value| *value = (f64::from(*value) * scale) as f32);
        }
        _ => vector.fill((vector.len() as f32).sqrt().recip()),
    }
}

impl Subspace {
    /// No number of a projected face is further from zero, whatever the model file holds.
    pub const MAX_VALUE: f32 = 1e6;

    pub fn dimension(&self) -> usize {
        self.findings.dimension
    }

    /// Whether projected faces have unit length, so that their distance measures only their angle.
    pub fn is_unit(&self) -> bool {
        self.unit
    }

    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// Whether it holds the inputs of training faces, from which those people can be recognised.
    pub fn holds_training_faces(&self) -> bool {
        !self.basis.is_empty()
    }

    /// Projects a face whose `inputs` are as long as those it was fitted to.
    ///
    /// # Panics
    /// It may, if they are not.
    pub fn project(&self, mut inputs: Vec<Vec<f32>>) -> Vec<f32> {
        inputs.iter_mut().for_each(|input| scale_to_unit(input));
        let mut row =
            if self.recipe.is_linear() { inputs.swap_remove(0) } else { self.kernel_row(&inputs) };
        row.iter_mut().zip(&self.centre).for_each(|(value, mean)| *value -= mean);
        let mut projected = vectors::dots(Level::new(), &self.map, &row);
        for value in &mut projected {
            *value =
                if value.is_nan() { 0.0 } else { value.clamp(-Self::MAX_VALUE, Self::MAX_VALUE) };
        }
        if self.is_unit() {
            scale_to_unit(&mut projected);
        }
        projected
    }

    fn kernel_row(&self, inputs: &[Vec<f32>]) -> Vec<f32> {
        let dots_of = |(basis, input): (&Vec<f32>, &Vec<f32>)| {
            vectors::dots(Level::new(), basis, input).into_iter().map(f64::from).collect()
        };
        let dots: Vec<Vec<f64>> = self.basis.iter().zip(inputs).map(dots_of).collect();
        let dots: Vec<View> =
            dots.iter().map(|dots| View::from_column_major_slice(dots, dots.len(), 1)).collect();
        let factor = self.kernel.factors(&self.recipe, &dots)[0];
        let mixed = self.kernel.mix(&self.recipe, &dots);
        mixed.col_as_slice(0).iter().map(|value| (factor * value) as f32).collect()
    }

    /// This subspace with only its best `dimension` directions, and at least one.
    pub fn leading(&self, dimension: usize) -> Self {
        let mut cut = self.clone();
        cut.findings.dimension = dimension.clamp(1, self.dimension());
        cut.map.truncate(cut.dimension() * self.centre.len());
        cut
    }

    /// Puts what was learned into sections whose names start with `prefix`.
    pub fn save(&self, prefix: &str, sections: &mut Sections) {
        sections.put_json(&format!("{prefix}.findings"), &self.findings);
        sections.put_json(&format!("{prefix}.kernel"), &self.kernel);
        sections.put_json(&format!("{prefix}.unit"), &self.unit);
        sections.put_array(&format!("{prefix}.centre"), &self.centre);
        sections.put_array(&format!("{prefix}.map"), &self.map);
        for (input, basis) in self.basis.iter().enumerate() {
            sections.put_array(&format!("{prefix}.basis.{input}"), basis);
        }
    }

    /// Loads what [`Self::save`] put, for a recipe that has been checked against `lens`.
    pub fn load(
        recipe: &SubspaceRecipe,
        lens: &[usize],
        prefix: &str,
        sections: &Sections,
    ) -> Result<Self> {
        let findings: Findings = sections.json(&format!("{prefix}.findings"))?;
        let kernel: Kernel = sections.json(&format!("{prefix}.kernel"))?;
        let numbers = [&kernel.spreads, &kernel.gains, &kernel.factor];
        let fits = (1..=recipe.basis as usize).contains(&findings.basis)
            && (1..=recipe.dimension as usize).contains(&findings.dimension)
            && kernel.spreads.len() == lens.len()
            && kernel.gains.len() == recipe.kernels.len()
            && (1..=findings.basis + 1).contains(&kernel.factor.len())
            && kernel.spreads.iter().all(|&spread| spread > 0.0)
            && numbers.into_iter().flatten().all(|value| value.is_finite());
        if !fits {
            return Err(Error::BadModel("its projection does not fit its recipe".into()));
        }
        let (row_len, kept) =
            if recipe.is_linear() { (lens[0], &[][..]) } else { (findings.basis, lens) };
        let basis = kept.iter().enumerate().map(|(input, len)| {
            sections.floats(&format!("{prefix}.basis.{input}"), findings.basis * len)
        });
        Ok(Self {
            recipe: recipe.clone(),
            kernel,
            basis: Arc::new(basis.collect::<Result<_>>()?),
            centre: sections.floats(&format!("{prefix}.centre"), row_len)?,
            map: sections.floats(&format!("{prefix}.map"), findings.dimension * row_len)?,
            unit: sections.json(&format!("{prefix}.unit"))?,
            findings,
        })
    }
}
