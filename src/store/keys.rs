//! API keys. Only a key's SHA-256 is stored, which is enough for one made of 122 random bits.

use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::audit::{self, Action};
use super::columns::{Columns, word};
use super::{Result, Store};
use crate::digest::digest;

/// What a key may do. Each scope includes those before it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Identify, verify and detect, without seeing the names of runners-up.
    Identify,
    /// Also enrol, list, change and delete people and faces.
    Manage,
    /// Also train and change models and collections; if not tied to a collection, also keys and backups.
    Admin,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    pub id: Uuid,
    pub label: String,
    pub scope: Scope,
    /// The only collection that it opens, if it is tied to one.
    pub collection: Option<Uuid>,
}

fn key(row: &AnyRow) -> Result<Key> {
    Ok(Key {
        id: row.id("id")?,
        label: row.text("label")?,
        scope: row.word("scope")?,
        collection: row.optional_id("collection_id")?,
    })
}

impl Store {
    pub async fn keys(&self) -> Result<Vec<Key>> {
        sqlx::query("SELECT * FROM api_keys ORDER BY id")
            .fetch_all(&self.readers)
            .await?
            .iter()
            .map(key)
            .collect()
    }

    /// `digest` is that of the key's token.
    pub async fn find_key(&self, digest: &str) -> Result<Option<Key>> {
        let select = sqlx::query("SELECT * FROM api_keys WHERE digest = $1").bind(digest);
        select.fetch_optional(&self.readers).await?.as_ref().map(key).transpose()
    }

    pub async fn create_key(&self, new: &Key, token: &str, by: Uuid) -> Result<()> {
        let mut tx = self.writers.begin().await?;
        sqlx::query("INSERT INTO api_keys (id, digest, label, scope, collection_id) VALUES ($1, $2, $3, $4, $5)")
            .bind(new.id.to_string())
            .bind(digest(token.as_bytes()))
            .bind(&new.label)
            .bind(word(new.scope))
            .bind(new.collection.map(|id| id.to_string()))
            .execute(&mut *tx)
            .await?;
        audit::record(&mut tx, by, Action::KeyCreated, new.collection, new.id.to_string()).await?;
        Ok(tx.commit().await?)
    }

    /// False if there is no such key.
    pub async fn revoke_key(&self, id: Uuid, by: Uuid) -> Result<bool> {
        let mut tx = self.writers.begin().await?;
        let delete = sqlx::query("DELETE FROM api_keys WHERE id = $1").bind(id.to_string());
        if delete.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        audit::record(&mut tx, by, Action::KeyRevoked, None, id.to_string()).await?;
        tx.commit().await?;
        Ok(true)
    }
}
