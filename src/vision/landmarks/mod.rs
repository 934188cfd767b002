//! The 40 points of a face, by supervised descent (Xiong and De la Torre, CVPR 2013).
//!
//! Starting from the mean shape, each stage looks at the gradients about the points as they stand
//! and moves them all by a learned linear map. Each looks more closely than the one before.

mod view;

use serde::{Deserialize, Serialize};

use super::linear::Linear;
use super::octaves::Octaves;
use crate::error::require_within;
use crate::geometry::{Eyes, Landmarks, Point};
use crate::sections::Sections;
use crate::{Error, Result};
pub use view::{MeanShape, View};

const SECTION: &str = "landmarks";
const MAX_STAGES: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub struct Stage {
    pub view: View,
    /// From the view's features to each point's step, in the mean shape's frame.
    pub steps: Linear,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Landmarker {
    pub mean: MeanShape,
    /// Cheap stages, which settle enough to tell whether there is a face at all.
    pub rough: Vec<Stage>,
    pub fine: Vec<Stage>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    mean: MeanShape,
    rough: Vec<View>,
    fine: Vec<View>,
}

impl Landmarker {
    /// The landmarks of the face whose eyes are roughly `eyes`. They may lie outside the picture.
    pub fn locate(&self, picture: &Octaves, eyes: Eyes) -> Landmarks {
        self.descend(&self.fine, picture, self.sketch(picture, eyes))
    }

    /// The first half of [`Self::locate`].
    pub fn sketch(&self, picture: &Octaves, eyes: Eyes) -> Landmarks {
        self.descend(&self.rough, picture, self.mean.at(eyes))
    }

    fn descend(&self, stages: &[Stage], picture: &Octaves, mut shape: Landmarks) -> Landmarks {
        for Stage { view, steps } in stages {
            let steps = steps.apply(&view.features(picture, &self.mean, &shape));
            let frame = self.mean.frame(&shape);
            for (point, step) in shape.0.iter_mut().zip(steps.as_chunks::<2>().0) {
                // The bound keeps the points finite, whatever a model file holds.
                *point = *point + frame.turn(Point::from(step.map(|step| step.clamp(-1.0, 1.0))));
            }
        }
        shape
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut sections = Sections::default();
        let views = |stages: &[Stage]| stages.iter().map(|stage| stage.view).collect();
        let header = Header { mean: self.mean, rough: views(&self.rough), fine: views(&self.fine) };
        sections.put_json(SECTION, &header);
        for (index, stage) in self.rough.iter().chain(&self.fine).enumerate() {
            stage.steps.save(&format!("{SECTION}.{index}"), &mut sections);
        }
        sections.to_bytes()
    }

    /// Checks every dimension, so that applying the model cannot fail.
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let sections = Sections::parse(file)?;
        if !sections.contains(SECTION) {
            return Err(Error::BadModel(
                "it is not a landmark model; `lineament model train-landmarks` makes one".into(),
            ));
        }
        let Header { mean, rough, fine } = sections.json(SECTION)?;
        let views = [&rough[..], &fine].concat();
        require_within("the number of stages", views.len(), 1..=MAX_STAGES)
            .and(mean.check())
            .and(views.iter().try_for_each(|view| view.check()))
            .map_err(|cause| Error::BadModel(cause.to_string()))?;
        let load = |(index, view)| {
            let prefix = format!("{SECTION}.{index}");
            let steps = Linear::load(&prefix, View::FEATURES, 2 * Landmarks::COUNT, &sections)?;
            Ok(Stage { view, steps })
        };
        let mut stages = views.into_iter().enumerate().map(load).collect::<Result<Vec<_>>>()?;
        Ok(Self { mean, fine: stages.split_off(rough.len()), rough: stages })
    }
}
