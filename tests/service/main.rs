//! The service and its command line, tested as users meet them: the real binary, over real HTTP,
//! on a real database. That is SQLite, or PostgreSQL if `TEST_POSTGRES_URL` is set.

mod backup;
mod cli;
mod collections;
mod compreface;
mod description;
mod erasure;
mod faults;
mod keys;
mod limits;
mod many;
mod models;
mod page;
mod people;
mod pictures;
mod recognition;
#[path = "../support/mod.rs"]
mod support;
mod training;

/// A DLBP schedule that takes a moment, and one that outlasts any test.
const QUICK: &str = "dlbp:restarts=1,iterations=2";
const ENDLESS: &str = "dlbp:restarts=50,iterations=1000,tweaks=300";
