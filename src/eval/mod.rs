//! Protocols and reports: how well methods recognise the people of a manifest, measured with the
//! code that serves them.

mod dimension;
mod html;
pub mod measures;
pub mod photos;
pub mod protocol;
pub mod report;
pub mod served;
mod shelf;
mod tables;
mod trainer;
mod trial;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{GrayImage, Luma};

use crate::dataset::Manifest;
use crate::model::{Model, Recipe, Recognizer};
use crate::progress::Progress;
use crate::train::FaceSet;
use crate::vision::Choice;
use crate::{Error, Result};
pub use html::learned_figures;
pub use protocol::Draws;
use protocol::Protocol;
pub use report::Report;
use report::{DatasetReport, Run};
pub use shelf::{Form, Shelf};
use trainer::Trainer;
use trial::Trial;

/// What an evaluation measures.
pub enum Contender {
    /// Trained by the evaluation.
    Recipe(Recipe),
    /// Measured as it is, and also as the service would run it.
    Trained(Recognizer),
}

#[derive(Default)]
pub struct Evaluation {
    /// Each with its label. The others are compared with the first.
    pub contenders: Vec<(String, Contender)>,
    /// A manifest to train on, in place of each dataset's own rows.
    pub train: Option<PathBuf>,
    /// A model that lends its descriptors to every recipe, leaving only projections to train.
    pub descriptors: Option<Arc<Model>>,
    /// In place of a manifest's roles.
    pub draws: Option<Draws>,
    /// How to locate every face, whatever eyes are given.
    pub face: Option<Choice>,
    pub seed: u64,
}

impl Evaluation {
    /// Measures every contender on each manifest or folder of `datasets`.
    ///
    /// # Errors
    /// If a manifest or a photo cannot be read, its roles would give a wrong figure, or a recipe cannot
    /// be trained. A photo in which no face is found is counted, not refused.
    pub fn run(&self, datasets: &[PathBuf], progress: &Progress) -> Result<Report> {
        // Every list is checked before the first long step.
        let manifests: Vec<_> =
            datasets.iter().map(|path| Manifest::read(path)).collect::<Result<_>>()?;
        let plan = |(path, manifest): (&PathBuf, _)| {
            Protocol::new(manifest, self.draws, self.seed).map_err(Error::in_file(path))
        };
        let protocols: Vec<_> = datasets.iter().zip(&manifests).map(plan).collect::<Result<_>>()?;

        let train = self.train.as_deref().filter(|_| self.trains());
        let manifest = train.map(Manifest::read).transpose()?;
        let photos = manifest.as_ref().map(Manifest::training_photos).unwrap_or_default();
        let shelf = Shelf::for_training(&photos, self.face, progress)?;
        let mut trainer =
            train.map(|path| self.trainer(&path.display().to_string(), shelf.training_faces()));
        let measure = |(path, protocol): (&PathBuf, _)| {
            self.measure(path, protocol, trainer.as_mut().map(|one| (one, &shelf)), progress)
        };
        let datasets = datasets.iter().zip(&protocols).map(measure).collect::<Result<_>>()?;
        Ok(Report { seed: self.seed, datasets })
    }

    fn trains(&self) -> bool {
        self.contenders.iter().any(|(_, contender)| matches!(contender, Contender::Recipe(_)))
    }

    fn trainer<'a>(&'a self, source: &str, faces: FaceSet<'a>) -> Trainer<'a> {
        Trainer::new(source, faces, self.descriptors.as_deref())
    }

    /// `outside` is the trainer of [`Self::train`], with its faces.
    fn measure(
        &self,
        path: &Path,
        protocol: &Protocol,
        outside: Option<(&mut Trainer, &Shelf)>,
        progress: &Progress,
    ) -> Result<DatasetReport> {
        let train_rows = if self.trains() && outside.is_none() { &protocol.train[..] } else { &[] };
        let (sought, enrolled) = (protocol.sought(), protocol.enrolled());
        let wanted = |photo, form| match form {
            Form::Probe => sought.contains(&photo) || train_rows.binary_search(&photo).is_ok(),
            Form::Enrolled => enrolled.contains(&photo),
        };
        progress.set_heading(String::new());
        let shelf = Shelf::fill(&protocol.photos, wanted, self.face, progress)?;

        let trained_on = match &outside {
            Some((_, outside)) => outside.digests(0..outside.people().len()),
            None => shelf.digests(train_rows.iter().copied()),
        };
        let no_face = sought.union(&enrolled).filter(|&&photo| !shelf.has_face(photo)).count();
        let notes = notes(protocol, &shelf, &trained_on, no_face);
        let runs = match outside {
            Some((trainer, _)) => self.runs(protocol, &shelf, Some(trainer), progress)?,
            None => {
                let faces = shelf.face_set(train_rows.iter().copied(), Form::Probe);
                let mut own =
                    (!train_rows.is_empty()).then(|| self.trainer("the train rows", faces));
                self.runs(protocol, &shelf, own.as_mut(), progress)?
            }
        };

        let mut names = vec![""; protocol.photos.len()];
        for (photo, &person) in protocol.photos.iter().zip(shelf.people()) {
            names[person as usize] = &photo.person;
        }
        let report = |(index, run): (usize, &Run)| {
            let baseline = (index > 0).then(|| &runs[0]);
            run.report(baseline, protocol, &names, self.seed)
        };
        Ok(DatasetReport {
            name: path.display().to_string(),
            draws: protocol.draws,
            people: protocol.people(),
            gallery: protocol.splits[0].gallery.len(),
            probes: protocol.splits[0].probes.len(),
            strangers: protocol.strangers.len(),
            no_face,
            notes,
            methods: runs.iter().enumerate().map(report).collect(),
        })
    }

