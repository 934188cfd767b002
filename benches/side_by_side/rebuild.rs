//! Rebuilding a large collection's templates for the default model: its time, and its memory.

use lineament::model::{Recognizer, builtin};
use lineament::vision::Choice;
use rayon::prelude::*;
use serde_json::json;

use crate::enrolled::portrait;
use crate::fill::fill;
use crate::harness::{best_seconds, on_all_cores, row};
use crate::support::pictures::sample;
use crate::support::server::Server;

/// The library's time is that of this many faces, scaled.
const SAMPLE: u32 = 4_000;

pub fn run(sizes: &[u32]) {
    let (default, portrait) = (
        builtin::named("default").unwrap().model,
        portrait(&sample('a', 1), Choice::Auto).unwrap(),
    );
    let describe = |_| _ = std::hint::black_box(default.template(&portrait.face().unwrap()));
    let library =
        on_all_cores(|| best_seconds(2, || (0..SAMPLE).into_par_iter().for_each(describe)));
    for &size in sizes {
        // It starts from a model whose templates take next to no memory.
        let mut server = Server::start();
        server.enrol_samples("abc");
        server.train(json!({"method": "fda", "activate": "always"}));
        let file = server.get(&format!("/models/{}/file", server.model())).body;
        let template =
            Recognizer::from_bytes(&file).unwrap().model.template(&portrait.face().unwrap());
        server.stop();
        fill(&server, 0..size, true, |_| template.clone());
        server.resume();

        let before = server.memory("VmRSS");
        let seconds =
            best_seconds(1, || server.succeed(server.post("/models/default/activate", b"")));
        let [peak, after] = ["VmHWM", "VmRSS"].map(|figure| server.memory(figure));
        let task =
            format!("Rebuild {size} templates: from {before:.0} MB, by {peak:.0}, to {after:.0}");
        row(
            &task,
            seconds,
            "the library, describing only",
            library * f64::from(size) / f64::from(SAMPLE),
        );
    }
}
