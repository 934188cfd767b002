//! Faces by person. Throughout, `people` has each face's person.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::error::counted;
use crate::{Error, Result, seeded};

/// Numbers people in the order in which they first appear.
pub fn number_people<T: Ord>(people: impl IntoIterator<Item = T>) -> Vec<u32> {
    let mut numbers = BTreeMap::new();
    let number = |person| {
        let next = numbers.len() as u32;
        *numbers.entry(person).or_insert(next)
    };
    people.into_iter().map(number).collect()
}

/// The indices of each person's faces, by ascending person.
pub fn group_by_person(people: &[u32]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<u32, Vec<usize>>::new();
    for (index, &person) in people.iter().enumerate() {
        groups.entry(person).or_default().push(index);
    }
    groups.into_values().collect()
}

/// At most `limit` faces: those of a seeded choice of people, preferring people with several.
pub fn choose(people: &[u32], limit: usize, seed: u64) -> Vec<usize> {
    if people.len() <= limit {
        return (0..people.len()).collect();
    }
    let mut groups = group_by_person(people);
    groups.shuffle(&mut seeded::rng(seed, 0));
    groups.sort_by_key(|faces| faces.len() < 2);
    // No one person may crowd out the rest.
    let share = (limit / groups.len().min(50)).max(2);
    groups.iter().flat_map(|faces| faces.iter().take(share)).take(limit).copied().collect()
}

/// Refuses faces that show nothing of how people differ.
pub fn require_people(people: &[u32]) -> Result<()> {
    if people.iter().any(|&person| person != people[0]) {
        return Ok(());
    }
    Err(Error::NotEnoughData(format!(
        "training needs photos of at least 2 people, and these show {}",
        people.len().min(1)
    )))
}

/// Refuses faces that show too little of how one person varies.
pub fn require_repeats(people: &[u32]) -> Result<()> {
    let groups = group_by_person(people);
    let repeated = groups.iter().filter(|faces| faces.len() >= 2).count();
    if repeated >= 2 {
        return Ok(());
    }
    Err(Error::NotEnoughData(format!(
        "training needs at least 2 people with at least 2 photos each; these show {}, {repeated} \
         with 2 or more",
        counted(groups.len(), "person", "people")
    )))
}
