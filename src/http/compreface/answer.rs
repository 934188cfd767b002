//! Faces and similarities as CompreFace's clients expect them.
//!
//! Those clients decide for themselves: Viseron names from 0.5, and Double Take names from 0.6 with a
//! box of 10,000 px², and shows a name from 0.4. So the decision is written into the similarity.

use std::time::Duration;

use serde_json::{Value, json};

use super::embeddings;
use super::error::Result;
use super::request::Options;
use crate::gallery::Reason;
use crate::geometry::{FaceBox, Point};
use crate::model::{Probe, Score};
use crate::service::{Described, Naming, SeenFace};
use crate::vision::Place;

/// CompreFace's boxes are this much wider and taller than Lineament's.
const MARGIN: [f32; 2] = [1.25, 1.4];
/// The tip of the nose and the corners of the mouth, among the 40 points.
const NOSE_AND_MOUTH: [usize; 3] = [16, 20, 21];

/// From 0.6 up for a match, and under 0.4 for anything else, each in the order of the scores.
pub fn similarity(score: Score, threshold: Score, is_match: bool) -> f64 {
    let (score, threshold) = (f64::from(score.0), f64::from(threshold.0));
    let mapped = match is_match {
        true => 0.6 + 0.4 * (score - threshold) / (1.0 - threshold).max(f64::EPSILON),
        false => 0.39 * (score / threshold.max(f64::EPSILON)).min(1.0),
    };
    (mapped * 1e5).round() / 1e5
}

/// A key of scope `identify` sees no runner-up, and Viseron fails on an empty list, so it gets "unknown".
pub fn subjects(naming: &Naming, threshold: Score) -> Value {
    let entry = |name: &str, score, is_match| json!({"subject": name, "similarity": similarity(score, threshold, is_match)});
    let named = naming.person.as_ref().ok().map(|person| person.id);
    match (&naming.candidates[..], &naming.person) {
        ([], Err(reason)) if *reason != Reason::EmptyCollection => {
            json!([entry("unknown", naming.score, false)])
        }
        (candidates, _) => candidates
            .iter()
            .map(|(person, score)| entry(&person.profile.name, *score, Some(person.id) == named))
            .collect(),
    }
}

/// What the options add to an answer.
pub struct Extras {
    landmarks: bool,
    embedding: bool,
    status: bool,
    is_whole_picture: bool,
}

impl Extras {
    pub fn new(options: &Options, is_whole_picture: bool) -> Result<Self> {
        Ok(Self {
            landmarks: options.has_plugin("landmarks"),
            embedding: options.has_plugin("calculator"),
            status: options.flag("status", false)?,
            is_whole_picture,
        })
    }

    pub fn faces(&self, described: &Described) -> Vec<Value> {
        described.faces.iter().map(|(seen, probe)| self.face(described, seen, probe)).collect()
    }

    /// Whether [`Self::outline`] is all that is asked of a face, so that it need not be described.
    pub fn is_outline_enough(&self) -> bool {
        !self.embedding && !self.status
    }

    /// Where a face is, in a picture of this size.
    pub fn outline(&self, size: (u32, u32), SeenFace { found, .. }: &SeenFace) -> Value {
        let (bounds, probability) = match self.is_whole_picture {
            true => (FaceBox::whole(size), 1.0),
            false => {
                (widened(found.bounds, size), (f64::from(found.confidence) * 1e5).round() / 1e5)
            }
        };
        let FaceBox { x, y, width, height } = bounds;
        let mut face = json!({"box": {"probability": probability, "x_min": x, "y_min": y, "x_max": x + width, "y_max": y + height}});
        if let (true, Place::Landmarks { eyes, landmarks }) = (self.landmarks, &found.place) {
            let points = [eyes.left, eyes.right]
                .into_iter()
                .chain(NOSE_AND_MOUTH.map(|index| landmarks.0[index]));
            face["landmarks"] =
                points.map(|Point { x, y }| json!([x.round() as i32, y.round() as i32])).collect();
        }
        face
    }

    fn face(&self, described: &Described, seen: &SeenFace, probe: &Probe) -> Value {
        let mut face = self.outline(described.size, seen);
        if self.embedding {
            face["embedding"] = embeddings::numbers(probe, &described.snapshot).into();
        }
        if self.status {
            let milliseconds = |time: Duration| time.as_micros() as f64 / 1e3;
            face["execution_time"] = json!({"detector": milliseconds(described.finding), "calculator": milliseconds(described.describing)});
        }
        face
    }

    pub fn with_versions(&self, mut answer: Value, described: &Described) -> Value {
        if self.status {
            let calculator = format!("lineament.{}", described.snapshot.head.model.id);
            answer["plugins_versions"] =
                json!({"detector": "lineament.FaceDetector", "calculator": calculator});
        }
        answer
    }
}

fn widened(bounds: FaceBox, size: (u32, u32)) -> FaceBox {
    let (width, height) = (bounds.width as f32, bounds.height as f32);
    let centre =
        Point::new(bounds.x as f32 + width / 2.0 - 0.5, bounds.y as f32 + height / 2.0 - 0.5);
    let [across, down] =
        MARGIN.map(|margin| FaceBox::around(centre, margin * width.max(height), size));
    FaceBox { y: down.y, height: down.height, ..across }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_is_at_least_six_tenths_and_anything_else_under_four() {
        for threshold in [0.0, 0.3, 0.5, 0.9, 1.0].map(Score) {
            for score in (0..=100).map(|hundredths| Score(hundredths as f32 / 100.0)) {
                assert!((0.0..0.4).contains(&similarity(score, threshold, false)));
                assert!(
                    score < threshold || (0.6..=1.0).contains(&similarity(score, threshold, true))
                );
            }
        }
    }
}
