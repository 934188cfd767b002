//! Trains the detector: first the cascade, then the check, on what the cascade lets through.

use image::GrayImage;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::augment::{ratio, vary_face};
use super::faceless::{self, Faceless};
use super::{MarkedFace, Settings, cascade, perceptron, stream};
use crate::progress::Progress;
use crate::seeded::Rng;
use crate::vision::detect::{Cascade, Check, Detector};
use crate::vision::landmarks::{Landmarker, View};
use crate::vision::octaves::Octaves;
use crate::{Error, Result};

const VIEW: View = View { side: 56, cell: 0.26 };
/// The first of the random phases that the check uses.
const PHASE: usize = 200;
/// A sketch whose points are further than this from the truth, in eye distances, has lost its face.
const LOST: f32 = 0.2;

/// The check learns from `landmarker`'s sketches, so the two are best used together.
pub fn train(
    faces: &[MarkedFace],
    backgrounds: &[GrayImage],
    landmarker: &Landmarker,
    settings: Settings,
    progress: &Progress,
) -> Result<Detector> {
    settings.check()?;
    if faces.is_empty() || backgrounds.is_empty() {
        return Err(Error::NotEnoughData(format!(
            "a detector needs faces and pictures without any; there are {} and {}",
            faces.len(),
            backgrounds.len()
        )));
    }
    let scenes = Faceless { backgrounds, faces, seed: settings.seed };
    let cascade = cascade::train(scenes, settings, progress)?;
    let check = train_check(&cascade, scenes, landmarker, settings, progress)?;
    Ok(Detector { cascade, check })
}

fn train_check(
    cascade: &Cascade,
    scenes: Faceless,
    landmarker: &Landmarker,
    settings: Settings,
    progress: &Progress,
) -> Result<Check> {
    // Its first stages make mistakes more often, and so supply far more of them to learn from.
    let lenient = &Cascade { stages: cascade.stages[..cascade.stages.len().div_ceil(2)].to_vec() };
    progress.begin("examples for the check", settings.samples);
    let one = |item| {
        let rng = &mut stream(settings.seed, PHASE, item);
        progress.step().map(|()| face_features(lenient, landmarker, scenes.faces, rng))
    };
    let faces = (0..settings.samples).into_par_iter().map(one).filter_map(Result::transpose);
    let faces: Vec<_> = faces.collect::<Result<_>>()?;
    let limits = (2 * settings.samples, settings.samples / 4);
    let others = scenes.mine(PHASE + 1, limits, progress, |scene, _| {
        let places = lenient.candidates(scene, faceless::EYE_DISTANCE).into_iter().take(12);
        let sketches = places.map(|place| landmarker.sketch(scene, place.eyes));
        sketches.map(|sketch| VIEW.features(scene, &landmarker.mean, &sketch)).collect()
    })?;

    if faces.is_empty() || others.is_empty() {
        return Err(Error::NotEnoughData(
            "there is too little to learn from; give more faces, busier backgrounds or more samples"
                .into(),
        ));
    }
    let labelled = |class| move |features| (features, class);
    let samples =
        faces.into_iter().map(labelled(true)).chain(others.into_iter().map(labelled(false)));
    let rng = &mut stream(settings.seed, PHASE + 2, 0);
    let (hidden, output) = perceptron::fit(samples.collect(), rng, progress)?;
    Ok(Check { view: VIEW, hidden, output })
}

/// What the check sees of a random face, if the cascade and the landmarks find it.
fn face_features(
    cascade: &Cascade,
    landmarker: &Landmarker,
    faces: &[MarkedFace],
    rng: &mut Rng,
) -> Option<Vec<i16>> {
    let face = vary_face(faces.choose(rng)?, ratio(rng, 12.0..36.0), rng);
    let (picture, eyes) = (Octaves::new(&face.pixels), face.landmarks.eyes());
    let places = cascade.candidates(&picture, eyes.distance() * rng.random_range(0.75..1.05));
    let sketch = landmarker.sketch(&picture, places.first()?.eyes);
    (sketch.error(&face.landmarks) < LOST)
        .then(|| VIEW.features(&picture, &landmarker.mean, &sketch))
}
