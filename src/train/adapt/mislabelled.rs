//! Finds the photos that seem to bear the wrong name.

use rayon::prelude::*;

use crate::Result;
use crate::dataset::people::{choose, group_by_person};
use crate::gallery::{Gallery, Owner};
use crate::model::Recognizer;
use crate::progress::Progress;
use crate::train::FaceSet;

/// Every face is compared with every other, so past this many a seeded choice is checked.
const MAX_FACES: usize = 10_000;
/// A face that is unlike fewer of its person's than this may be the one that is right.
const MIN_WITNESSES: usize = 2;

/// Ascending indices into `faces`. `judge` has not been fitted to them.
pub fn find(judge: &Recognizer, faces: &FaceSet, progress: &Progress) -> Result<Vec<usize>> {
    let chosen = choose(faces.people(), MAX_FACES, 0);
    let faces = faces.subset(&chosen);
    let probes = faces.map("checking labels", progress, |face| judge.model.probe(face))?;
    let owner = |face: usize| Owner::numbered(face, faces.people()[face]);
    let mut gallery = Gallery::new(judge.model.clone());
    gallery
        .extend(probes.iter().enumerate().map(|(face, one)| (owner(face), one.template.clone())));

    let groups = group_by_person(faces.people());
    let checked = groups.iter().flat_map(|own| own.iter().map(|&face| (face, own.len() - 1)));
    let suspect = |(face, witnesses): (usize, usize)| {
        progress.check()?;
        let review = gallery.review_left_out(&judge.calibration, &probes[face], owner(face));
        let wrong = review.resembles.is_some() || (review.unlike_own && witnesses >= MIN_WITNESSES);
        Ok(wrong.then_some(chosen[face]))
    };
    let found: Vec<_> =
        Vec::from_iter(checked).into_par_iter().map(suspect).collect::<Result<_>>()?;
    let mut found = Vec::from_iter(found.into_iter().flatten());
    found.sort_unstable();
    Ok(found)
}
