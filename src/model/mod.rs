//! A recipe, trained: it turns a face into a template.

pub mod builtin;
pub mod calibration;
pub mod descriptor_params;
mod file;
pub mod method;
pub mod params;
pub mod recipe;
pub mod template;

use std::sync::Arc;

use image::GrayImage;

use crate::descriptor::{CellLayout, Descriptor, Histograms};
use crate::vision::Face;
pub use calibration::{Calibration, Distance, Score};
pub use method::Method;
pub use params::Params;
pub use recipe::{Metric, Recipe};
pub use template::Template;

/// Immutable, and shared freely between threads.
#[derive(Debug)]
pub struct Model {
    id: String,
    recipe: Recipe,
    descriptors: Vec<Descriptor>,
    space: Space,
}

/// What a model's templates are, and how they are compared.
#[derive(Debug, Clone, PartialEq)]
pub enum Space {
    /// The weights are scaled so that histograms with no code in common lie 1 apart.
    Histograms { cells: Vec<CellLayout>, metric: Metric },
}

/// A model with the calibration that turns its distances into scores: what a model file holds.
/// The calibration can change without rebuilding any template.
#[derive(Debug, Clone)]
pub struct Recognizer {
    pub model: Arc<Model>,
    pub calibration: Calibration,
}

impl Model {
    /// `descriptors` are the trained forms of the recipe's, in its order.
    pub fn new(recipe: Recipe, descriptors: Vec<Descriptor>) -> Self {
        let mut cells: Vec<CellLayout> =
            descriptors.iter().flat_map(|part| part.layout(recipe.size)).collect();
        let total: f64 = cells.iter().map(|cell| f64::from(cell.weight) * cell.pixels as f64).sum();
        cells.iter_mut().for_each(|cell| cell.weight = (f64::from(cell.weight) / total) as f32);
        let space = Space::Histograms { cells, metric: recipe.metric };
        let mut model = Self { id: String::new(), recipe, descriptors, space };
        model.id = file::id(&model);
        model
    }

    /// The method and a digest of everything that templates depend on, such as `dlbp-5c1f09a7e2d4`.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub fn descriptors(&self) -> &[Descriptor] {
        &self.descriptors
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    pub fn template(&self, face: &Face) -> Template {
        self.template_of_crop(&self.recipe.align(face))
    }

    /// `crop` is what [`Recipe::align`] makes.
    pub fn template_of_crop(&self, crop: &GrayImage) -> Template {
        let (mut joined, mut first_bin) = (Histograms::default(), 0);
        for descriptor in &self.descriptors {
            joined.append(&descriptor.describe(crop), first_bin);
            first_bin += descriptor.layout(self.recipe.size).map(|cell| cell.bins).sum::<u32>();
        }
        Template::Histograms(joined)
    }
}
