//! Putting a model into service: stage its templates in batches, then switch in one transaction.

use std::sync::Arc;

use rayon::prelude::*;
use uuid::Uuid;

use super::runner::Run;
use crate::Error;
use crate::model::Model;
use crate::service::compute::Pool;
use crate::service::edit::Edit;
use crate::service::{Result, Service};
use crate::store::Page;
use crate::store::faces::StoredPortrait;
use crate::store::jobs::Outcome;

/// Bounds the memory of a rebuild, and how long it keeps other writers waiting.
const BATCH: usize = 256;

impl Service {
    pub(super) async fn run_activation(self: &Arc<Self>, run: &Run, id: String) -> Result<()> {
        let model = self.model_in(&*self.latest(&run.collection).await?, &id).await?.model;
        let mut edit = self.stage(run, &id, &model).await?;
        // The model may have been deleted, or erased with a face that it held, while it was staged.
        self.models_of(&edit.snapshot).await?.get(&id)?;
        edit.write.activate_model(&id).await?;
        self.finish(run, edit, &Outcome { model: Some(id), activated: true, ..Outcome::default() })
            .await
    }

    /// Gives every face a template under `model`, and returns an edit in which none lacks one.
    pub(super) async fn stage(&self, run: &Run, id: &str, model: &Arc<Model>) -> Result<Edit> {
        run.progress.begin("rebuilding templates", run.collection.snapshot.load().gallery.len());
        loop {
            let last = self.stage_missing(run, id, model, Uuid::nil(), self.pool(run)).await?;
            // Enrolments wait from here, so the few that came meanwhile are described at full priority.
            let turn = run.collection.turn().await;
            self.stage_missing(run, id, model, last, &self.foreground).await?;
            let mut edit = self.edit_in_turn(turn, &run.caller).await?;
            if edit.write.faces_without_templates(id).await? == 0 {
                return Ok(edit);
            }
            drop(edit);
            self.require_pictures(run.collection.id).await?;
        }
    }

    /// Stages the faces that come `after` an id, and returns the last one's.
    async fn stage_missing(
        &self,
        run: &Run,
        id: &str,
        model: &Arc<Model>,
        after: Uuid,
        pool: &Pool,
    ) -> Result<Uuid> {
        let (collection, mut page) = (run.collection.id, Page { after, limit: BATCH });
        let mut portraits = self.store.portraits_to_describe(collection, id, page).await?;
        let mut described = Vec::new();
        while let Some(last) = portraits.last() {
            run.progress.check()?;
            page.after = last.face;
            let (model, progress) = (model.clone(), run.progress.clone());
            let describe = move |stored: &StoredPortrait| {
                progress.step()?;
                Ok(stored.stage(&model.template(&stored.open()?.face()?).to_bytes()))
            };
            // While one batch is described, the one before is stored and the one after is read.
            let store_and_read = async {
                self.store.stage_templates(collection, id, described).await?;
                self.store.portraits_to_describe(collection, id, page).await
            };
            let describing = pool.run(move || portraits.par_iter().map(describe).collect());
            let (fresh, next) = tokio::join!(describing, store_and_read);
            (described, portraits) = (fresh?, next?);
        }
        self.store.stage_templates(collection, id, described).await?;
        Ok(page.after)
    }

    /// Commits `edit` together with the job's end, unless the job has been cancelled or taken over.
    pub(super) async fn finish(
        self: &Arc<Self>,
        run: &Run,
        mut edit: Edit,
        outcome: &Outcome,
    ) -> Result<()> {
        if !edit.write.finish_job(run.lease, outcome).await? {
            return Err(Error::Cancelled.into());
        }
        self.commit(edit).await.map(drop)
    }
}
