//! The collections that are in memory.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;
use imbl::OrdMap;
use tokio::sync::Mutex;
use uuid::Uuid;

use super::intake::Intake;
use super::name::fold;
use super::{Name, Snapshot};

pub struct Collection {
    pub id: Uuid,
    pub snapshot: ArcSwap<Snapshot>,
    /// Held from planning a write until its snapshot is published.
    pub writer: Arc<Mutex<()>>,
    /// Set while the record may be ahead of the snapshot for want of a successful catch-up.
    pub behind: AtomicBool,
    pub intake: Intake,
}

#[derive(Default)]
pub struct Registry {
    index: ArcSwap<Index>,
    /// Held while collections are discovered, so that each is loaded once.
    pub loading: Mutex<()>,
}

#[derive(Clone, Default)]
struct Index {
    by_id: OrdMap<Uuid, Arc<Collection>>,
    by_folded_name: OrdMap<String, Arc<Collection>>,
}

impl Registry {
    pub fn by_id(&self, id: Uuid) -> Option<Arc<Collection>> {
        self.index.load().by_id.get(&id).cloned()
    }

    pub fn by_name(&self, name: &Name) -> Option<Arc<Collection>> {
        self.index.load().by_folded_name.get(&name.folded()).cloned()
    }

    /// In the order of their names.
    pub fn all(&self) -> Vec<Arc<Collection>> {
        self.index.load().by_folded_name.values().cloned().collect()
    }

    pub fn snapshots(&self) -> Vec<Arc<Snapshot>> {
        self.all().iter().map(|collection| collection.snapshot.load_full()).collect()
    }

    pub fn insert(&self, snapshot: Snapshot) {
        let (id, name) = (snapshot.id(), fold(&snapshot.head.name));
        let snapshot = ArcSwap::from_pointee(snapshot);
        let collection = Arc::new(Collection {
            id,
            snapshot,
            writer: Arc::default(),
            behind: false.into(),
            intake: Intake::default(),
        });
        self.index.rcu(|index| Index {
            by_id: index.by_id.update(id, collection.clone()),
            by_folded_name: index.by_folded_name.update(name.clone(), collection.clone()),
        });
    }

    pub fn remove(&self, collection: &Collection) {
        let name = fold(&collection.snapshot.load().head.name);
        self.index.rcu(|index| {
            let mut index = Index::clone(index);
            index.by_id.remove(&collection.id);
            // A new collection may have taken the name already.
            if index.by_folded_name.get(&name).is_some_and(|holder| holder.id == collection.id) {
                index.by_folded_name.remove(&name);
            }
            index
        });
    }
}
