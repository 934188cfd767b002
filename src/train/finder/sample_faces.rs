//! Pictures of people who do not exist, for examples and tests.
//!
//! Each made-up face is the average of dozens of photos, with what sets that average apart from the
//! average of everyone exaggerated. No photo has a larger share than any other.

use image::{GrayImage, Luma, imageops};
use rand::RngExt;
use rayon::prelude::*;

use super::augment::{centred, direction};
use super::marked::mean_shape;
use super::{MarkedFace, stream};
use crate::gallery::{Policy, compare};
use crate::geometry::{Eyes, Landmarks, Point, Similarity};
use crate::model::builtin;
use crate::seeded::Rng;
use crate::simd::{Level, blur};
use crate::vision::landmarks::MeanShape;
use crate::vision::resample::Sampler;
use crate::vision::{Face, Place};
use crate::{Error, Result};

pub const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];
const PHOTOS_PER_FACE: usize = 40;
/// How many of the most frontal photos are chosen from.
const POOL: usize = 1_000;
/// The side of every picture.
const SIDE: usize = 176;
const MIDDLE: Point = Point::new(SIDE as f32 / 2.0, SIDE as f32 * 0.54);
const EYE_DISTANCE: f32 = 46.0;
/// For each picture of a face: its eye distance, its tilt in degrees, how much brighter its right
/// side is than its middle, and its background.
const POSES: [(f32, f32, f32, f32); 4] = [
    (46.0, 0.0, 0.0, 170.0),
    (42.0, 8.0, 0.15, 90.0),
    (48.0, -6.0, -0.15, 200.0),
    (39.0, -12.0, 0.05, 130.0),
];

/// Four pictures for each of [`NAMES`].
pub fn make(faces: &[MarkedFace], seed: u64) -> Result<Vec<Vec<MarkedFace>>> {
    if faces.len() < NAMES.len() * PHOTOS_PER_FACE {
        return Err(Error::NotEnoughData(format!(
            "made-up faces need at least {} photos, so that they resemble nobody; there are {}",
            NAMES.len() * PHOTOS_PER_FACE,
            faces.len()
        )));
    }
    let mean = mean_shape(faces)?;
    let usual = mean.at(Eyes::level(MIDDLE, EYE_DISTANCE));
    let mut frontal: Vec<_> =
        faces.iter().map(|face| (face, fitted(&face.landmarks, &usual))).collect();
    frontal.sort_by(|a, b| a.1.error(&usual).total_cmp(&b.1.error(&usual)));
    frontal.truncate(POOL);
    let photo = |(face, shape)| Likeness { tones: bend(face, &usual), shape };
    let mut pool: Vec<Likeness> = frontal.into_par_iter().map(photo).collect();
    let everyone = Likeness::average(&pool);
    let count = pool.len() / PHOTOS_PER_FACE;
    let person = |index| {
        let rng = &mut stream(seed, 0, index);
        let own = Likeness::average(&take_alike(&mut pool, rng)).exaggerated(&everyone);
        let pixels = to_picture(own.tones.iter().copied());
        let face = MarkedFace { pixels, landmarks: usual };
        POSES.iter().map(|&pose| portray(&face, &own.shape, &mean, pose, rng)).collect()
    };
    least_alike((0..count).map(person).collect())
}

/// As many of `people` as there are names, chosen so that no built-in model confuses any two.
fn least_alike(people: Vec<Vec<MarkedFace>>) -> Result<Vec<Vec<MarkedFace>>> {
    let mut scores = vec![vec![0f32; people.len()]; people.len()];
    for name in builtin::NAMES {
        let recognizer = builtin::named(name)?;
        let probe = |MarkedFace { pixels, landmarks }: &MarkedFace| {
            let place =
                Place::Landmarks { eyes: landmarks.eyes(), landmarks: Box::new(*landmarks) };
            recognizer.model.probe(&Face::cut(pixels, &place))
        };
        let probes: Vec<_> = people.iter().map(|faces| probe(&faces[0])).collect();
        for (row, a) in scores.iter_mut().zip(&probes) {
            for (score, b) in row.iter_mut().zip(&probes) {
                *score = score.max(compare(&recognizer, a, b, &Policy::default()).0);
            }
        }
    }
    // Each person in turn starts a set, which grows by whoever is least like its members.
    let grow = |first: usize| {
        let (mut set, mut worst) = (vec![first], 0f32);
        while set.len() < NAMES.len() {
            let nearest =
                |other: usize| set.iter().map(|&one| scores[one][other]).fold(0.0, f32::max);
            let others = (0..people.len()).filter(|other| !set.contains(other));
            let next =
                others.min_by(|&a, &b| nearest(a).total_cmp(&nearest(b))).expect("enough people");
            worst = worst.max(nearest(next));
            set.push(next);
        }
        (set, worst)
    };
    let best =
        (0..people.len()).map(grow).min_by(|a, b| a.1.total_cmp(&b.1)).expect("enough people");
    Ok(best.0.into_iter().map(|index| people[index].clone()).collect())
}

