//! The settings of the default method, before anything is learned.

use serde::{Deserialize, Serialize};

use super::patches::{self, REGIONS};
use crate::descriptor::steered::{Filter, Finds};
use crate::descriptor::{CodeRecipe, DescriptorRecipe, Light};
use crate::error::require_within;
use crate::model::recipe::Schedule;
use crate::model::{Metric, Params, ProjectionRecipe, Recipe};
use crate::simd::{steered, two_bit};
use crate::vision::Alignment;
use crate::{Error, Result};

pub const METHOD: &str = "default";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmbeddingRecipe {
    pub filters: Vec<Filter>,
    /// The numbers that are kept of each filter's patch of each region.
    pub filter_dimension: u32,
    /// The same for each descriptor's.
    pub descriptor_dimension: u32,
    /// What is whitened away is how one person's photos differ, plus this much of how people do, so
    /// that the commonest differences between people count for less than the rare ones,
    pub between: f32,
    /// plus this much of what spoiling does to a photo,
    pub spoilt: f32,
    /// plus this many mean variances in every direction.
    pub ridge: f32,
}

/// The shape of one patch, and of what is kept of it.
#[derive(Debug, Clone, Copy)]
pub struct Layer {
    pub inputs: usize,
    pub outputs: usize,
}

/// The recipe of the method `default`, with a user's changes.
pub fn recipe(params: &mut Params) -> Result<Recipe> {
    let filter = |finds, sigma, softness| Filter { finds, sigma, softness };
    let embedding = EmbeddingRecipe {
        filters: vec![
            filter(Finds::Ridges, 0.9, 2.5),
            filter(Finds::Ridges, 1.8, 1.1),
            filter(Finds::Edges, 0.6, 8.0),
        ],
        filter_dimension: params.take("filter_dimension", 21)?,
        descriptor_dimension: params.take("descriptor_dimension", 10)?,
        between: params.take("between", 0.15)?,
        spoilt: params.take("spoilt", 0.6)?,
        ridge: params.take("ridge", 0.5)?,
    };
    let patterns = DescriptorRecipe {
        code: CodeRecipe::Dlbp { bits: 6 },
        light: Light::Smoothed,
        grid: patches::DESCRIPTOR_GRID,
        radius: params.take("radius", 6)?,
        weighted: false,
    };
    let iterations = params.take("iterations", 20)?;
    Ok(Recipe {
        method: METHOD.into(),
        alignment: params.take("alignment", Alignment::Warp)?,
        size: steered::SIDE as u32,
        descriptors: vec![patterns],
        projection: Some(ProjectionRecipe::Embedding(embedding)),
        metric: Metric::L1,
        schedule: Schedule { restarts: 1, iterations, ..Schedule::THESIS },
        seed: params.take("seed", 0)?,
    })
}

impl EmbeddingRecipe {
    /// Of each filter, then of each of `recipe`'s descriptors.
    pub fn layers(&self, recipe: &Recipe) -> Vec<Layer> {
        let filter = Layer { inputs: patches::FILTER_LEN, outputs: self.filter_dimension as usize };
        let descriptor = |part: &DescriptorRecipe| Layer {
            inputs: patches::DESCRIPTOR_CELLS * part.code.bins() as usize,
            outputs: self.descriptor_dimension as usize,
        };
        let filters = self.filters.iter().map(|_| filter);
        filters.chain(recipe.descriptors.iter().map(descriptor)).collect()
    }

    /// The numbers in a code, with the zeros that fill its last group.
    pub fn code_len(&self, recipe: &Recipe) -> usize {
        let kept: usize = self.layers(recipe).iter().map(|layer| layer.outputs).sum();
        (REGIONS * kept).next_multiple_of(two_bit::GROUP)
    }

    pub fn check(&self, recipe: &Recipe) -> Result<()> {
        let fits = |part: &DescriptorRecipe| {
            part.grid == patches::DESCRIPTOR_GRID && part.bands() == 1 && part.code.bits() <= 8
        };
        if recipe.size as usize != steered::SIDE || !recipe.descriptors.iter().all(fits) {
            return Err(Error::Invalid(format!(
                "the default method needs a size of {}, and descriptors of up to 8 bits on a grid of {}",
                steered::SIDE,
                patches::DESCRIPTOR_GRID
            )));
        }
        require_within("the number of filters", self.filters.len(), 1..=8)?;
        self.filters.iter().try_for_each(Filter::check)?;
        require_within("filter_dimension", self.filter_dimension, 1..=64)?;
        require_within("descriptor_dimension", self.descriptor_dimension, 1..=64)?;
        require_within("the length of a template", self.code_len(recipe), 1..=two_bit::MAX_LEN)?;
        require_within("between", self.between, 0.0..=10.0)?;
        require_within("spoilt", self.spoilt, 0.0..=10.0)?;
        require_within("ridge", self.ridge, 0.01..=100.0)
    }
}
