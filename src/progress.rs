//! Progress and cancellation, shared between long work and whoever watches it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// Work that nobody watches takes a default one. Any thread may count steps or cancel.
#[derive(Debug, Default)]
pub struct Progress {
    /// The current stage's name, and its number of steps.
    stage: Mutex<(String, u64)>,
    heading: Mutex<String>,
    done: AtomicU64,
    cancelled: AtomicBool,
}

/// How far the current stage has come.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stage {
    pub name: String,
    pub done: u64,
    pub total: u64,
}

impl Progress {
    /// Puts `heading` before the names of the stages to come, for work that repeats its stages.
    pub fn set_heading(&self, heading: String) {
        *self.heading.lock().expect("no panic holds this lock") = heading;
    }

    /// Starts a stage of `steps` steps.
    pub fn begin(&self, name: &str, steps: usize) {
        let mut stage = self.stage.lock().expect("no panic holds this lock");
        *stage = (
            format!("{}{name}", self.heading.lock().expect("no panic holds this lock")),
            steps as u64,
        );
        self.done.store(0, Relaxed);
    }

    /// Counts one step, or fails with [`Error::Cancelled`] so that `?` ends the work.
    pub fn step(&self) -> Result<()> {
        self.done.fetch_add(1, Relaxed);
        self.check()
    }

    /// Fails with [`Error::Cancelled`] once [`Self::cancel`] was called.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Makes the work fail at its next step. It cannot be taken back.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn stage(&self) -> Stage {
        let (name, total) = self.stage.lock().expect("no panic holds this lock").clone();
        Stage { name, done: self.done.load(Relaxed).min(total), total }
    }
}
