//! The commands that call a running service.

mod backup;
mod client;
mod draw;
mod enroll;
mod identify;
mod import;
mod import_compreface;
mod keys;
mod train;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::Value;

use super::Outcome;
use crate::dataset::folder::files_under;
use crate::vision::Locate;
use client::Connection;

#[derive(Subcommand)]
pub enum Command {
    /// Add photos of one person
    Enroll(enroll::Command),
    /// Name the faces in photos, or in every photo under a folder
    Identify(identify::Command),
    /// Enrol a folder that holds a folder for each person, or a manifest
    Import(import::Command),
    /// Copy the subjects and pictures of a running CompreFace
    ImportCompreface(import_compreface::Command),
    /// Train on the enrolled faces, and wait for the result
    Train(train::Command),
    /// Save everything to one file, while the service goes on serving
    Backup(backup::Backup),
    /// Load a backup into the service
    Restore(backup::Restore),
    /// Make, list and revoke keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// Succeed if the service is ready
    Health(Connection),
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        match self {
            Self::Enroll(command) => command.run(json),
            Self::Identify(command) => command.run(json),
            Self::Import(command) => command.run(json),
            Self::ImportCompreface(command) => command.run(json),
            Self::Train(command) => command.run(json),
            Self::Backup(command) => command.run(json),
            Self::Restore(command) => command.run(json),
            Self::Keys(command) => command.run(json),
            Self::Health(connection) => {
                let answer = connection.open()?.impatient().get("/ready")?;
                print(json, &answer, || "ready".into())
            }
        }
    }
}

/// The flags of every command that sends photos.
#[derive(Args)]
struct PhotoFlags {
    /// The collection [default: the key's own, or else default]
    #[arg(long)]
    collection: Option<String>,
    /// Which face: auto, largest, center, or whole for aligned crops
    #[arg(long)]
    face: Option<String>,
    /// Where the face is, so that none is searched for
    #[arg(long, value_name = "X1,Y1,X2,Y2", allow_hyphen_values = true)]
    eyes: Option<String>,
    /// The width of the smallest face to look for
    #[arg(long, value_name = "PX")]
    min_face: Option<u32>,
}

type Query = Vec<(&'static str, Option<String>)>;

impl PhotoFlags {
    /// A mistake is refused here once, not by the service for every photo.
    fn query(&self) -> Outcome<Query> {
        Locate::parse(self.face.as_deref(), self.eyes.as_deref(), self.min_face)?;
        Ok(vec![
            ("collection", self.collection.clone()),
            ("face", self.face.clone()),
            ("eyes", self.eyes.clone()),
            ("min_face", self.min_face.map(|pixels| pixels.to_string())),
        ])
    }
}

/// The paths, with each folder replaced by the files under it.
fn files_of(paths: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    let files =
        |path: &PathBuf| if path.is_dir() { files_under(path) } else { Ok(vec![path.clone()]) };
    Ok(paths.iter().map(files).collect::<Result<Vec<_>, _>>()?.concat())
}

/// Prints `answer` for programs, or `text` for people.
fn print(json: bool, answer: &Value, text: impl FnOnce() -> String) -> Outcome {
    Ok(writeln!(std::io::stdout(), "{}", if json { answer.to_string() } else { text() })?)
}

/// A string of an answer, or nothing.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list in an answer.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A file's name, with anything that a terminal would obey written out.
fn shown(path: &Path) -> String {
    let visible = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    path.to_string_lossy().chars().map(visible).collect()
}
