//! Face recognition with learned local binary patterns and kernel Fisher analysis.
//!
//! Imports point only down the list in `ARCHITECTURE.md`. From `eval` down, the code is synchronous
//! and knows nothing of HTTP or SQL.

pub mod cli;
pub mod dataset;
pub mod descriptor;
mod digest;
pub mod error;
pub mod eval;
pub mod gallery;
pub mod geometry;
pub mod http;
pub mod model;
pub mod progress;
pub mod sections;
pub mod seeded;
pub mod service;
pub mod simd;
pub mod store;
pub mod subspace;
pub mod train;
pub mod vision;

pub use error::{Error, Result};
