//! The name of a person or a collection.

use unicode_normalization::UnicodeNormalization;

use super::{Result, ServiceError};
pub(super) use crate::dataset::name::key as fold;

const MAX_CHARS: usize = 256;

/// Trimmed and in NFC. Two names are the same if their [`Name::folded`] forms are.
#[derive(Debug, Clone)]
pub struct Name(String);

impl Name {
    /// `what` is the option that the text came from, for the error.
    pub fn new(what: &str, text: &str) -> Result<Self> {
        // Normalising shrinks a text to a quarter at most, so this bounds the work and cuts no valid name.
        let name: String = text.trim().chars().take(4 * MAX_CHARS + 1).nfc().collect();
        let problem = if fold(&name).is_empty() {
            "is missing or blank; give a name".into()
        } else if name == "." || name == ".." {
            "cannot be \".\" or \"..\", which a URL's path cannot hold".into()
        } else if name.chars().any(char::is_control) {
            "cannot hold line breaks or other control characters".into()
        } else if name.contains(char::REPLACEMENT_CHARACTER) {
            "is not valid UTF-8; encode it as UTF-8 before percent-encoding it".into()
        } else if name.chars().count() > MAX_CHARS {
            format!("is longer than {MAX_CHARS} characters")
        } else {
            return Ok(Self(name));
        };
        Err(ServiceError::invalid(format!("{what} {problem}")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn folded(&self) -> String {
        fold(&self.0)
    }
}
