//! A model as the sections of a file.

use std::path::Path;
use std::sync::Arc;

use super::{Calibration, Model, Recipe, Recognizer};
use crate::descriptor::Descriptor;
use crate::digest::digest;
use crate::sections::Sections;
use crate::{Error, Result};

fn descriptor_prefix(index: usize) -> String {
    format!("descriptor.{index}")
}

fn sections(model: &Model) -> Sections<'static> {
    let mut sections = Sections::default();
    sections.put_json("recipe", &model.recipe);
    for (index, descriptor) in model.descriptors.iter().enumerate() {
        descriptor.save(&descriptor_prefix(index), &mut sections);
    }
    if let Some(projection) = &model.projection {
        projection.save(&mut sections);
    }
    sections
}

pub(super) fn id(model: &Model) -> String {
    format!("{}-{:.12}", model.recipe.method, digest(&sections(model).to_bytes()))
}

impl Recognizer {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut sections = sections(&self.model);
        sections.put_json("calibration", &self.calibration);
        sections.to_bytes()
    }

    /// Checks the version, the checksums and every dimension, so that applying the model cannot fail.
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let sections = Sections::parse(file)?;
        let recipe: Recipe = sections.json("recipe")?;
        let calibration: Calibration = sections.json("calibration")?;
        recipe
            .check()
            .and(calibration.check())
            .map_err(|cause| Error::BadModel(cause.to_string()))?;
        let load = |(index, part)| Descriptor::load(part, &descriptor_prefix(index), &sections);
        let descriptors = recipe.descriptors.iter().enumerate().map(load).collect::<Result<_>>()?;
        let projection =
            recipe.projection.as_ref().map(|part| part.load(&recipe, &sections)).transpose()?;
        Ok(Self { model: Arc::new(Model::new(recipe, descriptors, projection)), calibration })
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(&std::fs::read(path).map_err(Error::io(path))?)
            .map_err(Error::in_file(path))
    }
}
