//! The default method's projection, from a crop to a [`Code`].
//!
//! 1. [`patches`]: histograms of edges, lines and learned patterns, region by region.
//! 2. [`Regions`]: Fisher's discriminant shortens each patch, and regions unlike any face's are muted.
//! 3. [`Whitening`]: how photos of one person differ, spoilt ones included, is evened out.
//! 4. [`Adaptation`]: optionally, the same again for one collection's photos.
//!
//! Beside them, [`Doubt`] says how alike strangers look in the condition that the face is in.

mod doubt;
pub mod patches;
pub mod recipe;
mod regions;
mod whitening;

use std::sync::Arc;

use image::GrayImage;

use super::{Code, Recipe};
use crate::Result;
use crate::descriptor::Descriptor;
use crate::sections::Sections;
pub use doubt::Doubt;
pub use recipe::EmbeddingRecipe;
pub use regions::{Reading, Regions};
pub use whitening::{Adaptation, Whitening};

#[derive(Debug, Clone)]
pub struct Embedding {
    pub regions: Arc<Regions>,
    pub whitening: Arc<Whitening>,
    pub doubt: Arc<Doubt>,
    pub adaptation: Option<Adaptation>,
}

impl Embedding {
    /// The whitened vector before any adaptation, and the doubt.
    pub fn vector(&self, descriptors: &[Descriptor], crop: &GrayImage) -> (Vec<f32>, f32) {
        let Reading { values, signs } = self.regions.read(descriptors, crop);
        (self.whitening.apply(&values), self.doubt.of(&signs))
    }

    pub fn code(&self, descriptors: &[Descriptor], crop: &GrayImage) -> Code {
        let (mut vector, doubt) = self.vector(descriptors, crop);
        if let Some(adaptation) = &self.adaptation {
            vector = adaptation.apply(vector);
        }
        Code::new(&vector, doubt)
    }

    pub(super) fn save(&self, sections: &mut Sections) {
        self.regions.save(sections);
        self.whitening.save(sections);
        self.doubt.save(sections);
        self.adaptation.iter().for_each(|adaptation| adaptation.save(sections));
    }

    /// Loads what [`Self::save`] put, for a recipe that has been checked.
    pub(super) fn load(
        settings: &EmbeddingRecipe,
        recipe: &Recipe,
        sections: &Sections,
    ) -> Result<Self> {
        let (regions, len) =
            (Regions::load(settings, recipe, sections)?, settings.code_len(recipe));
        Ok(Self {
            whitening: Arc::new(Whitening::load(len, sections)?),
            doubt: Arc::new(Doubt::load(regions.signs(), sections)?),
            adaptation: Adaptation::load(len, sections)?,
            regions: Arc::new(regions),
        })
    }
}
