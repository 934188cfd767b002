//! When two spellings are one name.

use std::collections::HashMap;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// Equal for names that differ only in case or Unicode form, or where typing or pasting changed the
/// spaces, the apostrophe or the letters' width. Stored collections are found by it, so it is fixed.
pub fn key(name: &str) -> String {
    let spaced = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    // Most names need none of the tables, and a large collection folds every one as it loads.
    if name.is_ascii() {
        return spaced(name).to_ascii_lowercase();
    }
    let plain = name.nfkc().filter_map(|letter| match letter {
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => None,
        _ => Some(letter),
    });
    spaced(&String::from_iter(plain)).nfd().default_case_fold().nfc().collect()
}

/// Gives every spelling of a name the one that came first, in NFC.
#[derive(Default)]
pub(super) struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn of(&mut self, name: &str) -> String {
        self.0.entry(key(name)).or_insert_with(|| name.nfc().collect()).clone()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;

    #[test]
    fn an_ascii_name_has_the_key_that_the_tables_give_it() {
        let mut rng = seeded::rng(3, 0);
        for len in (0..12).cycle().take(3_000) {
            let name = String::from_iter((0..len).map(|_| char::from(rng.random_range(0..128))));
            assert_eq!(key(&name), key(&format!("\u{feff}{name}")), "{name:?}");
        }
    }
}
