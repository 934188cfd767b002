//! Everything that a snapshot needs to catch up, read at one moment.

use std::collections::{HashMap, HashSet};

use futures_util::stream::BoxStream;
use sqlx::Row;
use uuid::Uuid;

use super::batch::{Batch, Paged};
use super::collections::Version;
use super::columns::Columns;
use super::connect::page_by_index;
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

    /// To be called before everyone, and every template, is read.
    pub async fn expect_whole(&mut self) -> Result<()> {
        page_by_index(&mut self.tx).await
    }

    /// Everyone, or those changed since a revision.
    pub fn people(&mut self, since: Option<i64>) -> BoxStream<'_, Result<Batch<StoredPerson>>> {
        let wanted = wanted(since, "people.id", "person_id");
        let select = format!(
            "SELECT id AS person, (SELECT COUNT(*) FROM faces WHERE person_id = people.id) AS detail,
                secret, sealed_profile AS sealed
             FROM people JOIN secrets ON owner = id
             WHERE {wanted} AND id > $3 AND owner > $3 ORDER BY id"
        );
        self.batches(select, since, |id, faces, profile| {
            Some(StoredPerson { id, faces: faces.parse().ok()?, profile })
        })
    }

    /// The serving model's templates: all, or those added since a revision. They come person by
    /// person, as a gallery keeps them.
    pub fn templates(
        &mut self,
        since: Option<i64>,
    ) -> BoxStream<'_, Result<Batch<(Owner, Sealed)>>> {
        let wanted = wanted(since, "faces.id", "added_face");
        let select = format!(
            "SELECT people.id AS person, faces.id AS detail, secret, sealed_template AS sealed
             FROM people JOIN faces ON person_id = people.id JOIN secrets ON owner = faces.id
             JOIN templates ON face_id = faces.id
                AND model_id = (SELECT model_id FROM collections WHERE collections.id = $1)
             WHERE {wanted} AND people.id >= $3 AND person_id >= $3
                AND (person_id > $3 OR faces.id > $4)
             ORDER BY people.id, faces.id"
        );
        self.batches(select, since, |person, face, template| {
            Some((Owner { face: face.parse().ok()?, person }, template))
        })
    }

    fn batches<T: Send + 'static>(
        &mut self,
        select: String,
        since: Option<i64>,
        read: fn(Uuid, &str, Sealed) -> Option<T>,
    ) -> BoxStream<'_, Result<Batch<T>>> {
        let (collection, revision) = (self.head.version.collection, since.unwrap_or_default());
        Paged { select, collection, revision, read }.batches(&mut self.tx)
    }

    pub async fn finish(self) -> Result<Head> {
        self.tx.commit().await?;
        Ok(self.head)
    }
}

/// The condition for the whole collection, or for the rows whose `id` a later change has `logged`.
fn wanted(since: Option<i64>, id: &str, logged: &str) -> String {
    match since {
        None => "people.collection_id = $1".into(),
        Some(_) => {
            format!(
                "{id} IN (SELECT {logged} FROM changes WHERE collection_id = $1 AND revision > $2)"
            )
        }
    }
}
