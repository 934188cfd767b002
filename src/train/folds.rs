//! Folds of people, for measuring a model on those whom it was not fitted to.

use rand::seq::SliceRandom;

use super::FaceSet;
use crate::dataset::people::group_by_person;
use crate::{Error, Result, seeded};

pub(super) const FOLDS: usize = 5;

/// Each person's faces, the people in a seeded order.
pub(super) fn shuffled_people(faces: &FaceSet, seed: u64) -> Vec<Vec<usize>> {
    let mut people = group_by_person(faces.people());
    people.shuffle(&mut seeded::rng(seed, u64::MAX - 1));
    people
}

/// The people who are fitted in `fold`, and those who are left out of it.
pub(super) fn split(people: &[Vec<usize>], fold: usize) -> [Vec<Vec<usize>>; 2] {
    [false, true].map(|left_out| {
        let chosen = people.iter().enumerate().filter(|(at, _)| (at % FOLDS == fold) == left_out);
        chosen.map(|(_, faces)| faces.clone()).collect()
    })
}

/// `None` for a fit that the faces were too few for.
pub(super) fn if_enough<T>(fitted: Result<T>) -> Result<Option<T>> {
    match fitted {
        Err(Error::NotEnoughData(_)) => Ok(None),
        other => other.map(Some),
    }
}
