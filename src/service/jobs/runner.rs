//! Takes jobs from the store one at a time, and keeps each one's lease while it runs.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::Error;
use crate::progress::Progress;
use crate::service::compute::Pool;
use crate::service::registry::Collection;
use crate::service::{Caller, Result, Service, ServiceError, allocator};
use crate::store::jobs::{Job, JobProgress, Lease, Outcome, State, Task};
use crate::store::{StoreError, created_at};

/// A job that the service died under this often may be what kills it.
const MAX_ATTEMPTS: usize = 2;
const HEARTBEAT: Duration = Duration::from_millis(400);
const IDLE_POLL: Duration = Duration::from_secs(5);
/// How long a replacement of a model that failed or was cancelled waits to be tried again.
const FORGET_RETRY: SignedDuration = SignedDuration::from_secs(60);

/// A job that is being run.
pub(super) struct Run {
    pub collection: Arc<Collection>,
    pub caller: Caller,
    pub lease: Lease,
    pub progress: Arc<Progress>,
    is_erasure: bool,
}

impl Service {
    pub(in crate::service) async fn run_jobs(self: Arc<Self>) {
        while !self.stopping.is_cancelled() {
            match self.run_next_job().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!(%error, "jobs cannot be run"),
            }
            let woken = tokio::time::timeout(IDLE_POLL, self.work_queued.notified());
            self.stopping.run_until_cancelled(woken).await;
        }
    }

    /// False if there was none.
    async fn run_next_job(self: &Arc<Self>) -> Result<bool> {
        self.queue_forgetting().await?;
        let Some((job, lease)) = self.store.claim_job().await? else { return Ok(false) };
        // Another replica may have queued it, after changes that have not reached this one yet.
        self.catch_up_all().await?;
        let Some(collection) = self.collections.by_id(job.collection) else { return Ok(true) };
        let before = collection.snapshot.load_full();
        tracing::info!(job = %job.id, attempt = job.attempts, "job started");
        let (id, progress) = (job.id, Arc::<Progress>::default());
        let run = Run {
            collection: collection.clone(),
            caller: Caller { key: job.key, ..Caller::ADMIN },
            lease,
            progress: progress.clone(),
            is_erasure: job.task == Task::Forget,
        };
        let mut work = std::pin::pin!(
            self.detached(|service| async move { service.perform(job, &run).await })
        );
        let result = loop {
            match tokio::time::timeout(HEARTBEAT, &mut work).await {
                Ok(result) => break result,
                Err(_) => self.heartbeat(lease, &progress).await,
            }
        };
        allocator::release(before).await;
        match result {
            Ok(()) => tracing::info!(job = %id, "job succeeded"),
            Err(ServiceError::Library(Error::Cancelled)) => {
                tracing::info!(job = %id, "job stopped");
                self.store.hand_back_job(lease).await?;
            }
            // The lease will run out, and the job be taken up again.
            Err(error @ ServiceError::Store(StoreError::Unavailable(_))) => return Err(error),
            Err(error) => {
                tracing::warn!(job = %id, %error, "job failed");
                let error = Some((error.status_and_code().1.to_owned(), error.to_string()));
                self.store.finish_job(lease, &Outcome { error, ..Outcome::default() }).await?;
            }
        }
        // A job that is handed back will want the templates that it has staged.
        if !self.stopping.is_cancelled() {
            self.store.drop_idle_templates(collection.id).await?;
        }
        Ok(true)
    }

    /// Where a job does its CPU work.
    pub(super) fn pool(&self, run: &Run) -> &Pool {
        if run.is_erasure { &self.erasing } else { &self.background }
    }

    async fn heartbeat(&self, lease: Lease, progress: &Progress) {
        let stage = progress.stage();
        let shown = JobProgress { stage: stage.name, done: stage.done, total: stage.total };
        if self.stopping.is_cancelled()
            || matches!(self.store.renew_lease(lease, &shown).await, Ok(false))
        {
            progress.cancel();
        }
    }

    async fn perform(self: &Arc<Self>, job: Job, run: &Run) -> Result<()> {
        if job.attempts > MAX_ATTEMPTS {
            return Err(ServiceError::Internal(format!(
                "the service died {MAX_ATTEMPTS} times during this job, so it is not tried again; check that it \
                 has enough memory"
            )));
        }
        self.require_pictures(run.collection.id).await?;
        match job.task {
            Task::Train { recipe, activate } => self.run_training(run, recipe, activate).await,
            Task::Activate { model } => self.run_activation(run, model).await,
            Task::Forget => self.run_forgetting(run).await,
        }
    }

    /// Queues a replacement for every serving model that holds an erased face. The need is read from
    /// the record, so it outlasts a crash, a restore or a cancelled job.
    async fn queue_forgetting(self: &Arc<Self>) -> Result<()> {
        for collection in self.collections.all() {
            if !collection.snapshot.load().head.model.holds_erased {
                continue;
            }
            let jobs = self.store.jobs(collection.id, super::LISTED).await?;
            let is_due = jobs.iter().find(|job| job.task == Task::Forget).is_none_or(|last| {
                match last.state {
                    State::Queued | State::Running => false,
                    State::Succeeded => true,
                    State::Failed | State::Cancelled => {
                        Timestamp::now().duration_since(created_at(last.id)) > FORGET_RETRY
                    }
                }
            });
            if is_due {
                self.queue_in(&collection, &Caller::ADMIN, &Task::Forget).await?;
            }
        }
        Ok(())
    }
}
