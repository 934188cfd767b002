//! A manifest's photos as faces.

use crate::dataset::Photo;
use crate::train::FaceSet;
use crate::train::face_set::number_people;
use crate::vision::{Choice, Face, Locate, decode};
use crate::{Error, Result};

/// The face in `photo`: at its eyes if the manifest gives them, and otherwise the whole picture.
pub fn face(photo: &Photo) -> Result<Face> {
    let bytes = std::fs::read(&photo.path).map_err(Error::io(&photo.path))?;
    let locate = Locate::from(photo.eyes.map_or(Choice::Whole, Choice::Eyes));
    let cut = |picture| Ok(Face::cut(&picture, &locate.one(&picture)?.place));
    decode::grey(&bytes).and_then(cut).map_err(Error::in_file(&photo.path))
}

pub fn face_set(photos: Vec<&Photo>) -> FaceSet<'_> {
    let people = number_people(photos.iter().map(|photo| &photo.person));
    FaceSet::new(people, move |index| face(photos[index]))
}
