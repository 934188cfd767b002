//! Training on a collection's stored pictures.

use std::sync::Arc;

use serde_json::{Value, json};

use super::runner::Run;
use crate::Error;
use crate::dataset::people::{group_by_person, number_people};
use crate::gallery::{Gallery, Owner};
use crate::model::{Recipe, Recognizer};
use crate::service::{Result, Service, ServiceError, Snapshot};
use crate::store::jobs::{Activate, Outcome};
use crate::store::models::{NewModel, Origin};
use crate::train::FaceSet;
use crate::train::adapt::{self, Adapted};

/// The pictures that are trained on are held in memory, so their number is bounded.
const MAX_FACES: usize = 20_000;
const MAX_FACES_A_PERSON: usize = 200;

struct Trained {
    recognizer: Recognizer,
    model: NewModel,
    better: bool,
    report: Option<Value>,
}

impl Service {
    pub(super) async fn run_training(
        self: &Arc<Self>,
        run: &Run,
        recipe: Option<Recipe>,
        activate: Activate,
    ) -> Result<()> {
        let snapshot = self.latest(&run.collection).await?;
        let trained = self.fit(run, &snapshot, recipe, snapshot.recognizer()).await?;
        let activate =
            activate == Activate::Always || (activate == Activate::Auto && trained.better);
        self.deliver(run, trained, activate).await
    }

    /// Trains the serving model's method again on the faces that are left, or if they are too few,
    /// goes back to the default model.
    pub(super) async fn run_forgetting(self: &Arc<Self>, run: &Run) -> Result<()> {
        let snapshot = self.latest(&run.collection).await?;
        if !snapshot.head.model.holds_erased {
            return self
                .finish(run, self.edit(&run.collection, &run.caller).await?, &Outcome::default())
                .await;
        }
        let (recipe, default) =
            (snapshot.gallery.model().recipe().clone(), self.default_model.clone());
        let trained = match self.fit(run, &snapshot, Some(recipe), default.clone()).await {
            Err(ServiceError::Library(Error::NotEnoughData(_))) => {
                let model = move || {
                    Ok(Trained {
                        model: NewModel::new(&default, Origin::Default),
                        recognizer: default,
                        better: false,
                        report: None,
                    })
                };
                self.pool(run).run(model).await?
            }
            trained => trained?,
        };
        self.deliver(run, trained, true).await
    }

    async fn fit(
        &self,
        run: &Run,
        snapshot: &Snapshot,
        recipe: Option<Recipe>,
        rival: Recognizer,
    ) -> Result<Trained> {
        let revision = snapshot.head.version.revision;
        let (trained_faces, gallery) = (snapshot.gallery.len(), snapshot.gallery.clone());
        let chosen = self.pool(run).run(move || Ok(choose(&gallery))).await?;
        run.progress.begin("reading pictures", chosen.len());
        let (mut owners, mut portraits) = (Vec::new(), Vec::new());
        for owner in chosen {
            run.progress.step()?;
            if let Some(portrait) = self.store.portrait(owner.face).await? {
                owners.push(owner);
                portraits.push(portrait);
            }
        }
        let progress = run.progress.clone();
        let work = move || {
            let portraits: Vec<_> =
                portraits.into_iter().map(|stored| stored.open()).collect::<Result<_, _>>()?;
            let faces =
                FaceSet::new(number_people(owners.iter().map(|owner| owner.person)), |index| {
                    portraits[index].face()
                });
            let Adapted { recognizer, report } =
                adapt::adapt(recipe.as_ref(), &rival, &faces, &progress)?;
            let mut model = NewModel::new(&recognizer, Origin::Trained);
            model.trained_faces = trained_faces;
            model.holds_revision =
                if recognizer.model.holds_training_faces() { revision } else { 0 };
            let mut shown = json!(report);
            shown["mislabelled"] =
                json!(Vec::from_iter(report.mislabelled.iter().map(|&index| owners[index].face)));
            Ok(Trained { recognizer, model, better: report.better, report: Some(shown) })
        };
        self.pool(run).run(work).await
    }

    async fn deliver(self: &Arc<Self>, run: &Run, trained: Trained, activate: bool) -> Result<()> {
        let Trained { recognizer, mut model, report, .. } = trained;
        let mut edit = match activate {
            true => self.stage(run, &model.id, &recognizer.model).await?,
            false => self.edit(&run.collection, &run.caller).await?,
        };
        // Someone who was deleted while the job ran must not come back inside its model.
        model.holds_erased = model.holds_revision > 0
            && edit.write.faces_up_to(model.holds_revision).await? < model.trained_faces;
        edit.write.set_faces_at_training(model.trained_faces).await?;
        let is_kept = activate || !model.holds_erased;
        // The serving model's calibration changes only by activation.
        if activate || (is_kept && model.id != edit.snapshot.head.model.id) {
            edit.write.add_model(&model).await?;
        }
        if activate {
            edit.write.activate_model(&model.id).await?;
        }
        self.finish(
            run,
            edit,
            &Outcome {
                model: is_kept.then_some(model.id),
                activated: activate,
                report,
                error: None,
            },
        )
        .await
    }
}

/// Each person's latest faces, from the people with the most, up to the limit.
fn choose(gallery: &Gallery) -> Vec<Owner> {
    let mut enrolled = Vec::from_iter(gallery.owners());
    enrolled.sort_unstable_by_key(|owner| owner.face);
    if enrolled.len() <= MAX_FACES {
        return enrolled;
    }
    let mut groups = group_by_person(&number_people(enrolled.iter().map(|owner| owner.person)));
    groups.sort_by_key(|faces| std::cmp::Reverse(faces.len()));
    let latest = groups.iter().flat_map(|faces| faces.iter().rev().take(MAX_FACES_A_PERSON));
    latest.take(MAX_FACES).map(|&index| enrolled[index]).collect()
}
