//! Everything that a snapshot needs to catch up, read at one moment.

use std::collections::{HashMap, HashSet};

use futures_util::stream::{BoxStream, StreamExt};
use sqlx::{Row, any::AnyRow};
use uuid::Uuid;

use super::collections::Version;
use super::columns::Columns;
use super::models::{self, ModelRecord};
use super::people::Profile;
use super::{Result, Sealed, Store, StoreError, Transaction};
use crate::gallery::Owner;
use crate::model::Score;

pub struct Reading {
    tx: Transaction,
    pub head: Head,
}

/// A collection's own row, with its serving model's.
#[derive(Debug, Clone)]
pub struct Head {
    pub version: Version,
    pub name: String,
    pub stranger_rate: f32,
    pub threshold: Score,
    /// How many faces it had when it was last trained, whether or not that changed its model.
    pub faces_at_training: usize,
    pub model: ModelRecord,
}

/// What a snapshot drops before it adds the people and templates that were read.
#[derive(Debug, Default)]
pub struct Outdated {
    pub people: HashSet<Uuid>,
    /// By the person whose they were.
    pub faces: HashMap<Uuid, HashSet<Uuid>>,
}

pub struct StoredPerson {
    pub id: Uuid,
    pub faces: usize,
    profile: Sealed,
}

impl StoredPerson {
    pub fn profile(&self) -> Result<Profile> {
        self.profile.json()
    }
}

/// A query over the whole collection, or with `$changed` added, over what changed since a revision.
macro_rules! all_or_changed {
    ($since:expr, $collection:expr, $select:literal, $changed:literal) => {
        match $since {
            None => sqlx::query(concat!($select, " WHERE collection_id = $1 ORDER BY id"))
                .bind($collection.to_string()),
            Some(revision) => sqlx::query(concat!(
                $select,
                " WHERE id IN (SELECT ",
                $changed,
                " FROM changes WHERE collection_id = $1 AND revision > $2)"
            ))
            .bind($collection.to_string())
            .bind(revision),
        }
    };
}

impl Store {
    /// None if the collection is gone.
    pub async fn read(&self, collection: Uuid) -> Result<Option<Reading>> {
        let mut tx = self.begin_read().await?;
        let select = sqlx::query(
            "SELECT id, revision, generation, sealed_name, stranger_rate, threshold, faces_at_training,
                    secret, collection_models.*
             FROM collections JOIN secrets ON owner = id
             JOIN collection_models ON collection_id = id AND collection_models.model_id = collections.model_id
             WHERE id = $1",
        );
        let Some(row) = select.bind(collection.to_string()).fetch_optional(&mut *tx).await? else {
            return Ok(None);
        };
        let head = Head {
            version: Version::of(&row)?,
            name: Sealed::of(&row, "sealed_name")?.json()?,
            stranger_rate: row.try_get::<f64, _>("stranger_rate")? as f32,
            threshold: Score(row.try_get::<f64, _>("threshold")? as f32),
            faces_at_training: row.count("faces_at_training")?,
            model: ModelRecord::of(&row)?,
        };
        head.model.calibration.check().map_err(|cause| StoreError::Damaged(cause.to_string()))?;
        Ok(Some(Reading { tx, head }))
    }
}

impl Reading {
    pub async fn model_file(&mut self) -> Result<Sealed> {
        let file = models::file(&mut self.tx, &self.head.model.id).await?;
        file.ok_or_else(|| StoreError::Damaged("a collection's model is missing".into()))
    }

    pub async fn outdated_since(&mut self, revision: i64) -> Result<Outdated> {
        let select = sqlx::query(
            "SELECT person_id, removed_face FROM changes WHERE collection_id = $1 AND revision > $2",
        );
        let select = select.bind(self.head.version.collection.to_string()).bind(revision);
        let mut outdated = Outdated::default();
        for row in select.fetch_all(&mut *self.tx).await? {
            let person = row.id("person_id")?;
            outdated.people.insert(person);
            if let Some(face) = row.optional_id("removed_face")? {
                outdated.faces.entry(person).or_default().insert(face);
            }
        }
        Ok(outdated)
    }

    /// Everyone, or those changed since a revision.
    pub fn people(&mut self, since: Option<i64>) -> BoxStream<'_, Result<StoredPerson>> {
        let select = all_or_changed!(
            since,
            self.head.version.collection,
            "SELECT id, sealed_profile, secret, (SELECT COUNT(*) FROM faces WHERE person_id = people.id) AS faces
             FROM people JOIN secrets ON owner = id",
            "person_id"
        );
        let person = |row: AnyRow| {
            Ok(StoredPerson {
                id: row.id("id")?,
                faces: row.count("faces")?,
                profile: Sealed::of(&row, "sealed_profile")?,
            })
        };
        select.fetch(&mut *self.tx).map(move |row| person(row?)).boxed()
    }

    /// The serving model's templates: all, or those added since a revision.
    pub fn templates(&mut self, since: Option<i64>) -> BoxStream<'_, Result<(Owner, Sealed)>> {
        let select = all_or_changed!(
            since,
            self.head.version.collection,
            "SELECT id, person_id, sealed_template, secret FROM faces JOIN secrets ON owner = id
             JOIN templates ON face_id = id AND model_id = (SELECT model_id FROM collections WHERE collections.id = $1)",
            "added_face"
        );
        let template = |row: AnyRow| {
            Ok((
                Owner { face: row.id("id")?, person: row.id("person_id")? },
                Sealed::of(&row, "sealed_template")?,
            ))
        };
        select.fetch(&mut *self.tx).map(move |row| template(row?)).boxed()
    }

    pub async fn finish(self) -> Result<Head> {
        self.tx.commit().await?;
        Ok(self.head)
    }
}
