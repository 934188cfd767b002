//! The quick first look: a soft cascade of boosted ferns, run on every window at every size.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::layer::{Layer, WINDOW_BYTES};
use crate::geometry::Eyes;
use crate::sections::Sections;
use crate::simd::ferns::{FERNS_PER_STAGE, Fern, LEAVES, QUESTIONS, Question, Stage};
use crate::vision::octaves::Octaves;
use crate::{Error, Result};

/// Windows this many eye distances apart, and this many layers, show the same thing.
const SAME_PLACE: f32 = 0.6;
const SAME_SIZE: usize = 2;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cascade {
    pub stages: Vec<Stage>,
}

/// A place that may hold a face.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Candidate {
    pub eyes: Eyes,
    /// How far its best window was above the last stage's floor.
    pub margin: i32,
    /// How many windows passed there.
    pub windows: u32,
}

impl Cascade {
    /// The places that may hold a face whose eyes are at least `eye_distance` apart, best first.
    pub fn candidates(&self, picture: &Octaves, eye_distance: f32) -> Vec<Candidate> {
        let floor = self.stages.last().map_or(0, |stage| i32::from(stage.floor));
        let (mut hits, mut sizes) = (Vec::new(), Vec::new());
        for (index, layer) in Layer::all(picture, eye_distance).enumerate() {
            sizes.push(layer.eyes([0, 0]).distance());
            hits.extend(layer.scan(&self.stages).into_iter().map(|hit| {
                let margin = i32::from(hit.score) - floor;
                (index, Candidate { eyes: layer.eyes(hit.corner), margin, windows: 1 })
            }));
        }
        hits.sort_by_key(|(_, hit)| Reverse(hit.margin));
        merge(hits, &sizes)
    }

    pub fn save(&self, sections: &mut Sections) {
        let ferns = || self.stages.iter().flat_map(|stage| &stage.ferns);
        let questions = || ferns().flat_map(|fern| &fern.questions);
        sections.put_array("cascade.places", &Vec::from_iter(questions().map(|q| q.places)));
        sections.put_array("cascade.thresholds", &Vec::from_iter(questions().map(|q| q.threshold)));
        sections.put_array("cascade.leaves", &Vec::from_iter(ferns().map(|fern| fern.leaves)));
        sections.put_array("cascade.floors", &Vec::from_iter(self.stages.iter().map(|s| s.floor)));
    }

    pub fn load(stages: usize, sections: &Sections) -> Result<Self> {
        let ferns = stages * FERNS_PER_STAGE;
        let places: Vec<[[u32; 2]; QUESTIONS]> = sections.array("cascade.places", ferns)?;
        let thresholds: Vec<[i8; QUESTIONS]> = sections.array("cascade.thresholds", ferns)?;
        let leaves: Vec<[i8; LEAVES]> = sections.array("cascade.leaves", ferns)?;
        let floors: Vec<i16> = sections.array("cascade.floors", stages)?;
        if places.iter().flatten().flatten().any(|&place| place as usize >= WINDOW_BYTES) {
            return Err(Error::BadModel("its cascade reads outside the window".into()));
        }
        let fern = |index: usize| Fern {
            questions: std::array::from_fn(|bit| Question {
                places: places[index][bit],
                threshold: thresholds[index][bit],
            }),
            leaves: leaves[index],
        };
        let stage = |(index, floor)| Stage {
            ferns: std::array::from_fn(|within| fern(index * FERNS_PER_STAGE + within)),
            floor,
        };
        Ok(Self { stages: floors.into_iter().enumerate().map(stage).collect() })
    }
}

/// Folds each hit into a better one nearby. Hits come best first, each with its layer; `sizes` has
/// each layer's eye distance. A grid for each layer keeps the work in step with the number of hits.
fn merge(hits: Vec<(usize, Candidate)>, sizes: &[f32]) -> Vec<Candidate> {
    let mut merged: Vec<Candidate> = Vec::new();
    let mut claims = HashMap::<(usize, i32, i32), Vec<usize>>::new();
    for (layer, hit) in hits {
        let middle = hit.eyes.face_centre();
        let cell = |layer: usize, reach: f32| {
            let along = |at: f32| ((at / (SAME_PLACE * sizes[layer]) + reach) / 2.0).floor() as i32;
            (layer, along(middle.x), along(middle.y))
        };
        let mut nearby = claims.get(&cell(layer, 0.0)).into_iter().flatten();
        let same = nearby.find(|&&other| {
            (merged[other].eyes.face_centre() - middle).length() < SAME_PLACE * sizes[layer]
        });
        if let Some(&other) = same {
            merged[other].windows += 1;
            continue;
        }
        for layer in layer.saturating_sub(SAME_SIZE)..sizes.len().min(layer + SAME_SIZE + 1) {
            let (_, x, y) = cell(layer, -1.0);
            for (x, y) in [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)] {
                claims.entry((layer, x, y)).or_default().push(merged.len());
            }
        }
        merged.push(hit);
    }
    merged
}
