//! The `lineament model` commands that train what finds faces.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::Outcome;
use super::progress_bar::with_bar;
use crate::train::finder::{self, MarkedFace, Settings};
use crate::{Error, Result, dataset};

#[derive(Subcommand)]
pub enum Command {
    /// Train a model of the 40 landmarks
    TrainLandmarks(Training),
}

#[derive(Args)]
pub struct Training {
    /// A CSV file with the columns path, x0, y0 ... x39, y39; rows whose role is test are left out
    manifest: PathBuf,
    /// The model file to write
    #[arg(long, short)]
    out: PathBuf,
    /// How many varied copies of the faces each stage learns from; fewer is quicker and worse
    #[arg(long, default_value_t = Settings::DEFAULT.samples)]
    samples: usize,
    /// The same seed gives the same model
    #[arg(long, default_value_t = Settings::DEFAULT.seed)]
    seed: u64,
}

impl Training {
    fn settings(&self) -> Settings {
        Settings { samples: self.samples, seed: self.seed }
    }
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let (out, file) = match self {
            Self::TrainLandmarks(training) => {
                let faces = faces(&training.manifest)?;
                let model =
                    with_bar(|bar| finder::landmarks::train(&faces, training.settings(), bar))?;
                (training.out, model.to_bytes())
            }
        };
        std::fs::write(&out, &file).map_err(Error::io(&out))?;
        if json {
            println!("{}", json!({ "path": out.to_string_lossy(), "bytes": file.len() }));
        } else {
            println!("wrote {} ({} bytes)", out.display(), file.len());
        }
        Ok(())
    }
}

fn faces(manifest: &Path) -> Result<Vec<MarkedFace>> {
    let photos = dataset::landmarks::read(manifest)?;
    with_bar(|progress| MarkedFace::load_training(&photos, progress))
}
