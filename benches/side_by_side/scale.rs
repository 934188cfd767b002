//! The service's own work as its gallery grows, with one face a person, which costs the most.

use std::fs::File;
use std::io::{BufReader, BufWriter};

use lineament::model::{Template, builtin};

use crate::crowd::Crowd;
use crate::fill::fill;
use crate::harness::{alone, best_seconds, page_seconds, row};
use crate::support::pictures::{project_file, sample, variation};
use crate::support::server::Server;

const ROUNDS: usize = 20;

/// The gallery has one real face, and then each of `sizes` more.
pub fn run(sizes: &[u32]) {
    let (mut server, crowd) =
        (Server::start(), Crowd::new(&builtin::named("default").unwrap().model));
    server.enrol("a", &sample('a', 1));
    let (empty, mut filled) = (server.memory("VmRSS"), 0);
    for &size in sizes {
        server.stop();
        fill(&server, filled..size, false, |number| {
            Template::Code(crowd.faces(number, 1).remove(0))
        });
        filled = size;
        let task = |what: &str| format!("{what}, faces: {}", size + 1);
        let mut restart = || {
            let seconds = best_seconds(1, || server.resume());
            server.stop();
            seconds
        };
        alone(&task("Start-up"), restart().min(restart()));
        server.resume();
        calls(&server, task);
        if size > 0 {
            let bytes = (server.memory("VmRSS") - empty) * 1_048_576.0 / f64::from(size);
            println!("| {} | {bytes:.0} bytes a face | | | |", task("Memory"));
        }
        backup_and_restore(&server, task);
    }
}

fn calls(server: &Server, task: impl Fn(&str) -> String) {
    let (photo, group) = (sample('a', 4), project_file("samples/group.jpg"));
    alone(&task("Identify"), best_seconds(ROUNDS, || server.identify(&photo)));
    alone(&task("Identify a group"), best_seconds(ROUNDS, || server.identify(&group)));

    // One at a time, so that each is a new person who is like nobody enrolled.
    let (mut enrolling, mut deleting) = (f64::INFINITY, f64::INFINITY);
    for photo in (0..ROUNDS).map(|round| variation(1 + 5 * round)) {
        enrolling = enrolling.min(best_seconds(1, || server.enrol("new", &photo)));
        deleting = deleting.min(best_seconds(1, || server.delete("/people/new").expect(204)));
    }
    alone(&task("Enrol"), enrolling);
    alone(&task("Delete"), deleting);
    for (what, path) in [
        ("List 100 people", "/people"),
        ("List 100 faces", "/faces"),
        ("Search the names", "/people?search=abc"),
        ("CompreFace HTTP: list all subjects", "/api/v1/recognition/subjects"),
    ] {
        alone(&task(what), best_seconds(5, || assert_eq!(server.get(path).status, 200)));
    }
    alone(&task("Web page: open People"), page_seconds(server, "people", ""));
}

fn backup_and_restore(server: &Server, task: impl Fn(&str) -> String) {
    let backing_up = best_seconds(1, || server.cli(&["backup", "backup"]));
    let [backup, copy] = ["backup", "copy"].map(|name| server.folder.path().join(name));
    let copying = best_seconds(1, || {
        let (from, to) = (File::open(&backup).unwrap(), File::create(&copy).unwrap());
        std::io::copy(&mut BufReader::new(from), &mut BufWriter::new(&to)).unwrap();
        to.sync_all().unwrap();
    });
    std::fs::remove_file(copy).unwrap();
    let limit = format!("copying its {} MB", backup.metadata().unwrap().len() / 1_000_000);
    row(&task("Backup"), backing_up, &limit, copying);
    let empty = Server::start();
    let restoring = best_seconds(1, || empty.cli(&["restore", backup.to_str().unwrap()]));
    row(&task("Restore"), restoring, &limit, copying);
    std::fs::remove_file(backup).unwrap();
}
