//! What every suite needs: the data, a clock, the peers and a row of the table.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::hint::black_box;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::NamedTempFile;

use crate::support::api::Api;
use crate::support::pictures::project_path;

/// A file of the research data.
pub fn data(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("FACE_DATA").expect("FACE_DATA names the folder of research data");
    Path::new(&folder).join(name)
}

/// The quickest of several runs, which is the one least disturbed by other programs.
pub fn best_seconds<T>(rounds: usize, mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..rounds).map(time).fold(f64::INFINITY, f64::min)
}

/// A temporary file of `parts` end to end, to hand to a peer.
pub fn scratch_file<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    parts.into_iter().for_each(|part| file.write_all(part).unwrap());
    file
}

/// Runs a script of `benches/peers` on one thread, and returns the figures that it reports.
pub fn peer(script: &str, args: &[&dyn AsRef<OsStr>]) -> HashMap<String, f64> {
    let python = std::env::var_os("PEER_PYTHON").expect("run this through benches/run");
    let mut command = Command::new(python);
    command
        .arg(project_path("benches/peers").join(script))
        .args(args)
        .envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")])
        // Where these are set, they hold NumPy to slower code.
        .env_remove("OPENBLAS_CORETYPE")
        .env_remove("OPENBLAS_L2_SIZE");
    figures(command)
}

/// How long the web page takes over one of the tasks of `tests/clients/page.bench.js`.
pub fn page_seconds(service: &Api, task: &str, input: impl AsRef<OsStr>) -> f64 {
    let mut command = Command::new("node");
    command.arg(project_path("tests/clients/page.bench.js"));
    command.args([&service.address, &service.key, task]).arg(input);
    figures(command)["seconds"]
}

fn figures(mut command: Command) -> HashMap<String, f64> {
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Lets `work` use every core, as the service does. Anything else here has one.
pub fn on_all_cores<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().build().unwrap().install(work)
}

fn shown(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.3} ms", seconds * 1e3),
        ..1.0 => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{seconds:.1} s"),
    }
}

/// Prints one comparison. Times are in seconds.
pub fn row(task: &str, ours: f64, peer: &str, theirs: f64) {
    println!("| {task} | {} | {peer} | {} | {:.2}× |", shown(ours), shown(theirs), theirs / ours);
}

/// Prints a time that has nothing beside it.
pub fn alone(task: &str, seconds: f64) {
    println!("| {task} | {} | | | |", shown(seconds));
}
