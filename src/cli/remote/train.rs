//! `lineament train`.

use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::client::Connection;
use super::{Query, items, print, text};
use crate::cli::Outcome;
use crate::cli::progress_bar::StageBar;
use crate::progress::Stage;
use crate::store::jobs::Activate;

#[derive(Args)]
pub struct Command {
    /// A method and any changes to it, such as dlbp:bits=9 [default: adapt the default model]
    #[arg(long)]
    method: Option<String>,
    /// When the new model goes into service
    #[arg(long, value_enum, default_value_t)]
    activate: Activate,
    /// The collection [default: the key's own, or else default]
    #[arg(long)]
    collection: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let client = self.connection.open()?;
        let options = json!({"collection": self.collection, "method": self.method, "activate": self.activate});
        let mut job = client.post("/train", &Query::new(), options.to_string().as_bytes())?;
        let bar = StageBar::new();
        while job["state"] == "queued" || job["state"] == "running" {
            let count = |name| job["progress"][name].as_u64().unwrap_or_default();
            bar.show(Stage {
                name: text(&job["progress"]["stage"]).to_owned(),
                done: count("done"),
                total: count("total"),
            });
            std::thread::sleep(Duration::from_millis(100));
            job = client.get(&format!("/train/{}", text(&job["id"])))?;
        }
        drop(bar);
        if job["state"] != "succeeded" {
            return Err(job["error"]["message"].as_str().unwrap_or("the job was cancelled").into());
        }
        print(json, &job, || {
            let suspect = |face| format!("Face {} may be mislabelled.\n", text(face));
            let suspects =
                String::from_iter(items(&job["report"]["mislabelled"]).iter().map(suspect));
            let outcome = match job["activated"] == true {
                true if job["report"]["better"] == false => {
                    format!("{} is now serving, as you asked.", text(&job["model"]))
                }
                true => format!("{} is now serving.", text(&job["model"])),
                false => "The serving model is unchanged.".into(),
            };
            format!("{}\n{suspects}{outcome}", text(&job["report"]["summary"]))
        })
    }
}
