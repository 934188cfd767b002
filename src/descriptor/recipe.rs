//! The settings of a descriptor, before anything is learned.

use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::{GaborBank, Light, Plane};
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
    /// Pixels are compared with `bits` neighbours on a circle.
    Lbp { bits: u32 },
    /// Each cell draws its `bits` neighbours at random.
    Rlbp { bits: u32 },
    /// Each cell learns the `bits` neighbours that its pixels are compared with (Maturana, Mery and
    /// Soto, FG 2011).
    Dlbp { bits: u32 },
    /// Each cell learns a tree of comparisons (Maturana, Mery and Soto, ACCV 2010).
    Dtlbp { depth: u32 },
    /// DLBP on the response of each band of `bank`.
    GaborDlbp { bits: u32, bank: GaborBank },
}

impl CodeRecipe {
    /// How many codes there are.
    pub fn bins(self) -> u32 {
        1 << self.bits()
    }

    /// How many comparisons make a code.
    pub fn bits(self) -> u32 {
        match self {
            Self::Lbp { bits }
            | Self::Rlbp { bits }
            | Self::Dlbp { bits }
            | Self::GaborDlbp { bits, .. } => bits,
            Self::Dtlbp { depth } => depth,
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

    /// How many pictures are described, one after the other: the crop, or its Gabor responses.
    pub fn bands(&self) -> usize {
        match self.code {
            CodeRecipe::GaborDlbp { bank, .. } => bank.bands(),
            _ => 1,
        }
    }

    /// Of all bands together.
    pub fn cells(&self) -> usize {
        self.bands() * (self.grid * self.grid) as usize
    }

    /// How many pixels lie within the radius of one.
    pub fn neighbours(&self) -> u32 {
        (2 * self.radius + 1).pow(2) - 1
    }

    /// Whether codes or weights come from training faces.
    pub fn is_learned(&self) -> bool {
        self.weighted || !matches!(self.code, CodeRecipe::Lbp { .. } | CodeRecipe::Rlbp { .. })
    }

    /// The picture that the codes of the first band are read from.
    pub fn plane(&self, crop: &GrayImage) -> Plane {
        self.band(crop, 0)
    }

    /// The picture that the codes of `band` are read from.
    pub fn band(&self, crop: &GrayImage, band: usize) -> Plane {
        let picture = match self.code {
            CodeRecipe::GaborDlbp { bank, .. } => bank.response(&self.light.normalise(crop), band),
            _ => self.light.normalise_for_codes(crop),
        };
        Plane::new(&picture, self.radius)
    }

    /// Refuses settings that make no sense on a crop `size` pixels square, or would exhaust the machine.
    pub fn check(&self, size: u32) -> Result<()> {
        // A cell holds at least 4×4 pixels, and few enough for a 16-bit count.
        require_within("grid", self.grid, size.div_ceil(128)..=(size / 4).min(16))?;
        require_within("radius", self.radius, 1..=15)?;
        match self.code {
            CodeRecipe::Dtlbp { depth } => return require_within("depth", depth, 1..=13),
            CodeRecipe::GaborDlbp { bank, .. } => bank.check()?,
            _ => {}
        }
        require_within("bits", self.code.bits(), 1..=self.neighbours().min(10))
    }
}
