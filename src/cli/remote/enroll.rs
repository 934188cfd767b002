//! `lineament enroll`.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use serde_json::json;

use super::client::{Connection, Refusal};
use super::{PhotoFlags, files_of, items, print, shown, text};
use crate::Error;
use crate::cli::Outcome;

#[derive(Args)]
pub struct Command {
    /// Whose photos they are
    person: String,
    /// Photos, or folders of them; all are stored, or none
    #[arg(required = true)]
    photos: Vec<PathBuf>,
    #[command(flatten)]
    flags: PhotoFlags,
    #[command(flatten)]
    connection: Connection,
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        if Path::new(&self.person).is_file() {
            return Err(format!(
                "{:?} is a file; give the person's name first, then the photos",
                self.person
            )
            .into());
        }
        let photos = files_of(&self.photos)?;
        let read = |path: &PathBuf| {
            std::fs::read(path).map(|file| BASE64_STANDARD.encode(file)).map_err(Error::io(path))
        };
        let body = json!({"person": self.person, "image": photos.iter().map(read).collect::<Result<Vec<_>, _>>()?});
        let answer = self.connection.open()?.post(
            "/enroll",
            &self.flags.query()?,
            body.to_string().as_bytes(),
        );
        let answer = answer.map_err(|error| {
            match error.downcast_ref::<Refusal>().and_then(|refusal| refusal.picture) {
                Some(number) => {
                    format!("nothing was stored; {} is {error}", shown(&photos[number - 1])).into()
                }
                None => error,
            }
        })?;
        print(json, &answer, || {
            let mut lines = Vec::new();
            for (photo, face) in photos.iter().zip(items(&answer["faces"])) {
                let verb = if face["already_enrolled"] == true {
                    "was already enrolled"
                } else {
                    "enrolled"
                };
                lines.push(format!("{}: {verb} as {}", shown(photo), text(&answer["person"])));
                lines.extend(
                    items(&face["warnings"])
                        .iter()
                        .map(|warning| format!("  warning: {}", text(&warning["message"]))),
                );
            }
            lines.join("\n")
        })
    }
}
