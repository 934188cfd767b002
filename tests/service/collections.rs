use serde_json::json;

use crate::support::api::each;
use crate::support::pictures::sample;
use crate::support::server::Server;

#[test]
fn collections_are_separate() {
    let server = Server::start();
    server.enrol_samples("a");
    server.post("/enroll?person=a&collection=Back%20door", &sample('b', 1)).expect(201);
    assert_eq!(
        server.post("/identify?collection=back+DOOR", &sample('a', 1)).expect(200)["faces"][0]["reason"],
        "stranger"
    );
    server.post("/identify?collection=front", &sample('a', 1)).error(404, "unknown_collection");
    server.delete("/people/a?collection=").error(400, "bad_request");
    let listed = server.get("/collections").expect(200)["collections"].take();
    assert_eq!(
        (each(&listed, "name"), each(&listed, "faces")),
        (vec![json!("Back door"), json!("default")], vec![json!(1), json!(3)])
    );

    server.delete("/collections/back%20door").expect(204);
    server.get("/people?collection=back+door").error(404, "unknown_collection");
    assert_eq!(server.identify(&sample('a', 4))["person"], "a");
    assert_eq!(
        server.json("POST", "/collections", json!({"name": "back door"})).expect(201)["faces"],
        0
    );
    server.json("POST", "/collections", json!({"name": "BACK DOOR"})).error(409, "name_taken");
}

#[test]
fn a_stricter_rate_lowers_the_scores() {
    let mut server = Server::start();
    server.enrol_samples("ab");
    let score = |server: &Server| server.identify(&sample('c', 4))["score"].as_f64().unwrap();
    let usual = score(&server);
    server
        .json("PATCH", "/collections/default", json!({"stranger_rate": 2}))
        .error(400, "bad_request");
    assert_eq!(
        server.json("PATCH", "/collections/default", json!({"stranger_rate": 0.001})).expect(200)["stranger_rate"],
        0.001
    );
    server.crash_and_resume();
    assert!(score(&server) < usual);
}

#[test]
fn a_collection_keeps_its_model_when_the_default_changes() {
    let mut server = Server::with(&[("default_model", "dlbp")]);
    server.enrol_samples("ab");
    let answers = server.answers();
    server.settings.remove("default_model");
    server.crash_and_resume();
    assert_eq!(server.answers(), answers);

    let model_of = |new| server.json("POST", "/collections", new).expect(201)["model"].take();
    assert_ne!(model_of(json!({"name": "new"})), answers[0]["model"]);
    assert_eq!(model_of(json!({"name": "thesis", "model": "dlbp"})), answers[0]["model"]);
    server
        .json("POST", "/collections", json!({"name": "file", "model": "data/admin.key"}))
        .error(400, "bad_request");

    assert_eq!(server.train(json!({}))["activated"], true);
    assert_ne!(server.model(), answers[0]["model"]);
    assert_eq!(server.identify(&sample('a', 4))["person"], "a");
}
