//! Reading many sealed values in few rows.
//!
//! Handing a row over costs several times what finding it does. So the database strings a page of
//! rows together: their heads into one text, and their secrets and sealed values into one blob.

use futures_util::stream::{BoxStream, StreamExt, try_unfold};
use sqlx::{AssertSqlSafe, Row};
use uuid::Uuid;

use super::columns::{Columns, damaged};
use super::connect::bytes_type;
use super::vault::Secret;
use super::{Result, Sealed, Transaction};

/// A batch has about this many bytes, so that loading needs little more memory than its result.
const BATCH_BYTES: usize = 1 << 20;
/// Its rows are a power of two from the first of these to the second, so that they fill whole blocks
/// of a gallery.
const BATCH_ROWS: (usize, usize) = (128, 2_048);

/// Rows as they were read. Taking them apart is CPU work, so the caller picks the thread.
pub struct Batch<T> {
    heads: String,
    bodies: Vec<u8>,
    read: Read<T>,
}

/// Makes an entry of a row's person, its detail and its sealed value.
type Read<T> = fn(Uuid, &str, Sealed) -> Option<T>;

/// A query that is read in batches.
pub(super) struct Paged<T> {
    /// Gives the columns `person`, `detail`, `secret` and `sealed`, for the rows that come after the
    /// person `$3` and the detail `$4`, in that order. `$1` is the collection, and `$2` the revision.
    pub select: String,
    pub collection: Uuid,
    pub revision: i64,
    pub read: Read<T>,
}

/// Where the next batch starts, and how many rows it may have.
struct Cursor {
    person: String,
    detail: String,
    limit: usize,
}

impl<T: Send + 'static> Paged<T> {
    pub fn batches(self, tx: &mut Transaction) -> BoxStream<'_, Result<Batch<T>>> {
        let first = Cursor { person: String::new(), detail: String::new(), limit: BATCH_ROWS.0 };
        let batches = try_unfold((self, tx, Some(first)), async |(paged, tx, cursor)| {
            let Some(cursor) = cursor else { return Ok(None) };
            let fetched = paged.fetch(tx, cursor).await?;
            Ok(fetched.map(|(batch, next)| (batch, (paged, tx, next))))
        });
        batches.boxed()
    }

    /// None if no row is left. The cursor is none if this batch is surely the last.
    async fn fetch(
        &self,
        tx: &mut Transaction,
        cursor: Cursor,
    ) -> Result<Option<(Batch<T>, Option<Cursor>)>> {
        let (select, bytes) = (&self.select, bytes_type(tx));
        let statement = format!(
            "SELECT COUNT(*) AS entries, MAX(person || ' ' || detail) AS last,
                string_agg(person || ' ' || detail || ' ' || length(sealed), ' ') AS heads,
                CAST(string_agg(secret || sealed, '') AS {bytes}) AS bodies
             FROM ({select} LIMIT $5) AS page"
        );
        let query = sqlx::query(AssertSqlSafe(statement))
            .bind(self.collection.to_string())
            .bind(self.revision)
            .bind(cursor.person)
            .bind(cursor.detail)
            .bind(cursor.limit as i64);
        let row = query.fetch_one(&mut **tx).await?;
        let entries @ 1.. = row.count("entries")? else { return Ok(None) };
        let batch =
            Batch { heads: row.text("heads")?, bodies: row.try_get("bodies")?, read: self.read };
        let last = row.text("last")?;
        let (person, detail) = last.split_once(' ').ok_or_else(|| damaged("id"))?;
        let fitting = BATCH_BYTES * entries / batch.bodies.len().max(1);
        let limit = fitting.next_power_of_two().clamp(BATCH_ROWS.0, BATCH_ROWS.1);
        let next = Cursor { person: person.into(), detail: detail.into(), limit };
        Ok(Some((batch, (entries == cursor.limit).then_some(next))))
    }
}

impl<T> Batch<T> {
    pub fn entries(&self) -> impl Iterator<Item = Result<T>> {
        let (mut words, mut bodies) = (self.heads.split(' '), &self.bodies[..]);
        std::iter::from_fn(move || {
            let person = words.next()?;
            let mut entry = || {
                let (detail, len) = (words.next()?, words.next()?.parse().ok()?);
                let secret = Secret(bodies.split_off(..size_of::<Secret>())?.try_into().ok()?);
                let bytes = bodies.split_off(..len)?.to_vec();
                (self.read)(person.parse().ok()?, detail, Sealed { secret, bytes })
            };
            Some(entry().ok_or_else(|| damaged("id")))
        })
    }
}
