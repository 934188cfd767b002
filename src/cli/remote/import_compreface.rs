//! `lineament import-compreface`: copies the subjects and pictures of a running CompreFace.

use clap::Args;
use serde_json::json;
use ureq::http::Method;

use super::client::{Client, Connection, about_one_photo, in_parallel};
use super::import::Tally;
use super::{Query, items, text};
use crate::cli::Outcome;

const RECOGNITION: &str = "/api/v1/recognition";

#[derive(Args)]
pub struct Command {
    /// CompreFace's address, such as http://localhost:8000
    from: String,
    /// The key of its recognition service
    #[arg(long, env = "COMPREFACE_API_KEY", hide_env_values = true)]
    from_key: String,
    /// The collection to copy into [default: the key's own, or else default]
    #[arg(long)]
    collection: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let from = self.from.trim_end_matches('/').trim_end_matches("/api/v1");
        let (source, target) = (Client::new(from, Some(&self.from_key)), self.connection.open()?);
        let within = ("collection", self.collection);
        // Subjects first, since some have no picture. One that is there already is refused, harmlessly.
        for subject in items(&source.get(&format!("{RECOGNITION}/subjects"))?["subjects"]) {
            _ = about_one_photo(target.post(
                "/people",
                &vec![within.clone()],
                json!({"name": subject}).to_string().as_bytes(),
            ))?;
        }
        let mut faces = Vec::new();
        for number in 0.. {
            let query = vec![("page", Some(number.to_string())), ("size", Some("1000".into()))];
            let page = source.call(Method::GET, &format!("{RECOGNITION}/faces"), &query, &[])?;
            faces.extend_from_slice(items(&page["faces"]));
            if page["total_pages"].as_u64().is_none_or(|pages| number + 1 >= pages) {
                break;
            }
        }
        let answers = in_parallel("copying", &faces, |face| {
            let path = format!("{RECOGNITION}/faces/{}/img", text(&face["image_id"]));
            let copy = || {
                let picture = source
                    .send(Method::GET, &path, &Query::new(), || Ok(()))?
                    .into_body()
                    .with_config()
                    .read_to_vec()?;
                // CompreFace found one face there, so any other is one that it was too small to see.
                let query = vec![
                    within.clone(),
                    ("person", Some(text(&face["subject"]).into())),
                    ("face", Some("largest".into())),
                ];
                target.post("/enroll", &query, &picture)
            };
            about_one_photo(copy())
        })?;
        let mut tally = Tally::default();
        for (face, answer) in faces.iter().zip(answers) {
            tally.count(
                &format!("{} of {}", text(&face["image_id"]).escape_debug(), face["subject"]),
                answer,
            );
        }
        tally.print(json)
    }
}
