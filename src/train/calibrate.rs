//! Measures how near a model puts different people whom it was not fitted to.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::folds::{FOLDS, if_enough, shuffled_people, split};
use super::spoil::spoilt_group;
use super::{FaceSet, refit};
use crate::dataset::people::{choose, group_by_person};
use crate::gallery::{Gallery, Owner};
use crate::model::{Calibration, Model, Template};
use crate::progress::Progress;
use crate::{Result, seeded};

/// Once this many people have been left out, more folds would change little.
const ENOUGH_PEOPLE: usize = 40;
/// The most faces on each side of the comparisons of one fold.
const MAX_FACES: usize = 800;
const SPOILT_GROUPS: usize = 60;
const GROUP: usize = 6;
/// What is taken for granted. No one set of photos shows what sharing a camera does, so those figures
/// are the research sets' with a margin. The others are floors: the tail is a normal distribution's.
const ASSUMED: Calibration = Calibration {
    // With nobody left out, nothing is known of strangers, and only near copies are named.
    centre: 0.0,
    deviation: 0.75,
    one_percent: 2.33,
    decay: 0.35,
    camera: 1.4,
    poor: 0.7,
    blank: 2.8,
    look_alike: 1.0,
    fitted_to_collection: false,
};
/// The default method mutes what is blank, and has evened out all but a look-alike's own features.
const ASSUMED_OF_EMBEDDING: Calibration =
    Calibration { poor: 3.0, blank: 0.0, look_alike: 3.3, ..ASSUMED };

/// Trained on few faces the default method has a wider deviation than this, but a camera adds no
/// more to its cosines.
const WELL_TRAINED_DEVIATION: f32 = 0.035;

/// Closenesses of different people.
#[derive(Default)]
struct Evidence {
    people: usize,
    /// Of someone left out and someone in the fit, as a stranger and an enrolled person are.
    against_fitted: Vec<f32>,
    /// Of two who were left out, as a stranger and a person who is enrolled later are.
    among_left_out: Vec<f32>,
    /// For groups that are spoilt alike: the quality lost, and the mean closeness beyond the doubt.
    spoilt: Vec<(f32, f32)>,
}

