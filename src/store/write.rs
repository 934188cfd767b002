//! One change to a collection: all of it is committed, under a new revision, or none.

use uuid::Uuid;

use super::audit::{self, Action};
use super::collections::Version;
use super::connect::commit_change;
use super::{Result, Store, Transaction};

pub struct Write {
    pub(super) tx: Transaction,
    pub(super) collection: Uuid,
    pub(super) revision: i64,
    pub(super) key: Uuid,
    pub(super) erases: bool,
}

impl Store {
    /// Begins a write on behalf of `key`, and returns it with the version that it starts from. Other
    /// writers to the collection wait until it ends. None if the collection is gone.
    pub async fn write(&self, collection: Uuid, key: Uuid) -> Result<Option<(Write, Version)>> {
        let mut tx = self.writers.begin().await?;
        let raise = sqlx::query(
            "UPDATE collections SET revision = revision + 1 WHERE id = $1 RETURNING id, revision, generation",
        );
        let Some(row) = raise.bind(collection.to_string()).fetch_all(&mut *tx).await?.pop() else {
            return Ok(None);
        };
        let raised = Version::of(&row)?;
        let write = Write { tx, collection, revision: raised.revision, key, erases: false };
        Ok(Some((write, Version { revision: raised.revision - 1, ..raised })))
    }

    /// A transaction that excludes the collection's writes, for what no snapshot shows.
    pub(super) async fn begin_locked(&self, collection: Uuid) -> Result<Transaction> {
        let mut tx = self.writers.begin().await?;
        let lock = sqlx::query("UPDATE collections SET revision = revision WHERE id = $1");
        lock.bind(collection.to_string()).execute(&mut *tx).await?;
        Ok(tx)
    }
}

impl Write {
    /// Whether this write erases anything, so that [`Store::scrub`] has to follow it.
    pub fn erases(&self) -> bool {
        self.erases
    }

    /// What follows is on behalf of `key`, for a write that several callers share.
    pub fn act_for(&mut self, key: Uuid) {
        self.key = key;
    }

    pub async fn commit(self) -> Result<()> {
        commit_change(self.tx).await
    }

    pub(super) async fn changed(&mut self, person: Uuid, added_face: Option<Uuid>) -> Result<()> {
        sqlx::query("INSERT INTO changes (collection_id, revision, person_id, added_face) VALUES ($1, $2, $3, $4)")
            .bind(self.collection.to_string())
            .bind(self.revision)
            .bind(person.to_string())
            .bind(added_face.map(|face| face.to_string()))
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }

    pub(super) async fn audit(&mut self, action: Action, subject: impl ToString) -> Result<()> {
        audit::record(&mut self.tx, self.key, action, Some(self.collection), subject.to_string())
            .await
    }
}
