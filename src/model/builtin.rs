//! The models inside the binary. `models/README.md` says how each was made.

use std::path::Path;
use std::sync::OnceLock;

use super::Recognizer;
use crate::{Error, Result};

pub const NAMES: [&str; 2] = ["default", "dlbp"];
static FILES: [&[u8]; NAMES.len()] =
    [include_bytes!("../../models/default.lmt"), include_bytes!("../../models/dlbp.lmt")];

/// A built-in model. Each is read once, and then shared.
pub fn named(name: &str) -> Result<Recognizer> {
    static LOADED: [OnceLock<Recognizer>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
    let Some(index) = NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)) else {
        let names = NAMES.join(" or ");
        return Err(Error::Invalid(format!("there is no built-in model {name:?}; use {names}")));
    };
    let load = || Recognizer::from_bytes(FILES[index]).expect("a test loads each");
    Ok(LOADED[index].get_or_init(load).clone())
}

/// A built-in model by its name, or else a model file by its path.
pub fn load(name_or_path: &str) -> Result<Recognizer> {
    let path = Path::new(name_or_path);
    named(name_or_path).or_else(|_| match path.exists() {
        true => Recognizer::read(path),
        false => Err(Error::Invalid(format!(
            "{name_or_path:?} is neither a model file nor a built-in model ({})",
            NAMES.join(", ")
        ))),
    })
}
