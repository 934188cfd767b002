//! The record: collections, people, faces, templates, models, jobs and keys, in SQL.
//!
//! Reads are methods of [`Store`]. A change to a collection is a [`Write`].

pub mod audit;
pub mod backup;
mod batch;
pub mod collections;
mod columns;
mod connect;
mod error;
pub mod faces;
pub mod jobs;
pub mod keys;
pub mod models;
pub mod people;
pub mod reading;
pub mod templates;
mod vault;
mod write;

use sqlx::AnyPool;
use uuid::Uuid;

pub use batch::Batch;
pub use columns::created_at;
pub use error::{Result, StoreError};
pub use vault::Sealed;
pub use write::Write;

type Transaction = sqlx::Transaction<'static, sqlx::Any>;

/// There is no `Debug`, as the URL may hold a password.
pub struct Store {
    readers: AnyPool,
    /// Apart from the readers, as a writer also reads. For SQLite it is a queue for one connection.
    writers: AnyPool,
    location: connect::Location,
}

/// Which rows of a list, in the order of their ids.
#[derive(Debug, Clone, Copy)]
pub struct Page {
    pub after: Uuid,
    pub limit: usize,
}

impl Page {
    pub fn first(limit: usize) -> Self {
        Self { after: Uuid::nil(), limit }
    }

    /// Asking for one row more shows whether there is a next page.
    pub fn with_one_more(self) -> Self {
        Self { limit: self.limit + 1, ..self }
    }

    /// Cuts what [`Self::with_one_more`] gave down to this page, and says where the next one starts.
    pub fn cut<T>(self, mut rows: Vec<T>, id: impl Fn(&T) -> Uuid) -> (Vec<T>, Option<Uuid>) {
        let more = rows.len() > self.limit;
        rows.truncate(self.limit);
        let next = rows.last().filter(|_| more).map(id);
        (rows, next)
    }
}
