//! Trains the cascade by GentleBoost (Friedman, Hastie and Tibshirani, 2000), in rounds. Each round
//! starts from new faces and new mistakes that the stages so far let through.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::augment::{centred, ratio, vary_face};
use super::faceless::{self, Faceless};
use super::fern::Draw;
use super::{MarkedFace, Settings, stream};
use crate::Result;
use crate::geometry::Point;
use crate::progress::Progress;
use crate::seeded::Rng;
use crate::simd::ferns::{self, FERNS_PER_STAGE, Fern, LEAVES, Stage};
use crate::vision::detect::Cascade;
use crate::vision::detect::layer::{EYE_DISTANCE, Layer};
use crate::vision::octaves::Octaves;

/// Each round's stages, and the share of its faces that they may reject. A face fits several
/// windows, so far fewer faces are lost than windows.
const ROUNDS: [(usize, f32); 12] = [
    (1, 0.006),
    (1, 0.008),
    (2, 0.012),
    (2, 0.008),
    (4, 0.010),
    (6, 0.010),
    (8, 0.008),
    (10, 0.006),
    (14, 0.006),
    (16, 0.005),
    (18, 0.005),
    (20, 0.005),
];
/// The first of the random phases that the cascade uses, three to a round.
const PHASE: usize = 100;
/// The score that stands for 1 in the boosting.
const UNIT: f32 = 40.0;
/// A stage's votes must fit in a byte together.
const MAX_VOTE: i8 = i8::MAX / FERNS_PER_STAGE as i8;

struct Sample {
    window: Vec<i8>,
    score: i16,
}

pub fn train(scenes: Faceless, settings: Settings, progress: &Progress) -> Result<Cascade> {
    let mut stages = Vec::new();
    for (round, (count, loss)) in ROUNDS.into_iter().enumerate() {
        progress.begin(&format!("cascade {} of {}", round + 1, ROUNDS.len()), count);
        let phase = PHASE + 3 * round;
        let one = |item| {
            let rng = &mut stream(settings.seed, phase, item);
            progress.check().map(|()| face_window(scenes.faces, &stages, rng))
        };
        let faces = (0..settings.samples).into_par_iter().map(one);
        let mut faces: Vec<_> = faces.filter_map(Result::transpose).collect::<Result<_>>()?;
        let limits = (settings.samples, settings.samples / 10);
        let mut others =
            scenes.mine(phase + 1, limits, progress, |scene, rng| mistakes(scene, &stages, rng))?;
        let rng = &mut stream(settings.seed, phase + 2, 0);
        // The first stages see every window, so they are worth a longer search.
        let tries = (settings.samples / 150).clamp(20, 600) * if round < 7 { 10 } else { 3 };
        for _ in 0..count {
            if faces.is_empty() || others.is_empty() {
                return Ok(Cascade { stages });
            }
            let ferns = std::array::from_fn(|_| boost(&mut faces, &mut others, tries, rng));
            let rejected = (faces.len() as f32 * loss / count as f32) as usize;
            let floor = faces.select_nth_unstable_by_key(rejected, |face| face.score).1.score;
            faces.retain(|face| face.score >= floor);
            stages.push(Stage { ferns, floor });
            progress.step()?;
        }
    }
    Ok(Cascade { stages })
}

/// A window on a random face, unless `stages` reject it.
fn face_window(faces: &[MarkedFace], stages: &[Stage], rng: &mut Rng) -> Option<Sample> {
    let face = vary_face(&faces[rng.random_range(0..faces.len())], ratio(rng, 13.0..24.0), rng);
    let eyes = face.landmarks.eyes();
    let eye_distance = eyes.distance() * ratio(rng, 0.89..1.125);
    let layer = Layer::new(&Octaves::new(&face.pixels), eye_distance)?;
    // The nearest window that a scan tries may be a whole pixel away.
    let off = Point::new(centred(rng), centred(rng)) * (0.6 * eye_distance / EYE_DISTANCE);
    let window = layer.window(layer.corner(eyes.face_centre() + off));
    Some(Sample { score: ferns::score(stages, &window)?, window })
}

/// Some of the windows of a faceless scene that pass `stages`.
fn mistakes(scene: &Octaves, stages: &[Stage], rng: &mut Rng) -> Vec<Sample> {
    const PER_LAYER: usize = 6;
    let mut samples = Vec::new();
    for layer in Layer::all(scene, faceless::EYE_DISTANCE) {
        let hits = layer.scan(stages);
        let chosen = hits.sample(rng, PER_LAYER);
        samples.extend(
            chosen.map(|hit| Sample { window: layer.window(hit.corner), score: hit.score }),
        );
    }
    samples
}

/// Fits the next fern, and adds its votes to every score.
fn boost(faces: &mut [Sample], others: &mut [Sample], tries: usize, rng: &mut Rng) -> Fern {
    let sides = [(&*faces, weights(faces, -1.0)), (&*others, weights(others, 1.0))];
    let count = faces.len().min(6_000);
    let drawn =
        sides.iter().flat_map(|(samples, weights)| draw(samples, weights, count, rng.random()));
    let questions = Draw::new(&Vec::from_iter(drawn)).questions(tries, rng);
    let mut fern = Fern { questions, ..Fern::default() };

    let [(face_leaves, face_mass), (other_leaves, other_mass)] = sides.map(|(samples, weights)| {
        let leaves: Vec<_> = samples.par_iter().map(|sample| fern.leaf(&sample.window)).collect();
        let mut mass = [1.0 / samples.len() as f32; LEAVES];
        leaves.iter().zip(weights).for_each(|(&leaf, weight)| mass[leaf] += weight);
        (leaves, mass)
    });
    fern.leaves = std::array::from_fn(|leaf| {
        let (face, other) = (face_mass[leaf], other_mass[leaf]);
        let vote = (UNIT * (face - other) / (face + other + 0.004)).round() as i8;
        vote.clamp(-MAX_VOTE, MAX_VOTE)
    });
    for (sample, leaf) in
        faces.iter_mut().zip(face_leaves).chain(others.iter_mut().zip(other_leaves))
    {
        sample.score = sample.score.saturating_add(fern.leaves[leaf].into());
    }
    fern
}

/// Weights that sum to 1 and grow with `sign` times the score.
fn weights(samples: &[Sample], sign: f32) -> Vec<f32> {
    let exponents = samples.iter().map(|sample| sign * f32::from(sample.score) / UNIT);
    let largest = exponents.clone().fold(f32::MIN, f32::max);
    let weights: Vec<f32> = exponents.map(|exponent| (exponent - largest).exp()).collect();
    let total: f32 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// `count` windows, each as often as its weight says. `offset`, from 0 to 1, varies the choice.
fn draw<'a>(samples: &'a [Sample], weights: &[f32], count: usize, offset: f64) -> Vec<&'a [i8]> {
    let (mut drawn, mut due) = (Vec::with_capacity(count), offset);
    for (sample, &weight) in samples.iter().zip(weights) {
        due += f64::from(weight) * count as f64;
        drawn.resize(due as usize, &sample.window[..]);
    }
    drawn.resize(count, &samples[0].window);
    drawn
}
