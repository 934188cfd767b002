//! Creating, listing and revoking keys, and reading the trail of what they changed.

use std::sync::Arc;

use uuid::Uuid;

use super::{Caller, CollectionStart, Name, Result, Scope, Service, ServiceError, Thing};
use crate::store::Page;
use crate::store::audit::Event;
use crate::store::keys::Key;

impl Service {
    /// Oldest first, each with the name of the collection that it is tied to.
    pub async fn keys(&self, caller: &Caller) -> Result<Vec<(Key, Option<String>)>> {
        caller.require_everywhere(Scope::Admin)?;
        Ok(self.store.keys().await?.into_iter().map(|key| self.with_collection_name(key)).collect())
    }

    /// Makes a key, and returns it with its token, which is never shown again. A collection that it
    /// is tied to is created if it is new.
    pub async fn create_key(
        self: &Arc<Self>,
        caller: &Caller,
        scope: Scope,
        collection: Option<&str>,
        label: Option<&Name>,
    ) -> Result<((Key, Option<String>), String)> {
        caller.require_everywhere(Scope::Admin)?;
        let collection = match collection {
            None => None,
            name => Some(
                self.find_or_create(&caller.on(name)?, Scope::Admin, CollectionStart::default())
                    .await?
                    .0
                    .id,
            ),
        };
        let key = Key {
            id: Uuid::now_v7(),
            label: label.map_or("", Name::as_str).to_owned(),
            scope,
            collection,
        };
        let token = Uuid::new_v4().to_string();
        self.store.create_key(&key, &token, caller.key).await?;
        Ok((self.with_collection_name(key), token))
    }

    pub async fn revoke_key(self: &Arc<Self>, caller: &Caller, id: Uuid) -> Result<()> {
        caller.require_everywhere(Scope::Admin)?;
        let by = caller.key;
        let revoked = self.detached(move |service| async move {
            let revoked = service.store.revoke_key(id, by).await;
            service.known_keys.forget();
            Ok(revoked?)
        });
        if revoked.await? {
            return Ok(());
        }
        Err(ServiceError::Unknown(
            Thing::Key,
            "there is no key with this id; GET /keys lists them".into(),
        ))
    }

    pub async fn audit_trail(&self, caller: &Caller, page: Page) -> Result<Vec<Event>> {
        caller.require_everywhere(Scope::Admin)?;
        Ok(self.store.events(page).await?)
    }

    pub fn collection_name(&self, id: Option<Uuid>) -> Option<String> {
        Some(self.collections.by_id(id?)?.snapshot.load().head.name.clone())
    }

    fn with_collection_name(&self, key: Key) -> (Key, Option<String>) {
        let name = self.collection_name(key.collection);
        (key, name)
    }
}
