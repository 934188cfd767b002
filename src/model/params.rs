//! A user's changes to a method's settings.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

/// Each part of a recipe takes the names that it knows; a name that none takes is an error.
#[derive(Debug, Clone, Default)]
pub struct Params {
    given: BTreeMap<String, Value>,
    known: Vec<&'static str>,
}

impl Params {
    pub fn insert(&mut self, name: &str, value: Value) {
        self.given.insert(name.trim().to_lowercase().replace('-', "_"), value);
    }

    /// Sets `name` unless the user has.
    pub fn suggest(&mut self, name: &str, value: Value) {
        self.given.entry(name.to_owned()).or_insert(value);
    }

    /// Adds `name=value` pairs that commas separate.
    pub fn insert_text(&mut self, pairs: &str) -> Result<()> {
        for pair in pairs.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (name, value) = pair.split_once('=').ok_or_else(|| {
                Error::Invalid(format!("write the parameter {pair:?} as name=value"))
            })?;
            let value = value.trim().to_lowercase();
            self.insert(name, serde_json::from_str(&value).unwrap_or(Value::String(value)));
        }
        Ok(())
    }

    /// The user's value for `name`, or else `default`.
    pub fn take<T: DeserializeOwned>(&mut self, name: &'static str, default: T) -> Result<T> {
        self.known.push(name);
        let parse = |value| {
            serde_json::from_value(value)
                .map_err(|cause| Error::Invalid(format!("parameter {name}: {cause}")))
        };
        self.given.get(name).cloned().map_or(Ok(default), parse)
    }

    /// Refuses any name that was not taken.
    pub fn finish(mut self, method: &str) -> Result<()> {
        let untaken = self.given.keys().find(|name| !self.known.contains(&name.as_str()));
        let Some(unknown) = untaken else { return Ok(()) };
        self.known.sort_unstable();
        self.known.dedup();
        Err(Error::Invalid(format!(
            "{method} has no parameter {unknown:?}; it has {}",
            self.known.join(", ")
        )))
    }
}
