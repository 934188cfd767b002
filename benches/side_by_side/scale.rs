//! The service's own work as its gallery grows tenfold, with one face a person, which costs the most.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use lineament::model::{Template, builtin};
use lineament::store::faces::{Faces, NewFace};
use lineament::store::people::Profile;
use lineament::store::{Page, Store};
use uuid::Uuid;

use crate::crowd::Crowd;
use crate::harness::{best_seconds, row};
use crate::support::pictures::{sample, variation};
use crate::support::server::Server;

/// Adds people straight to the stopped service's database, without pictures.
async fn fill(server: &Server, crowd: &Crowd, people: Range<u32>) {
    let store = Store::open(&server.data().join("lineament.db")).await.unwrap();
    let (collection, model) =
        (store.versions().await.unwrap()[0].collection, builtin::named("default").unwrap().model);
    let details = store
        .faces(collection, Faces::OfCollection(collection), Page::first(1), 0)
        .await
        .unwrap()
        .remove(0)
        .details;
    for first in people.clone().step_by(10_000) {
        let (mut write, _) = store.write(collection, Uuid::nil()).await.unwrap().unwrap();
        for number in first..people.end.min(first + 10_000) {
            let name = format!("Person {number:07}");
            let person =
                write.add_person(&Profile { name: name.clone(), metadata: None }).await.unwrap();
            let template = &Template::Code(crowd.faces(number, 1).remove(0)).to_bytes();
            write
                .add_face(NewFace {
                    person,
                    digest: &name,
                    details: &details,
                    picture: None,
                    model: model.id(),
                    template,
                })
                .await
                .unwrap();
        }
        write.commit().await.unwrap();
    }
    store.close().await;
}

pub fn run(sizes: &[u32]) {
    let (mut server, crowd) =
        (Server::on_sqlite(&[]), Crowd::new(&builtin::named("default").unwrap().model));
    server.enrol_samples("a");
    let (empty, mut filled, mut smaller) = (server.memory("VmRSS"), 0, BTreeMap::new());
    for &size in sizes {
        server.stop();
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(fill(
            &server,
            &crowd,
            filled..size,
        ));
        let mut measure = |task: &'static str, seconds: f64| match smaller.insert(task, seconds) {
            Some(before) => {
                row(&format!("{task}, {size} faces"), seconds, &format!("{filled} faces"), before)
            }
            None => println!("| {task}, {size} faces | {:.3} ms | | | |", seconds * 1e3),
        };
        let started = Instant::now();
        server.resume();
        measure("Start-up", started.elapsed().as_secs_f64());
        measure("Identify", best_seconds(20, || server.identify(&sample('a', 4))));
        let (mut enrolled, mut deleted) = (0.., 0..);
        measure(
            "Enrol",
            best_seconds(20, || {
                enrolled.next().map(|seed| server.enrol(&seed.to_string(), &variation(seed)))
            }),
        );
        measure(
            "Delete",
            best_seconds(20, || {
                deleted
                    .next()
                    .map(|seed: usize| server.delete(&format!("/people/{seed}")).expect(204))
            }),
        );
        measure("List 100 people", best_seconds(20, || server.get("/people").expect(200)));
        let bytes = (server.memory("VmRSS") - empty) * 1_048_576.0 / f64::from(size);
        measure("Backup", best_seconds(1, || server.cli(&["backup", "--overwrite", "backup"])));
        println!("| Memory, {size} faces | {bytes:.0} bytes a face | | | |");
        filled = size;
    }
}
