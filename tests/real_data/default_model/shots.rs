//! Photos turned into faces by the calls that the service makes.

use lineament::dataset::people::number_people;
use lineament::dataset::{Manifest, Photo, Role};
use lineament::gallery::{Gallery, Owner};
use lineament::model::{Probe, Recognizer, Template};
use lineament::train::FaceSet;
use lineament::vision::resample::luma;
use lineament::vision::{Choice, Face, Locate, Portrait, Quality, decode};
use rayon::prelude::*;

use super::spoil::Spoil;
use crate::data;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Finding {
    Detected,
    EyesGiven,
    Whole,
}

pub struct Shot {
    pub person: u32,
    pub role: Option<Role>,
    /// `None` where enrolment finds no face, or refuses it.
    pub enrolled: Option<Face>,
    pub seen: Vec<Face>,
}

/// A [`Shot`] as one model describes it.
pub struct Described {
    pub person: u32,
    pub role: Option<Role>,
    pub enrolled: Option<Template>,
    pub seen: Vec<Probe>,
}

/// All but the `train` rows of a manifest. A photo without labelled eyes cannot be spoilt.
pub fn shots(set: &str, spoil: Spoil, finding: Finding) -> Vec<Shot> {
    let mut photos = Manifest::read(&data(&format!("{set}.csv"))).unwrap().photos;
    let needs_eyes = spoil != Spoil::None || finding == Finding::EyesGiven;
    photos.retain(|photo| photo.role != Some(Role::Train) && (photo.eyes.is_some() || !needs_eyes));
    let people = number_people(photos.iter().map(|photo| &photo.person));
    let one = |(photo, person): (&Photo, u32)| {
        let locate = Locate::from(match finding {
            Finding::Detected if set == "lfw" => Choice::Center,
            Finding::Detected => Choice::Auto,
            Finding::EyesGiven => Choice::Eyes(photo.eyes.unwrap()),
            Finding::Whole => Choice::Whole,
        });
        let bytes = std::fs::read(&photo.path).unwrap();
        let mut colour = decode::colour(&bytes).unwrap();
        let grey = if spoil == Spoil::None {
            decode::grey(&bytes).unwrap()
        } else {
            colour = spoil.apply(colour, photo.eyes.unwrap());
            luma(&colour)
        };
        let found = locate.all(&grey).unwrap();
        let seen = found.iter().map(|found| Face::cut(&grey, &found.place)).collect();
        // Only unspoilt LFW enrols its strangers, to pad a large gallery.
        let enrols = spoil == Spoil::None || photo.role.is_none_or(|role| role == Role::Gallery);
        let enrolled = enrols.then(|| locate.one(&luma(&colour)).ok()).flatten();
        let enrolled = enrolled.map(|found| Portrait::cut(&colour, &found.place).face().unwrap());
        let enrolled = enrolled.filter(|face| Quality::of(face).require_enrollable().is_ok());
        Shot { person, role: photo.role, enrolled, seen }
    };
    photos.par_iter().zip(people).map(one).collect()
}

pub fn describe<'a>(
    recognizer: &Recognizer,
    shots: impl IntoParallelIterator<Item = &'a Shot>,
) -> Vec<Described> {
    let one = |shot: &Shot| Described {
        person: shot.person,
        role: shot.role,
        enrolled: shot.enrolled.as_ref().map(|face| recognizer.model.template(face)),
        seen: shot.seen.iter().map(|face| recognizer.model.probe(face)).collect(),
    };
    shots.into_par_iter().map(one).collect()
}

pub fn gallery<'a>(
    recognizer: &Recognizer,
    photos: impl IntoIterator<Item = &'a Described>,
) -> Gallery {
    let entry = |(index, photo): (usize, &Described)| {
        Some((Owner::numbered(index, photo.person), photo.enrolled.clone()?))
    };
    let mut gallery = Gallery::new(recognizer.model.clone());
    gallery.extend(photos.into_iter().enumerate().filter_map(entry));
    gallery
}

/// The enrolled faces of `shots`, as training gets them.
pub fn face_set<'a>(shots: impl IntoIterator<Item = &'a Shot>) -> FaceSet<'a> {
    let enrolled = |shot: &'a Shot| Some((shot.person, shot.enrolled.as_ref()?));
    let (people, faces): (Vec<u32>, Vec<&Face>) = shots.into_iter().filter_map(enrolled).unzip();
    FaceSet::new(people, move |index| Ok(faces[index].clone()))
}
