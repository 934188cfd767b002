//! Which photos train, which are enrolled and which are sought.

use std::collections::{BTreeSet, HashMap, HashSet};

use rand::seq::SliceRandom;

use crate::dataset::people::{group_by_person, number_people};
use crate::dataset::{Manifest, Photo, Role};
use crate::error::{counted, require_within};
use crate::{Error, Result, seeded};

/// Seeded trials, each of which enrols some photos of every person and seeks the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Draws {
    /// The photos enrolled of each person.
    pub photos: usize,
    pub trials: usize,
}

impl Draws {
    /// The MDKFDA paper's.
    pub const PAPER: Self = Self { photos: 5, trials: 10 };
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Split {
    pub gallery: Vec<usize>,
    pub probes: Vec<usize>,
}

/// Every number in it is an index into `photos`.
#[derive(Debug)]
pub struct Protocol<'a> {
    /// Each face once.
    pub photos: Vec<&'a Photo>,
    pub train: Vec<usize>,
    pub strangers: Vec<usize>,
    pub splits: Vec<Split>,
    /// The named probe sets, in order of appearance.
    pub sets: Vec<(&'a str, HashSet<usize>)>,
    /// `None` where the roles are the manifest's.
    pub draws: Option<Draws>,
    pub notes: Vec<String>,
}

impl<'a> Protocol<'a> {
    /// With `draws`, the manifest's gallery and probes are pooled and drawn anew. Without, its roles
    /// hold; if it names no gallery or probe, the paper's draws do.
    pub fn new(manifest: &'a Manifest, draws: Option<Draws>, seed: u64) -> Result<Self> {
        let (mut photos, mut numbers) = (Vec::new(), HashMap::new());
        let mut roles = HashMap::<Option<Role>, BTreeSet<usize>>::new();
        let mut sets: Vec<(&str, HashSet<usize>)> = Vec::new();
        for photo in &manifest.photos {
            let number = *numbers.entry(photo.key()).or_insert_with(|| {
                photos.push(photo);
                photos.len() - 1
            });
            roles.entry(photo.role).or_default().insert(number);
            if let (Some(name), None | Some(Role::Probe)) = (photo.set.as_deref(), photo.role) {
                match sets.iter_mut().find(|(known, _)| *known == name) {
                    Some((_, members)) => _ = members.insert(number),
                    None => sets.push((name, HashSet::from([number]))),
                }
            }
        }
        let mut take = |role| Vec::from_iter(roles.remove(&role).unwrap_or_default());
        let given = Split { gallery: take(Some(Role::Gallery)), probes: take(Some(Role::Probe)) };
        let unassigned = take(None);
        let mut protocol = Self {
            photos,
            train: take(Some(Role::Train)),
            strangers: take(Some(Role::Stranger)),
            splits: Vec::new(),
            sets,
            draws: draws.or((!unassigned.is_empty()).then_some(Draws::PAPER)),
            notes: manifest.notes(),
        };
        match protocol.draws {
            None => protocol.splits.push(given),
            Some(draws) => {
                let pool = BTreeSet::from_iter([unassigned, given.gallery, given.probes].concat());
                protocol.draw(&Vec::from_iter(pool), draws, seed)?;
            }
        }
        protocol.check()?;
        Ok(protocol)
    }

    fn draw(&mut self, pool: &[usize], draws: Draws, seed: u64) -> Result<()> {
        require_within("photos", draws.photos, 1..=10_000)?;
        require_within("trials", draws.trials, 1..=1_000)?;
        let people = number_people(pool.iter().map(|&photo| &self.photos[photo].person));
        let groups = group_by_person(&people);
        for trial in 0..draws.trials {
            let (mut rng, mut split) = (seeded::rng(seed, trial as u64), Split::default());
            for group in &groups {
                let mut photos = Vec::from_iter(group.iter().map(|&place| pool[place]));
                photos.shuffle(&mut rng);
                let (gallery, probes) = photos.split_at(draws.photos.min(photos.len() - 1).max(1));
                split.gallery.extend(gallery);
                split.probes.extend(probes);
            }
            self.splits.push(split);
        }
        let short = groups.iter().filter(|group| group.len() <= draws.photos).count();
        if short > 0 {
            self.notes.push(format!(
                "People with no more than {}: {short}. All but one of theirs are enrolled, \
                 and an only photo is enrolled and never sought.",
                counted(draws.photos, "photo", "photos")
            ));
        }
        Ok(())
    }

