//! A manifest's photos as faces.

use image::GrayImage;

use crate::dataset::Photo;
use crate::dataset::people::number_people;
use crate::train::FaceSet;
use crate::vision::{Choice, Face, Locate, Place, decode};
use crate::{Error, Result};

/// A picture without eyes and with no side longer than this is taken as an aligned crop.
const MAX_CROP_SIDE: u32 = 128;

/// Where the face is: as `choice` says, or else at the given eyes, or else the whole of a small
/// picture and the face nearest the middle of any other.
pub(super) fn locate(photo: &Photo, picture: &GrayImage, choice: Option<Choice>) -> Result<Place> {
    let is_crop = picture.width().max(picture.height()) <= MAX_CROP_SIDE;
    let unmarked = if is_crop { Choice::Whole } else { Choice::Center };
    let choice = choice.or(photo.eyes.map(Choice::Eyes)).unwrap_or(unmarked);
    Ok(Locate::from(choice).one(picture)?.place)
}

/// The face in `photo`, as a probe.
pub fn face(photo: &Photo) -> Result<Face> {
    let bytes = std::fs::read(&photo.path).map_err(Error::io(&photo.path))?;
    let cut = |picture| Ok(Face::cut(&picture, &locate(photo, &picture, None)?));
    decode::grey(&bytes).and_then(cut).map_err(Error::in_file(&photo.path))
}

/// Reads a photo each time its face is needed. A [`super::Shelf`] reads it once.
pub fn face_set(photos: Vec<&Photo>) -> FaceSet<'_> {
    let people = number_people(photos.iter().map(|photo| &photo.person));
    FaceSet::new(people, move |index| face(photos[index]))
}
