//! Trains on a collection's own faces, and finds out whether that beat the model it has.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::face_set::group_by_person;
use super::{FaceSet, require_enough, train};
use crate::Result;
use crate::gallery::Owner;
use crate::model::{Model, Recipe, Recognizer};
use crate::progress::Progress;

/// Enough to tell two models apart, and a bound on the time that comparing takes.
const MAX_HELD_OUT: usize = 1_000;
const MAX_COMPARED_GALLERY: usize = 20_000;

pub struct Adapted {
    pub recognizer: Recognizer,
    pub report: Report,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Report {
    pub people: usize,
    pub faces: usize,
    /// Photos left out of the fit, on which the two models were compared.
    pub held_out: usize,
    /// The serving model's figures; null when no photo could be spared.
    pub before: Option<Figures>,
    /// The new model's figures.
    pub after: Option<Figures>,
    /// Whether the new model beat the serving one.
    pub better: bool,
    /// The outcome in words.
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Figures {
    /// The share of held-out photos whose nearest person is the right one.
    pub rank_1: f64,
}

pub fn adapt(
    recipe: &Recipe,
    serving: &Recognizer,
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Adapted> {
    require_enough(recipe, faces.people())?;
    let (fitted, held_out) = split(faces);
    let recognizer = train(recipe, &fitted, progress)?;
    let enrolled = fitted.at_most(MAX_COMPARED_GALLERY, recipe.seed);
    let measure = |model| {
        (!held_out.is_empty()).then(|| figures(model, &enrolled, &held_out, progress)).transpose()
    };
    let (before, after) = (measure(&serving.model)?, measure(&recognizer.model)?);
    let summary = match before.zip(after) {
        None => "No photo could be left out to compare the models on; enrol a third photo of each person.".into(),
        Some((before, after)) => format!(
            "On {} photos left out of the fit, the new model ranks the right person first in {:.1}%, and \
             the serving model in {:.1}%.",
            held_out.len(),
            100.0 * after.rank_1,
            100.0 * before.rank_1
        ),
    };
    let report = Report {
        people: group_by_person(faces.people()).len(),
        faces: faces.len(),
        held_out: held_out.len(),
        better: before.zip(after).is_some_and(|(before, after)| after.rank_1 > before.rank_1),
        before,
        after,
        summary,
    };
    Ok(Adapted { recognizer, report })
}

/// The faces to fit, and those held out: about one in five, leaving each person at least two.
fn split<'a>(faces: &FaceSet<'a>) -> (FaceSet<'a>, FaceSet<'a>) {
    let (mut fitted, mut held_out) = (Vec::new(), Vec::new());
    for group in group_by_person(faces.people()) {
        for (position, face) in group.into_iter().enumerate() {
            let spare = position % 5 == 2 && held_out.len() < MAX_HELD_OUT;
            if spare { &mut held_out } else { &mut fitted }.push(face);
        }
    }
    (faces.subset(&fitted), faces.subset(&held_out))
}

fn figures(
    model: &Arc<Model>,
    enrolled: &FaceSet,
    probes: &FaceSet,
    progress: &Progress,
) -> Result<Figures> {
    let gallery = enrolled.gallery(model, "comparing models", progress)?;
    let nearest = probes.map("comparing models", progress, |face| {
        gallery.nearest_people(&model.template(face), 1)[0].0
    })?;
    let right = nearest
        .iter()
        .zip(probes.people())
        .filter(|&(&got, &want)| got == Owner::numbered(0, want).person);
    Ok(Figures { rank_1: right.count() as f64 / probes.len() as f64 })
}
