use std::collections::HashSet;

use lineament::dataset::name::key;
use serde_json::json;

use crate::from_clients;
use crate::support::api::{each, text};
use crate::support::pictures::variation;
use crate::support::server::Server;
use crate::support::wait_for;

const PEOPLE: usize = 3_000;
const NEEDLE: usize = 24;

fn name(person: usize) -> String {
    format!("Person-{person:05}-with-a-long-name")
}

/// How many of `needles` occur in the data folder.
fn found(server: &Server, needles: &[Vec<u8>]) -> usize {
    let starts: HashSet<&[u8]> = needles.iter().map(|needle| &needle[..NEEDLE]).collect();
    let mut possible = vec![false; 1 << 24];
    let prefix = |bytes: &[u8]| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) as usize;
    starts.iter().for_each(|start| possible[prefix(start)] = true);
    let stored = server.stored_bytes();
    HashSet::<&[u8]>::from_iter(
        stored.windows(NEEDLE).filter(|window| possible[prefix(window)] && starts.contains(window)),
    )
    .len()
}

#[test]
fn nothing_is_left_of_1500_deleted_people() {
    let server = Server::start();
    let faces = from_clients(4, PEOPLE, |person| server.enrol(&name(person), &variation(person)));
    let doomed = Vec::from_iter((0..PEOPLE).filter(|person| person % 2 == 1));
    let model = lineament::model::builtin::named("default").unwrap().model;
    let plain = from_clients(2, doomed.len(), |index| {
        let (name, picture) = (
            name(doomed[index]),
            server.get(&format!("/faces/{}/picture", faces[doomed[index]])).body,
        );
        let photo = lineament::vision::decode::colour(&variation(doomed[index])).unwrap();
        let place = lineament::vision::Locate::default()
            .one(&lineament::vision::resample::luma(&photo))
            .unwrap()
            .place;
        let template = model
            .template(&lineament::vision::Portrait::cut(&photo, &place).face().unwrap())
            .to_bytes();
        [
            key(&name).into_bytes(),
            name.into_bytes(),
            picture[picture.len() / 2..].to_vec(),
            template[100..].to_vec(),
        ]
    });
    // Stored data is sealed, so the secrets that unseal it are sought too.
    let ids = Vec::from_iter(doomed.iter().map(|&person| format!("'{}'", faces[person]))).join(",");
    let secrets: Vec<Vec<u8>> = server.query(&format!(
        "SELECT secret FROM secrets JOIN faces ON owner IN (id, person_id) WHERE id IN ({ids})"
    ));
    assert_eq!(found(&server, &secrets), 2 * doomed.len());

    let delete = |people: &[usize]| {
        from_clients(4, people.len(), |index| {
            server.delete(&format!("/people/{}", name(people[index]))).expect(204)
        })
    };
    let (before, during) = doomed.split_at(1_000);
    delete(before);
    for person in [0, 2, 4, 6] {
        server.enrol(&name(person), &variation(PEOPLE + person));
    }
    let job = server
        .json(
            "POST",
            "/train",
            json!({"method": "dlbp:restarts=1,max_faces=500", "activate": "always"}),
        )
        .expect(202);
    server.job_when(&job, |job| job["state"] != "queued");
    delete(during);
    assert_eq!(server.job_end(&job)["activated"], true);

    assert_eq!((found(&server, &plain.concat()), found(&server, &secrets)), (0, 0));
    for person in (0..PEOPLE).step_by(25) {
        let candidates = each(&server.identify(&variation(person))["candidates"], "person");
        assert_eq!(text(&candidates[0]) == name(person), person % 2 == 0);
    }
}

/// Other jobs get only idle cores, and a busy machine has none.
#[test]
fn a_model_is_forgotten_at_ordinary_priority() {
    let server = Server::on_sqlite(&[]);
    server.enrol_samples("abcd");
    server.train(json!({"method": "kfda:input=dlbp", "activate": "always"}));
    let held = server.model();
    assert_eq!(server.ordinary_ticks("forget-"), 0);
    server.delete("/people/a").expect(204);
    wait_for("the replacement", || (server.model() != held).then_some(()));
    assert!(server.ordinary_ticks("forget-") > 0);
}
