//! Protocols and reports.

pub mod photos;