/// The last pictures of the first three faces, side by side.
pub fn group(people: &[Vec<MarkedFace>]) -> GrayImage {
    let mut picture = GrayImage::new(3 * SIDE as u32, SIDE as u32);
    for (index, face) in people.iter().filter_map(|faces| faces.last()).take(3).enumerate() {
        imageops::replace(&mut picture, &face.pixels, (index * SIDE) as i64, 0);
    }
    picture
}

/// A face's tones, bent to the usual shape, and its own shape.
struct Likeness {
    tones: Vec<f32>,
    shape: Landmarks,
}

impl Likeness {
    fn average(all: &[Self]) -> Self {
        let share = 1.0 / all.len() as f32;
        let tone = |at: usize| all.iter().map(|one| one.tones[at]).sum::<f32>() * share;
        let point =
            |at: usize| all.iter().fold(Point::default(), |sum, one| sum + one.shape.0[at]) * share;
        Self {
            tones: (0..SIDE * SIDE).map(tone).collect(),
            shape: Landmarks(std::array::from_fn(point)),
        }
    }

    /// Averaging fades fine detail most, so that is exaggerated most.
    fn exaggerated(&self, usual: &Self) -> Self {
        let own: Vec<f32> =
            self.tones.iter().zip(&usual.tones).map(|(own, usual)| own - usual).collect();
        let broad = blur::gaussian(Level::new(), &own, SIDE, 3.5);
        let tone = |at: usize| usual.tones[at] + 1.5 * broad[at] + 4.0 * (own[at] - broad[at]);
        let point = |at: usize| usual.shape.0[at] + (self.shape.0[at] - usual.shape.0[at]) * 3.0;
        Self {
            tones: (0..SIDE * SIDE).map(tone).collect(),
            shape: Landmarks(std::array::from_fn(point)),
        }
    }
}

/// Takes the photos that go furthest with a random symmetric pattern, and so share some traits.
fn take_alike(pool: &mut Vec<Likeness>, rng: &mut Rng) -> Vec<Likeness> {
    let noise: Vec<f32> = (0..SIDE * SIDE).map(|_| centred(rng)).collect();
    let [fine, broad] = [2.5, 6.0].map(|sigma| blur::gaussian(Level::new(), &noise, SIDE, sigma));
    let weight = |(at, point): (usize, Point)| {
        let at = at - at % SIDE + (at % SIDE).min(SIDE - at % SIDE);
        (fine[at] - broad[at]) * (1.2 - (point - MIDDLE).length() / EYE_DISTANCE).max(0.0)
    };
    let pattern: Vec<f32> = points().enumerate().map(weight).collect();
    pool.sort_by_cached_key(|photo| {
        photo.tones.iter().zip(&pattern).map(|(a, b)| a * b).sum::<f32>() as i64
    });
    pool.split_off(pool.len() - PHOTOS_PER_FACE)
}

fn portray(
    face: &MarkedFace,
    shape: &Landmarks,
    mean: &MeanShape,
    (eye_distance, tilt, side_light, background): (f32, f32, f32, f32),
    rng: &mut Rng,
) -> MarkedFace {
    let axis = direction(tilt) * (eye_distance / EYE_DISTANCE);
    let turn = Similarity { axis, shift: MIDDLE };
    let landmarks = shape.map(|point| turn.apply(point - MIDDLE));
    let to_mean = mean.frame(&landmarks).inverse();
    let tones = points().zip(bend(face, &landmarks)).map(|(point, tone)| {
        let Point { x, y } = to_mean.apply(point);
        let head = (7.0 * (1.0 - Point::new(x / 1.5, (y + 0.25) / 1.85).length())).clamp(0.0, 1.0);
        let lit = tone * (1.0 + side_light * x);
        background + head * (lit + rng.random_range(-2.0..2.0) - background)
    });
    MarkedFace { pixels: to_picture(tones), landmarks }
}

/// `shape`, turned, scaled and moved to lie nearest `target`.
fn fitted(shape: &Landmarks, target: &Landmarks) -> Landmarks {
    let to_target = Similarity::fit(&shape.0, &target.0);
    shape.map(|point| to_target.apply(point))
}

/// The tones of a picture in which `face` has its landmarks at `target`. Each pixel moves as the
/// landmarks near it do.
fn bend(face: &MarkedFace, target: &Landmarks) -> Vec<f32> {
    let to_face = Similarity::fit(&target.0, &face.landmarks.0);
    let sampler = Sampler::new(&face.pixels, to_face.scale());
    let tone = |point: Point| {
        let (mut shift, mut total) = (Point::default(), 0.0);
        for (&from, to) in target.0.iter().zip(face.landmarks.0) {
            let off = from - point;
            let weight = (off.x * off.x + off.y * off.y + 30.0).powi(-2);
            (shift, total) = (shift + (to - to_face.apply(from)) * weight, total + weight);
        }
        f32::from(sampler.at(to_face.apply(point) + shift * (1.0 / total)))
    };
    points().map(tone).collect()
}

fn points() -> impl Iterator<Item = Point> {
    (0..SIDE * SIDE).map(|at| Point::new((at % SIDE) as f32, (at / SIDE) as f32))
}

fn to_picture(mut tones: impl Iterator<Item = f32>) -> GrayImage {
    let side = SIDE as u32;
    GrayImage::from_fn(side, side, |_, _| {
        Luma([tones.next().expect("a tone a pixel").round() as u8])
    })
}
