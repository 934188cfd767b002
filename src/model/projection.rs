//! The optional last step of a model: from a crop and its descriptors to a short vector.

use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::embedding::{Embedding, EmbeddingRecipe};
use super::{Recipe, Space, Template};
use crate::dataset::people::require_repeats;
use crate::descriptor::{Descriptor, Light};
use crate::error::require_within;
use crate::geometry::FaceBox;
use crate::sections::Sections;
use crate::subspace::{Findings, Subspace, SubspaceRecipe};
use crate::vision::resample::resize;
use crate::{Error, Result};

/// Longer histograms are folded to this length by signed hashing, which keeps the dot product of
/// two unit vectors to within about 1 / √length.
const MAX_HISTOGRAM_LEN: usize = 1 << 14;
const PREFIX: &str = "projection";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum ProjectionRecipe {
    /// MDKFDA, or one of its baselines.
    Subspace { inputs: Vec<Input>, subspace: SubspaceRecipe },
    /// The default method's.
    Embedding(EmbeddingRecipe),
}

/// A trained [`ProjectionRecipe`].
#[derive(Debug, Clone)]
pub enum Projection {
    Subspace { inputs: Vec<Input>, subspace: Subspace },
    Embedding(Embedding),
}

/// A vector that is read from a face.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Input {
    /// The crop, resized to `side` pixels square.
    Pixels { side: u32, light: Light },
    /// The square roots of the weighted counts of the recipe's descriptor at `index`.
    Descriptor { index: usize },
}

impl Input {
    /// The length of each of `inputs`, once they are checked against `recipe`.
    pub fn lens(inputs: &[Self], recipe: &Recipe) -> Result<Vec<usize>> {
        let len = |input: &Self| match *input {
            Self::Pixels { side, .. } => require_within("the size for pixels", side, 8..=128)
                .map(|()| (side * side) as usize),
            Self::Descriptor { index } => match recipe.descriptors.get(index) {
                Some(part) => Ok((part.cells() * part.code.bins() as usize).min(MAX_HISTOGRAM_LEN)),
                None => Err(Error::Invalid(format!("the recipe has no descriptor {index}"))),
            },
        };
        inputs.iter().map(len).collect()
    }

    /// The vector of each of `inputs`, as long as [`Self::lens`] says and not yet of unit length.
    pub fn read_all(
        inputs: &[Self],
        descriptors: &[Descriptor],
        crop: &GrayImage,
    ) -> Vec<Vec<f32>> {
        let read = |input: &Self| match *input {
            Self::Pixels { side, light } => {
                let small = resize(crop, FaceBox::whole(crop.dimensions()), (side, side));
                light.normalise(&small).iter().map(|&grey| grey.into()).collect()
            }
            Self::Descriptor { index } => roots(&descriptors[index], crop),
        };
        inputs.iter().map(read).collect()
    }
}

fn roots(descriptor: &Descriptor, crop: &GrayImage) -> Vec<f32> {
    let layout: Vec<_> = descriptor.layout(crop.width()).collect();
    let len: usize = layout.iter().map(|cell| cell.bins as usize).sum();
    let mut vector = vec![0.0; len.min(MAX_HISTOGRAM_LEN)];
    for (cell, bins, counts) in descriptor.describe(crop).by_cell(&layout) {
        for (&bin, &count) in bins.iter().zip(counts) {
            let (place, sign) =
                if len > MAX_HISTOGRAM_LEN { fold(bin) } else { (bin as usize, 1.0) };
            vector[place] += sign * cell.weight.sqrt() * f32::from(count).sqrt();
        }
    }
    vector
}

/// A bin's place and sign in a folded histogram. Stored models depend on these exact values.
fn fold(bin: u32) -> (usize, f32) {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let spread = u64::from(bin).wrapping_mul(GOLDEN);
    let hash = (spread ^ (spread >> 32)).wrapping_mul(GOLDEN) >> 32;
    ((hash >> 1) as usize % MAX_HISTOGRAM_LEN, if hash & 1 == 0 { 1.0 } else { -1.0 })
}

impl ProjectionRecipe {
    pub(super) fn check(&self, recipe: &Recipe) -> Result<()> {
        match self {
            Self::Subspace { inputs, subspace } => subspace.check(&Input::lens(inputs, recipe)?),
            Self::Embedding(embedding) => embedding.check(recipe),
        }
    }

    /// Refuses faces that it cannot be fitted to. `people` has each face's person.
    pub fn require_enough(&self, people: &[u32]) -> Result<()> {
        match self {
            Self::Subspace { subspace, .. } => subspace.require_enough(people),
            Self::Embedding(_) => require_repeats(people),
        }
    }

    /// Loads what [`Projection::save`] put, for a recipe that has been checked.
    pub(super) fn load(&self, recipe: &Recipe, sections: &Sections) -> Result<Projection> {
        match self {
            Self::Subspace { inputs, subspace } => {
                let lens = Input::lens(inputs, recipe)?;
                let subspace = Subspace::load(subspace, &lens, PREFIX, sections)?;
                Ok(Projection::Subspace { inputs: inputs.clone(), subspace })
            }
            Self::Embedding(embedding) => {
                Embedding::load(embedding, recipe, sections).map(Projection::Embedding)
            }
        }
    }
}

impl Projection {
    pub(super) fn space(&self) -> Space {
        match self {
            Self::Subspace { subspace, .. } => {
                Space::Vectors { len: subspace.dimension(), unit: subspace.is_unit() }
            }
            Self::Embedding(embedding) => Space::Codes { len: embedding.whitening.len() },
        }
    }

    pub(super) fn template(&self, descriptors: &[Descriptor], crop: &GrayImage) -> Template {
        match self {
            Self::Subspace { inputs, subspace } => {
                Template::Vector(subspace.project(Input::read_all(inputs, descriptors, crop)))
            }
            Self::Embedding(embedding) => Template::Code(embedding.code(descriptors, crop)),
        }
    }

    pub(super) fn findings(&self) -> Option<&Findings> {
        match self {
            Self::Subspace { subspace, .. } => Some(subspace.findings()),
            Self::Embedding(_) => None,
        }
    }

    pub(super) fn holds_training_faces(&self) -> bool {
        match self {
            Self::Subspace { subspace, .. } => subspace.holds_training_faces(),
            // Its few directions span the differences between the collection's own faces.
            Self::Embedding(embedding) => embedding.adaptation.is_some(),
        }
    }

    pub(super) fn leading(&self, dimension: usize) -> Option<Self> {
        match self {
            Self::Subspace { inputs, subspace } => Some(Self::Subspace {
                inputs: inputs.clone(),
                subspace: subspace.leading(dimension),
            }),
            Self::Embedding(_) => None,
        }
    }

    pub(super) fn save(&self, sections: &mut Sections) {
        match self {
            Self::Subspace { subspace, .. } => subspace.save(PREFIX, sections),
            Self::Embedding(embedding) => embedding.save(sections),
        }
    }
}
