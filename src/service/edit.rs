//! Every change goes commit, publish, reply: once it is answered, it is on disk and searchable.

use std::sync::Arc;

use super::catch_up::{Turn, just_deleted};
use super::registry::Collection;
use super::{Caller, Result, Service, Snapshot};
use crate::store::Write;

/// Many erasures are committed this many at a time, so that other writers get their turns.
pub(super) const ERASURES_AT_ONCE: usize = 200;

/// A write, and the snapshot that it starts from, which nothing else can change meanwhile.
/// Dropping it changes nothing.
pub(super) struct Edit {
    pub write: Write,
    pub snapshot: Arc<Snapshot>,
    turn: Turn,
}

impl Service {
    pub(super) async fn edit(&self, collection: &Arc<Collection>, caller: &Caller) -> Result<Edit> {
        self.edit_in_turn(collection.turn().await, caller).await
    }

    pub(super) async fn edit_in_turn(&self, turn: Turn, caller: &Caller) -> Result<Edit> {
        let Some((write, version)) = self.store.write(turn.collection.id, caller.key).await? else {
            self.collections.remove(&turn.collection);
            return Err(just_deleted());
        };
        let mut snapshot = turn.collection.snapshot.load_full();
        if snapshot.head.version != version {
            snapshot = self.caught_up(&turn).await?;
        }
        Ok(Edit { write, snapshot, turn })
    }

    /// Commits and publishes, and returns the new snapshot, or the last one if the collection is gone.
    pub(super) async fn commit(self: &Arc<Self>, edit: Edit) -> Result<Arc<Snapshot>> {
        self.detached(move |service| async move {
            let Edit { write, snapshot, turn } = edit;
            let erases = write.erases();
            write.commit().await?;
            if erases {
                // A collection's keys go with it.
                service.known_keys.forget();
            }
            let published = service.catch_up(&turn).await;
            drop(turn);
            if erases {
                service.scrub().await;
                service.work_queued.notify_one();
            }
            Ok(published?.unwrap_or(snapshot))
        })
        .await
    }

    /// Runs `work` in a task of its own, so that a dropped request cannot stop it halfway.
    pub(super) async fn detached<
        T: Send + 'static,
        Work: Future<Output = Result<T>> + Send + 'static,
    >(
        self: &Arc<Self>,
        work: impl FnOnce(Arc<Self>) -> Work,
    ) -> Result<T> {
        self.tasks.spawn(work(self.clone())).await?
    }
}
