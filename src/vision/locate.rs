//! Which faces of a picture a request means, and where they are.

use std::cmp::Reverse;
use std::str::FromStr;

use image::GrayImage;

use super::align::crop_eyes;
use super::detect::{Detection, layer::EYE_DISTANCE};
use super::face::Place;
use super::finder::Finder;
use super::octaves::Octaves;
use crate::geometry::{Eyes, FaceBox, Point};
use crate::{Error, Result};

/// Closer eyes leave no face to describe.
const MIN_EYE_DISTANCE: f32 = 4.0;
/// The side of a face's box, in eye distances.
const BOX_SIDE: f32 = 2.5;
/// The default `min_face` up to 1.3 megapixels. Smaller faces are too coarse to recognise.
const USUAL_MIN_FACE: f32 = 36.0;
/// How many of the smallest faces sought may fit along a square of the picture's area. It bounds a
/// search's time and memory, and allows 36 pixels in 64 megapixels.
const MAX_FACES_ACROSS: f32 = 225.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Choice {
    /// Every face; or where one is needed, the only one or one with twice the area of any other.
    #[default]
    Auto,
    Largest,
    /// The face nearest the middle of the picture.
    Center,
    /// The picture is an aligned crop already.
    Whole,
    /// The picture is a loose crop of one face: the largest found, or else one assumed to fill it.
    Crop,
    /// The face is here.
    Eyes(Eyes),
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "largest" => Ok(Self::Largest),
            "center" | "centre" => Ok(Self::Center),
            "whole" => Ok(Self::Whole),
            _ => {
                Err(Error::Invalid(format!("face is {text:?}; use auto, largest, center or whole")))
            }
        }
    }
}

impl FromStr for Eyes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split([',', ';', ' ', '[', ']', '(', ')']).filter(|part| !part.is_empty());
        let numbers = parts.map(|part| part.parse().ok().filter(|number: &f32| number.is_finite()));
        match numbers.collect::<Option<Vec<f32>>>().as_deref() {
            Some(&[x1, y1, x2, y2]) => {
                Ok(Self::either_order(Point::new(x1, y1), Point::new(x2, y2)))
            }
            _ => Err(Error::Invalid(format!(
                "eyes is {text:?}; give four numbers, as in eyes=105,112,146,113"
            ))),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Locate {
    pub choice: Choice,
    /// The width of the smallest face to look for; by default it scales with the picture.
    pub min_face: Option<u32>,
}

impl From<Choice> for Locate {
    fn from(choice: Choice) -> Self {
        Self { choice, min_face: None }
    }
}

/// A face in a photo.
#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    pub place: Place,
    pub bounds: FaceBox,
    pub eyes: Eyes,
    /// From 0 to 1; 1 where the request said where the face is.
    pub confidence: f32,
}

impl Locate {
    /// The chosen faces, largest first, by the built-in models.
    pub fn all(&self, photo: &GrayImage) -> Result<Vec<Found>> {
        self.all_with(&Finder::default(), photo)
    }

    /// The one face that an enrolment or a verification is about, by the built-in models.
    pub fn one(&self, photo: &GrayImage) -> Result<Found> {
        self.one_with(&Finder::default(), photo)
    }

    pub fn all_with(&self, finder: &Finder, photo: &GrayImage) -> Result<Vec<Found>> {
        let size = photo.dimensions();
        match self.choice {
            Choice::Whole => Ok(vec![Found {
                place: Place::Whole,
                bounds: FaceBox::whole(size),
                eyes: crop_eyes(size),
                confidence: 1.0,
            }]),
            Choice::Eyes(eyes) => {
                check_eyes(eyes, size)?;
                let bounds = FaceBox::around(eyes.face_centre(), BOX_SIDE * eyes.distance(), size);
                let landmarks = Box::new(finder.landmarker().locate(&Octaves::new(photo), eyes));
                let place = Place::Landmarks { eyes, landmarks };
                Ok(vec![Found { place, bounds, eyes, confidence: 1.0 }])
            }
            Choice::Crop => {
                let found = Self { choice: Choice::Largest, ..*self }.detect(finder, photo)?;
                let assumed = Self::from(Choice::Eyes(crop_eyes(size)));
                if found.is_empty() { assumed.all_with(finder, photo) } else { Ok(found) }
            }
            Choice::Auto | Choice::Largest | Choice::Center => self.detect(finder, photo),
        }
    }

