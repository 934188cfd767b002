//! More people and faces than one batch of reading or one commit holds.

use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::scope;

use serde_json::{Value, json};

use crate::support::api::{each, text};
use crate::support::pictures::{sample, variation};
use crate::support::server::Server;
use crate::support::wait_for;

/// Applies `work` to the numbers below `count`, from 16 clients at once.
fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    scope(|scope| {
        let client =
            |first| scope.spawn(move || Vec::from_iter((first..count).step_by(16).map(work)));
        let clients = Vec::from_iter((0..16).map(client));
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    })
}

/// All that the service holds in memory, as far as it shows.
fn state(server: &Server) -> [Value; 3] {
    let everyone = server.post("/identify?top=1000", &sample('a', 4)).expect(200);
    let [people, collection] =
        ["/people?limit=1000", "/collections/default"].map(|path| server.get(path).expect(200));
    [everyone, people, collection]
}

#[test]
fn a_restart_loads_just_what_the_writes_left() {
    for model in ["default", "dlbp"] {
        let mut server = Server::with(&[("default_model", model)]);
        let name =
            |seed: usize| if seed.is_multiple_of(2) { "crowded".into() } else { seed.to_string() };
        at_once(400, |seed| server.enrol(&name(seed), &variation(seed)));
        server.post("/people/crowded/merge?into=7", b"").expect(200);
        let written = state(&server);
        assert_eq!((&written[2]["people"], &written[2]["faces"]), (&json!(200), &json!(400)));
        assert_eq!(each(&written[0]["faces"][0]["candidates"], "person").len(), 200);
        assert_eq!(server.get("/people/7").expect(200)["faces"], 201);
        server.crash_and_resume();
        assert_eq!(state(&server), written);
    }
}

#[test]
fn enrolments_that_share_a_commit_each_get_their_own_answer_and_trail() {
    let server = Server::start();
    let key = |_| server.json("POST", "/keys", json!({"scope": "manage"})).expect(201);
    let keys = Vec::from_iter((0..16).map(key));
    // Four clients at a time send one picture under four names.
    let answers = at_once(160, |number| {
        let (key, picture) = (&keys[number % 16], variation(number / 4));
        (key, server.as_key(&text(&key["key"])).post(&format!("/enroll?person={number}"), &picture))
    });
    let events = server.get("/audit?limit=1000").expect(200)["events"].take();
    let (stored, refused): (Vec<_>, Vec<_>) =
        answers.iter().partition(|(_, reply)| reply.status == 201);
    assert_eq!((stored.len(), &server.get("/people").expect(200)["total"]), (40, &json!(40)));
    for (key, reply) in &stored {
        let face = &reply.expect(201)["faces"][0]["id"];
        let event = events.as_array().unwrap().iter().find(|event| event["subject"] == *face);
        assert_eq!(event.unwrap()["key_id"], key["id"]);
    }
    let names =
        Vec::from_iter(stored.iter().map(|(_, reply)| reply.expect(201)["person"].to_string()));
    for (_, reply) in refused {
        let message = reply.error(409, "duplicate_face");
        assert!(names.iter().any(|name| message.contains(name)), "{message}");
    }
}

#[test]
fn a_search_is_counted_whole_on_every_page() {
    let server = Server::start();
    at_once(300, |number| server.post(&format!("/people?name={number}"), b"").expect(201));
    let mut want = Vec::from_iter((0..300).map(|number| number.to_string()));
    want.retain(|name| name.contains('7'));
    want.sort();
    let (mut after, mut names) = (json!(""), Vec::new());
    while let Some(cursor) = after.as_str() {
        let mut page = server.get(&format!("/people?search=7&limit=19&after={cursor}")).expect(200);
        assert_eq!(page["total"], want.len());
        names.extend(each(&page["people"], "name"));
        after = page["next"].take();
    }
    assert_eq!(names, want);
}

#[test]
fn compreface_deletes_many_faces_and_then_everyone() {
    let mut server = Server::start();
    let ids = at_once(250, |seed| server.enrol(&seed.to_string(), &variation(seed)));
    let doomed = json!([&ids[..230], &ids[..1]].concat());
    let deleted = server.json("POST", "/api/v1/recognition/faces/delete", doomed).expect(200);
    assert_eq!(each(&deleted, "image_id"), ids[..230]);
    assert_eq!(server.get("/collections/default").expect(200)["faces"], 20);

    let deleted = server.delete("/api/v1/recognition/subjects?confirm=true").expect(200);
    assert_eq!(deleted, json!({"deleted": 250}));
    for _ in 0..2 {
        assert_eq!(server.identify(&sample('a', 1))["reason"], "empty_collection");
        assert_eq!(server.get("/people").expect(200)["total"], 0);
        server.crash_and_resume();
    }
}

#[test]
fn deleting_everyone_ends_though_the_client_has_gone() {
    let server = Server::start();
    at_once(1_000, |number| server.post(&format!("/people?name={number}"), b"").expect(201));
    let left = || server.get("/people?limit=1").expect(200)["total"].take();
    let mut client = TcpStream::connect(&server.address).unwrap();
    let call = "DELETE /api/v1/recognition/subjects?confirm=true HTTP/1.1";
    write!(client, "{call}\r\nHost: x\r\nx-api-key: {}\r\n\r\n", server.key).unwrap();
    wait_for("the first deletions", || (left() != 1_000).then_some(()));
    drop(client);
    wait_for("the rest", || (left() == 0).then_some(()));
}

#[test]
fn a_page_of_faces_is_whole_while_they_change_hands() {
    let (server, merging) = (Server::start(), AtomicBool::new(true));
    (0..4).for_each(|seed| _ = server.enrol("0", &variation(seed)));
    scope(|scope| {
        scope.spawn(|| {
            for heir in 1..=100 {
                server.post(&format!("/people?name={heir}"), b"");
                server.post(&format!("/people/{}/merge?into={heir}", heir - 1), b"");
            }
            merging.store(false, Relaxed);
        });
        at_once(16, |_| {
            while merging.load(Relaxed) {
                let page = server.get("/faces?limit=3").expect(200);
                assert!(
                    each(&page["faces"], "id").len() == 3 && page["next"].is_string(),
                    "{page}"
                );
            }
        });
    });
    assert_eq!(server.get("/people/100").expect(200)["faces"], 4);
}
