//! Labelled photos on disk.

pub mod landmarks;
pub mod manifest;
pub mod table;

pub use manifest::{Manifest, Photo, Role};
pub use table::{Row, Table};
