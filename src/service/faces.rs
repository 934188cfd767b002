//! Listing, viewing and deleting single faces. A face's id is enough to find its collection.

use std::collections::HashSet;
use std::sync::Arc;

use uuid::Uuid;

use super::edit::ERASURES_AT_ONCE;
use super::error::unless_unknown;
use super::registry::Collection;
use super::{Caller, Name, Person, Result, Scope, Service, ServiceError, Snapshot, Target, Thing};
use crate::store::Page;
use crate::store::faces::{Details, Faces, StoredFace};

#[derive(Debug)]
pub struct FaceRecord {
    pub id: Uuid,
    pub person: Arc<Person>,
    pub details: Details,
}

#[derive(Debug, Default)]
pub struct FacePage {
    pub faces: Vec<FaceRecord>,
    /// How many there are, on all pages.
    pub total: usize,
}

/// None if the face's person is newer than the snapshot, and so not yet acknowledged.
fn record(snapshot: &Snapshot, face: StoredFace) -> Option<FaceRecord> {
    Some(FaceRecord {
        id: face.owner.face,
        person: snapshot.people.by_id(face.owner.person)?.clone(),
        details: face.details,
    })
}

fn unknown_face() -> ServiceError {
    ServiceError::Unknown(
        Thing::Face,
        "there is no face with this id; GET /faces lists them".into(),
    )
}

impl Service {
    /// The faces of the collection or of one person, oldest first, without the first `skip` of the page.
    pub async fn faces(
        &self,
        target: &Target,
        person: Option<&Name>,
        page: Page,
        skip: usize,
    ) -> Result<FacePage> {
        let mut snapshot = self.view(target, Scope::Manage).await?;
        loop {
            let (which, total) = match person.map(|name| snapshot.people.named(name)).transpose()? {
                Some(person) => (Faces::OfPerson(person.id), person.faces),
                None => (Faces::OfCollection(snapshot.id()), snapshot.gallery.len()),
            };
            let stored = self.store.faces(snapshot.id(), which, page, skip).await?;
            // Leaving out a face whose person is too new would make this page look like the last.
            if let Some(faces) = stored.into_iter().map(|face| record(&snapshot, face)).collect() {
                return Ok(FacePage { faces, total });
            }
            snapshot = self.caught_up(&self.existing(target, Scope::Manage)?.turn().await).await?;
        }
    }

    pub async fn face(&self, caller: &Caller, id: Uuid) -> Result<FaceRecord> {
        let collection = self.collection_of_face(caller, id).await?;
        self.face_in(&*self.latest(&collection).await?, id).await
    }

    /// The stored JPEG or PNG.
    pub async fn face_picture(&self, caller: &Caller, id: Uuid) -> Result<Vec<u8>> {
        self.collection_of_face(caller, id).await?;
        let Some(stored) = self.store.portrait(id).await? else {
            // A face that has just been deleted is not to be taken for one without a picture.
            self.collection_of_face(caller, id).await?;
            let message = "this face was enrolled with store_pictures off";
            return Err(ServiceError::Unknown(Thing::Picture, message.into()));
        };
        self.compute(move || Ok(stored.open()?.file)).await
    }

    /// Erases the face, and returns it as it was. Its person stays.
    pub async fn delete_face(self: &Arc<Self>, caller: &Caller, id: Uuid) -> Result<FaceRecord> {
        let mut edit = self.edit(&self.collection_of_face(caller, id).await?, caller).await?;
        let face = self.face_in(&edit.snapshot, id).await?;
        edit.write.erase_face(id).await?;
        self.commit(edit).await?;
        Ok(face)
    }

    /// Erases those of `ids` that are faces, and returns them as they were.
    pub async fn delete_faces(
        self: &Arc<Self>,
        caller: &Caller,
        ids: &[Uuid],
    ) -> Result<Vec<FaceRecord>> {
        let (caller, ids) = (*caller, ids.to_vec());
        self.detached(|service| async move { service.erase_faces(&caller, &ids).await }).await
    }

    async fn erase_faces(
        self: &Arc<Self>,
        caller: &Caller,
        ids: &[Uuid],
    ) -> Result<Vec<FaceRecord>> {
        let (mut seen, mut found, mut erased) = (HashSet::new(), Vec::new(), Vec::new());
        for &id in ids.iter().filter(|&&id| seen.insert(id)) {
            let collection = self.collection_of_face(caller, id).await;
            found.extend(
                unless_unknown(Thing::Face, collection)?.map(|collection| (collection, id)),
            );
        }
        let runs = found.chunk_by(|a, b| a.0.id == b.0.id);
        for faces in Vec::from_iter(runs.flat_map(|run| run.chunks(ERASURES_AT_ONCE))) {
            let mut edit = self.edit(&faces[0].0, caller).await?;
            for &(_, id) in faces {
                if let Some(face) =
                    unless_unknown(Thing::Face, self.face_in(&edit.snapshot, id).await)?
                {
                    edit.write.erase_face(id).await?;
                    erased.push(face);
                }
            }
            self.commit(edit).await?;
        }
        Ok(erased)
    }

    async fn collection_of_face(&self, caller: &Caller, id: Uuid) -> Result<Arc<Collection>> {
        caller.require(Scope::Manage)?;
        let collection = self
            .store
            .collection_of_face(id)
            .await?
            .filter(|&collection| caller.may_open(collection));
        collection
            .and_then(|collection| self.collections.by_id(collection))
            .ok_or_else(unknown_face)
    }

    pub(super) async fn face_in(&self, snapshot: &Snapshot, id: Uuid) -> Result<FaceRecord> {
        let face = self.store.faces(snapshot.id(), Faces::One(id), Page::first(1), 0).await?.pop();
        face.and_then(|face| record(snapshot, face)).ok_or_else(unknown_face)
    }
}
