//! Labelled photos on disk.

pub mod folder;
pub mod landmarks;
pub mod manifest;
pub mod name;
pub mod people;
pub mod table;

pub use manifest::{Manifest, Photo, Role};
pub use table::{Row, Table};
