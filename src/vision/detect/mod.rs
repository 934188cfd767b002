//! Finds faces: a cascade proposes places, landmarks are sketched at each, and a check decides.

mod cascade;
mod check;
pub mod layer;

use serde::{Deserialize, Serialize};

use super::landmarks::{Landmarker, View};
use super::octaves::Octaves;
use crate::error::require_within;
use crate::geometry::{Landmarks, Point};
use crate::sections::Sections;
use crate::{Error, Result};
pub use cascade::{Candidate, Cascade};
pub use check::Check;

/// The most faces in one picture.
pub const MAX_FACES: usize = 1_000;
/// Only this many of the cascade's best places get a second look.
const MAX_CANDIDATES: usize = 20 * MAX_FACES;
/// Two faces cannot have their middles closer than this many of the larger one's eye distances.
const MIN_SEPARATION: f32 = 1.1;
/// Past these log-odds, other places inside a face are not examined.
const SURE: f32 = 8.0;
/// The check learns from a shortened cascade, whose places are less often faces than the whole one's.
const PRIOR: f32 = 1.0;
const SECTION: &str = "detector";

#[derive(Debug, Clone, PartialEq)]
pub struct Detector {
    pub cascade: Cascade,
    pub check: Check,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Detection {
    /// The landmarks after the rough stages only.
    pub sketch: Landmarks,
    pub middle: Point,
    /// How far apart the eyes would be if the face looked at the camera.
    pub size: f32,
    pub log_odds: f32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    stages: usize,
    view: View,
    units: usize,
}

impl Detector {
    /// The faces whose eyes are about `eye_distance` apart or more.
    pub fn detect(
        &self,
        picture: &Octaves,
        landmarker: &Landmarker,
        eye_distance: f32,
    ) -> Result<Vec<Detection>> {
        let mut faces: Vec<Detection> = Vec::new();
        for candidate in self.cascade.candidates(picture, eye_distance).iter().take(MAX_CANDIDATES)
        {
            let middle = candidate.eyes.face_centre();
            if faces.iter().any(|face| face.log_odds > SURE && face.holds(middle)) {
                continue;
            }
            let face = self.examine(picture, landmarker, candidate);
            let beats =
                |other: &Detection| other.overlaps(&face) && other.log_odds >= face.log_odds;
            if face.log_odds > 0.0 && !faces.iter().any(beats) {
                faces.retain(|other| !other.overlaps(&face));
                faces.push(face);
            }
            if faces.len() > MAX_FACES {
                return Err(Error::TooLarge(format!(
                    "the picture shows more than the limit of {MAX_FACES} faces; crop it, or raise \
                     min_face"
                )));
            }
        }
        Ok(faces)
    }

    fn examine(&self, picture: &Octaves, landmarker: &Landmarker, place: &Candidate) -> Detection {
        let sketch = landmarker.sketch(picture, place.eyes);
        let features = self.check.view.features(picture, &landmarker.mean, &sketch);
        let (middle, size) = landmarker.mean.extent(&sketch);
        // A face passes the cascade in many windows, and a chance likeness in one or two.
        let log_odds = self.check.log_odds(&features) + (place.windows as f32).ln() + PRIOR;
        Detection { sketch, middle, size, log_odds }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut sections = Sections::default();
        let (view, units) = (self.check.view, self.check.hidden.outputs());
        sections.put_json(SECTION, &Header { stages: self.cascade.stages.len(), view, units });
        self.cascade.save(&mut sections);
        self.check.save(&mut sections);
        sections.to_bytes()
    }

    /// Checks every dimension and place, so that applying the model cannot fail.
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let sections = Sections::parse(file)?;
        if !sections.contains(SECTION) {
            return Err(Error::BadModel(
                "it is not a detector; `lineament model train-detector` makes one".into(),
            ));
        }
        let Header { stages, view, units } = sections.json(SECTION)?;
        require_within("the number of stages", stages, 1..=4_096)
            .and(require_within("the number of hidden units", units, 1..=1_024))
            .and(view.check())
            .map_err(|cause| Error::BadModel(cause.to_string()))?;
        Ok(Self {
            cascade: Cascade::load(stages, &sections)?,
            check: Check::load(view, units, &sections)?,
        })
    }
}

impl Detection {
    /// From 0.5, for a face that only just passed, to 1.
    pub fn confidence(&self) -> f32 {
        1.0 / (1.0 + (-self.log_odds / 2.0).exp())
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.holds(other.middle) || other.holds(self.middle)
    }

    fn holds(&self, point: Point) -> bool {
        (self.middle - point).length() < MIN_SEPARATION * self.size
    }
}
