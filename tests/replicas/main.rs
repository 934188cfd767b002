//! Replicas that share one PostgreSQL. One test stops that PostgreSQL, so they run one at a time:
//!
//! `TEST_POSTGRES_URL=$(.ci/postgres start) cargo test --test replicas -- --test-threads 1 --nocapture`

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::json;
use sqlx::Connection;
use support::api::{Api, each, text};
use support::pictures::{project_path, sample, variation};
use support::server::{Server, block_on, new_postgres_database};
use support::wait_for;

fn replicas<const N: usize>() -> [Server; N] {
    let url = new_postgres_database();
    // Started together, so that they also race to create the tables.
    let mut servers =
        [(); N].map(|()| Server::stopped(&[("database_url", &url), ("api_key", "shared")]));
    servers.iter_mut().for_each(Server::spawn);
    servers.iter_mut().for_each(Server::connect);
    servers
}

fn postgres(action: &str) {
    assert!(Command::new(project_path(".ci/postgres")).arg(action).status().unwrap().success());
}

/// Waits until `condition` holds, and returns how long that took.
fn time_until(what: &str, mut condition: impl FnMut() -> bool) -> Duration {
    let start = Instant::now();
    wait_for(what, || condition().then(|| start.elapsed()))
}

fn wait_until_alike(servers: &[&Server]) {
    let answers = |server: &Server| {
        Vec::from_iter(
            "abcde"
                .chars()
                .map(|face| server.post("/identify", &sample(face, 4)))
                .map(|reply| (reply.status, reply.body)),
        )
    };
    time_until("the same answers", || {
        let first = answers(servers[0]);
        first[0].0 == 200 && servers[1..].iter().all(|other| answers(other) == first)
    });
}

#[test]
fn a_change_on_one_replica_reaches_the_other() {
    let [first, second] = replicas();
    first.enrol_samples("ab");
    let named = |name: &str| second.identify(&sample('a', 4))["person"] == name;
    let enrolled = time_until("the enrolment", || named("a"));
    first.json("PATCH", "/people/a", json!({"name": "renamed"})).expect(200);
    let renamed = time_until("the new name", || named("renamed"));
    // A write never acts on an old snapshot, however soon it comes.
    first.enrol("c", &sample('c', 1));
    second.post("/enroll?person=other", &sample('c', 1)).error(409, "duplicate_face");
    first.enrol("d", &sample('d', 1));
    second.delete("/people/d").expect(204);
    first.delete("/people/renamed").expect(204);
    let deleted = time_until("the deletion", || !named("renamed"));
    println!(
        "seen on the other replica: enrolment {enrolled:.0?}, renaming {renamed:.0?}, deletion {deleted:.0?}"
    );

    let key = text(
        &first.json("POST", "/keys", json!({"scope": "manage", "collection": "new"})).expect(201)["key"],
    );
    second.as_key(&key).enrol_samples("e");
    second.delete("/collections/new").expect(204);
    first.as_key(&key).get("/people").error(401, "unauthorized");
    wait_until_alike(&[&first, &second]);
}

#[test]
fn a_job_whose_replica_dies_is_taken_over_and_all_switch() {
    let [mut first, second, third] = replicas();
    first.enrol_samples("abc");
    let job = first
        .json("POST", "/train", json!({"method": "dlbp:restarts=2", "activate": "always"}))
        .expect(202);
    time_until("the job to start", || {
        [&first, &second, &third].iter().any(|server| server.log().contains("job started"))
    });
    first.kill();
    let job = second.job_end(&job);
    assert_eq!(job["activated"], true, "{job}");
    wait_until_alike(&[&second, &third]);
    assert_eq!(third.model(), job["model"]);
}

