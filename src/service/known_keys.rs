//! The keys that have been looked up already, so that most requests need no query.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use arc_swap::ArcSwap;

use super::{Caller, Result, Service};

#[derive(Default)]
pub(super) struct KnownKeys(ArcSwap<Callers>);

/// By their keys' digests.
#[derive(Default)]
struct Callers(Mutex<HashMap<String, Caller>>);

impl Callers {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Caller>> {
        self.0.lock().expect("no panic holds this lock")
    }
}

impl KnownKeys {
    /// To be called after every commit that may take a key away, and before its answer.
    pub fn forget(&self) {
        self.0.store(Arc::default());
    }
}

impl Service {
    /// The caller whose stored key has this digest.
    pub(super) async fn holder_of(&self, digest: String) -> Result<Option<Caller>> {
        // Taken before the query, so that what a revocation overtakes is put in a forgotten map.
        let callers = self.known_keys.0.load_full();
        if let Some(&caller) = callers.lock().get(&digest) {
            return Ok(Some(caller));
        }
        let Some(key) = self.store.find_key(&digest).await? else { return Ok(None) };
        let caller = Caller { key: key.id, scope: key.scope, collection: key.collection };
        // On a shared database, another replica may revoke it at any moment.
        if !self.store.is_shared() {
            callers.lock().insert(digest, caller);
        }
        Ok(Some(caller))
    }
}
