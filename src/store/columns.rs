//! Values as the four column types that every database shares.

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Row, any::AnyRow};
use uuid::Uuid;

use super::{Result, StoreError};

pub(super) trait Columns {
    fn text(&self, column: &str) -> Result<String>;
    fn count(&self, column: &str) -> Result<usize>;
    fn optional_id(&self, column: &str) -> Result<Option<Uuid>>;

    fn id(&self, column: &str) -> Result<Uuid> {
        self.optional_id(column)?.ok_or_else(|| damaged(column))
    }

    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        serde_json::from_str(&self.text(column)?).map_err(|_| damaged(column))
    }

    /// An enum that [`word`] wrote.
    fn word<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        serde_json::from_value(self.text(column)?.into()).map_err(|_| damaged(column))
    }
}

impl Columns for AnyRow {
    fn text(&self, column: &str) -> Result<String> {
        Ok(self.try_get(column)?)
    }

    fn count(&self, column: &str) -> Result<usize> {
        self.try_get::<i64, _>(column)?.try_into().map_err(|_| damaged(column))
    }

    fn optional_id(&self, column: &str) -> Result<Option<Uuid>> {
        let text: Option<&str> = self.try_get(column)?;
        text.map(|text| text.parse().map_err(|_| damaged(column))).transpose()
    }
}

pub(super) fn damaged(column: &str) -> StoreError {
    StoreError::Damaged(format!("column {column} cannot be read"))
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records are plain data")
}

/// An enum's variant as a bare word, which queries can compare with.
pub(super) fn word(variant: impl Serialize) -> String {
    json(&variant).trim_matches('"').to_owned()
}

pub(super) fn now_millis() -> i64 {
    Timestamp::now().as_millisecond()
}

/// When a version 7 id was made.
pub fn created_at(id: Uuid) -> Timestamp {
    Timestamp::from_millisecond((id.as_u128() >> 80) as i64).unwrap_or_default()
}
