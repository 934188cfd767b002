//! Faces with their true landmarks, held in memory for training.

use std::path::Path;

use image::GrayImage;
use rayon::prelude::*;

use crate::dataset::landmarks::MarkedPhoto;
use crate::geometry::{FaceBox, Landmarks, Point, Similarity};
use crate::progress::Progress;
use crate::vision::decode;
use crate::vision::landmarks::MeanShape;
use crate::vision::resample::{resize, resized_point};
use crate::{Error, Result};

/// How much of a photo is kept about the face, in eye distances.
const SURROUNDINGS: f32 = 6.0;
/// Larger faces are shrunk to this, as training uses no finer detail.
const MAX_EYE_DISTANCE: f32 = 56.0;

#[derive(Debug, Clone, PartialEq)]
pub struct MarkedFace {
    pub pixels: GrayImage,
    pub landmarks: Landmarks,
}

impl MarkedFace {
    /// The faces of the rows that are not kept for testing.
    pub fn load_training(photos: &[MarkedPhoto], progress: &Progress) -> Result<Vec<Self>> {
        let photos: Vec<_> = photos.iter().filter(|photo| !photo.is_test).collect();
        progress.begin("reading faces", photos.len());
        let load = |photo: &MarkedPhoto| {
            progress.step()?;
            Self::cut(&read_grey(&photo.path)?, &photo.landmarks)
                .map_err(Error::in_file(&photo.path))
        };
        photos.into_par_iter().map(load).collect()
    }

    fn cut(photo: &GrayImage, landmarks: &Landmarks) -> Result<Self> {
        let (eyes, picture) = (landmarks.eyes(), FaceBox::whole(photo.dimensions()));
        let near = |&point: &Point| (point - eyes.face_centre()).length() < 12.0 * eyes.distance();
        if !(picture.contains(eyes.left) && picture.contains(eyes.right)) {
            return Err(Error::Invalid(format!(
                "the marked eyes lie outside the picture's {}×{} pixels",
                picture.width, picture.height
            )));
        }
        if let Some(index) = landmarks.0.iter().position(|point| !near(point)) {
            return Err(Error::Invalid(format!("point {index} lies far outside the face")));
        }
        let side = SURROUNDINGS * eyes.distance();
        let region = FaceBox::around(eyes.face_centre(), side, photo.dimensions());
        let scale = (MAX_EYE_DISTANCE / eyes.distance()).min(1.0);
        let shrink = |len: u32| (len as f32 * scale).ceil() as u32;
        let size = (shrink(region.width), shrink(region.height));
        let landmarks = landmarks.map(|point| resized_point(point, region, size));
        Ok(Self { pixels: resize(photo, region, size), landmarks })
    }

    pub fn mirrored(&self) -> Self {
        let landmarks = self.landmarks.mirrored(self.pixels.width());
        Self { pixels: image::imageops::flip_horizontal(&self.pixels), landmarks }
    }
}

pub(super) fn read_grey(path: &Path) -> Result<GrayImage> {
    decode::grey(&std::fs::read(path).map_err(Error::io(path))?).map_err(Error::in_file(path))
}

/// The average of the faces and their mirror images.
pub(super) fn mean_shape(faces: &[MarkedFace]) -> Result<MeanShape> {
    if faces.is_empty() {
        return Err(Error::NotEnoughData(
            "training needs faces, and no row is for training".into(),
        ));
    }
    let mut mean = [Point::default(); Landmarks::COUNT];
    for shape in faces.iter().flat_map(|face| [face.landmarks, face.landmarks.mirrored(1)]) {
        let to_mean = Similarity::between(shape.eyes(), MeanShape::EYES);
        for (sum, point) in mean.iter_mut().zip(shape.0) {
            *sum = *sum + to_mean.apply(point) * (0.5 / faces.len() as f32);
        }
    }
    let mean = MeanShape(Landmarks(mean));
    mean.check().map(|()| mean)
}
