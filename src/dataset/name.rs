//! When two spellings are one name.

use std::collections::HashMap;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// Equal for names that differ only in case or Unicode form, or where typing or pasting changed the
/// spaces, the apostrophe or the letters' width. Stored collections are found by it, so it is fixed.
pub fn key(name: &str) -> String {
    let plain = name.nfkc().filter_map(|letter| match letter {
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => None,
        _ => Some(letter),
    });
    let spaced = Vec::from_iter(String::from_iter(plain).split_whitespace()).join(" ");
    spaced.nfd().default_case_fold().nfc().collect()
}

/// Gives every spelling of a name the one that came first, in NFC.
#[derive(Default)]
pub(super) struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn of(&mut self, name: &str) -> String {
        self.0.entry(key(name)).or_insert_with(|| name.nfc().collect()).clone()
    }
}
