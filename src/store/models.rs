//! Model files, and which of them each collection has.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow};
use uuid::Uuid;

use super::audit::Action;
use super::columns::{Columns, json, now_millis, word};
use super::vault::ERASED;
use super::{Result, Sealed, Store, Transaction, Write};
use crate::model::{Calibration, Recognizer};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Copied in from the binary, or from the file that the `default_model` setting names.
    Default,
    Trained,
    Uploaded,
}

pub struct NewModel {
    pub id: String,
    file: Sealed,
    calibration: Calibration,
    origin: Origin,
    /// How many of the collection's faces it was trained on.
    pub trained_faces: usize,
    /// It holds vectors of the faces enrolled up to this revision; 0 if it holds none.
    pub holds_revision: i64,
    /// Whether one of those faces is erased already.
    pub holds_erased: bool,
}

impl NewModel {
    /// Serialises and seals the model, which is CPU work.
    pub fn new(recognizer: &Recognizer, origin: Origin) -> Self {
        Self {
            id: recognizer.model.id().to_owned(),
            file: Sealed::new(&recognizer.to_bytes()),
            calibration: recognizer.calibration.clone(),
            origin,
            trained_faces: 0,
            holds_revision: 0,
            holds_erased: false,
        }
    }
}

/// A model as one collection has it.
#[derive(Debug, Clone)]
pub struct ModelRecord {
    pub id: String,
    pub origin: Origin,
    pub calibration: Calibration,
    pub trained_faces: usize,
    /// Whether the model holds the vector of a face that has been erased, and so has to be replaced.
    pub holds_erased: bool,
    pub added_at: Timestamp,
    /// The revision at which it last went live; 0 if it never did.
    pub activated_revision: i64,
}

impl ModelRecord {
    pub(super) fn of(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            id: row.text("model_id")?,
            origin: row.word("origin")?,
            calibration: row.json("calibration")?,
            trained_faces: row.count("trained_faces")?,
            holds_erased: row.count("holds_erased")? > 0,
            added_at: Timestamp::from_millisecond(row.try_get("added_at")?).unwrap_or_default(),
            activated_revision: row.try_get("activated_revision")?,
        })
    }
}

pub(super) async fn save_file(tx: &mut Transaction, model: &NewModel) -> Result<()> {
    let known = sqlx::query("SELECT id FROM models WHERE id = $1")
        .bind(&model.id)
        .fetch_optional(&mut **tx)
        .await?;
    if known.is_none() {
        let owner = Uuid::now_v7();
        model.file.secret.save(tx, owner).await?;
        let insert = sqlx::query(
            "INSERT INTO models (id, owner, sealed_file) VALUES ($1, $2, $3) ON CONFLICT (id) DO NOTHING",
        );
        insert
            .bind(&model.id)
            .bind(owner.to_string())
            .bind(&model.file.bytes)
            .execute(&mut **tx)
            .await?;
    }
    Ok(())
}

/// Gives `collection` the model. If it has it already, only training again changes its record.
pub(super) async fn link(
    tx: &mut Transaction,
    collection: Uuid,
    model: &NewModel,
    activated_revision: i64,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO collection_models (collection_id, model_id, origin, calibration, trained_faces,
                                        holds_revision, holds_erased, added_at, activated_revision)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         ON CONFLICT (collection_id, model_id) DO UPDATE
         SET calibration = $4, trained_faces = $5, holds_revision = $6, holds_erased = $7 WHERE $3 = 'trained'",
    )
    .bind(collection.to_string())
    .bind(&model.id)
    .bind(word(model.origin))
    .bind(json(&model.calibration))
    .bind(model.trained_faces as i64)
    .bind(model.holds_revision)
    .bind(i64::from(model.holds_erased))
    .bind(now_millis())
    .bind(activated_revision)
    .execute(&mut **tx)
    .await?;
    Ok(())
}

pub(super) async fn file(connection: &mut sqlx::AnyConnection, id: &str) -> Result<Option<Sealed>> {
    let select = sqlx::query(
        "SELECT sealed_file, secret FROM models JOIN secrets USING (owner) WHERE id = $1",
    );
    select
        .bind(id)
        .fetch_optional(connection)
        .await?
        .map(|row| Sealed::of(&row, "sealed_file"))
        .transpose()
}

impl Store {
    /// Newest first.
    pub async fn models(&self, collection: Uuid) -> Result<Vec<ModelRecord>> {
        let select = sqlx::query(
            "SELECT * FROM collection_models WHERE collection_id = $1 ORDER BY added_at DESC",
        );
        select
            .bind(collection.to_string())
            .fetch_all(&self.readers)
            .await?
            .iter()
            .map(ModelRecord::of)
            .collect()
    }

    pub async fn model_file(&self, id: &str) -> Result<Option<Sealed>> {
        file(&mut *self.readers.acquire().await?, id).await
    }
}

impl Write {
    pub async fn add_model(&mut self, model: &NewModel) -> Result<()> {
        save_file(&mut self.tx, model).await?;
        link(&mut self.tx, self.collection, model, 0).await?;
        self.audit(Action::ModelAdded, &model.id).await
    }

    /// Makes a model of this collection the serving one. Every face must have its template.
    pub async fn activate_model(&mut self, id: &str) -> Result<()> {
        let collection = self.collection.to_string();
        let switch =
            sqlx::query("UPDATE collections SET model_id = $2, generation = $3 WHERE id = $1");
        switch
            .bind(&collection)
            .bind(id)
            .bind(Uuid::now_v7().to_string())
            .execute(&mut *self.tx)
            .await?;
        let stamp = sqlx::query(
            "UPDATE collection_models SET activated_revision = $3 WHERE collection_id = $1 AND model_id = $2",
        );
        stamp.bind(&collection).bind(id).bind(self.revision).execute(&mut *self.tx).await?;
        // A new generation is loaded whole, so nothing reads the older changes again.
        sqlx::query("DELETE FROM changes WHERE collection_id = $1")
            .bind(&collection)
            .execute(&mut *self.tx)
            .await?;
        self.erase_models_of_erased_faces().await?;
        self.audit(Action::ModelActivated, id).await
    }

    /// The model must not be the serving one.
    pub async fn erase_model(&mut self, id: &str) -> Result<()> {
        let unlink =
            sqlx::query("DELETE FROM collection_models WHERE collection_id = $1 AND model_id = $2");
        unlink.bind(self.collection.to_string()).bind(id).execute(&mut *self.tx).await?;
        self.erase_unused_models().await?;
        self.audit(Action::ModelDeleted, id).await
    }

    /// Erases every model that holds an erased face, but for the serving one, which a job replaces.
    pub(super) async fn erase_models_of_erased_faces(&mut self) -> Result<()> {
        let unlink = sqlx::query(
            "DELETE FROM collection_models WHERE collection_id = $1 AND holds_erased = 1
             AND model_id <> (SELECT model_id FROM collections WHERE id = $1)",
        );
        unlink.bind(self.collection.to_string()).execute(&mut *self.tx).await?;
        self.erase_unused_models().await
    }

    pub(super) async fn erase_unused_models(&mut self) -> Result<()> {
        let erase = sqlx::query(
            "UPDATE secrets SET secret = $1 WHERE owner IN
             (SELECT owner FROM models WHERE id NOT IN (SELECT model_id FROM collection_models))",
        );
        self.erases |= erase.bind(ERASED).execute(&mut *self.tx).await?.rows_affected() > 0;
        let delete = sqlx::query(
            "DELETE FROM models WHERE id NOT IN (SELECT model_id FROM collection_models)",
        );
        delete.execute(&mut *self.tx).await?;
        Ok(())
    }
}
