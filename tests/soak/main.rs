//! Crashes, erasure, overload and damaged files, at full size. Everything is seeded.
//!
//! `cargo test --test soak -- --nocapture` runs it; `cargo test` does not.

mod crashes;
mod erasure;
mod memory;
mod mutations;
#[path = "../support/mod.rs"]
mod support;

use rayon::prelude::*;

/// `work` for each number below `count`, from so many clients at once.
fn from_clients<T: Send>(
    clients: usize,
    count: usize,
    work: impl Fn(usize) -> T + Send + Sync,
) -> Vec<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(clients).build().unwrap();
    pool.install(|| (0..count).into_par_iter().with_max_len(1).map(work).collect())
}
