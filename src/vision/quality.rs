//! How much a face has to tell, and what whoever took the picture could do about it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::align::{Alignment, crop_eyes};
use super::face::{Face, Place};
use crate::simd::{Level, blur};
use crate::{Error, Result};

/// The side of the aligned crop that is judged. The patches below are in its pixels.
const SIDE: usize = 56;
const INNER: Patch = (11..45, 14..52);
const MOUTH: Patch = (20..36, 41..51);
const EYES: [Patch; 2] = [(13..22, 21..26), (34..43, 21..26)];
const CHEEKS: [Patch; 2] = [(12..20, 32..38), (36..44, 32..38)];

/// A flaw is named once it leaves less than this share of the score.
const NOTICED: f32 = 0.7;
/// A face with one flaw that leaves less than this can be told from nobody's.
const HOPELESS: f32 = 0.1;

/// The fine detail that rounding to whole tones leaves in a smooth picture.
const ROUNDING: f32 = 0.25;

/// Columns, then rows.
type Patch = (Range<usize>, Range<usize>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    TooSmall,
    Blurred,
    TooDark,
    Overexposed,
    Covered,
    TurnedAway,
}

impl Flaw {
    /// The cause and the cure, in words.
    pub fn advice(self) -> &'static str {
        match self {
            Self::TooSmall => "the face is too small; move closer, or send a larger picture",
            Self::Blurred => "the face is blurred; hold still, focus, and do not enlarge it",
            Self::TooDark => "the face is too dark; light it from the front",
            Self::Overexposed => "the face is overexposed; lower the exposure, or leave the glare",
            Self::Covered => "the face is covered; take off any mask or dark glasses",
            Self::TurnedAway => "the face is turned away; look towards the camera",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Quality {
    /// 1 for a clear face, and 0 for one that cannot be told from any other.
    pub score: f32,
    /// What lowers the score, worst first.
    pub flaws: Vec<Flaw>,
}

impl Quality {
    pub fn of(face: &Face) -> Self {
        let mut shares = shares(face);
        shares.sort_by(|a, b| a.1.total_cmp(&b.1));
        let product: f32 = shares.iter().map(|&(_, share)| share).product();
        // Several mild flaws do not add up to a hopeless one.
        let score = if shares[0].1 < HOPELESS { product } else { product.max(HOPELESS) };
        let noticed = shares.iter().filter(|&&(_, share)| share < NOTICED);
        Self { score, flaws: noticed.map(|&(flaw, _)| flaw).collect() }
    }

    /// Whether part of the face has no texture at all, which agrees with any other such face's.
    pub fn is_blank(&self) -> bool {
        self.flaws
            .iter()
            .any(|flaw| matches!(flaw, Flaw::TooDark | Flaw::Overexposed | Flaw::Covered))
    }

    pub fn lacks_detail(&self) -> bool {
        self.flaws.iter().any(|flaw| matches!(flaw, Flaw::TooSmall | Flaw::Blurred))
    }

    /// Whether the face is too poor to enrol or to name.
    pub fn is_hopeless(&self) -> bool {
        self.score < HOPELESS
    }

    /// Refuses a face that would match other poor faces rather than its own person's.
    pub fn require_enrollable(&self) -> Result<()> {
        if !self.is_hopeless() {
            return Ok(());
        }
        let advice = Vec::from_iter(self.flaws.iter().map(|flaw| flaw.advice()));
        Err(Error::PoorQuality(format!("this photo cannot be enrolled: {}", advice.join("; and "))))
    }
}

/// 0 at `worst` and 1 at `fine`, and no further.
fn ramp(value: f32, worst: f32, fine: f32) -> f32 {
    let share = (value - worst) / (fine - worst);
    if share > 0.0 { share.min(1.0) } else { 0.0 }
}

/// The share of the score that each flaw leaves.
fn shares(face: &Face) -> [(Flaw, f32); 6] {
    let crop = Alignment::Warp.apply(face, SIDE as u32);
    let tones: Vec<f32> = crop.iter().map(|&tone| tone.into()).collect();
    let [soft, softer] = [0.8, 2.0].map(|sigma| blur::gaussian(Level::new(), &tones, SIDE, sigma));

    let mut inner: Vec<u8> = indices(&INNER).map(|at| crop.as_raw()[at]).collect();
    let ninth_decile = inner.len() * 9 / 10;
    let light = ramp((*inner.select_nth_unstable(ninth_decile).1).into(), 10.0, 70.0);
    let exposure = ramp(mean(&INNER, |at| f32::from(tones[at] >= 250.0)), 0.95, 0.1);
    let eyes = face.place.eyes().unwrap_or(crop_eyes(face.pixels.dimensions()));
    let size = ramp(eyes.distance(), 6.0, 22.0);

    let fine = mean(&INNER, |at| (tones[at] - soft[at]).abs());
    let fine = (fine * fine - ROUNDING * ROUNDING).max(0.0).sqrt();
    let coarse = mean(&INNER, |at| (soft[at] - softer[at]).abs()) + 0.05;
    let focus = ramp(fine / coarse, 0.235, 0.42);
    // A small, black or white face lacks detail too, but not for want of focus.
    let washed_out = light.min(exposure) < 0.3;
    let explained = washed_out || (size < NOTICED && focus + 0.25 > size);
    [
        (Flaw::TooSmall, size),
        (Flaw::TooDark, light),
        (Flaw::Overexposed, exposure),
        (Flaw::Blurred, if explained { 1.0 } else { focus }),
        (Flaw::Covered, if washed_out || focus < HOPELESS { 1.0 } else { bareness(&soft) }),
        (Flaw::TurnedAway, ramp(turn(&face.place), 1.0, 0.3)),
    ]
}

/// A mask hides the edges of the lips. Dark glasses hide those of the eyes, and darken them.
fn bareness(tones: &[f32]) -> f32 {
    let edges = |patch: &Patch| mean(patch, |at| (tones[at + SIDE] - tones[at - SIDE]).abs());
    let tone = |patch: &Patch| mean(patch, |at| tones[at]);
    let usual = edges(&INNER) + 0.3;
    let mouth = ramp(edges(&MOUTH) / usual, 0.1, 0.5);
    let eye_edges = EYES.iter().map(edges).sum::<f32>() / (2.0 * usual);
    let eye_tone =
        EYES.iter().map(tone).sum::<f32>() / (CHEEKS.iter().map(tone).sum::<f32>() + 1.0);
    let eyes = ramp(eye_edges, 0.4, 1.0).max(ramp(eye_tone, 0.25, 0.45));
    // Either half of a face is still worth enrolling, but not a face with neither.
    mouth.midpoint(eyes)
}

/// How far the tip of the nose lies to one side, in eye distances.
fn turn(place: &Place) -> f32 {
    const NOSE_TIP: usize = 16;
    let Place::Landmarks { landmarks, .. } = place else { return 0.0 };
    let eyes = landmarks.eyes();
    let (across, nose) = (eyes.right - eyes.left, landmarks.0[NOSE_TIP] - eyes.face_centre());
    (across.x * nose.x + across.y * nose.y).abs() / eyes.distance().powi(2)
}

fn indices((columns, rows): &Patch) -> impl Iterator<Item = usize> {
    rows.clone().flat_map(|y| columns.clone().map(move |x| y * SIDE + x))
}

fn mean(patch: &Patch, value: impl Fn(usize) -> f32) -> f32 {
    indices(patch).map(value).sum::<f32>() / (patch.0.len() * patch.1.len()) as f32
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, Luma, imageops};

    use super::*;
    use crate::geometry::Point;
    use crate::vision::warp::mean_shape;

    /// Lips, and a dark spot at each landmark of an average face, each tone passed through `paint`.
    fn sketch(paint: impl Fn(u32, u32, f32) -> f32) -> Face {
        let landmarks = Box::new(mean_shape(112));
        let pixels = GrayImage::from_fn(112, 112, |x, y| {
            let near = |&mark: &Point| (mark - Point::new(x as f32, y as f32)).length() < 2.5;
            let tone = if landmarks.0.iter().any(near) { 110.0 } else { 170.0 };
            let on_lips = (38..74).contains(&x) && (91..96).contains(&y);
            Luma([paint(x, y, if on_lips { 86.0 } else { tone }) as u8])
        });
        Face { pixels, place: Place::Landmarks { eyes: landmarks.eyes(), landmarks } }
    }

    fn clear() -> Face {
        sketch(|_, _, tone| tone)
    }

    #[test]
    fn a_clear_face_has_no_flaw() {
        let quality = Quality::of(&clear());
        assert!(quality.score > 0.8 && quality.flaws.is_empty(), "{quality:?}");
    }

    #[test]
    fn each_flaw_is_named_and_only_the_hopeless_are_refused() {
        let tiny = imageops::thumbnail(&clear().pixels, 16, 16);
        let mut turned = clear();
        if let Place::Landmarks { landmarks, .. } = &mut turned.place {
            landmarks.0[16].x += 25.0;
        }
        let glasses = |x, y| (18..94).contains(&x) && (34..58).contains(&y);
        for (face, flaw, refused) in [
            (Face { pixels: tiny, place: Place::Whole }, Flaw::TooSmall, true),
            (Face { pixels: imageops::blur(&clear().pixels, 6.0), ..clear() }, Flaw::Blurred, true),
            (sketch(|_, _, _| 128.0), Flaw::Blurred, true),
            (sketch(|_, _, tone| tone / 5.0), Flaw::TooDark, false),
            (sketch(|_, _, _| 0.0), Flaw::TooDark, true),
            (sketch(|_, _, tone| tone * 3.0), Flaw::Overexposed, true),
            (sketch(|_, y, tone| if y > 64 { 210.0 } else { tone }), Flaw::Covered, false),
            (sketch(|x, y, tone| if glasses(x, y) { 15.0 } else { tone }), Flaw::Covered, false),
            (turned, Flaw::TurnedAway, false),
        ] {
            let quality = Quality::of(&face);
            assert_eq!(quality.flaws.first(), Some(&flaw), "{quality:?}");
            let refusal = quality.require_enrollable().err().map(|error| error.to_string());
            assert_eq!(
                refusal.is_some_and(|text| text.contains(flaw.advice())),
                refused,
                "{quality:?}"
            );
        }
    }
}
