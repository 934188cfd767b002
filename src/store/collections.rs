//! Collections: separate sets of people, each with its own model.

use sqlx::{Row, any::AnyRow};
use uuid::Uuid;

use super::audit::{self, Action};
use super::columns::Columns;
use super::connect::commit_change;
use super::models::{self, NewModel};
use super::vault::{ERASED, Secret};
use super::{Result, Store, Write};
use crate::digest::digest;
use crate::gallery::Policy;

/// One moment of one collection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub collection: Uuid,
    pub generation: Uuid,
    pub revision: i64,
}

impl Version {
    pub(super) fn of(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            collection: row.id("id")?,
            generation: row.id("generation")?,
            revision: row.try_get("revision")?,
        })
    }
}

pub struct NewCollection<'a> {
    pub name: &'a str,
    /// The name in the form in which names are matched.
    pub folded_name: &'a str,
    pub policy: Policy,
    pub model: NewModel,
}

impl Store {
    /// Where every collection stands.
    pub async fn versions(&self) -> Result<Vec<Version>> {
        let rows = sqlx::query("SELECT id, generation, revision FROM collections")
            .fetch_all(&self.readers)
            .await?;
        rows.iter().map(Version::of).collect()
    }

    /// False if the name is taken.
    pub async fn create_collection(&self, new: NewCollection<'_>, key: Uuid) -> Result<bool> {
        let (id, mut tx) = (Uuid::now_v7(), self.writers.begin().await?);
        let secret = Secret::new().save(&mut tx, id).await?;
        models::save_file(&mut tx, &new.model).await?;
        let inserted = sqlx::query(
            "INSERT INTO collections (id, name_digest, sealed_name, model_id, stranger_rate, threshold,
                                      revision, generation)
             VALUES ($1, $2, $3, $4, $5, $6, 1, $1) ON CONFLICT (name_digest) DO NOTHING",
        )
        .bind(id.to_string())
        .bind(digest(new.folded_name.as_bytes()))
        .bind(secret.seal_json(&new.name))
        .bind(&new.model.id)
        .bind(f64::from(new.policy.stranger_rate)).bind(f64::from(new.policy.threshold.0))
        .execute(&mut *tx)
        .await?;
        if inserted.rows_affected() == 0 {
            return Ok(false);
        }
        models::link(&mut tx, id, &new.model, 1).await?;
        audit::record(&mut tx, key, Action::CollectionCreated, Some(id), id.to_string()).await?;
        commit_change(tx).await?;
        Ok(true)
    }
}

impl Write {
    pub async fn set_policy(&mut self, policy: &Policy) -> Result<()> {
        let update =
            sqlx::query("UPDATE collections SET stranger_rate = $1, threshold = $2 WHERE id = $3");
        let update =
            update.bind(f64::from(policy.stranger_rate)).bind(f64::from(policy.threshold.0));
        update.bind(self.collection.to_string()).execute(&mut *self.tx).await?;
        self.audit(Action::CollectionChanged, self.collection).await
    }

    pub async fn set_faces_at_training(&mut self, faces: usize) -> Result<()> {
        let update = sqlx::query("UPDATE collections SET faces_at_training = $1 WHERE id = $2");
        update.bind(faces as i64).bind(self.collection.to_string()).execute(&mut *self.tx).await?;
        Ok(())
    }

    /// Erases the collection with its people, faces, jobs and keys, and the models that only it used.
    pub async fn erase_collection(&mut self) -> Result<()> {
        let id = self.collection.to_string();
        let erase = sqlx::query(
            "UPDATE secrets SET secret = $2 WHERE owner IN (SELECT id FROM faces WHERE collection_id = $1
             UNION ALL SELECT id FROM people WHERE collection_id = $1)",
        );
        erase.bind(&id).bind(ERASED).execute(&mut *self.tx).await?;
        Secret::erase(&mut self.tx, self.collection).await?;
        sqlx::query("DELETE FROM collections WHERE id = $1")
            .bind(&id)
            .execute(&mut *self.tx)
            .await?;
        self.erase_unused_models().await?;
        self.erases = true;
        self.audit(Action::CollectionDeleted, id).await
    }
}
