//! Faces that are decoded and located once, and then wait in a temporary file.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use image::GrayImage;
use rayon::prelude::*;

use super::photos::locate;
use crate::dataset::Photo;
use crate::dataset::people::number_people;
use crate::progress::Progress;
use crate::train::FaceSet;
use crate::vision::{Choice, Face, Place, Portrait, decode};
use crate::{Error, Result};

/// The two ways in which the service turns a photo into a face.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Cut from the grey picture.
    Probe,
    /// Read back from the stored portrait.
    Enrolled,
}

pub struct Shelf {
    file: Mutex<File>,
    people: Vec<u32>,
    /// By photo, then by [`Form`]. Empty where the form is not wanted, or no face was found.
    slots: Vec<[Option<Slot>; 2]>,
    /// Of each wanted photo's file and eyes.
    digests: Vec<Option<u64>>,
}

struct Slot {
    start: u64,
    size: (u32, u32),
    place: Place,
}

impl Shelf {
    /// Keeps photo `i` in each form for which `wanted(i, form)`. `choice` overrides how faces are
    /// located.
    pub fn fill(
        photos: &[&Photo],
        wanted: impl Fn(usize, Form) -> bool + Sync,
        choice: Option<Choice>,
        progress: &Progress,
    ) -> Result<Self> {
        let file = Mutex::new(tempfile::tempfile().map_err(scratch_error)?);
        let people = number_people(photos.iter().map(|photo| &photo.person));
        let mut shelf = Self { file, people, slots: Vec::new(), digests: Vec::new() };
        progress.begin("reading photos", photos.len());
        let keep = |(index, photo): (usize, &&Photo)| {
            progress.step()?;
            let wanted = [Form::Probe, Form::Enrolled].map(|form| wanted(index, form));
            if wanted == [false; 2] {
                return Ok(([None, None], None));
            }
            let bytes = std::fs::read(&photo.path).map_err(Error::io(&photo.path))?;
            let [probe, enrolled] = match faces(photo, &bytes, wanted, choice) {
                Err(Error::NoFace | Error::MultipleFaces(_)) => [None, None],
                faces => faces.map_err(Error::in_file(&photo.path))?,
            };
            let put = |face: Option<Face>| face.map(|face| shelf.put(face)).transpose();
            let digest =
                BuildHasherDefault::<DefaultHasher>::new().hash_one((&bytes, photo.key().1));
            Ok(([put(probe)?, put(enrolled)?], Some(digest)))
        };
        (shelf.slots, shelf.digests) =
            photos.par_iter().enumerate().map(keep).collect::<Result<_>>()?;
        Ok(shelf)
    }

    /// Every photo, in the form that is trained on.
    pub fn for_training(
        photos: &[&Photo],
        choice: Option<Choice>,
        progress: &Progress,
    ) -> Result<Self> {
        Self::fill(photos, |_, form| form == Form::Probe, choice, progress)
    }

    /// The faces of [`Self::for_training`].
    pub fn training_faces(&self) -> FaceSet<'_> {
        self.face_set(0..self.slots.len(), Form::Probe)
    }

    /// Each photo's person, numbered in order of appearance.
    pub fn people(&self) -> &[u32] {
        &self.people
    }

    /// One value for each different face among `photos`: copies of a file have the same.
    pub fn digests(&self, photos: impl IntoIterator<Item = usize>) -> HashSet<u64> {
        photos.into_iter().filter_map(|photo| self.digests[photo]).collect()
    }

    pub fn has_face(&self, photo: usize) -> bool {
        self.slots[photo].iter().any(Option::is_some)
    }

    /// `None` where no face was found.
    pub fn face(&self, photo: usize, form: Form) -> Result<Option<Face>> {
        self.slots[photo][form as usize].as_ref().map(|slot| self.get(slot)).transpose()
    }

    /// The faces of those of `photos` in which one was found.
    pub fn face_set(&self, photos: impl IntoIterator<Item = usize>, form: Form) -> FaceSet<'_> {
        let found =
            |photo: usize| Some((self.people[photo], self.slots[photo][form as usize].as_ref()?));
        let (people, slots): (_, Vec<_>) = photos.into_iter().filter_map(found).unzip();
        FaceSet::new(people, move |index| self.get(slots[index]))
    }

    fn put(&self, Face { pixels, place }: Face) -> Result<Slot> {
        let mut file = self.file.lock().expect("no panic holds this lock");
        let start = file.seek(SeekFrom::End(0)).map_err(scratch_error)?;
        file.write_all(&pixels).map_err(scratch_error)?;
        Ok(Slot { start, size: pixels.dimensions(), place })
    }

    fn get(&self, slot: &Slot) -> Result<Face> {
        let mut pixels = GrayImage::new(slot.size.0, slot.size.1);
        let mut file = self.file.lock().expect("no panic holds this lock");
        file.seek(SeekFrom::Start(slot.start)).map_err(scratch_error)?;
        file.read_exact(&mut pixels).map_err(scratch_error)?;
        Ok(Face { pixels, place: slot.place.clone() })
    }
}

fn faces(
    photo: &Photo,
    bytes: &[u8],
    [probe, enrolled]: [bool; 2],
    choice: Option<Choice>,
) -> Result<[Option<Face>; 2]> {
    let grey = decode::grey(bytes)?;
    let place = locate(photo, &grey, choice)?;
    let stored = || Portrait::cut(&decode::colour(bytes)?, &place).face();
    Ok([probe.then(|| Face::cut(&grey, &place)), enrolled.then(stored).transpose()?])
}

fn scratch_error(cause: std::io::Error) -> Error {
    Error::io(&std::env::temp_dir())(cause)
}
