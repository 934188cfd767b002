//! Who is calling, and what they may touch.

use std::sync::Arc;

use subtle::ConstantTimeEq;
use uuid::Uuid;

use super::registry::Collection;
use super::{Name, Result, Scope, Service, ServiceError, Snapshot, Thing};
use crate::digest::digest;

const DEFAULT_COLLECTION: &str = "default";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Caller {
    /// The key's id; nil for the admin key and for the service itself.
    pub key: Uuid,
    pub scope: Scope,
    /// The only collection that the key opens, if it is tied to one.
    pub collection: Option<Uuid>,
}

impl Caller {
    pub const ADMIN: Self = Self { key: Uuid::nil(), scope: Scope::Admin, collection: None };

    pub(super) fn require(&self, scope: Scope) -> Result<()> {
        if self.scope >= scope {
            return Ok(());
        }
        Err(ServiceError::Forbidden(
            format!("this needs a key of scope {scope:?}, and this key's is {:?}", self.scope)
                .to_lowercase(),
        ))
    }

    /// For what concerns the whole service.
    pub(super) fn require_everywhere(&self, scope: Scope) -> Result<()> {
        self.require(scope)?;
        match self.collection {
            None => Ok(()),
            Some(_) => Err(ServiceError::Forbidden(
                "this needs a key that is not tied to one collection".into(),
            )),
        }
    }

    pub(super) fn may_open(&self, collection: Uuid) -> bool {
        self.collection.is_none_or(|own| own == collection)
    }

    /// The collection called `name`; without a name, the key's own or else `default`.
    pub fn on(self, name: Option<&str>) -> Result<Target> {
        Ok(Target {
            caller: self,
            name: name.map(|name| Name::new("collection", name)).transpose()?,
        })
    }
}

/// A caller, and the collection that their call is about.
#[derive(Debug, Clone)]
pub struct Target {
    pub caller: Caller,
    name: Option<Name>,
}

impl Target {
    /// The name that the collection has, or would have if it were created.
    pub(super) fn name(&self) -> Name {
        self.name
            .clone()
            .unwrap_or_else(|| Name::new("collection", DEFAULT_COLLECTION).expect("a valid name"))
    }

    pub(super) fn unknown(&self) -> ServiceError {
        let message = format!(
            "there is no collection {:?}; enrolling someone creates it",
            self.name().as_str()
        );
        ServiceError::Unknown(Thing::Collection, message)
    }
}

impl Service {
    pub async fn authenticate(&self, token: &str) -> Result<Caller> {
        let digest = digest(token.as_bytes());
        let is_admin_key = digest.as_bytes().ct_eq(self.admin_digest.as_bytes());
        if is_admin_key.into() || self.sessions.is_open(&digest) {
            return Ok(Caller::ADMIN);
        }
        let caller = self.holder_of(digest).await?;
        let caller =
            caller.ok_or(ServiceError::Unauthorized("the key is wrong or has been revoked"))?;
        // Another replica may have made the key's collection a moment ago.
        if caller.collection.is_some_and(|id| self.collections.by_id(id).is_none()) {
            self.catch_up_all().await?;
        }
        Ok(caller)
    }

    /// The target collection if it exists, for a caller who has `scope` on it.
    pub(super) fn find(&self, target: &Target, scope: Scope) -> Result<Option<Arc<Collection>>> {
        target.caller.require(scope)?;
        self.require_current()?;
        let found = match (&target.name, target.caller.collection) {
            (None, Some(own)) => self.collections.by_id(own),
            _ => self.collections.by_name(&target.name()),
        };
        // A tied key gets the same answer whether or not another collection exists.
        if target.caller.collection.is_some()
            && target.caller.collection != found.as_ref().map(|found| found.id)
        {
            return Err(ServiceError::Forbidden("this key is tied to another collection".into()));
        }
        Ok(found)
    }

    pub(super) fn existing(&self, target: &Target, scope: Scope) -> Result<Arc<Collection>> {
        self.find(target, scope)?.ok_or_else(|| target.unknown())
    }

    /// The target's latest snapshot. Until someone is enrolled, `default` reads as empty.
    pub(super) async fn view(&self, target: &Target, scope: Scope) -> Result<Arc<Snapshot>> {
        match self.find(target, scope)? {
            Some(collection) => self.latest(&collection).await,
            None if target.name().folded() == DEFAULT_COLLECTION => Ok(self.unborn(target)),
            None => Err(target.unknown()),
        }
    }

    /// What the target would be if it were created now.
    pub(super) fn unborn(&self, target: &Target) -> Arc<Snapshot> {
        Arc::new(Snapshot::unborn(&target.name(), &self.default_model))
    }
}
