//! The accuracy that Lineament promises, checked on research data that the project cannot ship.
//!
//! `FACE_DATA=DIR cargo test --test real_data -- --nocapture` runs it; `cargo test` does not.

mod cameras;
mod default_model;
mod descriptors;
mod detection;
mod pictures;
mod service;
mod subspace;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

/// A file of the research data.
fn data(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("FACE_DATA").expect("FACE_DATA names the folder of research data");
    Path::new(&folder).join(name)
}
