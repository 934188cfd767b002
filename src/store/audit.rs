//! The trail of who changed what, by id alone.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::columns::{Columns, word};
use super::{Page, Result, Store};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    CollectionCreated,
    CollectionChanged,
    CollectionDeleted,
    PersonCreated,
    PersonChanged,
    PersonMerged,
    PersonDeleted,
    FaceEnrolled,
    FaceDeleted,
    JobQueued,
    JobCancelled,
    ModelAdded,
    ModelActivated,
    ModelDeleted,
    KeyCreated,
    KeyRevoked,
    BackupTaken,
    BackupRestored,
}

#[derive(Debug)]
pub struct Event {
    pub id: Uuid,
    pub key: Uuid,
    pub action: Action,
    pub collection: Option<Uuid>,
    /// The id of what was acted on.
    pub subject: String,
}

pub(super) async fn record(
    tx: &mut sqlx::AnyConnection,
    key: Uuid,
    action: Action,
    collection: Option<Uuid>,
    subject: String,
) -> Result<()> {
    sqlx::query("INSERT INTO audit (id, key_id, action, collection_id, subject) VALUES ($1, $2, $3, $4, $5)")
        .bind(Uuid::now_v7().to_string())
        .bind(key.to_string())
        .bind(word(action))
        .bind(collection.map(|id| id.to_string()))
        .bind(subject)
        .execute(tx)
        .await?;
    Ok(())
}

impl Store {
    /// Oldest first.
    pub async fn events(&self, page: Page) -> Result<Vec<Event>> {
        let select = sqlx::query("SELECT * FROM audit WHERE id > $1 ORDER BY id LIMIT $2");
        let rows = select
            .bind(page.after.to_string())
            .bind(page.limit as i64)
            .fetch_all(&self.readers)
            .await?;
        let event = |row: &sqlx::any::AnyRow| {
            Ok(Event {
                id: row.id("id")?,
                key: row.id("key_id")?,
                action: row.word("action")?,
                collection: row.optional_id("collection_id")?,
                subject: row.text("subject")?,
            })
        };
        rows.iter().map(event).collect()
    }
}
