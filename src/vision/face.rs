//! One face, cut out of its photo: what a model describes.

use image::{GrayImage, ImageBuffer};
use serde::{Deserialize, Serialize};

use super::resample::{Resizable, resize, resized_point};
use crate::geometry::{Eyes, FaceBox, Landmarks, Point};

/// The side of a cut-out, in eye distances: room for any alignment at any tilt.
const CUT_SIDE: f32 = 4.0;
/// Larger cut-outs are shrunk to this side. No model uses finer detail.
const MAX_CUT_PIXELS: f32 = 256.0;

/// Where the face is in a picture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// The picture is an aligned crop already.
    Whole,
    /// Only the eyes are known.
    Eyes(Eyes),
    /// The eyes, as given or as found, and the 40 points.
    Landmarks { eyes: Eyes, landmarks: Box<Landmarks> },
}

impl Place {
    pub fn eyes(&self) -> Option<Eyes> {
        match self {
            Self::Whole => None,
            Self::Eyes(eyes) | Self::Landmarks { eyes, .. } => Some(*eyes),
        }
    }

    pub fn map(&self, transform: impl Fn(Point) -> Point) -> Self {
        match self {
            Self::Whole => Self::Whole,
            Self::Eyes(eyes) => Self::Eyes(eyes.map(transform)),
            Self::Landmarks { eyes, landmarks } => Self::Landmarks {
                eyes: eyes.map(&transform),
                landmarks: Box::new(landmarks.map(&transform)),
            },
        }
    }

    /// Cuts this face out of `photo` with a fixed margin, never enlarging it, and says where the
    /// face is in the cut-out.
    pub fn cut<P: Resizable>(
        &self,
        photo: &ImageBuffer<P, Vec<u8>>,
    ) -> (ImageBuffer<P, Vec<u8>>, Self) {
        let (region, side) = match self.eyes() {
            None => (FaceBox::whole(photo.dimensions()), photo.width().max(photo.height()) as f32),
            Some(eyes) => {
                let side = CUT_SIDE * eyes.distance();
                (FaceBox::around(eyes.face_centre(), side, photo.dimensions()), side)
            }
        };
        let scale = (MAX_CUT_PIXELS / side).min(1.0);
        let shrink = |len: u32| ((len as f32 * scale).round() as u32).max(1);
        let size = (shrink(region.width), shrink(region.height));
        (resize(photo, region, size), self.map(|point| resized_point(point, region, size)))
    }
}

/// A grey cut-out, and where the face is in it.
#[derive(Debug, Clone, PartialEq)]
pub struct Face {
    pub pixels: GrayImage,
    pub place: Place,
}

impl Face {
    pub fn cut(photo: &GrayImage, place: &Place) -> Self {
        let (pixels, place) = place.cut(photo);
        Self { pixels, place }
    }
}
