//! Takes erased secrets out of the database's log: at once, or as soon as no long read is in the way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use tokio::sync::Notify;

use super::Service;

#[derive(Default)]
pub(super) struct Scrubbing {
    /// While this is set, writers leave it to the one task that retries, as each attempt holds them up.
    is_blocked: AtomicBool,
    owed: Notify,
}

impl Service {
    pub(super) async fn scrub(&self) {
        if self.scrubbing.is_blocked.load(SeqCst) || !matches!(self.store.scrub().await, Ok(true)) {
            self.scrubbing.is_blocked.store(true, SeqCst);
            self.scrubbing.owed.notify_one();
        }
    }

    pub(super) async fn retry_scrubs(self: Arc<Self>) {
        let retry = async {
            loop {
                self.scrubbing.owed.notified().await;
                while !matches!(self.store.scrub().await, Ok(true)) {
                    tokio::time::sleep(Duration::from_secs(2)).await;
                }
                self.scrubbing.is_blocked.store(false, SeqCst);
            }
        };
        self.stopping.run_until_cancelled(retry).await;
    }
}
