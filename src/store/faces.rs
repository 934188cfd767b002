//! Enrolled faces and their pictures.

use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::audit::Action;
use super::columns::Columns;
use super::templates::insert_template;
use super::vault::{ERASED, Secret};
use super::{Page, Result, Sealed, Store, Write};
use crate::gallery::Owner;
use crate::geometry::FaceBox;
use crate::vision::{Place, Portrait, Quality};

/// How a face was located in its photo.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Located {
    Detected,
    Eyes,
    Whole,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Details {
    /// Where the face was in the photo.
    pub bounds: FaceBox,
    pub located: Located,
    /// Where the face is in its stored picture.
    pub place: Place,
    pub quality: Quality,
}

#[derive(Debug, Clone)]
pub struct StoredFace {
    pub owner: Owner,
    pub details: Details,
}

pub struct NewFace<'a> {
    pub person: Uuid,
    pub digest: &'a str,
    pub details: &'a Details,
    pub picture: Option<&'a [u8]>,
    pub model: &'a str,
    pub template: &'a [u8],
}

/// A face's picture, still sealed.
pub struct StoredPortrait {
    pub face: Uuid,
    pub(super) picture: Sealed,
    details: Sealed,
}

impl StoredPortrait {
    pub(super) fn of(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            face: row.id("id")?,
            picture: Sealed::of(row, "sealed_picture")?,
            details: Sealed::of(row, "sealed_details")?,
        })
    }

    pub fn open(&self) -> Result<Portrait> {
        Ok(Portrait { file: self.picture.open()?, place: self.details.json::<Details>()?.place })
    }
}

/// Some of a collection's faces.
#[derive(Debug, Clone, Copy)]
pub enum Faces {
    OfCollection(Uuid),
    OfPerson(Uuid),
    One(Uuid),
}

/// The statement made of the given parts with a filter on `faces` between them, and the id for `$1`.
macro_rules! filtered {
    ($faces:expr, $before:literal, $after:literal) => {{
        let (sql, id) = match $faces {
            Faces::OfCollection(id) => {
                (concat!($before, " WHERE faces.collection_id = $1 ", $after), id)
            }
            Faces::OfPerson(id) => (concat!($before, " WHERE faces.person_id = $1 ", $after), id),
            Faces::One(id) => (concat!($before, " WHERE faces.id = $1 ", $after), id),
        };
        sqlx::query(sql).bind(id.to_string())
    }};
}

fn stored_face(row: &AnyRow) -> Result<StoredFace> {
    let owner = Owner { face: row.id("id")?, person: row.id("person_id")? };
    Ok(StoredFace { owner, details: Sealed::of(row, "sealed_details")?.json()? })
}

