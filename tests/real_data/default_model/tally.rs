//! Who is named, under each protocol.

use std::collections::BTreeMap;
use std::fmt;

use lineament::dataset::Role;
use lineament::gallery::{Gallery, Policy};
use lineament::model::Recognizer;
use lineament::seeded;
use rand::seq::IndexedRandom;

use super::shots::{Described, gallery};

/// Galleries of a few people are drawn until about this many have been tried.
const DRAWS: usize = 200;

#[derive(Debug, Default)]
pub struct Tally {
    /// For each stranger, their photos that were named, and all that were shown.
    strangers: BTreeMap<u32, (usize, usize)>,
    /// Of each stranger shown to each gallery: those named in any photo, and all.
    visits: (usize, usize),
    right: usize,
    wrong: usize,
    unnamed: usize,
}

pub fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

fn names(recognizer: &Recognizer, gallery: &Gallery, photo: &Described) -> Vec<u32> {
    let verdicts = gallery.identify(&recognizer.calibration, &photo.seen, &Policy::default());
    verdicts.iter().filter_map(|verdict| Some(verdict.person.ok()?.as_u128() as u32)).collect()
}

/// Each person's photos, in the manifest's order.
pub fn by_person<'a>(photos: impl IntoIterator<Item = &'a Described>) -> Vec<Vec<&'a Described>> {
    let mut people = BTreeMap::<u32, Vec<_>>::new();
    photos.into_iter().for_each(|photo| people.entry(photo.person).or_default().push(photo));
    people.into_values().collect()
}

pub fn with_role(photos: &[Described], role: Role) -> impl Iterator<Item = &Described> {
    photos.iter().filter(move |photo| photo.role == Some(role))
}

impl Tally {
    /// Shows `gallery` the `photos` of one person who is not in it.
    pub fn stranger(&mut self, recognizer: &Recognizer, gallery: &Gallery, photos: &[&Described]) {
        let is_named = |photo: &&&Described| !names(recognizer, gallery, photo).is_empty();
        let named = photos.iter().filter(is_named).count();
        let counts = self.strangers.entry(photos[0].person).or_default();
        *counts = (counts.0 + named, counts.1 + photos.len());
        self.visits = (self.visits.0 + usize::from(named > 0), self.visits.1 + 1);
    }

    /// Shows `gallery` a photo of someone who was offered for enrolment.
    pub fn enrolled(&mut self, recognizer: &Recognizer, gallery: &Gallery, photo: &Described) {
        match &names(recognizer, gallery, photo)[..] {
            [] => self.unnamed += 1,
            names if names.iter().all(|&name| name == photo.person) => self.right += 1,
            _ => self.wrong += 1,
        }
    }

    /// Enrols the first `photos` of each of `people`, and seeks their others.
    pub fn enrol(
        &mut self,
        recognizer: &Recognizer,
        people: &[&Vec<&Described>],
        photos: usize,
    ) -> Gallery {
        let gallery = first_photos(recognizer, people, photos);
        for photo in people.iter().flat_map(|own| own.iter().skip(photos)) {
            self.enrolled(recognizer, &gallery, photo);
        }
        gallery
    }

    /// Leaves each person out in turn, of a gallery of all the others or of `few` of them.
    pub fn left_out(
        recognizer: &Recognizer,
        set: &[Described],
        few: Option<usize>,
        photos: usize,
    ) -> Self {
        let (mut tally, people, mut rng) = (Self::default(), by_person(set), seeded::rng(0, 0));
        for stranger in &people {
            let others =
                Vec::from_iter(people.iter().filter(|own| own[0].person != stranger[0].person));
            let Some(few) = few else {
                tally.stranger(recognizer, &first_photos(recognizer, &others, photos), stranger);
                continue;
            };
            for _ in 0..DRAWS.div_ceil(people.len()) {
                let drawn = Vec::from_iter(others.sample(&mut rng, few).copied());
                let gallery = tally.enrol(recognizer, &drawn, photos);
                tally.stranger(recognizer, &gallery, stranger);
            }
        }
        if few.is_none() {
            tally.enrol(recognizer, &Vec::from_iter(&people), photos);
        }
        tally
    }

    /// LFW's own roles. Its people are enrolled all together, or `few` at a time.
    pub fn by_roles(recognizer: &Recognizer, set: &[Described], few: Option<usize>) -> Self {
        let people = by_person(with_role(set, Role::Gallery).chain(with_role(set, Role::Probe)));
        let (mut tally, people) = (Self::default(), Vec::from_iter(&people));
        let groups = people.chunks_exact(few.unwrap_or(people.len()));
        let stride = groups.len().div_ceil(5);
        for (turn, group) in groups.enumerate() {
            let enrolled = group.iter().flat_map(|own| own.iter().copied());
            let (known, sought): (Vec<_>, Vec<_>) =
                enrolled.partition(|photo| photo.role == Some(Role::Gallery));
            let gallery = gallery(recognizer, known);
            sought.iter().for_each(|photo| tally.enrolled(recognizer, &gallery, photo));
            for photo in with_role(set, Role::Stranger).skip(turn % stride).step_by(stride) {
                tally.stranger(recognizer, &gallery, &[photo]);
            }
        }
        tally
    }

    pub fn strangers_named(&self) -> f64 {
        let counts = || self.strangers.values();
        percent(counts().map(|own| own.0).sum(), counts().map(|own| own.1).sum())
    }

    pub fn worst_stranger(&self) -> f64 {
        self.strangers.values().map(|own| percent(own.0, own.1)).fold(0.0, f64::max)
    }

    pub fn named_in_any_photo(&self) -> f64 {
        percent(self.visits.0, self.visits.1)
    }

    /// The shares of enrolled people's photos that get the right name, a wrong one, and none.
    pub fn outcomes(&self) -> [f64; 3] {
        let counts = [self.right, self.wrong, self.unnamed];
        counts.map(|count| percent(count, counts.iter().sum()))
    }
}

fn first_photos(recognizer: &Recognizer, people: &[&Vec<&Described>], photos: usize) -> Gallery {
    gallery(recognizer, people.iter().flat_map(|own| own.iter().take(photos).copied()))
}

impl fmt::Display for Tally {
    /// Strangers named, then enrolled people named.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.1} / {:.0}", self.strangers_named(), self.outcomes()[0])
    }
}

/// Rank-1, and the share that is right and scores above all but 1% of the strangers.
pub fn rank_1_and_dir(recognizer: &Recognizer, set: &[Described]) -> (f64, f64) {
    let gallery = gallery(recognizer, with_role(set, Role::Gallery));
    let best = |photo: &Described| {
        let verdicts = gallery.identify(&recognizer.calibration, &photo.seen, &Policy::default());
        verdicts.first().map(|verdict| verdict.candidates[0])
    };
    let score = |photo| best(photo).map_or(0.0, |best| best.score.0);
    let mut strangers = Vec::from_iter(with_role(set, Role::Stranger).map(score));
    strangers.sort_by(|a, b| b.total_cmp(a));
    let line = strangers.get(strangers.len() / 100).copied().unwrap_or(0.0);
    let right =
        |photo: &Described| best(photo).filter(|best| best.person.as_u128() == photo.person.into());
    let right = Vec::from_iter(with_role(set, Role::Probe).filter_map(right));
    let (clear, probes) =
        (right.iter().filter(|best| best.score.0 > line), with_role(set, Role::Probe).count());
    (percent(right.len(), probes), percent(clear.count(), probes))
}
