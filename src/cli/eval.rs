//! `lineament eval`: measure methods and models on labelled photos.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::Outcome;
use super::progress_bar::with_bar;
use crate::eval::{Contender, Draws, Evaluation};
use crate::model::{Method, builtin};
use crate::vision::Choice;
use crate::{Error, Result};

#[derive(Args)]
pub struct Command {
    /// CSV manifests, or folders that hold a folder of photos for each person
    #[arg(required = true, value_name = "MANIFEST")]
    datasets: Vec<PathBuf>,
    /// A method to train and measure, such as dlbp or dlbp:bits=9; repeat it to compare several
    #[arg(long)]
    method: Vec<String>,
    /// A model file or a built-in model to measure as it is; repeat it to compare several
    /// [default without --method: default]
    #[arg(long)]
    model: Vec<String>,
    /// Train on this manifest [default: the measured one's train rows, or else its gallery]
    #[arg(long, value_name = "MANIFEST", requires = "method")]
    train: Option<PathBuf>,
    /// Take the methods' descriptors from this model, and train only their projections
    #[arg(long, value_name = "MODEL", requires = "method")]
    descriptors: Option<String>,
    /// Enrol this many photos of each person, drawn at random [default without roles: 5]
    #[arg(long)]
    photos: Option<usize>,
    /// Draw this many times [default without roles: 10]
    #[arg(long)]
    trials: Option<usize>,
    /// Locate every face this way, ignoring any eyes given: center, largest, auto or whole
    #[arg(long)]
    face: Option<Choice>,
    /// Also write a page with curves, confusions and what was learned
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Seeds the draws, the intervals and every method that names no seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let evaluation = self.evaluation()?;
        let report = with_bar(|progress| evaluation.run(&self.datasets, progress))?;
        let text = if json { serde_json::to_string(&report)? } else { report.to_string() };
        // If one of the two outputs fails, the other still keeps the work.
        let printed = writeln!(std::io::stdout(), "{}", text.trim_end());
        if let Some(path) = &self.html {
            std::fs::write(path, report.to_html()).map_err(Error::io(path))?;
        }
        Ok(printed?)
    }

    fn evaluation(&self) -> Result<Evaluation> {
        let mut contenders = Vec::new();
        let fallback = (self.method.is_empty() && self.model.is_empty()).then_some("default");
        for name in self.model.iter().map(String::as_str).chain(fallback) {
            contenders.push((format!("{name} (model)"), Contender::Trained(builtin::load(name)?)));
        }
        for text in &self.method {
            let mut method: Method = text.parse()?;
            method.params.suggest("seed", self.seed.into());
            contenders.push((text.clone(), Contender::Recipe(method.recipe()?)));
        }
        let lender = self.descriptors.as_deref().map(builtin::load).transpose()?;
        Ok(Evaluation {
            contenders,
            train: self.train.clone(),
            descriptors: lender.map(|recognizer| recognizer.model),
            draws: self.photos.or(self.trials).map(|_| Draws {
                photos: self.photos.unwrap_or(Draws::PAPER.photos),
                trials: self.trials.unwrap_or(Draws::PAPER.trials),
            }),
            face: self.face,
            seed: self.seed,
        })
    }
}