    /// Every split has the same people, so the first speaks for all.
    fn check(&self) -> Result<()> {
        let Split { gallery, probes } = &self.splits[0];
        let person = |&photo: &usize| &self.photos[photo].person;
        let enrolled: HashSet<_> = gallery.iter().map(person).collect();
        if enrolled.len() < 2 || probes.is_empty() {
            return Err(Error::NotEnoughData(format!(
                "an evaluation needs at least 2 people in the gallery and another photo of one of \
                 them as a probe; here the people are {} and the probes {}",
                enrolled.len(),
                probes.len()
            )));
        }
        let refuse = |photo: Option<&usize>, problem: &str| match photo {
            None => Ok(()),
            Some(photo) => Err(Error::Invalid(format!(
                "{} of {:?} {problem}",
                self.photos[*photo].path.display(),
                person(photo)
            ))),
        };
        let gallery: HashSet<_> = gallery.iter().collect();
        refuse(
            probes.iter().find(|probe| gallery.contains(probe)),
            "is both in the gallery and a probe, so it would find itself; remove one row",
        )?;
        refuse(
            probes.iter().find(|probe| !enrolled.contains(person(probe))),
            "is a probe, but that person has no gallery photo; add one, or use the role stranger",
        )?;
        refuse(
            self.strangers.iter().find(|stranger| enrolled.contains(person(stranger))),
            "is a stranger, but that person is in the gallery; use the role probe",
        )
    }

    /// How many people are enrolled.
    pub fn people(&self) -> usize {
        let gallery = self.splits[0].gallery.iter();
        gallery.map(|&photo| &self.photos[photo].person).collect::<HashSet<_>>().len()
    }

    /// The photos that some trial seeks, strangers included.
    pub fn sought(&self) -> HashSet<usize> {
        self.splits.iter().flat_map(|split| &split.probes).chain(&self.strangers).copied().collect()
    }

    /// The photos that some trial enrols.
    pub fn enrolled(&self) -> HashSet<usize> {
        self.splits.iter().flat_map(|split| &split.gallery).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is a file, a person, a role's initial and a set.
    fn manifest(rows: &str) -> Manifest {
        let photo = |row: &str| {
            let cells = Vec::from_iter(row.split(' '));
            let role = cells.get(2).map(|role| match *role {
                "g" => Role::Gallery,
                "p" => Role::Probe,
                _ => Role::Stranger,
            });
            let set = cells.get(3).map(|set| set.to_string());
            Photo { path: cells[0].into(), person: cells[1].into(), role, set, eyes: None }
        };
        Manifest { photos: rows.split(',').map(photo).collect(), left_out: Vec::new(), repeats: 0 }
    }

    #[test]
    fn draws_are_seeded_and_never_seek_an_enrolled_photo() {
        let rows = (0..20).map(|photo| format!("{photo} {}", ["A", "B", "C"][photo / 8]));
        let manifest = manifest(&(Vec::from_iter(rows).join(",") + ",20 D"));
        let splits = |seed| Protocol::new(&manifest, None, seed).unwrap().splits;
        assert_eq!((splits(1).len(), splits(1)), (10, splits(1)));
        assert_ne!(splits(1), splits(2));
        assert_ne!(splits(1)[0], splits(1)[1]);
        for Split { gallery, probes } in splits(1) {
            assert_eq!((gallery.len(), probes.len()), (5 + 5 + 3 + 1, 3 + 3 + 1));
            assert_eq!(BTreeSet::from_iter([gallery, probes].concat()).len(), 21);
        }
    }

    #[test]
    fn a_probe_in_two_sets_is_sought_once() {
        let manifest = manifest("a A g,b B g,c A p dup1,d B p dup1,c A p dup2");
        let protocol = Protocol::new(&manifest, None, 0).unwrap();
        assert_eq!(protocol.splits, [Split { gallery: vec![0, 1], probes: vec![2, 3] }]);
        assert_eq!(protocol.sets, [("dup1", [2, 3].into()), ("dup2", [2].into())]);
    }

    #[test]
    fn roles_that_would_give_a_wrong_figure_are_refused() {
        for (rows, cause) in [
            ("a A g,b B g,a A p", "find itself"),
            ("a A g,b B g,c C p", "no gallery photo"),
            ("a A g,b B g,c A p,d B s", "is a stranger"),
            ("a A g,b A p", "at least 2 people"),
            ("a A,b B", "the probes 0"),
        ] {
            let message = Protocol::new(&manifest(rows), None, 0).unwrap_err().to_string();
            assert!(message.contains(cause), "{rows}: {message}");
        }
    }
}
