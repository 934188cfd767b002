use std::fs;

use serde_json::{Value, json};

use crate::QUICK;
use crate::support::api::each;
use crate::support::pictures::{blank, pixels, project_path, sample};
use crate::support::server::Server;

fn put(server: &Server, name: &str, content: &[u8]) {
    let path = server.folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[test]
fn a_folder_is_imported_once_and_every_skipped_file_is_named() {
    let server = Server::start();
    for (name, content) in [
        ("in/Zoë/1.jpg", sample('a', 1)),
        ("in/Zoë/older/2.PNG", sample('a', 2)),
        ("in/Zoë/.DS_Store", b"x".to_vec()),
        ("in/Zoë/wall.png", blank()),
        ("in/b/1", sample('b', 1)),
        ("in/b/phone.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic".to_vec()),
        ("in/loose.jpg", sample('c', 1)),
    ] {
        put(&server, name, &content);
    }
    let report = server.cli(&["import", "in"]);
    for wanted in [
        "wall.png: no face",
        "phone.heic: this is a HEIC",
        "loose.jpg: it is in no person's folder",
        "3 enrolled, 0 already enrolled, 3 skipped",
    ] {
        assert!(report.contains(wanted), "{report}");
    }
    assert!(!report.contains("DS_Store"));
    put(&server, "outer/people/a/1.jpg", &sample('a', 1));
    put(&server, "outer/people/b/1.jpg", &sample('b', 1));
    assert!(server.cli_error(&["import", "outer"]).contains("every photo as \"people\""));
    assert!(server.cli_error(&["enroll", "in/b/1", "in/loose.jpg"]).contains("name first"));
    assert!(server.cli(&["import", "in"]).contains("0 enrolled, 3 already enrolled"));
    assert_eq!(each(&server.get("/people").expect(200)["people"], "faces"), [1, 2]);
}

#[test]
fn a_manifest_is_imported_and_trained_on() {
    let server = Server::start();
    let imported =
        server.cli(&["import", project_path("samples/faces.csv").to_str().unwrap(), "--json"]);
    assert_eq!(serde_json::from_str::<Value>(&imported).unwrap()["enrolled"], 20);
    assert!(
        server
            .cli(&["train", "--method", QUICK, "--activate", "always"])
            .contains("is now serving")
    );
    assert!(
        server.cli_error(&["train", "--collection", "none"]).contains("no collection \"none\"")
    );
}

#[test]
fn a_folder_is_identified_as_text_csv_or_json() {
    let server = Server::start();
    put(&server, "a.jpg", &sample('a', 1));
    put(&server, "wall.png", &blank());
    assert!(
        server
            .cli_error(&["enroll", "=SUM(1)", "a.jpg", "wall.png"])
            .contains("wall.png is picture 2: no face")
    );
    assert!(server.cli(&["enroll", "=SUM(1)", "a.jpg"]).contains("enrolled as =SUM(1)"));
    for (name, content) in [
        ("in/1.jpg", sample('a', 1)),
        ("in/2.jpg", sample('b', 1)),
        ("in/3.png", blank()),
        ("in/4.txt", b"notes".to_vec()),
    ] {
        put(&server, name, &content);
    }
    let table = server.cli(&["identify", "in", "--csv"]);
    let rows = table
        .lines()
        .map(|line| Vec::from_iter(line.split(',')))
        .map(|cells| [cells[0], cells[1], cells[3]].join("|"));
    assert_eq!(
        Vec::from_iter(rows),
        [
            "path|person|reason",
            "in/1.jpg|'=SUM(1)|",
            "in/2.jpg||stranger",
            "in/3.png||no_face",
            "in/4.txt||unreadable_picture"
        ]
    );
    let listed: Value = serde_json::from_str(&server.cli(&["identify", "in", "--json"])).unwrap();
    assert_eq!(
        (&listed[0]["faces"][0]["person"], &listed[3]["error"]["code"]),
        (&json!("=SUM(1)"), &json!("unreadable_picture"))
    );
    assert!(
        server.cli(&["identify", "in/2.jpg"]).starts_with("in/2.jpg: unknown (stranger), score 0.")
    );
}

#[test]
fn draw_marks_the_box_and_the_landmarks() {
    let server = Server::start();
    server.enrol_samples("a");
    put(&server, "photo.jpg", &sample('a', 4));
    let answer: Value = serde_json::from_str(&server.cli(&[
        "identify",
        "photo.jpg",
        "--draw",
        "out.png",
        "--json",
    ]))
    .unwrap();
    let drawn = image::open(server.folder.path().join("out.png")).unwrap().into_rgb8();
    assert_eq!(drawn.dimensions(), pixels(&sample('a', 4)).dimensions());
    let is_coloured = |x: &Value, y: &Value| {
        let pixel = drawn[(x.as_f64().unwrap().round() as u32, y.as_f64().unwrap().round() as u32)];
        pixel[0] != pixel[1]
    };
    let face = &answer["faces"][0];
    assert!(
        is_coloured(&face["box"]["x"], &face["eyes"][0][1])
            && is_coloured(&face["landmarks"][16][0], &face["landmarks"][16][1])
    );
    assert!(
        server.cli_error(&["identify", "photo.jpg", "--draw", "./photo.jpg"]).contains("overwrite")
    );
}

#[test]
fn keys_and_health() {
    let mut server = Server::start();
    assert_eq!(server.cli(&["health"]), "ready\n");
    assert_eq!(server.cli(&["keys", "admin"]).trim(), server.key);
    let key = server.cli(&["keys", "create", "--scope", "identify", "--label", "door"]);
    server.as_key(key.trim()).post("/identify", &sample('a', 1)).expect(200);
    assert!(server.cli_error(&["keys", "list", "--key", key.trim()]).contains("scope admin"));
    let listed = server.cli(&["keys", "list"]);
    assert!(listed.trim().ends_with("identify  (all)  door"), "{listed}");
    server.cli(&["keys", "revoke", &listed[..36]]);
    server.as_key(key.trim()).post("/identify", &sample('a', 1)).error(401, "unauthorized");
    server.stop();
    assert!(server.cli_error(&["health"]).contains("check that the service is running"));
}
