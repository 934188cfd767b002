//! When two spellings are one name.

use std::collections::HashMap;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// Equal for names that differ only in case or Unicode form.
pub fn key(name: &str) -> String {
    name.nfd().default_case_fold().nfc().collect()
}

/// Gives every spelling of a name the one that came first, in NFC.
#[derive(Default)]
pub(super) struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn of(&mut self, name: &str) -> String {
        self.0.entry(key(name)).or_insert_with(|| name.nfc().collect()).clone()
    }
}
