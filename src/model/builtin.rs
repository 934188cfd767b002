//! The models inside the binary. `models/README.md` says how each was made.

use std::path::Path;

use super::Recognizer;
use crate::{Error, Result};

const MODELS: [(&str, &[u8]); 1] = [("dlbp", include_bytes!("../../models/dlbp.lmt"))];

/// A built-in model by its name, or else a model file by its path.
pub fn load(name_or_path: &str) -> Result<Recognizer> {
    let path = Path::new(name_or_path);
    match MODELS.iter().find(|(name, _)| name.eq_ignore_ascii_case(name_or_path)) {
        Some((_, file)) => Recognizer::from_bytes(file),
        None if path.exists() => Recognizer::read(path),
        None => Err(Error::Invalid(format!(
            "{name_or_path:?} is neither a model file nor a built-in model ({})",
            MODELS.map(|(name, _)| name).join(", ")
        ))),
    }
}