impl Store {
    /// Oldest first, leaving out the first `skip` of the page. Only `collection`'s faces are given.
    pub async fn faces(
        &self,
        collection: Uuid,
        which: Faces,
        page: Page,
        skip: usize,
    ) -> Result<Vec<StoredFace>> {
        // The page is chosen by id alone, so that the faces that are skipped are not read.
        let select = filtered!(
            which,
            "SELECT id, person_id, sealed_details, secret FROM faces JOIN secrets ON owner = id
             WHERE id IN (SELECT id FROM faces",
            "AND collection_id = $2 AND id > $3 ORDER BY id LIMIT $4 OFFSET $5) ORDER BY id"
        );
        let select = select.bind(collection.to_string()).bind(page.after.to_string());
        let rows =
            select.bind(page.limit as i64).bind(skip as i64).fetch_all(&self.readers).await?;
        rows.iter().map(stored_face).collect()
    }

    pub async fn collection_of_face(&self, face: Uuid) -> Result<Option<Uuid>> {
        let select = filtered!(Faces::One(face), "SELECT collection_id FROM faces", "");
        select.fetch_optional(&self.readers).await?.map(|row| row.id("collection_id")).transpose()
    }

    pub async fn face_with_digest(
        &self,
        collection: Uuid,
        digest: &str,
    ) -> Result<Option<StoredFace>> {
        let select = filtered!(
            Faces::OfCollection(collection),
            "SELECT id, person_id, sealed_details, secret FROM faces JOIN secrets ON owner = id",
            "AND digest = $2"
        );
        select
            .bind(digest)
            .fetch_optional(&self.readers)
            .await?
            .as_ref()
            .map(stored_face)
            .transpose()
    }

    /// None if the face is gone, or was enrolled without keeping its picture.
    pub async fn portrait(&self, face: Uuid) -> Result<Option<StoredPortrait>> {
        let select = filtered!(
            Faces::One(face),
            "SELECT id, sealed_details, sealed_picture, secret
             FROM faces JOIN secrets ON owner = id JOIN pictures ON face_id = id",
            ""
        );
        select.fetch_optional(&self.readers).await?.as_ref().map(StoredPortrait::of).transpose()
    }

    pub async fn faces_without_pictures(&self, collection: Uuid) -> Result<usize> {
        let select = filtered!(
            Faces::OfCollection(collection),
            "SELECT COUNT(*) AS faces FROM faces",
            "AND NOT EXISTS (SELECT 1 FROM pictures WHERE face_id = faces.id)"
        );
        select.fetch_one(&self.readers).await?.count("faces")
    }
}

impl Write {
    pub async fn add_face(&mut self, face: NewFace<'_>) -> Result<Uuid> {
        let id = Uuid::now_v7();
        let secret = Secret::new().save(&mut self.tx, id).await?;
        sqlx::query(
            "INSERT INTO faces (id, collection_id, person_id, revision, digest, sealed_details)
             VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(id.to_string())
        .bind(self.collection.to_string())
        .bind(face.person.to_string())
        .bind(self.revision)
        .bind(face.digest)
        .bind(secret.seal_json(face.details))
        .execute(&mut *self.tx)
        .await?;
        if let Some(picture) = face.picture {
            let insert =
                sqlx::query("INSERT INTO pictures (face_id, sealed_picture) VALUES ($1, $2)");
            insert.bind(id.to_string()).bind(secret.seal(picture)).execute(&mut *self.tx).await?;
        }
        insert_template(&mut self.tx, id, face.model, secret.seal(face.template)).await?;
        self.changed(face.person, Some(id)).await?;
        self.audit(Action::FaceEnrolled, id).await?;
        Ok(id)
    }

    pub async fn erase_face(&mut self, face: Uuid) -> Result<()> {
        self.erase_faces(Faces::One(face)).await?;
        self.audit(Action::FaceDeleted, face).await
    }

    /// How many of the faces enrolled up to `revision` are left.
    pub async fn faces_up_to(&mut self, revision: i64) -> Result<usize> {
        let select = filtered!(
            Faces::OfCollection(self.collection),
            "SELECT COUNT(*) AS faces FROM faces",
            "AND revision <= $2"
        );
        select.bind(revision).fetch_one(&mut *self.tx).await?.count("faces")
    }

    pub(super) async fn erase_faces(&mut self, which: Faces) -> Result<()> {
        let mark_models = filtered!(
            which,
            "UPDATE collection_models SET holds_erased = 1
             WHERE collection_id = $2 AND holds_revision >= (SELECT MIN(revision) FROM faces",
            ")"
        );
        if mark_models
            .bind(self.collection.to_string())
            .execute(&mut *self.tx)
            .await?
            .rows_affected()
            > 0
        {
            self.erase_models_of_erased_faces().await?;
        }
        let log = filtered!(
            which,
            "INSERT INTO changes (collection_id, revision, person_id, removed_face)
             SELECT collection_id, $2, person_id, id FROM faces",
            ""
        );
        log.bind(self.revision).execute(&mut *self.tx).await?;
        let erase = filtered!(
            which,
            "UPDATE secrets SET secret = $2 WHERE owner IN (SELECT id FROM faces",
            ")"
        );
        erase.bind(ERASED).execute(&mut *self.tx).await?;
        filtered!(which, "DELETE FROM faces", "").execute(&mut *self.tx).await?;
        self.erases = true;
        Ok(())
    }
}
