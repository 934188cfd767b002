//! Settings, from flags, then `LINEAMENT_*` variables, then a file, then `config/default.toml`.

use std::path::{Path, PathBuf};

use config::{Config, ConfigError, File, FileFormat, ValueKind};
use serde::Deserialize;

use crate::error::require_within;
use crate::{Error, Result};

const DEFAULTS: &str = include_str!("../../config/default.toml");

/// Each field is described in `config/default.toml`. There is no `Debug`, as one of them is a key.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub listen: String,
    pub data: PathBuf,
    pub database_url: String,
    pub api_key: String,
    pub default_model: String,
    pub detector_model: PathBuf,
    pub landmark_model: PathBuf,
    pub store_pictures: bool,
    pub threads: usize,
    pub max_upload_mb: usize,
    pub request_memory_mb: usize,
    pub stall_seconds: u64,
    pub cors_origins: Vec<String>,
    pub log_level: LogLevel,
    pub log_format: LogFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

impl Default for Settings {
    fn default() -> Self {
        Self::load(None, |_| None).expect("the defaults are valid")
    }
}

impl Settings {
    /// `variable` looks up an environment variable. Only those of known settings are read, since
    /// orchestrators set others with the same prefix.
    pub fn load(file: Option<&Path>, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let bytes = file
            .map(|file| std::fs::read(file).map_err(Error::io(file)))
            .transpose()?
            .unwrap_or_default();
        let settings =
            Self::layer(&encoding_rs::UTF_8.decode(&bytes).0, variable).map_err(|cause| {
                let sources = file.map_or(String::new(), |file| format!("{} or ", file.display()));
                Error::Invalid(format!(
                    "a setting in {sources}the LINEAMENT_ variables is wrong: {}",
                    explain(cause)
                ))
            })?;
        match settings.database_url.split_once("://") {
            None if settings.database_url.is_empty() => {}
            Some(("postgres" | "postgresql", _)) if settings.api_key.trim().is_empty() => {
                return Err(Error::Invalid(
                    "with database_url, set api_key too, so that all replicas share it".into(),
                ));
            }
            Some(("postgres" | "postgresql", _)) => {}
            _ => {
                return Err(Error::Invalid(
                    "database_url must start with postgres://; leave it empty for SQLite".into(),
                ));
            }
        }
        if settings.data.starts_with("~") {
            return Err(Error::Invalid(
                "data starts with ~, which only a shell expands; write the path out".into(),
            ));
        }
        require_within("threads", settings.threads, 0..=1024)?;
        require_within("max_upload_mb", settings.max_upload_mb, 1..=2_000)?;
        require_within("request_memory_mb", settings.request_memory_mb, 2..=1_000_000)?;
        require_within("stall_seconds", settings.stall_seconds, 1..=86_400)?;
        Ok(settings)
    }

    /// Whether `variable` starts with `LINEAMENT_` and is no setting's.
    pub fn is_unknown_variable(variable: &str) -> bool {
        let is_setting = |name: &str| DEFAULTS.contains(&format!("\n{} = ", name.to_lowercase()));
        variable
            .strip_prefix("LINEAMENT_")
            .is_some_and(|name| !is_setting(name) && !["URL", "CONFIG"].contains(&name))
    }

    fn layer(file: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, ConfigError> {
        let defaults = Config::builder().add_source(File::from_str(DEFAULTS, FileFormat::Toml));
        let mut layers = defaults.clone().add_source(File::from_str(file, FileFormat::Toml));
        for (name, default) in defaults.build()?.cache.into_table()? {
            let value = variable(&format!("LINEAMENT_{}", name.to_uppercase()));
            let Some(value) = value.as_deref().map(str::trim).filter(|value| !value.is_empty())
            else {
                continue;
            };
            layers = match default.kind {
                ValueKind::Array(_) => layers.set_override(
                    name,
                    Vec::from_iter(
                        value.split(',').map(|item| item.trim_matches([' ', '[', ']', '"', '\''])),
                    ),
                ),
                _ if name.starts_with("log_") => layers.set_override(name, value.to_lowercase()),
                _ => layers.set_override(name, value),
            }?;
        }
        let layered = layers.build()?;
        // A number would be written out again differently, and so be another key.
        if !matches!(layered.get::<config::Value>("api_key")?.kind, ValueKind::String(_)) {
            return Err(ConfigError::Message("put api_key in quotes".into()));
        }
        layered.try_deserialize()
    }
}

/// A syntax error quotes the line, which may hold the key, so only its place and cause are kept.
fn explain(error: ConfigError) -> String {
    let message = error.to_string();
    let is_quotation = |line: &str| {
        line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|')
    };
    Vec::from_iter(message.lines().filter(|line| !line.is_empty() && !is_quotation(line)))
        .join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(file: &str, variables: &[(&str, &str)]) -> Result<Settings> {
        let scratch = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&scratch, file).unwrap();
        let variable =
            |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Settings::load(Some(scratch.path()), variable)
    }

    #[test]
    fn variables_beat_the_file_which_beats_the_defaults() {
        let variables = [
            ("LINEAMENT_THREADS", "3"),
            ("LINEAMENT_API_KEY", "007"),
            ("LINEAMENT_CORS_ORIGINS", "a, b"),
        ];
        let settings = load("\u{feff}threads = 2\r\nmax_upload_mb = 7\r\n", &variables).unwrap();
        assert_eq!((settings.threads, settings.max_upload_mb, settings.stall_seconds), (3, 7, 20));
        assert_eq!(
            (settings.api_key.as_str(), settings.cors_origins.join("+")),
            ("007", "a+b".into())
        );
    }

    #[test]
    fn a_mistake_is_named_and_a_key_is_not_quoted() {
        let message = |file| load(file, &[]).err().unwrap().to_string();
        assert!(
            message("api_key = 0x1F").contains("quotes")
                && message("data = '~/faces'").contains('~')
        );
        assert!(
            Settings::is_unknown_variable("LINEAMENT_STORE_PICTURE")
                && !Settings::is_unknown_variable("LINEAMENT_STORE_PICTURES")
        );
        assert!(message("treads = 2").contains("treads"));
        assert!(message("threads = 'many'").contains("threads"));
        let unquoted_key = message("threads = 1\napi_key = hunter2");
        assert!(
            unquoted_key.contains("line 2") && !unquoted_key.contains("hunter2"),
            "{unquoted_key}"
        );
    }
}
