use serde_json::{Value, json};

use crate::support::api::{each, text};
use crate::support::pictures::{sample, variation};
use crate::support::server::Server;
use crate::{ENDLESS, QUICK};

fn start_endless(server: &Server) -> Value {
    let job =
        server.json("POST", "/train", json!({"method": ENDLESS, "activate": "always"})).expect(202);
    server.job_when(&job, |job| job["progress"]["stage"] == "learning patterns")
}

#[test]
fn a_trained_model_goes_live_and_gives_the_same_answers_after_a_restart() {
    let mut server = Server::start();
    server.enrol_samples("abc");
    let before = server.answers();
    let shelved = server.train(json!({"method": QUICK, "activate": "never"}));
    assert_eq!((&shelved["activated"], server.answers()), (&json!(false), before));

    let job = server.train(
        json!({"method": "dlbp", "params": {"restarts": 1, "iterations": 2}, "activate": "always"}),
    );
    assert_eq!((&job["activated"], &job["model"]), (&json!(true), &shelved["model"]));
    assert!(job["report"]["summary"].is_string());
    let after = server.answers();
    assert_eq!(
        (&after[0]["model"], &after[0]["faces"][0]["candidates"][0]["person"]),
        (&job["model"], &json!("a"))
    );
    assert_eq!(server.identify(&sample('a', 1))["person"], "a");
    server.stop();
    server.resume();
    assert_eq!(server.answers(), after);
    assert_eq!(
        each(&server.get("/train").expect(200)["jobs"], "id"),
        [job["id"].clone(), shelved["id"].clone()]
    );
    server.delete(&format!("/train/{}", text(&job["id"]))).error(409, "job_ended");
}

#[test]
fn a_model_that_is_no_better_is_not_activated_by_default() {
    let server = Server::start();
    server.enrol_samples("abc");
    let before = server.answers();
    assert_eq!(
        server.train(json!({"method": "dlbp:bits=1,grid=1,restarts=1,iterations=0"}))["activated"],
        false
    );
    assert_eq!(server.answers(), before);
}

#[test]
fn every_method_is_trained_saved_and_served() {
    let mut server = Server::start();
    server.enrol_samples("abcd");
    for method in lineament::model::method::NAMES.iter().copied().filter(|&name| name != "default")
    {
        let method = if method.contains("dlbp") {
            format!("{method}:restarts=1,iterations=1")
        } else {
            method.to_owned()
        };
        let job = server.train(json!({"method": method, "activate": "always"}));
        let answer = server.post("/identify", &sample('c', 2)).expect(200);
        assert_eq!(
            (&answer["model"], &answer["faces"][0]["candidates"][0]["person"]),
            (&job["model"], &json!("c")),
            "{method}"
        );
        assert_eq!(
            server.identify(&sample('e', 4))["person"],
            Value::Null,
            "{method} names a stranger"
        );
        server.crash_and_resume();
        assert_eq!(server.post("/identify", &sample('c', 2)).expect(200), answer, "{method}");
    }
}

#[test]
fn what_cannot_be_trained_is_refused_with_what_is_needed() {
    let server = Server::start();
    server.post("/train", b"").error(422, "not_enough_data");
    server.enrol_samples("a");
    assert!(
        server
            .json("POST", "/train", json!({"method": "dlbp"}))
            .error(422, "not_enough_data")
            .contains("at least 2 people")
    );
    for (options, cause) in [
        (json!({"method": "dlpb"}), "dlpb"),
        (json!({"method": "dlbp", "params": {"bits": 99}}), "bits"),
        (json!({"methd": "dlbp"}), "methd"),
        (json!({"activate": "maybe"}), "always"),
    ] {
        assert!(server.json("POST", "/train", options).error(400, "bad_request").contains(cause));
    }
    server.get("/train/7").error(404, "unknown_job");
}

#[test]
fn identify_answers_during_training_and_a_cancel_leaves_the_old_model() {
    let server = Server::start();
    server.enrol_samples("abc");
    let before = server.answers();
    let job = start_endless(&server);
    assert_eq!(server.answers(), before);
    assert_eq!(
        server.delete(&format!("/train/{}", text(&job["id"]))).expect(200)["state"],
        "cancelled"
    );
    // Jobs run one at a time, so this shows that the cancelled one has really stopped.
    server.train(json!({"method": QUICK, "activate": "never"}));
    assert_eq!((&server.job_end(&job)["activated"], server.answers()), (&json!(false), before));
}

#[test]
fn a_job_outlives_shutdowns_but_is_given_up_after_two_crashes() {
    let mut server = Server::start();
    server.enrol_samples("abc");
    let (before, job) = (server.answers(), start_endless(&server));
    let starts = |server: &Server, count| {
        crate::support::wait_for("the job to start", || {
            (server.log().matches("job started").count() == count).then_some(())
        });
    };
    for round in 2..=3 {
        server.stop();
        server.resume();
        starts(&server, round);
    }
    server.crash_and_resume();
    starts(&server, 4);
    assert_eq!(server.job_when(&job, |_| true)["state"], "running");
    server.crash_and_resume();
    let job = server.job_end(&job);
    assert!(
        job["state"] == "failed" && text(&job["error"]["message"]).contains("died 2 times"),
        "{job}"
    );
    assert_eq!(server.answers(), before);
}

#[test]
fn faces_enrolled_or_deleted_during_a_job_are_right_under_the_new_model() {
    let mut server = Server::start();
    server.enrol_samples("abc");
    let job = server
        .json("POST", "/train", json!({"method": "dlbp:restarts=1", "activate": "always"}))
        .expect(202);
    server.job_when(&job, |job| job["state"] != "queued");
    server.delete("/people/b").expect(204);
    // Enrolling goes on through the staging and the switch.
    let mut late = 0;
    while late == 0 || server.job_when(&job, |_| true)["state"] == "running" {
        server.enrol("d", &variation(3 + 5 * late));
        late += 1;
    }
    assert_eq!(server.job_end(&job)["activated"], true);
    let answers = server.answers();
    assert_eq!(each(&answers[3]["faces"][0]["candidates"], "person")[0], "d");
    assert!(!each(&answers[1]["faces"][0]["candidates"], "person").contains(&json!("b")));
    assert_eq!(server.get("/collections/default").expect(200)["faces"], 6 + late);
    server.crash_and_resume();
    assert_eq!(server.answers(), answers);
}

#[test]
fn without_pictures_recognition_works_and_training_says_what_it_cannot_do() {
    let server = Server::with(&[("store_pictures", "false")]);
    server.enrol_samples("ab");
    assert_eq!(server.identify(&sample('a', 4))["person"], "a");
    let face = text(&server.get("/faces").expect(200)["faces"][0]["id"]);
    server.get(&format!("/faces/{face}/picture")).error(404, "no_picture");
    assert!(
        server
            .json("POST", "/train", json!({"method": QUICK}))
            .error(409, "no_pictures")
            .contains("store_pictures")
    );
}

#[test]
fn training_is_advised_once_a_collection_has_grown_and_not_again_until_it_grows_more() {
    let server = Server::start();
    let enrol =
        |seed| server.post(&format!("/enroll?person={}", seed % 5), &variation(seed)).expect(201);
    let advised = Vec::from_iter((0..30).map(|seed| enrol(seed)["training_advised"] == true));
    assert_eq!(advised.iter().position(|&advised| advised), Some(29));
    server.train(json!({"activate": "never"}));
    assert_eq!(enrol(30)["training_advised"], false);
}
