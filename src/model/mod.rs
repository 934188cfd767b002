//! A recipe, trained: it turns a face into a template.

pub mod builtin;
pub mod calibration;
pub mod code;
pub mod descriptor_params;
pub mod embedding;
mod file;
pub mod method;
mod numbers;
pub mod params;
pub mod projection;
pub mod recipe;
mod subspace_method;
pub mod template;

use std::sync::Arc;

use image::GrayImage;

use crate::descriptor::{CellLayout, Descriptor, Histograms};
use crate::subspace::Findings;
use crate::vision::{Face, Quality};
pub use calibration::{Calibration, Distance, Score};
pub use code::Code;
pub use embedding::Embedding;
pub use method::Method;
pub use params::Params;
pub use projection::{Projection, ProjectionRecipe};
pub use recipe::{Metric, Recipe};
pub use template::Template;

/// Immutable, and shared freely between threads.
#[derive(Debug)]
pub struct Model {
    id: String,
    recipe: Recipe,
    descriptors: Vec<Descriptor>,
    projection: Option<Projection>,
    space: Space,
}

/// What a model's templates are, and how they are compared.
#[derive(Debug, Clone, PartialEq)]
pub enum Space {
    /// The weights are scaled so that histograms with no code in common lie 1 apart.
    Histograms { cells: Vec<CellLayout>, metric: Metric },
    /// Two vectors lie half their squared distance apart: for those of `unit` length, 1 less their cosine.
    Vectors { len: usize, unit: bool },
    /// A code lies 1 less their cosine from the mean of a person's codes.
    Codes { len: usize },
}

/// A face, described and judged: all that a decision needs of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Probe {
    pub template: Template,
    pub quality: Quality,
}

/// A model with the calibration that turns its distances into scores: what a model file holds.
/// The calibration can change without rebuilding any template.
#[derive(Debug, Clone)]
pub struct Recognizer {
    pub model: Arc<Model>,
    pub calibration: Calibration,
}

impl Space {
    fn of_histograms(recipe: &Recipe, descriptors: &[Descriptor]) -> Self {
        let mut cells: Vec<CellLayout> =
            descriptors.iter().flat_map(|part| part.layout(recipe.size)).collect();
        let total: f64 = cells.iter().map(|cell| f64::from(cell.weight) * cell.pixels as f64).sum();
        cells.iter_mut().for_each(|cell| cell.weight = (f64::from(cell.weight) / total) as f32);
        Self::Histograms { cells, metric: recipe.metric }
    }
}

impl Model {
    /// `descriptors` and `projection` are the trained forms of the recipe's own, in its order. That is
    /// not checked: [`crate::train`] and [`Recognizer::from_bytes`] are the usual ways to a model.
    pub fn new(
        recipe: Recipe,
        descriptors: Vec<Descriptor>,
        projection: Option<Projection>,
    ) -> Self {
        let space = match &projection {
            Some(projection) => projection.space(),
            None => Space::of_histograms(&recipe, &descriptors),
        };
        let mut model = Self { id: String::new(), recipe, descriptors, projection, space };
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

    /// What training the projection learned, where it has kernels to weigh.
    pub fn findings(&self) -> Option<&Findings> {
        self.projection.as_ref()?.findings()
    }

    /// Whether the model holds vectors of the faces that it was trained on, as a kernel model and an
    /// adapted one do. Erasing one of those people then has to remove or retrain the model too.
    pub fn holds_training_faces(&self) -> bool {
        self.projection.as_ref().is_some_and(Projection::holds_training_faces)
    }

    /// This model with only the best `dimension` directions of its subspace, if it has one.
    pub fn leading(&self, dimension: usize) -> Option<Self> {
        let projection = self.projection.as_ref()?.leading(dimension)?;
        Some(Self::new(self.recipe.clone(), self.descriptors.clone(), Some(projection)))
    }

    /// The projection, if it is the default method's.
    pub fn embedding(&self) -> Option<&Embedding> {
        match &self.projection {
            Some(Projection::Embedding(embedding)) => Some(embedding),
            _ => None,
        }
    }

    /// The template of `face`, with its quality.
    pub fn probe(&self, face: &Face) -> Probe {
        Probe { template: self.template(face), quality: Quality::of(face) }
    }

    /// Aligns `face` and describes it, on the calling thread.
    pub fn template(&self, face: &Face) -> Template {
        self.template_of_crop(&self.recipe.align(face))
    }

    /// `crop` is what [`Recipe::align`] makes.
    ///
    /// # Panics
    /// It may, if `crop` has another size.
    pub fn template_of_crop(&self, crop: &GrayImage) -> Template {
        if let Some(projection) = &self.projection {
            return projection.template(&self.descriptors, crop);
        }
        let (mut joined, mut first_bin) = (Histograms::default(), 0);
        for descriptor in &self.descriptors {
            joined.append(&descriptor.describe(crop), first_bin);
            first_bin += descriptor.layout(self.recipe.size).map(|cell| cell.bins).sum::<u32>();
        }
        Template::Histograms(joined)
    }
}
