//! A collection's models: listed, downloaded, uploaded, activated and rolled back.

use std::sync::Arc;

use bytes::Bytes;

use super::catch_up::open_model;
use super::{Conflict, JobView, Result, Scope, Service, ServiceError, Snapshot, Target, Thing};
use crate::model::{Recognizer, builtin};
use crate::store::jobs::Task;
use crate::store::models::{ModelRecord, NewModel, Origin};

#[derive(Debug)]
pub struct ModelList {
    /// The id of the serving model.
    pub active: String,
    /// Newest first.
    pub models: Vec<ModelRecord>,
}

fn unknown_model(id: &str) -> ServiceError {
    ServiceError::Unknown(
        Thing::Model,
        format!("this collection has no model {id:?}; GET /models lists its models"),
    )
}

impl ModelList {
    pub fn get(&self, id: &str) -> Result<&ModelRecord> {
        self.models.iter().find(|model| model.id == id).ok_or_else(|| unknown_model(id))
    }
}

impl Service {
    pub async fn models(&self, target: &Target) -> Result<ModelList> {
        let snapshot = self.view(target, Scope::Admin).await?;
        let mut list = self.models_of(&snapshot).await?;
        // The record may show a switch already. Whoever sees it must get its answers from then on.
        if list.models.iter().any(|model| model.activated_revision > snapshot.head.version.revision)
        {
            let turn = self.existing(target, Scope::Admin)?.turn().await;
            list = self.models_of(&*self.caught_up(&turn).await?).await?;
        }
        Ok(list)
    }

    pub(super) async fn models_of(&self, snapshot: &Snapshot) -> Result<ModelList> {
        let models = match snapshot.id().is_nil() {
            true => vec![snapshot.head.model.clone()],
            false => self.store.models(snapshot.id()).await?,
        };
        Ok(ModelList { active: snapshot.head.model.id.clone(), models })
    }

    /// A model with the calibration that it has in this collection.
    pub async fn model(&self, target: &Target, id: &str) -> Result<Recognizer> {
        self.model_in(&*self.view(target, Scope::Admin).await?, id).await
    }

    pub async fn model_file(&self, target: &Target, id: &str) -> Result<Vec<u8>> {
        let snapshot = self.view(target, Scope::Admin).await?;
        snapshot.require_nobody_erased_in_model()?;
        let recognizer = self.model_in(&snapshot, id).await?;
        self.compute(move || Ok(recognizer.to_bytes())).await
    }

    pub(super) async fn model_in(&self, snapshot: &Snapshot, id: &str) -> Result<Recognizer> {
        if id == snapshot.head.model.id {
            return Ok(snapshot.recognizer());
        }
        let calibration = self.models_of(snapshot).await?.get(id)?.calibration.clone();
        let file = self.store.model_file(id).await?.ok_or_else(|| unknown_model(id))?;
        let id = id.to_owned();
        self.compute(move || Ok(Recognizer { calibration, ..open_model(&id, &file)? })).await
    }

    /// Adds a model file to the collection without activating it, and returns its id.
    pub async fn upload_model(self: &Arc<Self>, target: &Target, file: Bytes) -> Result<String> {
        target.caller.require(Scope::Admin)?;
        let model = self
            .compute(move || Ok(NewModel::new(&Recognizer::from_bytes(&file)?, Origin::Uploaded)))
            .await?;
        self.add_model(target, model).await
    }

    async fn add_model(self: &Arc<Self>, target: &Target, model: NewModel) -> Result<String> {
        let mut edit = self.edit(&self.stored(target, Scope::Admin).await?, &target.caller).await?;
        // The serving model's calibration changes only by activation.
        if edit.snapshot.head.model.id != model.id {
            edit.write.add_model(&model).await?;
            self.commit(edit).await?;
        }
        Ok(model.id)
    }

    /// Queues the job that puts a model into service. `id` may also be a built-in model's name.
    pub async fn activate_model(self: &Arc<Self>, target: &Target, id: &str) -> Result<JobView> {
        let model = match self.models(target).await?.get(id) {
            Ok(stored) => stored.id.clone(),
            Err(unknown) => {
                let name = id.to_owned();
                let built_in = self.compute(move || {
                    Ok(NewModel::new(&builtin::named(&name).or(Err(unknown))?, Origin::Default))
                });
                self.add_model(target, built_in.await?).await?
            }
        };
        self.queue(target, Task::Activate { model }).await
    }

    /// Queues the job that goes back to the model that served before this one.
    pub async fn roll_back(self: &Arc<Self>, target: &Target) -> Result<JobView> {
        let ModelList { active, models } = self.models(target).await?;
        let earlier =
            models.into_iter().filter(|model| model.id != active && model.activated_revision > 0);
        let previous = earlier.max_by_key(|model| model.activated_revision);
        let none = || {
            ServiceError::Unknown(
                Thing::Model,
                "this collection has no earlier model to go back to".into(),
            )
        };
        self.queue(target, Task::Activate { model: previous.ok_or_else(none)?.id }).await
    }

    pub async fn delete_model(self: &Arc<Self>, target: &Target, id: &str) -> Result<()> {
        let mut edit = self.edit(&self.stored(target, Scope::Admin).await?, &target.caller).await?;
        if self.models_of(&edit.snapshot).await?.get(id)?.id == edit.snapshot.head.model.id {
            return Err(ServiceError::Conflict(
                Conflict::ModelServing,
                "this model is serving; activate another first".into(),
            ));
        }
        edit.write.erase_model(id).await?;
        self.commit(edit).await.map(drop)
    }
}

impl Snapshot {
    /// Keeps a model from leaving the service while it still holds someone who has been erased.
    pub(super) fn require_nobody_erased_in_model(&self) -> Result<()> {
        match self.head.model.holds_erased {
            true => Err(ServiceError::Busy(
                "a model that held a deleted face is being replaced; try again when its forget job, which GET /train lists, has succeeded",
            )),
            false => Ok(()),
        }
    }
}