/// `model` was fitted to `faces`.
pub(super) fn calibrate(
    model: &Arc<Model>,
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Calibration> {
    let (recipe, mut evidence) = (model.recipe(), Evidence::default());
    if recipe.projection.is_none() {
        let taught = choose(faces.people(), recipe.schedule.max_faces as usize, recipe.seed);
        let taught: HashSet<u32> = taught.into_iter().map(|face| faces.people()[face]).collect();
        let mut others = group_by_person(faces.people());
        others.retain(|own| !taught.contains(&faces.people()[own[0]]));
        // A few offsets a cell remember little of anyone, so in a small set everyone will do.
        let spared = others.len() >= ENOUGH_PEOPLE;
        let left_out = if spared { faces.subset(&others.concat()) } else { faces.clone() };
        evidence.gather(model, &faces.subset(&[]), &left_out, progress)?;
    } else {
        let people = shuffled_people(faces, recipe.seed);
        for fold in 0..FOLDS.min(people.len()) {
            let [fitted, left_out] = split(&people, fold).map(|part| faces.subset(&part.concat()));
            if evidence.people < ENOUGH_PEOPLE
                && let Some(model) = if_enough(refit(model, &fitted, progress))?
            {
                evidence.gather(&Arc::new(model), &fitted, &left_out, progress)?;
            }
        }
    }
    if model.embedding().is_none() {
        return Ok(evidence.calibration(ASSUMED));
    }
    let found = evidence.calibration(ASSUMED_OF_EMBEDDING);
    let share = (WELL_TRAINED_DEVIATION / found.deviation).min(1.0);
    Ok(Calibration { camera: share * found.camera, look_alike: share * found.look_alike, ..found })
}

/// Each template enrolled as a person of its own, numbered by its place.
fn singly(model: &Arc<Model>, templates: &[Template]) -> Gallery {
    let mut gallery = Gallery::new(model.clone());
    let owners = (0..).map(|index| Owner::numbered(index, index as u32));
    gallery.extend(owners.zip(templates.iter().cloned()));
    gallery
}

/// The closeness of `probe` to each face of a gallery made by [`singly`] whose place is `wanted`.
fn closenesses(gallery: &Gallery, probe: &Template, wanted: impl Fn(usize) -> bool) -> Vec<f32> {
    let all = gallery.nearest_people(probe, gallery.len()).into_iter();
    all.filter(|(face, _)| wanted(face.as_u128() as usize)).map(|(_, d)| d.closeness()).collect()
}

impl Evidence {
    fn gather(
        &mut self,
        model: &Arc<Model>,
        fitted: &FaceSet,
        left_out: &FaceSet,
        progress: &Progress,
    ) -> Result<()> {
        let seed = model.recipe().seed;
        let (fitted, left_out) =
            (fitted.at_most(MAX_FACES, seed), left_out.at_most(MAX_FACES, seed));
        let describe =
            |set: &FaceSet| set.map("calibrating", progress, |face| model.template(face));
        let (enrolled, probes) = (singly(model, &describe(&fitted)?), describe(&left_out)?);
        let (later, people) = (singly(model, &probes), left_out.people());
        for (probe, person) in probes.iter().zip(people) {
            progress.check()?;
            self.against_fitted.extend(closenesses(&enrolled, probe, |_| true));
            self.among_left_out.extend(closenesses(&later, probe, |face| people[face] != *person));
        }
        let groups = group_by_person(people);
        self.people += groups.len();
        if groups.len() > 1 && self.spoilt.is_empty() {
            self.spoilt = spoilt(model, &left_out, &groups, progress)?;
        }
        Ok(())
    }

    /// The stricter tail of the two kinds of pair, or `assumed` where there are no pairs.
    fn calibration(mut self, assumed: Calibration) -> Calibration {
        let height = |one: &Calibration| one.centre + one.deviation * one.exceeded_by(0.001);
        let kinds = [&mut self.against_fitted, &mut self.among_left_out];
        let tails = kinds
            .into_iter()
            .filter(|pairs| !pairs.is_empty())
            .map(|pairs| tail(pairs, self.people, &assumed));
        let Some(mut strictest) = tails.max_by(|a, b| height(a).total_cmp(&height(b))) else {
            return assumed;
        };
        // The least-squares slope, through zero, of crowding against the quality lost.
        let (mut products, mut squares) = (0.0, 0.1);
        for (lost, closeness) in self.spoilt {
            products += lost * (closeness - strictest.centre) / strictest.deviation;
            squares += lost * lost;
        }
        strictest.poor = (products / squares).max(assumed.poor);
        strictest
    }
}

/// `assumed`, with the centre and the tail of `pairs`: the closenesses of as many left-out `people`.
fn tail(pairs: &mut [f32], people: usize, assumed: &Calibration) -> Calibration {
    let few = (people as f32).recip();
    pairs.sort_by(|a, b| b.total_cmp(a));
    let exceeded_by = |share: f32| pairs[(share * pairs.len() as f32) as usize];
    let centre = exceeded_by(0.5);
    // Few people say little about strangers, so they get a floor and a margin.
    let deviation = (exceeded_by(0.16) - centre).max(0.02 + 0.05 * few);
    let standing = |share| (exceeded_by(share) - centre) / deviation;
    let far = if pairs.len() >= 20_000 { 0.001 } else { 0.01 };
    let decay = (standing(far) - standing(10.0 * far)) / 10f32.ln();
    let one_percent = standing(0.01).max(assumed.one_percent) + 2.0 * few.sqrt();
    Calibration { centre, deviation, one_percent, decay: decay.max(assumed.decay), ..*assumed }
}

/// Measures [`Evidence::spoilt`]. `people` has the indices of each one's faces.
fn spoilt(
    model: &Arc<Model>,
    faces: &FaceSet,
    people: &[Vec<usize>],
    progress: &Progress,
) -> Result<Vec<(f32, f32)>> {
    let groups = SPOILT_GROUPS.min(2 * faces.len());
    progress.begin("calibrating on spoilt faces", groups);
    let group = |index: usize| {
        progress.step()?;
        let mut rng = seeded::rng(model.recipe().seed, u64::MAX / 2 + index as u64);
        let group = spoilt_group(faces, people, GROUP, &mut rng)?;
        let probes = Vec::from_iter(group.iter().map(|face| model.probe(face)));
        let gallery = singly(model, &Vec::from_iter(probes.iter().map(|one| one.template.clone())));
        let (mut lost, mut beyond) = (0.0, 0.0);
        for (own, probe) in probes.iter().enumerate() {
            // A bounded median, as two blank faces are infinitely close.
            let others = closenesses(&gallery, &probe.template, |other| other != own);
            beyond += others[others.len() / 2].min(3.0) - probe.template.doubt();
            lost += 1.0 - probe.quality.score;
        }
        Ok((lost / probes.len() as f32, beyond / probes.len() as f32))
    };
    (0..groups).into_par_iter().map(group).collect()
}
