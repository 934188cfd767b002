//! Trains several recipes on the same faces without doing any work twice.

use std::sync::Arc;
use std::time::Instant;

use crate::descriptor::Descriptor;
use crate::error::counted;
use crate::model::{Model, Recipe};
use crate::progress::Progress;
use crate::train::{self, FaceSet};
use crate::{Error, Result};

pub(super) struct Trainer<'a> {
    /// What the faces are, for the report.
    pub source: String,
    faces: FaceSet<'a>,
    /// A model whose descriptors are used in place of training any.
    lender: Option<&'a Model>,
    /// Each list with the recipe that it was trained for.
    descriptors: Vec<(Recipe, Vec<Descriptor>)>,
    /// With the seconds that each took.
    models: Vec<(Arc<Model>, f64)>,
}

impl<'a> Trainer<'a> {
    pub fn new(source: &str, faces: FaceSet<'a>, lender: Option<&'a Model>) -> Self {
        let lent = lender.map(|model| format!(", with the descriptors of {}", model.id()));
        let size = counted(faces.len(), "face", "faces");
        let source = format!("{source} ({size}){}", lent.unwrap_or_default());
        Self { source, faces, lender, descriptors: Vec::new(), models: Vec::new() }
    }

    /// The model, and the seconds that training it took.
    pub fn fit(&mut self, recipe: &Recipe, progress: &Progress) -> Result<(Arc<Model>, f64)> {
        if let Some(known) = self.models.iter().find(|(model, _)| model.recipe() == recipe) {
            return Ok(known.clone());
        }
        let start = Instant::now();
        let descriptors = match self.lender {
            None => self.train_descriptors(recipe, progress)?,
            Some(lender) => borrow_descriptors(recipe, lender)?,
        };
        let model = Arc::new(train::fit_with(recipe, &descriptors, &self.faces, progress)?);
        let trained = (model, start.elapsed().as_secs_f64());
        self.models.push(trained.clone());
        Ok(trained)
    }

    /// With weights where anything is learned, so that they serve a later recipe whether it wants
    /// weights or not.
    fn train_descriptors(
        &mut self,
        recipe: &Recipe,
        progress: &Progress,
    ) -> Result<Vec<Descriptor>> {
        let mut weighted = recipe.clone();
        weighted.descriptors.iter_mut().for_each(|part| part.weighted = part.is_learned());
        let conditions = |of: &Recipe| (of.alignment, of.size, of.schedule, of.seed);
        let alike = self.descriptors.iter().filter(|(of, _)| conditions(of) == conditions(recipe));
        let known = Vec::from_iter(alike.flat_map(|(_, descriptors)| descriptors).cloned());
        let descriptors = train::descriptor::fit_all(&weighted, &known, &self.faces, progress)?;
        self.descriptors.push((weighted, descriptors.clone()));
        Ok(descriptors)
    }
}

/// Either alignment puts the eyes at the same places, so descriptors carry over between them.
fn borrow_descriptors(recipe: &Recipe, lender: &Model) -> Result<Vec<Descriptor>> {
    let lent = lender.descriptors().iter().filter(|_| lender.recipe().size == recipe.size);
    let find = |part| lent.clone().find_map(|descriptor| descriptor.standing_in_for(part));
    recipe.descriptors.iter().map(find).collect::<Option<_>>().ok_or_else(|| {
        Error::Invalid(format!(
            "{} lacks a descriptor that {} needs; give the method that model's size and \
             descriptor parameters",
            lender.id(),
            recipe.method
        ))
    })
}
