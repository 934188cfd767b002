//! Every method, trained and then served, beside the library doing the same work.

use lineament::model::method::NAMES;
use lineament::model::{Method, builtin};
use lineament::progress::Progress;
use lineament::train::adapt::adapt;

use crate::enrolled::Enrolled;
use crate::harness::{best_seconds, on_all_cores, row};

const ROUNDS: usize = 30;

pub fn run() {
    let (mut enrolled, default) = (Enrolled::new(), builtin::named("default").unwrap());
    let mut photos = enrolled.probes.iter().map(|(_, file)| file.clone());
    let photo = photos.find(|file| enrolled.identify(file) == 1).unwrap();
    for name in NAMES {
        let (recipe, faces) = (name.parse::<Method>().unwrap().recipe().unwrap(), &enrolled.faces);
        let train = || adapt(Some(&recipe), &default, faces, &Progress::default()).unwrap();
        let library = on_all_cores(|| best_seconds(1, train));
        // The command queues the job over HTTP, as the page does, and waits for it.
        let train = || enrolled.server.cli(&["train", "--method", name, "--activate", "always"]);
        let task = format!("{name}: train on {} faces, and switch", faces.len());
        row(&task, best_seconds(1, train), "the library, training only", library);

        enrolled.follow_model();
        let library = best_seconds(ROUNDS, || enrolled.identify(&photo));
        enrolled.each_interface(&photo, |(interface, identify)| {
            let task = format!("{name}: identify: {interface}");
            row(&task, best_seconds(ROUNDS, identify), "the library", library);
        });
        enrolled.server.succeed(enrolled.server.post("/models/default/activate", b""));
    }
}
