//! Copying one database into another: a backup is a copy into a new SQLite file, and a restore is
//! the copy back. Opening an older backup migrates it, as opening an older database does.

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::any::{Any, AnyArguments, AnyRow, AnyTypeInfoKind};
use sqlx::query::Query;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row, ValueRef};
use uuid::Uuid;

use super::audit::{self, Action};
use super::columns::word;
use super::connect::{Location, ROOMY_CACHE, commit_change, create_scratch, is_postgres};
use super::vault::ERASED;
use super::{Result, Store, StoreError, Transaction};

/// Each table before those that refer to it, with the rows that are worth copying. `changes` is
/// left out, as a restored collection is loaded whole.
const TABLES: [(&str, &str); 11] = [
    ("secrets", "WHERE secret <> $1"),
    ("models", ""),
    ("collections", ""),
    ("collection_models", ""),
    ("people", ""),
    ("faces", ""),
    ("pictures", ""),
    ("templates", ""),
    ("jobs", ""),
    ("api_keys", ""),
    ("audit", ""),
];

impl Store {
    /// Copies this database, as it is at one moment, into the empty `file`.
    pub async fn back_up(&self, file: &Path, key: Uuid) -> Result<()> {
        let mut backup = create_scratch(file).await?;
        let mut target = backup.begin().await?;
        self.copy_into(&mut target).await?;
        target.commit().await?;
        backup.close().await?;
        let mut tx = self.writers.begin().await?;
        audit::record(&mut tx, key, Action::BackupTaken, None, String::new()).await?;
        Ok(tx.commit().await?)
    }

    /// Has SQLite check a backup's structure.
    pub async fn check_whole(&self) -> Result<()> {
        let mut connection = self.readers.acquire().await?;
        connection.close_on_drop();
        connection.execute(ROOMY_CACHE).await?;
        let check = sqlx::query_scalar::<_, String>("PRAGMA integrity_check(1)");
        match check.fetch_one(&mut *connection).await? {
            verdict if verdict == "ok" => Ok(()),
            problem => Err(StoreError::Damaged(problem)),
        }
    }

    /// Replaces everything in this database by what `backup` holds, in one transaction. The audit
    /// trail only grows, and a revoked key stays revoked. False if it holds data and may not `overwrite`.
    pub async fn restore(&self, backup: &Store, overwrite: bool, key: Uuid) -> Result<bool> {
        let mut connection = self.writers.acquire().await?;
        connection.close_on_drop();
        let mut tx = connection.begin().await?;
        for &(table, _) in TABLES.iter().rev().filter(|&&(table, _)| table != "audit") {
            let deleted = sqlx::query(AssertSqlSafe(format!("DELETE FROM {table}")))
                .execute(&mut *tx)
                .await?;
            if !overwrite
                && matches!(table, "api_keys" | "collections")
                && deleted.rows_affected() > 0
            {
                return Ok(false);
            }
        }
        backup.copy_into(&mut tx).await?;
        let revoke = sqlx::query(
            "DELETE FROM api_keys WHERE id IN (SELECT subject FROM audit WHERE action = $1)",
        );
        revoke.bind(word(Action::KeyRevoked)).execute(&mut *tx).await?;
        let renew =
            sqlx::query("UPDATE collections SET generation = $1").bind(Uuid::now_v7().to_string());
        renew.execute(&mut *tx).await?;
        // Otherwise a job that was running then would change the restored answers unasked.
        let cancel =
            sqlx::query("UPDATE jobs SET state = 'cancelled' WHERE state IN ('queued', 'running')");
        cancel.execute(&mut *tx).await?;
        audit::record(&mut tx, key, Action::BackupRestored, None, String::new()).await?;
        commit_change(tx).await.map(|()| true)
    }

    /// `target` is in a transaction, and is closed afterwards. It keeps the rows that it has.
    async fn copy_into(&self, target: &mut AnyConnection) -> Result<()> {
        if is_postgres(target) {
            copy_rows(self.begin_read().await?, target).await?;
            // Until it has counted the new rows, PostgreSQL plans as if there were few.
            let tables = TABLES.map(|(table, _)| table).join(", ");
            target.execute(AssertSqlSafe(format!("ANALYZE {tables}"))).await?;
            return Ok(());
        }
        target.execute(ROOMY_CACHE).await?;
        match &self.location {
            Location::Sqlite(file) => copy_attached(file, target).await,
            Location::Postgres(_) => copy_rows(self.begin_read().await?, target).await,
        }
    }
}

/// From one SQLite file to another, no row has to pass through this program.
async fn copy_attached(source: &Path, target: &mut AnyConnection) -> Result<()> {
    let attach =
        sqlx::query("ATTACH DATABASE $1 AS source").bind(source.to_string_lossy().into_owned());
    attach.execute(&mut *target).await?;
    for (table, filter) in TABLES {
        let copy =
            format!("INSERT OR IGNORE INTO main.{table} SELECT * FROM source.{table} {filter}");
        filtered(copy, filter).execute(&mut *target).await?;
    }
    Ok(())
}

/// `statement` ends in `filter`, which is one of those in [`TABLES`].
fn filtered(statement: String, filter: &str) -> Query<'static, Any, AnyArguments> {
    let query = sqlx::query(AssertSqlSafe(statement));
    if filter.is_empty() { query } else { query.bind(ERASED) }
}

async fn copy_rows(mut source: Transaction, target: &mut AnyConnection) -> Result<()> {
    for (table, filter) in TABLES {
        let rows = filtered(format!("SELECT * FROM {table} {filter}"), filter).fetch(&mut *source);
        // A statement costs far more than a row, but a model is megabytes by itself.
        let mut batches = rows.try_chunks(if table == "models" { 1 } else { 200 });
        while let Some(batch) = batches.try_next().await.map_err(|failure| failure.1)? {
            insert(target, table, &batch).await?;
        }
    }
    Ok(())
}

/// By position, so that no text of a backup's, such as a column's name, becomes SQL.
async fn insert(target: &mut AnyConnection, table: &str, rows: &[AnyRow]) -> Result<()> {
    // SQLite finds each numbered place by going through all of them.
    let place = |number| if is_postgres(target) { format!("${number}") } else { "?".into() };
    let places = Vec::from_iter((1..=rows.len() * rows[0].len()).map(place));
    let values = Vec::from_iter(places.chunks(rows[0].len()).map(|row| row.join(","))).join("),(");
    let mut insert = sqlx::query(AssertSqlSafe(format!(
        "INSERT INTO {table} VALUES ({values}) ON CONFLICT DO NOTHING"
    )));
    for row in rows {
        for index in 0..row.len() {
            insert = match row.try_get_raw(index)?.type_info().kind() {
                AnyTypeInfoKind::Blob => insert.bind(row.try_get::<&[u8], _>(index)?),
                AnyTypeInfoKind::Double => insert.bind(row.try_get::<f64, _>(index)?),
                AnyTypeInfoKind::BigInt | AnyTypeInfoKind::Integer => {
                    insert.bind(row.try_get::<i64, _>(index)?)
                }
                _ => insert.bind(row.try_get::<Option<&str>, _>(index)?),
            };
        }
    }
    insert.execute(target).await?;
    Ok(())
}
