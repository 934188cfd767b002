//! Everything that decides how a model is trained and applied.

use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::ProjectionRecipe;
use crate::descriptor::DescriptorRecipe;
use crate::error::require_within;
use crate::vision::{Alignment, Face};
use crate::{Error, Result};

/// Alignment, then descriptors, then a projection or a metric. Every method is a value of this type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The name of the method that this recipe started from.
    pub method: String,
    pub alignment: Alignment,
    /// The side of the aligned crop, in pixels.
    pub size: u32,
    pub descriptors: Vec<DescriptorRecipe>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub projection: Option<ProjectionRecipe>,
    /// How histograms are compared, where there is no projection.
    pub metric: Metric,
    pub schedule: Schedule,
    pub seed: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    L1,
    #[serde(alias = "chi2", alias = "chi-square")]
    ChiSquare,
    /// Equal to L1, since a cell's histograms all have the same total.
    Intersection,
    Hellinger,
}

/// How much work goes into learning a descriptor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// How often DLBP's search of a cell starts from random neighbours.
    pub restarts: u32,
    /// The steps of each such climb.
    pub iterations: u32,
    /// How many replacements of one neighbour a step tries.
    pub tweaks: u32,
    /// Past this many faces, a seeded choice of people is learned from.
    pub max_faces: u32,
    /// The size of the seeded sample of different-person pairs.
    pub different_pairs: u32,
}

impl Schedule {
    pub const THESIS: Self =
        Self { restarts: 5, iterations: 60, tweaks: 30, max_faces: 2_000, different_pairs: 2_000 };

    fn check(&self) -> Result<()> {
        require_within("restarts", self.restarts, 1..=50)?;
        require_within("iterations", self.iterations, 0..=1_000)?;
        require_within("tweaks", self.tweaks, 1..=300)?;
        require_within("max_faces", self.max_faces, 4..=20_000)?;
        require_within("different_pairs", self.different_pairs, 10..=200_000)
    }
}

impl Recipe {
    /// The crop that descriptors and projections read, `size` pixels square.
    pub fn align(&self, face: &Face) -> GrayImage {
        self.alignment.apply(face, self.size)
    }

    /// Refuses settings that make no sense, or would exhaust the machine.
    pub fn check(&self) -> Result<()> {
        // The name goes into the model's id, and from there into paths and logs.
        let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        if !(1..=32).contains(&self.method.len()) || !self.method.bytes().all(plain) {
            return Err(Error::Invalid(
                "a method's name is 1 to 32 small letters, digits or hyphens".into(),
            ));
        }
        require_within("size", self.size, 16..=256)?;
        let fewest = usize::from(self.projection.is_none());
        require_within("the number of descriptors", self.descriptors.len(), fewest..=8)?;
        self.descriptors.iter().try_for_each(|descriptor| descriptor.check(self.size))?;
        self.projection.iter().try_for_each(|projection| projection.check(self))?;
        self.schedule.check()
    }
}
