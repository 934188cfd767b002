//! Creating, changing and deleting collections.

use std::sync::Arc;

use super::registry::Collection;
use super::{Caller, Conflict, Result, Scope, Service, ServiceError, Snapshot, Target, allocator};
use crate::gallery::Policy;
use crate::model::{Score, builtin};
use crate::store::collections::NewCollection;
use crate::store::models::{NewModel, Origin};

/// How a new collection differs from the defaults.
#[derive(Debug, Clone, Default)]
pub struct CollectionStart {
    pub stranger_rate: Option<f32>,
    /// The name of the built-in model that a new collection starts with.
    pub model: Option<String>,
}

impl Service {
    /// Those that the caller may open, by name.
    pub fn collections(&self, caller: &Caller) -> Result<Vec<Arc<Snapshot>>> {
        caller.require(Scope::Manage)?;
        Ok(self
            .collections
            .snapshots()
            .into_iter()
            .filter(|snapshot| caller.may_open(snapshot.id()))
            .collect())
    }

    pub async fn collection(&self, target: &Target) -> Result<Arc<Snapshot>> {
        self.view(target, Scope::Manage).await
    }

    pub async fn create_collection(
        self: &Arc<Self>,
        target: &Target,
        start: CollectionStart,
    ) -> Result<Arc<Snapshot>> {
        target.caller.require_everywhere(Scope::Admin)?;
        match self.find_or_create(target, Scope::Admin, start).await? {
            (collection, true) => Ok(collection.snapshot.load_full()),
            (_, false) => Err(ServiceError::Conflict(
                Conflict::NameTaken,
                format!("there is a collection {:?} already", target.name().as_str()),
            )),
        }
    }

    /// None leaves a value as it is.
    pub async fn set_policy(
        self: &Arc<Self>,
        target: &Target,
        stranger_rate: Option<f32>,
        threshold: Option<Score>,
    ) -> Result<Arc<Snapshot>> {
        let mut edit = self.edit(&self.stored(target, Scope::Admin).await?, &target.caller).await?;
        let old = edit.snapshot.policy();
        let new = Policy {
            stranger_rate: stranger_rate.unwrap_or(old.stranger_rate),
            threshold: threshold.unwrap_or(old.threshold),
            ..old
        };
        new.check()?;
        edit.write.set_policy(&new).await?;
        self.commit(edit).await
    }

    /// Erases the collection and everything in it.
    pub async fn delete_collection(self: &Arc<Self>, target: &Target) -> Result<()> {
        let mut edit = self.edit(&self.existing(target, Scope::Admin)?, &target.caller).await?;
        edit.write.erase_collection().await?;
        allocator::release(self.commit(edit).await?).await;
        Ok(())
    }

    /// The collection that [`Self::view`] shows, created if that is the still empty `default`.
    pub(super) async fn stored(
        self: &Arc<Self>,
        target: &Target,
        scope: Scope,
    ) -> Result<Arc<Collection>> {
        self.view(target, scope).await?;
        Ok(self.find_or_create(target, scope, CollectionStart::default()).await?.0)
    }

    /// The target collection, and whether this call created it.
    pub(super) async fn find_or_create(
        self: &Arc<Self>,
        target: &Target,
        scope: Scope,
        start: CollectionStart,
    ) -> Result<(Arc<Collection>, bool)> {
        if let Some(collection) = self.find(target, scope)? {
            return Ok((collection, false));
        }
        let usual = Policy::default();
        let policy =
            Policy { stranger_rate: start.stranger_rate.unwrap_or(usual.stranger_rate), ..usual };
        policy.check()?;
        let (target, default) = (target.clone(), self.default_model.clone());
        self.detached(move |service| async move {
            let model = service.foreground.run(move || {
                let recognizer = start.model.as_deref().map_or(Ok(default), builtin::named)?;
                Ok(NewModel::new(&recognizer, Origin::Default))
            });
            let (name, model) = (target.name(), model.await?);
            let new =
                NewCollection { name: name.as_str(), folded_name: &name.folded(), policy, model };
            let created = service.store.create_collection(new, target.caller.key).await?;
            service.catch_up_all().await?;
            Ok((service.existing(&target, scope)?, created))
        })
        .await
    }
}