    /// Every contender on every split. Without a `fixed` trainer, each split trains on its gallery.
    fn runs(
        &self,
        protocol: &Protocol,
        shelf: &Shelf,
        mut fixed: Option<&mut Trainer>,
        progress: &Progress,
    ) -> Result<Vec<Run>> {
        let (mut runs, splits) = (Vec::<Run>::new(), protocol.splits.len());
        for (number, split) in (1..).zip(&protocol.splits) {
            let gallery = shelf.face_set(split.gallery.iter().copied(), Form::Enrolled);
            let mut own = self.trainer("the gallery", gallery.clone());
            for (index, (label, contender)) in self.contenders.iter().enumerate() {
                progress.set_heading(format!("{label}, trial {number} of {splits}: "));
                let ((model, train_seconds), trained_on) = match (contender, &mut fixed) {
                    (Contender::Trained(recognizer), _) => ((recognizer.model.clone(), 0.0), None),
                    (Contender::Recipe(recipe), Some(fixed)) => {
                        (fixed.fit(recipe, progress)?, Some(fixed.source.clone()))
                    }
                    (Contender::Recipe(recipe), None) => {
                        (own.fit(recipe, progress)?, Some(own.source.clone()))
                    }
                };
                let trial = Trial::run(&model, shelf, split, &protocol.strangers, progress)?;
                if number == 1 {
                    runs.push(Run {
                        label: label.clone(),
                        trained_on,
                        train_seconds,
                        model: model.clone(),
                        mean_face: mean_face(model.recipe(), &gallery, progress)?,
                        findings: Vec::new(),
                        served: Default::default(),
                        trials: Vec::new(),
                    });
                }
                if let Contender::Trained(recognizer) = contender {
                    runs[index].served.run(
                        recognizer,
                        shelf,
                        split,
                        &protocol.strangers,
                        progress,
                    )?;
                }
                runs[index].findings.extend(model.findings().cloned());
                runs[index].trials.push(trial);
            }
        }
        Ok(runs)
    }
}

/// What a reader must know to trust the figures.
fn notes(
    protocol: &Protocol,
    shelf: &Shelf,
    trained_on: &HashSet<u64>,
    no_face: usize,
) -> Vec<String> {
    let tested = &protocol.sought() | &protocol.enrolled();
    let seen = shelf.digests(protocol.sought()).intersection(trained_on).count();
    let counted = [
        ("Probes that are training photos too, which flatters the figures", seen),
        (
            "Photos that are exact copies of another, which flatters the figures",
            tested.len() - shelf.digests(tested).len(),
        ),
        ("Photos in which no face was found, which as probes are misses", no_face),
    ];
    let counted = counted.into_iter().filter(|&(_, count)| count > 0);
    let mut notes = protocol.notes.clone();
    notes.extend(counted.map(|(what, count)| format!("{what}: {count}.")));
    if protocol.strangers.is_empty() {
        notes.push(
            "No strangers are listed, so for DIR each probe also plays one. That flatters a model \
             trained on these people."
                .into(),
        );
    }
    notes
}

/// The average of some of `faces`, aligned as `recipe` says. Black if there are none.
pub fn mean_face(recipe: &Recipe, faces: &FaceSet, progress: &Progress) -> Result<GrayImage> {
    const ENOUGH: usize = 200;
    let crops = faces.at_most(ENOUGH, 0).map("averaging", progress, |face| recipe.align(face))?;
    Ok(GrayImage::from_fn(recipe.size, recipe.size, |x, y| {
        let sum: usize = crops.iter().map(|crop| usize::from(crop[(x, y)][0])).sum();
        Luma([(sum / crops.len().max(1)) as u8])
    }))
}
