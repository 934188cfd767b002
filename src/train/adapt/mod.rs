//! Trains on a collection's own faces, and finds out whether that beat the model it has.

mod contender;
mod mislabelled;
mod report;
mod trial;

use super::FaceSet;
use crate::dataset::people::{group_by_person, require_repeats};
use crate::model::{Recipe, Recognizer, builtin};
use crate::progress::Progress;
use crate::{Error, Result};
use contender::Contender;
pub use report::{Attempt, Figures, Performance, Report};
use trial::Trial;

/// A collection with fewer faces than this has little to teach the default model.
const WORTHWHILE_FACES: usize = 30;
/// A kernel model is slower, larger and names fewer people safely, so it must lead by this much merit,
const KERNEL_LEAD: f64 = 0.03;
/// over at least this many photos.
const KERNEL_PHOTOS: usize = 100;

pub struct Adapted {
    pub recognizer: Recognizer,
    pub report: Report,
}

/// Whether a collection has grown enough to gain from [`adapt`].
pub fn worth_training(people: usize, faces: usize, faces_at_last_training: usize) -> bool {
    people >= 5 && faces >= WORTHWHILE_FACES.max(2 * people).max(faces_at_last_training * 3 / 2)
}

/// Refuses at once what [`adapt`] would refuse. `people` has each face's person.
pub fn require_enough(recipe: Option<&Recipe>, people: &[u32]) -> Result<()> {
    match recipe {
        Some(recipe) if !contender::is_default(recipe) => super::require_enough(recipe, people),
        _ if people.is_empty() => {
            Err(Error::NotEnoughData("there is nothing to train on; enrol some faces first".into()))
        }
        _ => Ok(()),
    }
}

/// Trains `recipe` on `faces`. Without one, it takes the best of the default model as it is, refitted
/// to the faces, and MDKFDA over DLBP. The default's own recipe means one of the first two.
pub fn adapt(
    recipe: Option<&Recipe>,
    serving: &Recognizer,
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Adapted> {
    require_enough(recipe, faces.people())?;
    let built_in = builtin::named("default")?;
    let base = contender::base(serving, &built_in);
    let mut contenders = line_up(recipe, &base, &built_in, faces)?;
    let mut incumbent = Contender::serving(serving, &base);
    let trial = Trial::new(faces, base.model.recipe().seed);
    let results = trial.run(&mut incumbent, &mut contenders, progress)?;
    let figures = Vec::from_iter(results.contenders.iter().map(|one| one.figures));
    let winner = best(&contenders, &figures, results.held_out);
    let chosen = &contenders[winner];
    let widening = results.contenders[winner].widening_since(&results.contenders[0]);
    let recognizer = chosen.finish(faces, widening, progress)?;
    let before = results.incumbent.performance(&serving.calibration);
    let after = results.contenders[winner].performance(&recognizer.calibration);

    // The default method does best on research data, so a move to it needs only not to be worse.
    let leaves_for_default = serving.model.embedding().is_none() && !chosen.is_trained();
    let better = recognizer.model.id() != serving.model.id()
        && match before.zip(after) {
            // Fitted alike to the same photos they tie, but the new one has seen today's.
            _ if chosen.is_like(&incumbent) => true,
            Some((before, after)) if leaves_for_default => {
                !before.figures.clearly_beats(&after.figures) || after.named >= before.named
            }
            Some((before, after)) => after.beats(&before),
            None => leaves_for_default,
        };
    let attempts = contenders.iter().zip(results.contenders);
    let mut report = Report {
        people: group_by_person(faces.people()).len(),
        faces: faces.len(),
        held_out: results.held_out,
        before,
        after,
        chosen: chosen.name(),
        tried: attempts
            .map(|(contender, one)| Attempt {
                name: contender.name(),
                figures: one.figures,
                learned: one.findings,
            })
            .collect(),
        learned: recognizer.model.findings().cloned(),
        better,
        mislabelled: mislabelled::find(&built_in, faces, progress)?,
        summary: String::new(),
    };
    report.summary = report.in_words();
    Ok(Adapted { recognizer, report })
}

/// The contenders for `recipe`, in order of preference.
fn line_up(
    recipe: Option<&Recipe>,
    base: &Recognizer,
    built_in: &Recognizer,
    faces: &FaceSet,
) -> Result<Vec<Contender>> {
    if let Some(recipe) = recipe
        && recipe != base.model.recipe()
        && !contender::is_default(recipe)
    {
        return Ok(vec![Contender::trained(recipe)]);
    }
    let mut all = vec![Contender::Fixed(base.clone())];
    if base.model.id() != built_in.model.id() {
        all.push(Contender::Fixed(built_in.clone()));
    }
    if require_repeats(faces.people()).is_ok() {
        all.push(Contender::Refitted(base.clone()));
        if recipe.is_none() {
            all.push(Contender::mdkfda()?);
        }
    }
    Ok(all)
}

/// The first contender, unless a later one does better.
fn best(contenders: &[Contender], figures: &[Option<Figures>], held_out: usize) -> usize {
    let mut leader = 0;
    for next in 1..contenders.len() {
        let Some((old, new)) = figures[leader].zip(figures[next]) else { continue };
        let wins = if contenders[next].is_trained() {
            held_out >= KERNEL_PHOTOS && new.merit() > old.merit() + KERNEL_LEAD
        } else {
            new.beats(&old)
        };
        if wins {
            leader = next;
        }
    }
    leader
}
