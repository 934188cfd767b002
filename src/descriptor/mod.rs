//! From an aligned crop to a spatial histogram: normalise the light, give every pixel a code, and
//! count the codes in each cell of a grid.

pub mod grid;
pub mod histograms;
pub mod light;
pub mod patterns;
pub mod plane;
pub mod recipe;

use image::GrayImage;

use crate::sections::Sections;
use crate::{Error, Result};
pub use grid::Cell;
pub use histograms::{CellLayout, Histograms};
pub use light::Light;
pub use patterns::{Offset, Patterns};
pub use plane::Plane;
pub use recipe::{CodeRecipe, DescriptorRecipe};

/// What was learned, or chosen, to give each pixel its code.
#[derive(Debug, Clone, PartialEq)]
pub enum Coder {
    Patterns(Patterns),
}

/// A trained [`DescriptorRecipe`].
#[derive(Debug, Clone, PartialEq)]
pub struct Descriptor {
    pub recipe: DescriptorRecipe,
    pub coder: Coder,
    /// One for each cell, none negative.
    pub weights: Vec<f32>,
}

impl Descriptor {
    /// The histogram of every cell of `crop`, which is square.
    pub fn describe(&self, crop: &GrayImage) -> Histograms {
        let plane = self.recipe.plane(crop);
        let mut counter = histograms::Counter::new(self.recipe.code.bins(), crop.len());
        let mut codes = Vec::new();
        for (index, cell) in grid::cells(crop.width(), self.recipe.grid).enumerate() {
            match &self.coder {
                Coder::Patterns(patterns) => patterns.codes(&plane, index, cell, &mut codes),
            }
            counter.add_cell(&codes);
        }
        counter.finish()
    }

    /// The cells of the histograms that [`Self::describe`] makes of a crop `size` pixels square.
    pub fn layout(&self, size: u32) -> impl Iterator<Item = CellLayout> {
        let bins = self.recipe.code.bins();
        let cells = grid::cells(size, self.recipe.grid).zip(&self.weights);
        cells.map(move |(cell, &weight)| CellLayout { bins, pixels: cell.pixels(), weight })
    }

    /// This descriptor as the trained form of `recipe`, if the two differ at most in that `recipe`
    /// does without weights.
    pub fn standing_in_for(&self, recipe: &DescriptorRecipe) -> Option<Self> {
        if self.recipe == *recipe {
            return Some(self.clone());
        }
        (self.recipe == DescriptorRecipe { weighted: true, ..recipe.clone() }).then(|| Self {
            recipe: recipe.clone(),
            coder: self.coder.clone(),
            weights: vec![1.0; self.weights.len()],
        })
    }

    /// Puts what was learned into sections whose names start with `prefix`.
    pub fn save(&self, prefix: &str, sections: &mut Sections) {
        sections.put_array(&format!("{prefix}.weights"), &self.weights);
        match &self.coder {
            Coder::Patterns(patterns) => patterns.save(prefix, sections),
        }
    }

    /// Loads what [`Self::save`] put, for a recipe that has been checked.
    pub fn load(recipe: &DescriptorRecipe, prefix: &str, sections: &Sections) -> Result<Self> {
        let weights = sections.floats(&format!("{prefix}.weights"), recipe.cells())?;
        if weights.iter().any(|&weight| weight < 0.0) || !weights.iter().sum::<f32>().is_normal() {
            return Err(Error::BadModel("its cell weights are negative or all zero".into()));
        }
        let coder = match recipe.code {
            CodeRecipe::Dlbp { bits } => {
                Coder::Patterns(Patterns::load(recipe, bits, prefix, sections)?)
            }
        };
        Ok(Self { recipe: recipe.clone(), coder, weights })
    }
}
