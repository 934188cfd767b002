//! From an aligned crop to a spatial histogram: normalise the light, give every pixel a code, and
//! count the codes in each cell of a grid.
//!
//! The learned codes are those of Maturana's thesis (2012), here *the thesis*; see `docs/methods.md`.

pub mod gabor;
pub mod grid;
pub mod histograms;
pub mod light;
pub mod patterns;
pub mod plane;
pub mod recipe;
pub mod steered;
pub mod trees;

use image::GrayImage;

use crate::sections::Sections;
use crate::{Error, Result};
pub use gabor::GaborBank;
pub use grid::Cell;
pub use histograms::{CellLayout, Histograms};
pub use light::Light;
pub use patterns::{Offset, Patterns};
pub use plane::Plane;
pub use recipe::{CodeRecipe, DescriptorRecipe};
pub use trees::Trees;

/// What was learned, or chosen, to give each pixel its code.
#[derive(Debug, Clone, PartialEq)]
pub enum Coder {
    Patterns(Patterns),
    Trees(Trees),
}

impl Coder {
    /// Replaces `codes` by those of the pixels of `cell`, which is number `index` of all bands' cells.
    pub fn codes(&self, plane: &Plane, index: usize, cell: Cell, codes: &mut Vec<u16>) {
        match self {
            Self::Patterns(patterns) => patterns.codes(plane, index, cell, codes),
            Self::Trees(trees) => trees.codes(plane, index, cell, codes),
        }
    }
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
    ///
    /// # Panics
    /// It may, unless the recipe passes [`DescriptorRecipe::check`] at the size of `crop`.
    pub fn describe(&self, crop: &GrayImage) -> Histograms {
        let mut counter = histograms::Counter::new(self.recipe.code.bins(), crop.len());
        let (mut codes, mut index) = (Vec::new(), 0);
        for band in 0..self.recipe.bands() {
            let plane = self.recipe.band(crop, band);
            for cell in grid::cells(crop.width(), self.recipe.grid) {
                self.coder.codes(&plane, index, cell, &mut codes);
                counter.add_cell(&codes);
                index += 1;
            }
        }
        counter.finish()
    }

    /// The cells of the histograms that [`Self::describe`] makes of a crop `size` pixels square.
    pub fn layout(&self, size: u32) -> impl Iterator<Item = CellLayout> {
        let bins = self.recipe.code.bins();
        let bands = (0..self.recipe.bands()).flat_map(move |_| grid::cells(size, self.recipe.grid));
        let cells = bands.zip(&self.weights);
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
            Coder::Trees(trees) => trees.save(prefix, sections),
        }
    }

    /// Loads what [`Self::save`] put, for a recipe that has been checked.
    pub fn load(recipe: &DescriptorRecipe, prefix: &str, sections: &Sections) -> Result<Self> {
        let weights = sections.floats(&format!("{prefix}.weights"), recipe.cells())?;
        if weights.iter().any(|&weight| weight < 0.0) || !weights.iter().sum::<f32>().is_normal() {
            return Err(Error::BadModel("its cell weights are negative or all zero".into()));
        }
        let coder = match recipe.code {
            CodeRecipe::Dtlbp { depth } => {
                Coder::Trees(Trees::load(recipe, depth, prefix, sections)?)
            }
            code => Coder::Patterns(Patterns::load(recipe, code.bits(), prefix, sections)?),
        };
        Ok(Self { recipe: recipe.clone(), coder, weights })
    }
}
