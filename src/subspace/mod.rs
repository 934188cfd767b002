//! Projections that are learned from labelled vectors.

pub mod linalg;
