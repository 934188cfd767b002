use std::process::Command;

use serde_json::json;

use crate::QUICK;
use crate::support::pictures::{project_file, sample, variation};
use crate::support::server::{SQLITE, Server};

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

#[test]
fn a_second_process_on_the_same_data_is_refused() {
    let server = Server::on_sqlite(&[]);
    assert!(server.cli_error(&SERVE).contains("another Lineament is using"));
    server.enrol_samples("a");
}

#[test]
fn a_start_that_cannot_work_names_the_cause() {
    let server = Server::stopped(&[SQLITE]);
    let write =
        |name, content: &[u8]| std::fs::write(server.folder.path().join(name), content).unwrap();
    write("file", b"");
    assert!(
        server
            .cli_error(&["serve", "--data", "file/data"])
            .contains("cannot write to the data folder")
    );
    assert!(server.cli_error(&["serve", "--listen", "8080"]).contains("--listen 127.0.0.1:"));
    write("typo.toml", b"lisen = 'x'");
    assert!(server.cli_error(&["serve", "--config", "typo.toml"]).contains("lisen"));
    write("cut.lmt", &project_file("models/dlbp.lmt")[..500]);
    write("model.toml", b"default_model = 'cut.lmt'");
    assert!(
        server
            .cli_error(&["serve", "--config", "model.toml"])
            .contains("cut.lmt: the model file cannot be used")
    );
    write("data/lineament.db", &[7; 5_000]);
    assert!(server.cli_error(&SERVE).contains("damaged"));
}

#[test]
fn a_database_from_a_newer_release_is_refused_and_left_as_it_is() {
    let mut server = Server::on_sqlite(&[]);
    server.enrol_samples("a");
    let answers = server.answers();
    server.stop();
    server.query::<i64>(
        "INSERT INTO _sqlx_migrations VALUES (99990101000000, 'later', '9999-01-01', 1, x'00', 0)",
    );
    assert!(server.cli_error(&SERVE).contains("newer release"));
    server.query::<i64>("DELETE FROM _sqlx_migrations WHERE description = 'later'");
    server.resume();
    assert_eq!(server.answers(), answers);
}

#[test]
fn a_damaged_stored_model_is_named() {
    let mut server = Server::on_sqlite(&[]);
    server.enrol_samples("ab");
    server.train(json!({"method": QUICK, "activate": "always"}));
    server.stop();
    server.query::<i64>("UPDATE models SET sealed_file = substr(sealed_file, 2)");
    let message = server.cli_error(&SERVE);
    assert!(message.contains("model dlbp-") && message.contains("restore a backup"), "{message}");
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let mut server = Server::on_sqlite(&[("default_model", "dlbp")]);
    server.enrol_samples("ab");
    server.stop();
    // A limit on the size of files fails writes as a full disk does, and needs no privileges.
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 2000; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_lineament"),
    ]);
    limited.args(SERVE).current_dir(server.folder.path());
    server.spawn_as(limited);
    server.connect();

    let replies = (0..).map(|seed| server.post("/enroll?person=c", &variation(2 + 5 * seed)));
    let (stored, refused) = replies.enumerate().find(|(_, reply)| reply.status != 201).unwrap();
    assert!(refused.error(507, "disk_full").contains("free some space"));
    assert_eq!(server.identify(&sample('a', 1))["person"], "a");
    server.crash_and_resume();
    assert_eq!(server.get("/people/c").expect(200)["faces"], stored);
    server.enrol_samples("d");
}

#[test]
fn a_users_own_files_in_the_data_folder_are_left_alone() {
    let mut server = Server::stopped(&[SQLITE]);
    let notes = server.data().join("tmp/notes.txt");
    std::fs::create_dir_all(notes.parent().unwrap()).unwrap();
    std::fs::write(&notes, "mine").unwrap();
    server.resume();
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "mine");
}
