use serde_json::{Value, json};

use crate::support::api::{each, text};
use crate::support::pictures::sample;
use crate::support::server::Server;
use crate::support::{contains, wait_for};

/// The secret that a person, face or collection is sealed under. Without it, nothing of theirs can be read.
fn secret(server: &Server, owner: &str) -> Vec<u8> {
    server.query(&format!("SELECT secret FROM secrets WHERE owner = '{owner}'")).remove(0)
}

fn model_ids(server: &Server) -> Vec<Value> {
    each(&server.get("/models").expect(200)["models"], "id")
}

#[test]
fn what_is_deleted_leaves_no_secret_in_any_file() {
    let server = Server::on_sqlite(&[]);
    server.enrol_samples("ab");
    let [kept, single] = [server.enrol("b", &sample('b', 4)), server.enrol("a", &sample('a', 4))];
    let other = server.post("/enroll?person=c&collection=other", &sample('c', 1)).expect(201);
    let id = |path| text(&server.get(path).expect(200)["id"]);
    let first_face = text(&server.get("/faces?person=a").expect(200)["faces"][0]["id"]);
    let deletions = [
        (format!("/faces/{single}"), vec![single]),
        ("/people/a".into(), vec![id("/people/a"), first_face]),
        (
            "/collections/other".into(),
            vec![
                id("/collections/other"),
                text(&other["person_id"]),
                text(&other["faces"][0]["id"]),
            ],
        ),
    ];
    for (path, owners) in deletions {
        let secrets = Vec::from_iter(owners.iter().map(|owner| secret(&server, owner)));
        let present =
            || secrets.iter().filter(|secret| contains(&server.stored_bytes(), secret)).count();
        assert_eq!(present(), owners.len());
        server.delete(&path).expect(204);
        assert_eq!(present(), 0, "{path}");
    }
    assert!(contains(&server.stored_bytes(), &secret(&server, &kept)));
    assert_eq!(each(&server.identify(&sample('a', 1))["candidates"], "person"), ["b"]);
}

#[test]
fn nothing_about_a_probe_is_stored() {
    let server = Server::on_sqlite(&[]);
    server.enrol_samples("ab");
    let database = || {
        ["lineament.db", "lineament.db-wal"]
            .map(|name| std::fs::read(server.data().join(name)).unwrap())
    };
    let before = database();
    server.answers();
    server.post("/verify?person=a", &sample('c', 1)).expect(200);
    assert!(database() == before);
}

#[test]
fn a_kernel_model_that_held_a_deleted_person_is_replaced_and_cannot_come_back() {
    let server = Server::on_sqlite(&[]);
    server.enrol_samples("abcd");
    let original = server.model();
    let shelved = server.train(json!({"method": "kfda", "activate": "never"}))["model"].take();
    let serving = server.train(json!({"method": "mdkfda", "activate": "always"}))["model"].take();
    let model_secret = || {
        secret(
            &server,
            &server.query::<String>(&format!(
                "SELECT owner FROM models WHERE id = '{}'",
                text(&serving)
            ))[0],
        )
    };
    let held = model_secret();

    // Someone enrolled after the training is in neither model.
    server.enrol_samples("e");
    server.delete("/people/e").expect(204);
    assert_eq!(model_ids(&server), [serving.clone(), shelved.clone(), json!(original)]);

    server.delete("/people/a").expect(204);
    assert!(!model_ids(&server).contains(&shelved));
    wait_for("the replacement", || (!contains(&server.stored_bytes(), &held)).then_some(()));
    assert!(!model_ids(&server).contains(&serving) && server.model().starts_with("mdkfda-"));
    assert_eq!(server.identify(&sample('b', 1))["candidates"][0]["person"], "b");

    // With too few people left to train on, the default model takes over.
    server.delete("/people/b").expect(204);
    server.delete("/people/c").expect(204);
    wait_for("the default model", || (model_ids(&server) == [json!(original)]).then_some(()));
    assert_eq!(server.identify(&sample('d', 4))["person"], "d");
}

#[test]
fn a_running_job_does_not_bring_back_someone_deleted_meanwhile() {
    let server = Server::on_sqlite(&[]);
    server.enrol_samples("abcd");
    let job = server
        .json("POST", "/train", json!({"method": "kfda:input=dlbp", "activate": "never"}))
        .expect(202);
    server.job_when(&job, |job| job["progress"]["stage"] == "learning patterns");
    server.delete("/people/a").expect(204);
    assert_eq!(server.job_end(&job)["state"], "succeeded");
    assert_eq!(model_ids(&server), [server.model()]);
}

#[test]
fn a_model_that_holds_faces_takes_none_that_would_keep_it_from_being_replaced() {
    let mut server = Server::on_sqlite(&[]);
    server.enrol_samples("abc");
    server.train(json!({"method": "kfda", "activate": "always"}));
    server.settings.insert("store_pictures".into(), "false".into());
    server.crash_and_resume();
    server.post("/enroll?person=d", &sample('d', 1)).error(409, "no_pictures");
    let held = server.model();
    server.delete("/people/a").expect(204);
    // A backup waits for the replacement.
    assert_eq!(server.get("/backup").status, 200);
    assert_ne!(server.model(), held);
}
