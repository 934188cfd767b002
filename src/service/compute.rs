//! The thread pools in which all CPU work runs, away from the async threads.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use super::error::PANICKED;
use super::{Result, ServiceError};

pub struct Pool(ThreadPool);

impl Pool {
    /// For requests. Its queue is bounded by [`super::memory`].
    pub fn foreground(threads: usize) -> Result<Self> {
        Self::build(ThreadPoolBuilder::new().thread_name(|i| format!("recognise-{i}")), threads)
    }

    /// For jobs that an erasure waits for. They compete with requests for half of the cores, as
    /// they must end however busy those are.
    pub fn erasing(requests: &Self) -> Result<Self> {
        let builder = ThreadPoolBuilder::new().thread_name(|i| format!("forget-{i}"));
        Self::build(builder, requests.0.current_num_threads().div_ceil(2))
    }

    /// For other jobs, which get only the time that requests leave.
    pub fn background(threads: usize) -> Result<Self> {
        let builder = ThreadPoolBuilder::new().thread_name(|i| format!("train-{i}"));
        #[cfg(target_os = "linux")]
        let builder = builder.start_handler(|_| run_only_when_idle());
        Self::build(builder, threads)
    }

    fn build(builder: ThreadPoolBuilder, threads: usize) -> Result<Self> {
        let pool = builder.num_threads(threads).build();
        pool.map(Self)
            .map_err(|cause| ServiceError::Internal(format!("cannot start threads: {cause}")))
    }

    /// Runs `work`, unless the caller has gone by the time its turn comes. A panic fails only this call.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.0.spawn_fifo(move || {
            if !reply.is_closed() {
                _ = catch_unwind(AssertUnwindSafe(work)).map(|result| reply.send(result));
            }
        });
        answer.await.unwrap_or_else(|_| Err(ServiceError::Internal(PANICKED.into())))
    }
}

/// Any other thread then takes this one's core at once, where the lowest ordinary priority would
/// finish its time slice. If this is refused, training merely competes.
#[cfg(target_os = "linux")]
fn run_only_when_idle() {
    use thread_priority::{NormalThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};

    let idle = ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Idle);
    let thread = thread_priority::thread_native_id();
    _ = thread_priority::set_thread_priority_and_policy(thread, ThreadPriority::Min, idle);
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_panic_fails_only_its_own_call() {
        let pool = Pool::foreground(1).unwrap();
        let failed = pool.run::<()>(|| panic!("on purpose")).await;
        assert_eq!(failed.unwrap_err().status_and_code(), (500, "internal"));
        assert_eq!(pool.run(|| Ok(7)).await.unwrap(), 7);
    }

    #[tokio::test]
    async fn work_whose_caller_has_gone_is_dropped() {
        let pool = Pool::foreground(1).unwrap();
        let ((release, held), (ran, runs)) = (mpsc::channel::<()>(), mpsc::channel());
        let mut blocker = Box::pin(pool.run(move || Ok(held.recv().is_err())));
        assert!((&mut blocker).now_or_never().is_none());
        assert!(pool.run(move || Ok(ran.send(()))).now_or_never().is_none());
        drop(release);
        assert!(blocker.await.unwrap());
        assert!(runs.recv().is_err());
    }
}
