//! The only way in which a snapshot advances: by reading what the record has that it lacks.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::stream::{BoxStream, TryStreamExt};
use tokio::sync::OwnedMutexGuard;
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::directory::{Directory, Person};
use super::registry::Collection;
use super::{Result, Service, ServiceError, Snapshot, Thing};
use crate::gallery::{Gallery, Owner};
use crate::model::{Model, Recognizer, Template};
use crate::store::reading::{Outdated, Reading, StoredPerson};
use crate::store::{self, Batch, Sealed, Store, StoreError};

/// The right to write to a collection and to publish its snapshots.
pub(super) struct Turn {
    pub collection: Arc<Collection>,
    _guard: OwnedMutexGuard<()>,
}

impl Collection {
    pub(super) async fn turn(self: &Arc<Self>) -> Turn {
        Turn { collection: self.clone(), _guard: self.writer.clone().lock_owned().await }
    }
}

impl Service {
    /// Publishes the collection as it is recorded, and returns that; None if it is gone.
    pub(super) async fn catch_up(&self, turn: &Turn) -> Result<Option<Arc<Snapshot>>> {
        let collection = &turn.collection;
        let advanced =
            self.advance(&self.store, collection.id, Some(&collection.snapshot.load_full())).await;
        collection.behind.store(advanced.is_err(), SeqCst);
        let Some(snapshot) = advanced?.map(Arc::new) else {
            self.collections.remove(collection);
            return Ok(None);
        };
        collection.snapshot.store(snapshot.clone());
        self.published.notify_one();
        Ok(Some(snapshot))
    }

    /// Catches up on every collection that has changed, loads the new ones and drops the deleted.
    pub(super) async fn catch_up_all(&self) -> Result<()> {
        let _loading = self.collections.loading.lock().await;
        let mut recorded: HashMap<_, _> = self
            .store
            .versions()
            .await?
            .into_iter()
            .map(|version| (version.collection, version))
            .collect();
        for collection in self.collections.all() {
            if recorded.remove(&collection.id) != Some(collection.snapshot.load().head.version) {
                self.catch_up(&collection.turn().await).await?;
            }
        }
        for id in recorded.into_keys() {
            if let Some(snapshot) = self.advance(&self.store, id, None).await? {
                self.collections.insert(snapshot);
            }
        }
        Ok(())
    }

    /// The published snapshot, unless it may still hold someone who has been deleted.
    pub(super) async fn latest(&self, collection: &Arc<Collection>) -> Result<Arc<Snapshot>> {
        self.require_current()?;
        if collection.behind.load(SeqCst) {
            return self.caught_up(&collection.turn().await).await;
        }
        Ok(collection.snapshot.load_full())
    }

    /// As [`Self::catch_up`], for a collection that has to exist.
    pub(super) async fn caught_up(&self, turn: &Turn) -> Result<Arc<Snapshot>> {
        self.catch_up(turn).await?.ok_or_else(just_deleted)
    }

    /// The collection as `store` has it, reusing what it can of an `old` snapshot.
    pub(super) async fn advance(
        &self,
        store: &Store,
        id: Uuid,
        old: Option<&Snapshot>,
    ) -> Result<Option<Snapshot>> {
        let Some(mut reading) = store.read(id).await? else { return Ok(None) };
        let old = old.filter(|old| old.head.version.generation == reading.head.version.generation);
        let since = old.map(|old| old.head.version.revision);
        let (people, gallery) = match old {
            None => {
                reading.expect_whole().await?;
                (Directory::default(), Gallery::new(self.serving_model(&mut reading).await?))
            }
            Some(old) => {
                let outdated = reading.outdated_since(old.head.version.revision).await?;
                let (people, gallery) = (old.people.clone(), old.gallery.clone());
                spawn_blocking(move || without(outdated, people, gallery)).await?
            }
        };
        let people = fold_batches(reading.people(since), people, add_people).await?;
        let gallery = fold_batches(reading.templates(since), gallery, add_templates).await?;
        Ok(Some(Snapshot { head: reading.finish().await?, gallery, people }))
    }

    /// Collections that have the same model share one copy of it.
    async fn serving_model(&self, reading: &mut Reading) -> Result<Arc<Model>> {
        let id = &reading.head.model.id;
        if self.default_model.model.id() == id {
            return Ok(self.default_model.model.clone());
        }
        if let Some(other) =
            self.collections.snapshots().iter().find(|other| other.head.model.id == *id)
        {
            return Ok(other.gallery.model().clone());
        }
        let (id, file) = (id.clone(), reading.model_file().await?);
        Ok(spawn_blocking(move || open_model(&id, &file)).await??.model)
    }
}

pub(super) fn just_deleted() -> ServiceError {
    ServiceError::Unknown(Thing::Collection, "the collection has just been deleted".into())
}

pub(super) fn open_model(id: &str, file: &Sealed) -> Result<Recognizer> {
    let opened = file.open().ok().and_then(|file| Recognizer::from_bytes(&file).ok());
    Ok(opened.ok_or_else(|| StoreError::Damaged(format!("model {id} cannot be read")))?)
}

fn without(
    outdated: Outdated,
    mut people: Directory,
    mut gallery: Gallery,
) -> (Directory, Gallery) {
    outdated.people.into_iter().for_each(|person| people.remove(person));
    for (person, faces) in outdated.faces {
        gallery.remove_from(person, |face| faces.contains(&face));
    }
    (people, gallery)
}

fn add_people(people: &mut Directory, batch: Batch<StoredPerson>) -> Result<()> {
    for stored in batch.entries() {
        let stored = stored?;
        people.insert(Person { id: stored.id, profile: stored.profile()?, faces: stored.faces });
    }
    Ok(())
}

fn add_templates(gallery: &mut Gallery, batch: Batch<(Owner, Sealed)>) -> Result<()> {
    let open = |entry: store::Result<(Owner, Sealed)>| {
        let (owner, sealed) = entry?;
        let template = Template::from_bytes(&sealed.open()?, gallery.model().space());
        Ok((owner, template.map_err(|cause| StoreError::Damaged(cause.to_string()))?))
    };
    let entries: Vec<_> = batch.entries().map(open).collect::<Result<_>>()?;
    gallery.extend(entries);
    Ok(())
}

/// Applies each batch to `state` while the next is read. This runs beside the request pool, and not
/// in it, as a writer that queued behind requests would hold up every other writer.
async fn fold_batches<Entry: 'static, State: Send + 'static>(
    mut batches: BoxStream<'_, store::Result<Batch<Entry>>>,
    mut state: State,
    apply: fn(&mut State, Batch<Entry>) -> Result<()>,
) -> Result<State> {
    let mut next = batches.try_next().await?;
    while let Some(batch) = next {
        let applied = spawn_blocking(move || apply(&mut state, batch).map(|()| state));
        next = batches.try_next().await?;
        state = applied.await??;
    }
    Ok(state)
}
