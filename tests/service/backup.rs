use serde_json::json;

use crate::QUICK;
use crate::support::api::{each, text};
use crate::support::pictures::{project_file, project_path, sample};
use crate::support::server::{SQLITE, Server};

#[test]
fn a_restored_backup_gives_identical_answers() {
    let (source, mut target) = (Server::on_sqlite(&[]), Server::start());
    source.enrol_samples("abcd");
    source.json("PATCH", "/people/a", json!({"metadata": {"badge": 7}})).expect(200);
    source.train(json!({"method": QUICK, "activate": "always"}));
    source.delete("/people/d").expect(204);
    let key = text(
        &source
            .json("POST", "/keys", json!({"scope": "manage", "collection": "default"}))
            .expect(201)["key"],
    );
    source.cli(&["backup", "saved"]);
    assert!(source.cli_error(&["backup", "saved"]).contains("--overwrite"));
    let saved = source.folder.path().join("saved");

    target.enrol_samples("e");
    assert!(target.cli_error(&["restore", saved.to_str().unwrap()]).contains("overwrite"));
    assert_eq!(target.identify(&sample('e', 4))["person"], "e");
    target.cli(&["restore", saved.to_str().unwrap(), "--overwrite"]);
    assert_eq!(target.as_key(&key).answers(), source.answers());
    target.crash_and_resume();
    assert_eq!(target.answers(), source.answers());
    for server in [&source, &target] {
        server.succeed(server.post("/models/rollback", b""));
    }
    assert_eq!(target.answers(), source.answers());
}

#[test]
fn restoring_into_the_same_service_undoes_later_changes() {
    let server = Server::start();
    server.enrol_samples("ab");
    let (answers, backup) = (server.answers(), server.get("/backup").body);
    server.delete("/people/a").expect(204);
    server.enrol_samples("c");
    server.post("/restore?overwrite=true", &backup).expect(204);
    assert_eq!(server.answers(), answers);
    server.enrol_samples("c");
    assert_eq!(server.identify(&sample('c', 4))["person"], "c");
    assert_eq!(std::fs::read_dir(server.data().join("lineament.scratch")).unwrap().count(), 0);
}

#[test]
fn a_damaged_backup_is_refused_and_changes_nothing() {
    let server = Server::with(&[("default_model", "dlbp")]);
    server.enrol_samples("a");
    let (answers, backup) = (server.answers(), server.get("/backup").body);
    let changed = |at: usize| [&backup[..at], &[backup[at] ^ 2], &backup[at + 1..]].concat();
    let restore = |file: &[u8]| server.post("/restore?overwrite=true", file);
    assert!(restore(&backup[..backup.len() - 1]).error(400, "bad_request").contains("cut short"));
    assert!(restore(b"").error(400, "bad_request").contains("not a whole"));
    assert!(restore(&changed(9_000)).error(400, "bad_request").contains("checksum"));
    assert!(restore(&changed(backup.len() - 18)).error(409, "newer_release").contains("upgrade"));
    assert_eq!(server.answers(), answers);
}

/// Each folder of `tests/fixtures/released` holds what one release stored; its README says what.
#[test]
fn what_every_release_stored_still_opens() {
    let releases = Vec::from_iter(
        std::fs::read_dir(project_path("tests/fixtures/released"))
            .unwrap()
            .map(|entry| entry.unwrap()),
    );
    let releases = Vec::from_iter(releases.iter().filter(|entry| entry.path().is_dir()));
    assert!(!releases.is_empty());
    for release in releases {
        let file = |name: &str| {
            project_file(&format!(
                "tests/fixtures/released/{}/{name}",
                release.file_name().display()
            ))
        };
        let (restored, mut opened) = (Server::start(), Server::stopped(&[SQLITE]));
        restored.post("/restore", &file("backup")).expect(204);
        std::fs::create_dir(opened.data()).unwrap();
        std::fs::write(opened.data().join("lineament.db"), file("lineament.db")).unwrap();
        opened.resume();

        let want: serde_json::Value = serde_json::from_slice(&file("answer.json")).unwrap();
        for server in [&restored, &opened] {
            let answer = server.post("/identify?face=whole", &file("probe.png")).expect(200);
            let (face, wanted) = (&answer["faces"][0], &want["faces"][0]);
            assert_eq!(
                (&answer["model"], &face["person_id"], &face["metadata"]),
                (&want["model"], &wanted["person_id"], &wanted["metadata"])
            );
            assert!(
                (face["score"].as_f64().unwrap() - wanted["score"].as_f64().unwrap()).abs() < 1e-3
            );
            assert_eq!(each(&server.get("/train").expect(200)["jobs"], "state"), ["succeeded"]);
            assert_eq!(each(&server.get("/keys").expect(200)["keys"], "scope"), ["identify"]);
            server.succeed(server.post("/models/rollback", b""));
        }
        for model in
            lineament::dataset::folder::files_under(&release.path().join("models")).unwrap()
        {
            let id =
                text(&opened.post("/models", &std::fs::read(&model).unwrap()).expect(201)["id"]);
            opened.succeed(opened.post(&format!("/models/{id}/activate"), b""));
            assert_eq!(
                opened.post("/identify?face=whole", &file("probe.png")).expect(200)["faces"][0]["candidates"]
                    [0]["person"],
                "a"
            );
        }
    }
}

#[test]
fn a_restore_keeps_the_later_trail_and_brings_no_revoked_key_back() {
    let server = Server::start();
    let key = server.json("POST", "/keys", json!({"scope": "manage"})).expect(201);
    let backup = server.get("/backup").body;
    server.post("/restore", &backup).error(409, "not_empty");
    server.delete(&format!("/keys/{}", text(&key["id"]))).expect(204);
    server.post("/restore", &backup).expect(204);
    server.as_key(&text(&key["key"])).get("/people").error(401, "unauthorized");
    let actions = each(&server.get("/audit").expect(200)["events"], "action");
    assert_eq!(actions, ["key_created", "backup_taken", "key_revoked", "backup_restored"]);
}
