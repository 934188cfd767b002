//! `lineament backup` and `lineament restore`.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use tempfile::NamedTempFile;
use ureq::http::Method;

use super::client::Connection;
use super::{Query, print, shown};
use crate::Error;
use crate::cli::Outcome;

#[derive(Args)]
pub struct Backup {
    /// The file to write, readable by its owner only
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Args)]
pub struct Restore {
    /// A file that `lineament backup` wrote
    file: PathBuf,
    /// Replace whatever the service holds
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    connection: Connection,
}

impl Backup {
    pub fn run(self, json: bool) -> Outcome {
        let path = &self.file;
        if path == Path::new("-") {
            return Err("give a file to write the backup to".into());
        }
        if path.exists() && !self.overwrite {
            return Err(format!(
                "{} exists; choose another name, or pass --overwrite",
                shown(path)
            )
            .into());
        }
        // The file gets its name only when it is whole, so a failure spoils no earlier backup.
        let mut partial = NamedTempFile::new_in(path.parent().unwrap_or(Path::new("")))
            .map_err(Error::io(path))?;
        let response =
            self.connection.open()?.send(Method::GET, "/backup", &Query::new(), || Ok(()))?;
        let bytes = std::io::copy(&mut response.into_body().into_reader(), &mut partial)
            .map_err(Error::io(path))?;
        partial
            .as_file()
            .sync_all()
            .and_then(|()| Ok(partial.persist(path)?))
            .map_err(Error::io(path))?;
        print(json, &json!({"file": shown(path), "bytes": bytes}), || {
            format!("Saved {bytes} bytes to {}.", shown(path))
        })
    }
}

impl Restore {
    pub fn run(self, json: bool) -> Outcome {
        let (path, query) = (&self.file, vec![("overwrite", Some(self.overwrite.to_string()))]);
        self.connection.open()?.send(Method::POST, "/restore", &query, || {
            Ok(File::open(path).map_err(Error::io(path))?)
        })?;
        print(json, &json!({"restored": shown(path)}), || format!("Restored {}.", shown(path)))
    }
}
