//! A way to get a model for a collection.

use std::sync::Arc;

use crate::Result;
use crate::descriptor::Descriptor;
use crate::model::embedding::recipe::METHOD;
use crate::model::{Calibration, Method, Model, Recipe, Recognizer, builtin};
use crate::progress::Progress;
use crate::train::calibrate::calibrate;
use crate::train::embedding::adaptation;
use crate::train::{FaceSet, fit_with};

/// The basis bounds the memory of a model whose inputs are histograms.
const MDKFDA: &str = "mdkfda:input=dlbp,alignment=warp,basis=600,fit_faces=5000";

pub enum Contender {
    /// A model as it is.
    Fixed(Recognizer),
    /// A model of the default method, adapted to the faces.
    Refitted(Recognizer),
    /// Descriptors are slow to learn, so those of the first fit are kept for every later one.
    /// It `learns` if they come from that fit rather than from another model.
    Trained { recipe: Recipe, descriptors: Vec<Descriptor>, learns: bool },
}

/// Whether this is the built-in default's recipe, which a collection refits instead of learning anew.
pub fn is_default(recipe: &Recipe) -> bool {
    METHOD.parse().and_then(|method: Method| method.recipe()).is_ok_and(|own| own == *recipe)
}

/// What the refit starts from: the serving model without its adaptation, if it is of the default
/// method, as it may have been trained on a user's own data.
pub fn base(serving: &Recognizer, built_in: &Recognizer) -> Recognizer {
    if serving.model.embedding().is_none() {
        return built_in.clone();
    }
    let model = Arc::new(adaptation::with_adaptation(&serving.model, None));
    if model.id() == built_in.model.id() {
        return built_in.clone();
    }
    let fitted_to_collection = false;
    Recognizer { model, calibration: Calibration { fitted_to_collection, ..serving.calibration } }
}

impl Contender {
    pub fn trained(recipe: &Recipe) -> Self {
        let learns = recipe.descriptors.iter().any(|part| part.is_learned());
        Self::Trained { recipe: recipe.clone(), descriptors: Vec::new(), learns }
    }

    /// `recipe` over the descriptors that `model` has learned.
    fn over(recipe: Recipe, model: &Model) -> Self {
        Self::Trained { recipe, descriptors: model.descriptors().to_vec(), learns: false }
    }

    pub fn mdkfda() -> Result<Self> {
        Ok(Self::over(MDKFDA.parse::<Method>()?.recipe()?, &builtin::named("dlbp")?.model))
    }

    /// A serving model that has seen the collection is fitted again without the photos that judge it.
    pub fn serving(serving: &Recognizer, base: &Recognizer) -> Self {
        let Recognizer { model, calibration } = serving;
        if model.embedding().is_some_and(|embedding| embedding.adaptation.is_some()) {
            Self::Refitted(base.clone())
        } else if calibration.fitted_to_collection && model.recipe().projection.is_some() {
            Self::over(model.recipe().clone(), model)
        } else {
            Self::Fixed(serving.clone())
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Fixed(recognizer) => recognizer.model.id().into(),
            Self::Refitted(_) => "linear refit".into(),
            Self::Trained { recipe, .. } => recipe.method.clone(),
        }
    }

    pub fn is_trained(&self) -> bool {
        matches!(self, Self::Trained { .. })
    }

    /// Whether it keeps something of its first fit, so that only that fit's left-out photos can judge it.
    pub fn remembers(&self) -> bool {
        matches!(self, Self::Trained { learns: true, .. })
    }

    /// Whether both are the same fit, made at different times.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Refitted(_), Self::Refitted(_)) => true,
            (Self::Trained { recipe, .. }, Self::Trained { recipe: other, .. }) => recipe == other,
            _ => false,
        }
    }

    /// Whether both are sure to make the same model of the same faces.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(a), Self::Fixed(b)) | (Self::Refitted(a), Self::Refitted(b)) => {
                a.model.id() == b.model.id()
            }
            _ => false,
        }
    }

    fn model(&self, faces: &FaceSet, progress: &Progress) -> Result<Arc<Model>> {
        match self {
            Self::Fixed(recognizer) => Ok(recognizer.model.clone()),
            Self::Refitted(base) => adaptation::refit(&base.model, faces, progress).map(Arc::new),
            Self::Trained { recipe, descriptors, .. } => {
                fit_with(recipe, descriptors, faces, progress).map(Arc::new)
            }
        }
    }

    pub fn fit(&mut self, faces: &FaceSet, progress: &Progress) -> Result<Arc<Model>> {
        let model = self.model(faces, progress)?;
        if let Self::Trained { descriptors, .. } = self {
            *descriptors = model.descriptors().to_vec();
        }
        Ok(model)
    }

    /// Fitted to all `faces`, and calibrated. `widening` is how much nearer a refit put strangers.
    pub fn finish(
        &self,
        faces: &FaceSet,
        widening: f32,
        progress: &Progress,
    ) -> Result<Recognizer> {
        let model = self.model(faces, progress)?;
        let calibration = match self {
            Self::Fixed(recognizer) => return Ok(recognizer.clone()),
            Self::Refitted(Recognizer { calibration, .. }) => {
                Calibration { deviation: calibration.deviation * widening, ..*calibration }
            }
            Self::Trained { .. } => calibrate(&model, faces, progress)?,
        };
        Ok(Recognizer {
            model,
            calibration: Calibration { fitted_to_collection: true, ..calibration },
        })
    }
}
