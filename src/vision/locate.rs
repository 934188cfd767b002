//! Which faces of a picture a request means, and where they are.

use std::str::FromStr;

use image::GrayImage;

use super::align::crop_eyes;
use super::face::Place;
use super::finder::LANDMARKER;
use super::octaves::Octaves;
use crate::geometry::{Eyes, FaceBox, Point};
use crate::{Error, Result};

/// Closer eyes leave no face to describe.
const MIN_EYE_DISTANCE: f32 = 4.0;
/// The side of a face's box, in eye distances.
const BOX_SIDE: f32 = 2.5;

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
    /// The chosen faces, largest first.
    pub fn all(&self, photo: &GrayImage) -> Result<Vec<Found>> {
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
                let landmarks = Box::new(LANDMARKER.locate(&Octaves::new(photo), eyes));
                Ok(vec![Found {
                    place: Place::Landmarks { eyes, landmarks },
                    bounds,
                    eyes,
                    confidence: 1.0,
                }])
            }
            Choice::Auto | Choice::Largest | Choice::Center => Err(Error::Invalid(
                "say where the face is, with eyes=x1,y1,x2,y2 or face=whole".into(),
            )),
        }
    }

    /// The one face that an enrolment or a verification is about.
    pub fn one(&self, photo: &GrayImage) -> Result<Found> {
        let faces = self.all(photo)?;
        match &faces[..] {
            [] => Err(Error::NoFace),
            [first, second, ..] if first.bounds.area() < 2 * second.bounds.area() => {
                Err(Error::MultipleFaces(faces.iter().map(|face| face.bounds).collect()))
            }
            [first, ..] => Ok(first.clone()),
        }
    }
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
