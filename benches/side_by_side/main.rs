//! Lineament and its peers, timed side by side on one thread. `benches/run` installs the peers and
//! runs this; arguments choose suites by name.

mod crowd;
mod descriptors;
mod detection;
mod dlbp_training;
mod enrolled;
mod fill;
mod harness;
mod interfaces;
mod large_search;
mod load;
mod methods;
mod pipeline;
mod rebuild;
mod scale;
mod search;
mod subspace;
#[path = "../../tests/support/mod.rs"]
mod support;

const SUITES: &[(&str, fn())] = &[
    ("detection", detection::run),
    ("pipeline", pipeline::run),
    ("interfaces", interfaces::run),
    ("methods", methods::run),
    ("load", load::run),
    ("search", search::run),
    ("search-100k", || large_search::run(100_000)),
    ("search-1m", || large_search::run(1_000_000)),
    ("scale", || scale::run(&[0, 10_000, 100_000])),
    ("scale-1m", || scale::run(&[1_000_000])),
    ("rebuild", || rebuild::run(&[10_000, 100_000])),
    ("dlbp-training", dlbp_training::run),
    ("descriptors", descriptors::run),
    ("kfda-training", subspace::kfda_training),
    ("mdkfda-memory", subspace::mdkfda_memory),
];

fn main() {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names: Vec<&str> = SUITES.iter().map(|&(name, _)| name).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        panic!("there is no suite {unknown:?}; there are {}", names.join(", "));
    }
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    println!("| Task | Lineament | Peer | Peer's time | Ratio |\n|---|---|---|---|---|");
    for (name, run) in SUITES {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            run();
        }
    }
}