#[test]
fn a_replica_that_cannot_confirm_that_it_is_current_names_nobody() {
    let [replica] = replicas();
    replica.enrol_samples("a");
    postgres("pause");
    time_until("the replica to stand down", || replica.get("/ready").status == 503);
    let (refused, health) = (replica.post("/identify", &sample('a', 4)), replica.get("/health"));
    postgres("resume");
    refused.error(503, "busy");
    health.expect(200);
    time_until("the replica to recover", || replica.get("/ready").status == 200);
    assert_eq!(replica.identify(&sample('a', 4))["person"], "a");
}

/// Enrols people, and deletes every third. Returns whether each one that was answered about should exist.
fn write_until(stop: &AtomicBool, api: &Api, number: usize) -> BTreeMap<String, bool> {
    let mut promised = BTreeMap::new();
    for seed in (number..).step_by(3).take_while(|_| !stop.load(Relaxed)) {
        let status = |method, path: String, body: &[u8]| {
            api.attempt(method, &path, &[], body).map_or(0, |reply| reply.status)
        };
        match status("POST", format!("/enroll?person={seed}"), &variation(seed)) {
            201 if seed % 9 >= 3 => _ = promised.insert(seed.to_string(), true),
            201 if status("DELETE", format!("/people/{seed}"), b"") == 204 => {
                _ = promised.insert(seed.to_string(), false)
            }
            0 | 201 | 503 => sleep(Duration::from_millis(20)),
            other => panic!("an enrolment was answered {other}"),
        }
    }
    promised
}

#[test]
fn three_replicas_lose_nothing_when_one_is_killed_and_the_database_restarts() {
    let (mut servers, stop) = (replicas::<3>(), AtomicBool::new(false));
    let people = |server: &Server| server.get("/people?limit=10000");
    let promised: Vec<_> = scope(|scope| {
        let servers = &servers;
        let writers = [0, 1, 2].map(|number| {
            let (stop, api) = (&stop, &servers[number]);
            scope.spawn(move || write_until(stop, api, number))
        });
        let grown_to = move |total| {
            time_until("more people", || {
                Some(people(&servers[0])).is_some_and(|reply| {
                    reply.status == 200 && reply.expect(200)["total"].as_u64() > Some(total)
                })
            })
        };
        // The writers have to stop even if this fails, or the test would never end.
        let disturbed = scope
            .spawn(move || {
                grown_to(60);
                servers[2].signal(Signal::KILL);
                grown_to(120);
                postgres("pause");
                postgres("resume");
                grown_to(300);
            })
            .join();
        stop.store(true, Relaxed);
        disturbed.unwrap();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    servers[2].wait();
    servers[2].resume();
    wait_until_alike(&servers.each_ref());
    for server in &servers {
        time_until("every promised change", || {
            let names = each(&people(server).expect(200)["people"], "name");
            promised.iter().all(|(name, exists)| names.contains(&json!(name)) == *exists)
        });
    }
    println!("{} acknowledged changes kept on all three replicas", promised.len());
}

/// PostgreSQL has no statistics of so young a database, and left alone would read whole tables.
#[test]
fn loading_and_changing_a_collection_scans_no_table() {
    let [mut server] = replicas();
    (0..300).for_each(|seed| _ = server.enrol(&seed.to_string(), &variation(seed)));
    server.crash_and_resume();
    server.delete("/people/7").expect(204);
    server.stop();
    let counts = "SELECT SUM(n_tup_del)::BIGINT, SUM(seq_tup_read)::BIGINT FROM pg_stat_user_tables
                  WHERE relname IN ('people', 'faces', 'templates', 'secrets', 'changes')";
    let scanned = wait_for("PostgreSQL's counts", || {
        let (deleted, scanned): (i64, i64) = block_on(async {
            let url = &server.settings["database_url"];
            let mut database = sqlx::PgConnection::connect(url).await.unwrap();
            sqlx::query_as(counts).fetch_one(&mut database).await.unwrap()
        });
        (deleted > 0).then_some(scanned)
    });
    assert_eq!(scanned, 0);
}
