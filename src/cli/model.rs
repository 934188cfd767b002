//! `lineament model`: train and inspect model files.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::json;

use super::Outcome;
use super::progress_bar::with_bar;
use crate::dataset::Manifest;
use crate::eval::Shelf;
use crate::model::{Method, Recognizer, builtin};
use crate::{Error, train};

#[derive(Subcommand)]
pub enum Command {
    /// Train a recognition model on a manifest's `train` rows, or else its gallery or all its photos
    Train {
        manifest: PathBuf,
        /// A method and any changes to it, such as dlbp:bits=9,seed=1
        #[arg(long, default_value = "default")]
        method: Method,
        /// The model file to write
        #[arg(long, short)]
        out: PathBuf,
    },
    /// Check a model and print its recipe
    Inspect {
        /// A model file, or the name of a built-in model
        model: String,
    },
    #[command(flatten)]
    Finder(super::finder::Command),
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let recognizer = match self {
            Self::Train { manifest, method, out } => {
                let (recipe, manifest) = (method.recipe()?, Manifest::read(&manifest)?);
                let recognizer = with_bar(|progress| {
                    let shelf = Shelf::for_training(&manifest.training_photos(), None, progress)?;
                    train::train(&recipe, &shelf.training_faces(), progress)
                })?;
                std::fs::write(&out, recognizer.to_bytes()).map_err(Error::io(&out))?;
                recognizer
            }
            Self::Inspect { model } => builtin::load(&model)?,
            Self::Finder(command) => return command.run(json),
        };
        describe(&recognizer, json);
        Ok(())
    }
}

fn describe(recognizer: &Recognizer, json: bool) {
    let Recognizer { model, calibration } = recognizer;
    let facts = json!({
        "id": model.id(),
        "bytes": recognizer.to_bytes().len(),
        "recipe": model.recipe(),
        "findings": model.findings(),
        "holds_training_faces": model.holds_training_faces(),
        "calibration": calibration,
    });
    if json { println!("{facts}") } else { println!("{facts:#}") }
}