    pub fn one_with(&self, finder: &Finder, photo: &GrayImage) -> Result<Found> {
        let mut faces = self.all_with(finder, photo)?;
        require_dominant(faces.iter().map(|face| face.bounds).collect())?;
        Ok(faces.swap_remove(0))
    }

    fn detect(&self, finder: &Finder, photo: &GrayImage) -> Result<Vec<Found>> {
        let size = photo.dimensions();
        let eye_distance = smallest_face(self.min_face, size)? / BOX_SIDE;
        let (picture, landmarker) = (Octaves::new(photo).measuring_haze(), finder.landmarker());
        let mut faces = finder.detector().detect(&picture, landmarker, eye_distance)?;
        if self.min_face.is_some() {
            // The search reaches a little below its smallest size, and sizes are only estimates.
            faces.retain(|face| face.size >= 0.9 * eye_distance);
        }
        if self.choice == Choice::Center {
            let middle = Point::new((size.0 - 1) as f32, (size.1 - 1) as f32) * 0.5;
            let off = |face: &Detection| (face.middle - middle).length();
            faces = Vec::from_iter(faces.into_iter().min_by(|a, b| off(a).total_cmp(&off(b))));
        }
        let finish = |face: Detection| {
            // Starting again from the sketch's eyes mends turned and tilted faces.
            let landmarks = Box::new(landmarker.locate(&picture, face.sketch.eyes()));
            let ((middle, span), eyes) = (landmarker.mean.extent(&landmarks), landmarks.eyes());
            let bounds = FaceBox::around(middle, BOX_SIDE * span, size);
            Found {
                place: Place::Landmarks { eyes, landmarks },
                bounds,
                eyes,
                confidence: face.confidence(),
            }
        };
        let mut found: Vec<Found> = faces.into_iter().map(finish).collect();
        found.sort_by_key(|face| Reverse(face.bounds.area()));
        if self.choice == Choice::Largest {
            found.truncate(1);
        }
        Ok(found)
    }
}

/// Fails unless the first of `faces`, which come largest first, has twice the area of any other.
pub fn require_dominant(faces: Vec<FaceBox>) -> Result<()> {
    match faces[..] {
        [] => Err(Error::NoFace),
        [first, second, ..] if first.area() < 2 * second.area() => Err(Error::MultipleFaces(faces)),
        _ => Ok(()),
    }
}

/// The width of the smallest face to look for in a picture of this size.
fn smallest_face(asked: Option<u32>, (width, height): (u32, u32)) -> Result<f32> {
    let side = (width as f32 * height as f32).sqrt();
    let usual = (side / 32.0).max(USUAL_MIN_FACE).min(width.min(height) as f32 / 2.0);
    let least = (side / MAX_FACES_ACROSS).ceil();
    let face = asked.map_or(usual.max(least), |asked| asked as f32).max(BOX_SIDE * EYE_DISTANCE);
    if face < least {
        return Err(Error::TooLarge(format!(
            "a {width}×{height} picture is too large to search for faces that small; set min_face \
             to {least} or more, or crop the picture"
        )));
    }
    Ok(face)
}

fn check_eyes(eyes: Eyes, (width, height): (u32, u32)) -> Result<()> {
    let picture = FaceBox::whole((width, height));
    if let Some(Point { x, y }) =
        [eyes.left, eyes.right].into_iter().find(|&eye| !picture.contains(eye))
    {
        return Err(Error::Invalid(format!(
            "the eyes must be inside the picture, but ({x}, {y}) is outside its {width}×{height} pixels"
        )));
    }
    if eyes.distance() < MIN_EYE_DISTANCE {
        return Err(Error::Invalid(format!(
            "the eyes are {:.1} pixels apart and must be at least {MIN_EYE_DISTANCE}; give them in pixels",
            eyes.distance()
        )));
    }
    Ok(())
}
