//! Stored jobs. A runner holds a job under a lease, and only the lease's holder can finish it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::audit::Action;
use super::columns::{Columns, json, now_millis, word};
use super::{Result, Store, Write};
use crate::model::Recipe;

/// A lease that is not renewed for this long has lost its runner.
const LEASE_MILLIS: i64 = 15_000;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Activate {
    /// Only if the new model beats the serving one on photos left out of the fit.
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Task {
    /// Without a recipe, the default model is adapted to the collection.
    Train { recipe: Option<Recipe>, activate: Activate },
    /// Puts a stored model into service.
    Activate { model: String },
    /// Replaces the serving model if it holds an erased face.
    Forget,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct JobProgress {
    pub stage: String,
    pub done: u64,
    pub total: u64,
}

/// What a job came to. It names faces by id, and never people.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub model: Option<String>,
    pub activated: bool,
    pub report: Option<Value>,
    /// An error's code and message.
    pub error: Option<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub id: Uuid,
    pub collection: Uuid,
    /// The key that asked for it.
    pub key: Uuid,
    pub task: Task,
    pub state: State,
    /// How often a runner has begun it without handing it back.
    pub attempts: usize,
    pub progress: JobProgress,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Copy)]
pub struct Lease {
    job: Uuid,
    token: Uuid,
}

fn job(row: &AnyRow) -> Result<Job> {
    Ok(Job {
        id: row.id("id")?,
        collection: row.id("collection_id")?,
        key: row.id("key_id")?,
        task: row.json("task")?,
        state: row.word("state")?,
        attempts: row.count("attempts")?,
        progress: row.json("progress")?,
        outcome: row.json("outcome")?,
    })
}

/// An update that applies only while the job runs under the lease, whose two ids are `$1` and `$2`.
macro_rules! under_lease {
    ($lease:expr, $set:literal) => {
        sqlx::query(concat!(
            "UPDATE jobs SET ",
            $set,
            " WHERE id = $1 AND lease = $2 AND state = 'running'"
        ))
        .bind($lease.job.to_string())
        .bind($lease.token.to_string())
    };
}

async fn finish(
    connection: &mut sqlx::AnyConnection,
    lease: Lease,
    outcome: &Outcome,
) -> Result<bool> {
    let state = if outcome.error.is_some() { State::Failed } else { State::Succeeded };
    let update =
        under_lease!(lease, "state = $3, outcome = $4").bind(word(state)).bind(json(outcome));
    Ok(update.execute(connection).await?.rows_affected() == 1)
}

impl Store {
    pub async fn job(&self, id: Uuid) -> Result<Option<Job>> {
        let select = sqlx::query("SELECT * FROM jobs WHERE id = $1").bind(id.to_string());
        select.fetch_optional(&self.readers).await?.as_ref().map(job).transpose()
    }

    /// A collection's latest jobs, newest first.
    pub async fn jobs(&self, collection: Uuid, limit: usize) -> Result<Vec<Job>> {
        let select =
            sqlx::query("SELECT * FROM jobs WHERE collection_id = $1 ORDER BY id DESC LIMIT $2");
        select
            .bind(collection.to_string())
            .bind(limit as i64)
            .fetch_all(&self.readers)
            .await?
            .iter()
            .map(job)
            .collect()
    }

    /// How many jobs are in each state.
    pub async fn job_counts(&self) -> Result<Vec<(String, usize)>> {
        let rows = sqlx::query("SELECT state, COUNT(*) AS jobs FROM jobs GROUP BY state")
            .fetch_all(&self.readers)
            .await?;
        rows.iter().map(|row| Ok((row.text("state")?, row.count("jobs")?))).collect()
    }

    /// Takes the oldest job that is queued or has lost its runner, and whose collection has no other.
    pub async fn claim_job(&self) -> Result<Option<(Job, Lease)>> {
        let (token, now) = (Uuid::now_v7(), now_millis());
        let claim = sqlx::query(
            "UPDATE jobs SET state = 'running', attempts = attempts + 1, lease = $1, lease_until = $3
             WHERE lease_until < $2 AND state IN ('queued', 'running') AND id = (
                 SELECT MIN(id) FROM jobs WHERE state IN ('queued', 'running') AND collection_id NOT IN (
                     SELECT collection_id FROM jobs WHERE state = 'running' AND lease_until >= $2))
             RETURNING *",
        );
        let rows = claim
            .bind(token.to_string())
            .bind(now)
            .bind(now + LEASE_MILLIS)
            .fetch_all(&self.writers)
            .await?;
        let claimed = rows.first().map(job).transpose()?;
        Ok(claimed.map(|job| (job.clone(), Lease { job: job.id, token })))
    }

    /// For the only process on a database to call as it starts: no lease can still have a runner.
    pub async fn expire_leases(&self) -> Result<()> {
        sqlx::query("UPDATE jobs SET lease_until = 0 WHERE state = 'running'")
            .execute(&self.writers)
            .await?;
        Ok(())
    }

    /// False if the job was cancelled or taken over.
    pub async fn renew_lease(&self, lease: Lease, progress: &JobProgress) -> Result<bool> {
        let update = under_lease!(lease, "lease_until = $3, progress = $4")
            .bind(now_millis() + LEASE_MILLIS);
        Ok(update.bind(json(progress)).execute(&self.writers).await?.rows_affected() == 1)
    }

    /// Puts the job back in the queue, without counting this attempt against it.
    pub async fn hand_back_job(&self, lease: Lease) -> Result<()> {
        under_lease!(lease, "state = 'queued', attempts = attempts - 1, lease_until = 0")
            .execute(&self.writers)
            .await?;
        Ok(())
    }

    /// Ends a job that changes nothing else.
    pub async fn finish_job(&self, lease: Lease, outcome: &Outcome) -> Result<bool> {
        finish(&mut *self.writers.acquire().await?, lease, outcome).await
    }
}

impl Write {
    pub async fn queue_job(&mut self, task: &Task) -> Result<Uuid> {
        let id = Uuid::now_v7();
        sqlx::query(
            "INSERT INTO jobs (id, collection_id, key_id, task, state, attempts, lease, lease_until, progress, outcome)
             VALUES ($1, $2, $3, $4, 'queued', 0, '', 0, $5, $6)",
        )
        .bind(id.to_string())
        .bind(self.collection.to_string())
        .bind(self.key.to_string())
        .bind(json(task))
        .bind(json(&JobProgress::default()))
        .bind(json(&Outcome::default()))
        .execute(&mut *self.tx)
        .await?;
        self.audit(Action::JobQueued, id).await?;
        Ok(id)
    }

    /// False if the job has ended already.
    pub async fn cancel_job(&mut self, id: Uuid) -> Result<bool> {
        let cancel = sqlx::query(
            "UPDATE jobs SET state = 'cancelled' WHERE id = $1 AND state IN ('queued', 'running')",
        );
        let cancelled =
            cancel.bind(id.to_string()).execute(&mut *self.tx).await?.rows_affected() == 1;
        if cancelled {
            self.audit(Action::JobCancelled, id).await?;
        }
        Ok(cancelled)
    }

    /// Ends the job together with this write. False if it was cancelled or taken over.
    pub async fn finish_job(&mut self, lease: Lease, outcome: &Outcome) -> Result<bool> {
        finish(&mut self.tx, lease, outcome).await
    }
}
