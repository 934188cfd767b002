//! Following the changes that other replicas make to a shared database.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::{Result, Service, ServiceError};

/// Revisions are compared this often even if no notification comes.
const POLL: Duration = Duration::from_millis(300);
/// A replica that has not compared them for this long may hold someone who has been deleted.
const TRUSTED_FOR: Duration = Duration::from_secs(2);

/// When the snapshots were last known to hold every committed change.
pub(super) struct Confirmed(Mutex<Instant>);

impl Confirmed {
    pub fn now() -> Self {
        Self(Mutex::new(Instant::now()))
    }

    fn time(&self) -> std::sync::MutexGuard<'_, Instant> {
        self.0.lock().expect("no panic holds this lock")
    }
}

impl Service {
    pub(super) async fn follow(self: Arc<Self>) {
        let changed = Notify::new();
        let listen = async {
            loop {
                _ = self.store.listen(|| changed.notify_one()).await;
                sleep(POLL).await;
            }
        };
        let poll = async {
            let mut was_current = true;
            loop {
                let asked = Instant::now();
                let outcome = self.catch_up_all().await;
                match &outcome {
                    Ok(()) => *self.confirmed.time() = asked,
                    Err(error) if was_current => {
                        tracing::warn!(%error, "cannot follow the database")
                    }
                    Err(_) => {}
                }
                was_current = outcome.is_ok();
                _ = timeout(POLL, changed.notified()).await;
            }
        };
        self.stopping.run_until_cancelled(async { tokio::join!(listen, poll) }).await;
    }

    pub(super) fn require_current(&self) -> Result<()> {
        match self.store.is_shared() && self.confirmed.time().elapsed() > TRUSTED_FOR {
            true => Err(ServiceError::Busy(
                "this replica cannot confirm that it is current with the database; try again",
            )),
            false => Ok(()),
        }
    }
}
