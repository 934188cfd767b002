//! The command line: each command translates its arguments, calls the library or a running service,
//! and presents the answer.

mod eval;
mod finder;
mod model;
mod progress_bar;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Face recognition over HTTP in one small binary.
#[derive(Parser)]
#[command(name = "lineament", version)]
struct Cli {
    /// Print JSON for programs instead of text for people
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Measure methods and models on labelled photos
    Eval(eval::Command),
    /// Train and inspect model files
    #[command(subcommand)]
    Model(model::Command),
}

pub fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    let outcome = match command {
        Command::Eval(command) => command.run(json),
        Command::Model(command) => command.run(json),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
