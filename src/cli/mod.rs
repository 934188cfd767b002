//! The command line: each command translates its arguments, calls the library or a running service,
//! and presents the answer.

mod eval;
mod finder;
mod model;
mod progress_bar;
mod remote;
mod serve;
mod settings;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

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
    /// Run the service
    Serve(serve::Command),
    #[command(flatten)]
    Remote(remote::Command),
    /// Measure methods and models on labelled photos
    Eval(eval::Command),
    /// Train and inspect model files
    #[command(subcommand)]
    Model(model::Command),
}

pub fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    let outcome = match command {
        Command::Serve(command) => command.run(),
        Command::Remote(command) => command.run(json),
        Command::Eval(command) => command.run(json),
        Command::Model(command) => command.run(json),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader such as `head` closes the pipe when it has had enough.
    if error
        .downcast_ref::<io::Error>()
        .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        eprintln!("error: {error}");
    }
    ExitCode::FAILURE
}
