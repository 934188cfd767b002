//! `lineament identify`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::client::{Connection, Refusal, in_parallel};
use super::{PhotoFlags, draw, files_of, items, print, shown, text};
use crate::cli::Outcome;

#[derive(Args)]
pub struct Command {
    /// Photos, or folders of them
    #[arg(required = true)]
    photos: Vec<PathBuf>,
    /// Save the one photo with its boxes, landmarks and names drawn on it
    #[arg(long, value_name = "OUT.png")]
    draw: Option<PathBuf>,
    /// Print CSV, with a row for each face
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// How many candidates to list in JSON [default: 3]
    #[arg(long)]
    top: Option<usize>,
    /// The lowest score that is named [default: 0.5]
    #[arg(long)]
    threshold: Option<f32>,
    #[command(flatten)]
    flags: PhotoFlags,
    #[command(flatten)]
    connection: Connection,
}

type Answer = Result<Value, Refusal>;

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let is_one_photo = matches!(&self.photos[..], [only] if !only.is_dir());
        if self.draw.is_some() && !is_one_photo {
            return Err("--draw takes one photo".into());
        }
        let mut query = self.flags.query()?;
        query.extend([
            ("top", self.top.map(|top| top.to_string())),
            ("threshold", self.threshold.map(|threshold| threshold.to_string())),
            ("landmarks", self.draw.as_ref().map(|_| "true".into())),
        ]);
        let (client, photos) = (self.connection.open()?, files_of(&self.photos)?);
        let answers = in_parallel("identifying", &photos, |photo| {
            client.post_photo("/identify", &query, photo)
        })?;
        let results = || photos.iter().map(PathBuf::as_path).zip(&answers);
        match (&answers[..], self.draw) {
            ([], _) => return Err("the folder holds no files".into()),
            ([Err(refusal)], _) if is_one_photo => {
                return Err(format!("{}: {refusal}", shown(&photos[0])).into());
            }
            ([Ok(answer)], Some(out)) => draw::save(&photos[0], items(&answer["faces"]), &out)?,
            _ => {}
        }
        if self.csv {
            write_csv(results())?;
        } else {
            let listed = Value::from_iter(results().map(as_json));
            let lines = || Vec::from_iter(results().flat_map(as_lines)).join("\n");
            print(json, if is_one_photo { &listed[0] } else { &listed }, lines)?;
        }
        if answers.iter().all(Result::is_err) {
            Err("no photo could be identified".into())
        } else {
            Ok(())
        }
    }
}

fn as_json((photo, answer): (&Path, &Answer)) -> Value {
    let mut entry = match answer {
        Ok(answer) => answer.clone(),
        Err(refusal) => json!({"error": {"code": refusal.code, "message": refusal.message}}),
    };
    entry["path"] = photo.to_string_lossy().into();
    entry
}

fn as_lines((photo, answer): (&Path, &Answer)) -> Vec<String> {
    let line = |face: &Value| {
        let (bounds, score) = (&face["box"], face["score"].as_f64().unwrap_or_default());
        let (x, y, width, height) =
            (&bounds["x"], &bounds["y"], &bounds["width"], &bounds["height"]);
        format!("{}, score {score:.2}, {width}×{height} at ({x}, {y})", draw::label(face))
    };
    let lines = match answer.as_ref().map(|answer| items(&answer["faces"])) {
        Err(refusal) => vec![format!("skipped: {refusal}")],
        Ok([]) => vec!["no face".into()],
        Ok(faces) => faces.iter().map(line).collect(),
    };
    lines.iter().map(|line| format!("{}: {line}", shown(photo))).collect()
}

fn write_csv<'a>(results: impl Iterator<Item = (&'a Path, &'a Answer)>) -> Outcome {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record([
        "path", "person", "score", "reason", "x", "y", "width", "height", "quality",
    ])?;
    for (photo, answer) in results {
        let faceless =
            [json!({"reason": answer.as_ref().err().map_or("no_face", |refusal| &refusal.code)})];
        let faces = answer
            .as_ref()
            .map(|answer| items(&answer["faces"]))
            .ok()
            .filter(|faces| !faces.is_empty());
        for face in faces.unwrap_or(&faceless) {
            let (path, bounds) = (Value::from(photo.to_string_lossy()), &face["box"]);
            let [x, y, width, height] = ["x", "y", "width", "height"].map(|side| &bounds[side]);
            table.write_record(
                [
                    &path,
                    &face["person"],
                    &face["score"],
                    &face["reason"],
                    x,
                    y,
                    width,
                    height,
                    &face["quality"],
                ]
                .map(cell),
            )?;
        }
    }
    Ok(stdout().write_all(&table.into_inner()?)?)
}

/// Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text.
fn cell(value: &Value) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        other if text(other).trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{}", text(other))
        }
        other => text(other).to_owned(),
    }
}
