//! The settings of a descriptor, before anything is learned.

use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::{Light, Plane};
use crate::Result;
use crate::error::require_within;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescriptorRecipe {
    pub code: CodeRecipe,
    pub light: Light,
    /// Cells along each side of the crop.
    pub grid: u32,
    /// The farthest that a neighbour lies from its pixel, along each axis.
    pub radius: u32,
    /// Whether a cell counts by how well it told the training people apart.
    pub weighted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum CodeRecipe {
    /// Each cell learns the `bits` neighbours that its pixels are compared with.
    Dlbp { bits: u32 },
}

impl CodeRecipe {
    /// How many codes there are.
    pub fn bins(self) -> u32 {
        match self {
            Self::Dlbp { bits } => 1 << bits,
        }
    }
}

impl DescriptorRecipe {
    /// The thesis's DLBP-W with 8 bits.
    pub const THESIS: Self = Self {
        code: CodeRecipe::Dlbp { bits: 8 },
        light: Light::TanTriggs,
        grid: 7,
        radius: 7,
        weighted: true,
    };

    pub fn cells(&self) -> usize {
        (self.grid * self.grid) as usize
    }

    /// The picture that the codes are read from.
    pub fn plane(&self, crop: &GrayImage) -> Plane {
        Plane::new(&self.light.normalise(crop), self.radius)
    }

    /// Refuses settings that make no sense on a crop `size` pixels square, or would exhaust the machine.
    pub fn check(&self, size: u32) -> Result<()> {
        // A cell holds at least 4×4 pixels, and few enough for a 16-bit count.
        require_within("grid", self.grid, size.div_ceil(128)..=(size / 4).min(16))?;
        require_within("radius", self.radius, 1..=15)?;
        let neighbours = (2 * self.radius + 1).pow(2) - 1;
        match self.code {
            CodeRecipe::Dlbp { bits } => require_within("bits", bits, 1..=neighbours.min(10)),
        }
    }
}
