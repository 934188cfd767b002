//! Jobs as callers see them: queued, read and cancelled. The modules below run them.

mod runner;
mod switch;
mod training;

use std::sync::Arc;

use uuid::Uuid;

use super::registry::Collection;
use super::{Caller, Conflict, Result, Scope, Service, ServiceError, Snapshot, Target, Thing};
use crate::dataset::people::number_people;
use crate::error::counted;
use crate::model::Recipe;
use crate::store::jobs::{Activate, Job, State, Task};
use crate::train::adapt;

/// How many of a collection's jobs are listed.
const LISTED: usize = 100;

#[derive(Debug)]
pub struct JobView {
    pub job: Job,
    pub collection: String,
}

impl Service {
    /// Queues training, after checking that there is enough to train on.
    pub async fn train(
        self: &Arc<Self>,
        target: &Target,
        recipe: Option<Recipe>,
        activate: Activate,
    ) -> Result<JobView> {
        let snapshot = self.view(target, Scope::Admin).await?;
        let wanted = recipe.clone();
        self.compute(move || {
            let people = number_people(snapshot.gallery.owners().map(|owner| owner.person));
            Ok(adapt::require_enough(wanted.as_ref(), &people)?)
        })
        .await?;
        self.queue(target, Task::Train { recipe, activate }).await
    }

    pub(super) async fn queue(self: &Arc<Self>, target: &Target, task: Task) -> Result<JobView> {
        let collection = self.stored(target, Scope::Admin).await?;
        self.require_pictures(collection.id).await?;
        let id = self.queue_in(&collection, &target.caller, &task).await?;
        let view = self.job(&target.caller, id).await;
        self.work_queued.notify_one();
        view
    }

    async fn queue_in(
        self: &Arc<Self>,
        collection: &Arc<Collection>,
        caller: &Caller,
        task: &Task,
    ) -> Result<Uuid> {
        let mut edit = self.edit(collection, caller).await?;
        let id = edit.write.queue_job(task).await?;
        self.commit(edit).await?;
        Ok(id)
    }

    async fn require_pictures(&self, collection: Uuid) -> Result<()> {
        match self.store.faces_without_pictures(collection).await? {
            0 => Ok(()),
            faces => Err(ServiceError::Conflict(
                Conflict::NoPictures,
                format!(
                    "{} no picture, as store_pictures was off, and training or changing the model needs \
                     every face's picture; turn store_pictures on, delete those faces and enrol them again",
                    counted(faces, "face has", "faces have")
                ),
            )),
        }
    }

    /// The collection's latest jobs, newest first.
    pub async fn jobs(&self, target: &Target) -> Result<Vec<JobView>> {
        let snapshot = self.view(target, Scope::Admin).await?;
        let mut views = Vec::new();
        for job in self.store.jobs(snapshot.id(), LISTED).await? {
            views.push(self.view_job(&target.caller, job).await?);
        }
        Ok(views)
    }

    pub async fn job(&self, caller: &Caller, id: Uuid) -> Result<JobView> {
        caller.require(Scope::Admin)?;
        self.view_job(caller, self.store.job(id).await?.ok_or_else(unknown_job)?).await
    }

    async fn view_job(&self, caller: &Caller, job: Job) -> Result<JobView> {
        let collection = self.collection_of_job(caller, &job)?;
        let mut snapshot: Arc<Snapshot> = collection.snapshot.load_full();
        // Whoever reads that a model is live must get its answers from then on.
        if job.outcome.activated {
            snapshot = self.caught_up(&collection.turn().await).await?;
        }
        Ok(JobView { job, collection: snapshot.head.name.clone() })
    }

    /// The old model goes on serving. Cancelling again changes nothing.
    pub async fn cancel_job(self: &Arc<Self>, caller: &Caller, id: Uuid) -> Result<JobView> {
        let JobView { job, .. } = self.job(caller, id).await?;
        let mut edit = self.edit(&self.collection_of_job(caller, &job)?, caller).await?;
        if edit.write.cancel_job(id).await? {
            self.commit(edit).await?;
        } else {
            drop(edit);
        }
        let view = self.job(caller, id).await?;
        if view.job.state != State::Cancelled {
            return Err(ServiceError::Conflict(
                Conflict::JobEnded,
                "the job has ended and cannot be cancelled".into(),
            ));
        }
        Ok(view)
    }

    fn collection_of_job(&self, caller: &Caller, job: &Job) -> Result<Arc<Collection>> {
        self.collections
            .by_id(job.collection)
            .filter(|found| caller.may_open(found.id))
            .ok_or_else(unknown_job)
    }
}

fn unknown_job() -> ServiceError {
    ServiceError::Unknown(Thing::Job, "there is no job with this id; GET /train lists them".into())
}
