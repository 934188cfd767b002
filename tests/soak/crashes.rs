use std::collections::{BTreeMap, BTreeSet};
use std::thread::{scope, sleep};
use std::time::Duration;

use lineament::seeded::{self, Rng};
use rand::RngExt;
use rustix::process::Signal;
use serde_json::json;

use crate::support::api::{Api, each, text};
use crate::support::pictures::{sample, variation};
use crate::support::server::Server;

/// A client that enrols and deletes its own people, and remembers what it was promised.
struct Client {
    number: usize,
    rng: Rng,
    sent: usize,
    faces: BTreeMap<String, BTreeSet<String>>,
    /// The person of the request that the crash left unanswered, and whether it was a deletion.
    in_doubt: Option<(String, bool)>,
}

impl Client {
    fn work_until_crash(&mut self, api: &Api) {
        while self.in_doubt.is_none() {
            let slot = self.rng.random_range(0..5);
            let person = format!("{}-{slot}", self.number);
            let deletes = self.faces.contains_key(&person) && self.rng.random_ratio(1, 6);
            self.sent += 1;
            let reply = match deletes {
                true => api.attempt("DELETE", &format!("/people/{person}"), &[], b""),
                false => api.attempt(
                    "POST",
                    &format!("/enroll?person={person}"),
                    &[],
                    &variation(slot + 5 * (2 * self.sent + self.number)),
                ),
            };
            match reply {
                Err(_) => self.in_doubt = Some((person, deletes)),
                Ok(reply) if deletes => _ = (reply.expect(204), self.faces.remove(&person)),
                Ok(reply) => {
                    _ = self
                        .faces
                        .entry(person)
                        .or_default()
                        .insert(text(&reply.expect(201)["faces"][0]["id"]))
                }
            }
        }
    }

    fn check(&mut self, stored: &BTreeMap<String, BTreeSet<String>>) {
        let (person, was_deletion) = self.in_doubt.take().unwrap();
        let (promised, found) = (
            self.faces.remove(&person).unwrap_or_default(),
            stored.get(&person).cloned().unwrap_or_default(),
        );
        let happened = if was_deletion {
            found.is_empty()
        } else {
            found.is_superset(&promised) && found.len() == promised.len() + 1
        };
        assert!(happened || found == promised, "{person}'s last request was half done");
        self.faces.extend((!found.is_empty()).then_some((person, found)));
        let own = stored.iter().filter(|(name, _)| name.starts_with(&format!("{}-", self.number)));
        assert_eq!(
            BTreeMap::from_iter(own.map(|(name, faces)| (name.clone(), faces.clone()))),
            self.faces
        );
    }
}

#[test]
fn a_hundred_kills_under_mixed_load_lose_nothing_acknowledged() {
    let (mut server, mut rng) = (Server::start(), seeded::rng(0, 0));
    let mut clients = [0, 1].map(|number| Client {
        number,
        rng: seeded::rng(1, number as u64),
        sent: 0,
        faces: BTreeMap::new(),
        in_doubt: None,
    });
    let mut models = BTreeSet::new();
    // Training needs two people with two photos each, whoever the clients have deleted.
    for (index, face) in "aabb".chars().enumerate() {
        server.enrol(&face.to_string(), &sample(face, 1 + index % 2));
    }
    for round in 0..100 {
        // Most rounds switch between the built-in models, which is quick enough for kills to meet.
        let job = match round % 10 {
            9 => server.json(
                "POST",
                "/train",
                json!({"method": "rlbp:grid=2", "activate": "always"}),
            ),
            _ => server
                .post(&format!("/models/{}/activate", ["dlbp", "default"][round / 5 % 2]), b""),
        };
        let job = job.expect(202);
        scope(|scope| {
            for client in &mut clients {
                scope.spawn(|| client.work_until_crash(&server));
            }
            // Jobs yield to requests, so on a busy machine none might end unless one is waited for.
            if round % 25 == 0 {
                server.job_end(&job);
            }
            sleep(Duration::from_millis(rng.random_range(0..400)));
            server.signal(Signal::KILL);
        });
        server.wait();
        server.resume();

        let faces = server.get("/faces?limit=10000").expect(200);
        let mut stored = BTreeMap::<_, BTreeSet<_>>::new();
        for (person, id) in each(&faces["faces"], "person").iter().zip(each(&faces["faces"], "id"))
        {
            stored.entry(text(person)).or_default().insert(text(&id));
        }
        clients.iter_mut().for_each(|client| client.check(&stored));
        // The total counts searchable templates, and the list counts stored faces.
        assert_eq!(faces["total"], each(&faces["faces"], "id").len());
        let candidates =
            server.post("/identify?top=20", &sample('a', 4)).expect(200)["faces"][0]["candidates"]
                .take();
        assert!(
            BTreeSet::from_iter(each(&candidates, "person").iter().map(text))
                .iter()
                .eq(stored.keys())
        );
        models.insert(server.model());
    }
    println!(
        "100 kills, {} requests, {} models served",
        clients[0].sent + clients[1].sent,
        models.len()
    );
    assert!(models.len() >= 2, "the kills never met a model switch");
}

#[test]
fn a_kill_during_the_first_start_needs_no_repair() {
    let mut rng = seeded::rng(2, 0);
    for _ in 0..30 {
        let mut server = Server::stopped(&[("default_model", "dlbp")]);
        server.spawn();
        // The tables are created within a few milliseconds of the file.
        while !server.data().join("lineament.db").exists() {
            sleep(Duration::from_micros(100));
        }
        sleep(Duration::from_micros(rng.random_range(0..15_000)));
        server.crash_and_resume();
        server.enrol("a", &sample('a', 1));
    }
}
