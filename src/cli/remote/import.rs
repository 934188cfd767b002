//! `lineament import`. The service stores a face once, so running it again adds no duplicates.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::client::{Connection, Refusal, in_parallel};
use super::{PhotoFlags, items, print, shown, text};
use crate::cli::Outcome;
use crate::dataset::{Manifest, Photo, Role};
use crate::geometry::Eyes;
use crate::vision::decode::{self, Channels};

#[derive(Args)]
pub struct Command {
    /// A folder with a folder for each person, or a CSV file with the columns path and person.
    /// If the file has roles, its gallery is imported.
    source: PathBuf,
    #[command(flatten)]
    flags: PhotoFlags,
    #[command(flatten)]
    connection: Connection,
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let (manifest, query) = (Manifest::read(&self.source)?, self.flags.query()?);
        let photos = Vec::from_iter(
            manifest
                .photos
                .iter()
                .filter(|photo| photo.role.is_none_or(|role| role == Role::Gallery)),
        );
        if photos.is_empty() {
            return Err("the manifest has roles, and no row's is gallery".into());
        }
        require_not_too_high(&self.source, &photos)?;
        let (client, flags_locate) =
            (self.connection.open()?, self.flags.face.is_some() || self.flags.eyes.is_some());
        let enrol = |photo: &&Photo| {
            let written =
                |Eyes { left, right }| format!("{},{},{},{}", left.x, left.y, right.x, right.y);
            let own = [
                ("person", Some(photo.person.clone())),
                ("eyes", photo.eyes.filter(|_| !flags_locate).map(written)),
            ];
            client.post_photo("/enroll", &[&query[..], &own].concat(), &photo.path)
        };
        let answers = in_parallel("importing", &photos, enrol)?;
        let mut tally = Tally::default();
        photos
            .iter()
            .zip(answers)
            .for_each(|(photo, answer)| tally.count(&shown(&photo.path), answer));
        manifest.left_out.iter().for_each(|path| tally.skip(&shown(path), &why_left_out(path)));
        tally.print(json)
    }
}

/// The folder above a folder of people looks like one person with a folder of photos for each.
fn require_not_too_high(source: &Path, photos: &[&Photo]) -> Outcome {
    let person = &photos[0].person;
    let folders: BTreeSet<_> =
        photos.iter().filter_map(|photo| photo.path.parent()?.strip_prefix(source).ok()).collect();
    let are_nested =
        folders.len() > 1 && folders.iter().all(|folder| folder.components().count() > 1);
    if are_nested && photos.iter().all(|photo| photo.person == *person) {
        return Err(format!(
            "this would enrol every photo as {person:?}; import that folder if it holds a folder for each person, \
             or use enroll if it is one person's"
        )
        .into());
    }
    Ok(())
}

fn why_left_out(path: &Path) -> String {
    let problem = match std::fs::read(path) {
        Ok(file) => {
            decode::memory_needed(&file, Channels::Grey).err().map(|error| error.to_string())
        }
        Err(cause) => Some(cause.to_string()),
    };
    problem.unwrap_or_else(|| "it is in no person's folder".into())
}

/// What became of the photos that were sent to be enrolled.
#[derive(Default)]
pub struct Tally {
    enrolled: usize,
    already_enrolled: usize,
    skipped: Vec<Value>,
    warnings: Vec<Value>,
    training_advised: bool,
}

impl Tally {
    pub fn count(&mut self, photo: &str, answer: Result<Value, Refusal>) {
        let answer = match answer {
            Ok(answer) => answer,
            Err(refusal) => return self.skip(photo, &refusal.message),
        };
        let face = &answer["faces"][0];
        *if face["already_enrolled"] == true {
            &mut self.already_enrolled
        } else {
            &mut self.enrolled
        } += 1;
        self.warnings.extend(
            items(&face["warnings"])
                .iter()
                .map(|warning| json!({"path": photo, "reason": warning["message"]})),
        );
        self.training_advised |= answer["training_advised"] == true;
    }

    fn skip(&mut self, photo: &str, reason: &str) {
        self.skipped.push(json!({"path": photo, "reason": reason}));
    }

    /// Fails if every photo was skipped.
    pub fn print(self, json: bool) -> Outcome {
        let Self { enrolled, already_enrolled, skipped, warnings, training_advised } = self;
        let summary = json!({"enrolled": enrolled, "already_enrolled": already_enrolled, "skipped": skipped, "warnings": warnings});
        print(json, &summary, || {
            let line = |verb, note: &Value| {
                format!("{verb} {}: {}\n", text(&note["path"]), text(&note["reason"]))
            };
            let notes = skipped
                .iter()
                .map(|note| line("skipped", note))
                .chain(warnings.iter().map(|note| line("check", note)));
            let advice = if training_advised {
                "\nThe collection may gain from `lineament train`."
            } else {
                ""
            };
            format!(
                "{}{enrolled} enrolled, {already_enrolled} already enrolled, {} skipped.{advice}",
                String::from_iter(notes),
                skipped.len()
            )
        })?;
        if enrolled + already_enrolled == 0 && !skipped.is_empty() {
            Err("nothing was imported".into())
        } else {
            Ok(())
        }
    }
}
