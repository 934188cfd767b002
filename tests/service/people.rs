use serde_json::{Value, json};

use crate::support::api::{each, encoded, text};
use crate::support::pictures::{sample, variation};
use crate::support::server::Server;

#[test]
fn any_name_works_in_every_call() {
    let server = Server::start();
    let names = [
        "李 小龍",
        "a/b\\c",
        "O'Neil \"x\"; DROP TABLE people",
        "50% #1?&=+",
        "<img onerror=x>",
        "007",
        "مريم",
        "merge",
    ];
    for (index, name) in names.into_iter().enumerate() {
        let (picture, path) = (variation(index), format!("/people/{}", encoded(name)));
        server.enrol(name, &picture);
        assert_eq!(server.identify(&picture)["person"], name);
        assert_eq!(server.get(&path).expect(200)["name"], name);
        assert_eq!(
            server.post(&format!("/verify?person={}", encoded(name)), &picture).expect(200)["match"],
            true
        );
        assert_eq!(
            each(
                &server.get(&format!("/faces?person={}", encoded(name))).expect(200)["faces"],
                "person"
            ),
            [name]
        );
        server.delete(&path).expect(204);
        server.delete(&path).error(404, "unknown_person");
        assert!(!server.log().contains(name) || name == "007", "{name} is in the log");
    }
}

#[test]
fn spellings_that_differ_in_case_or_unicode_form_are_one_person() {
    let server = Server::start();
    for (index, name) in
        ["Zoe\u{308} Strauß", " zo\u{eb} strauss ", "ZO\u{cb} STRAUSS"].into_iter().enumerate()
    {
        server.enrol(name, &sample('a', index + 1));
    }
    let people = server.get("/people").expect(200)["people"].take();
    assert_eq!(
        (each(&people, "name"), each(&people, "faces")),
        (vec![json!("Zo\u{eb} Strauß")], vec![json!(3)])
    );
    assert!(
        server
            .post("/enroll?person=Zo%EB", &sample('a', 4))
            .error(400, "bad_request")
            .contains("UTF-8")
    );
}

#[test]
fn people_are_renamed_described_and_merged() {
    let mut server = Server::start();
    server.enrol_samples("ab");
    let id = server.get("/people/a").expect(200)["id"].take();
    let metadata = json!({"badge": 7, "teams": ["x"]});
    server.json("PATCH", "/people/a", json!({"name": "first", "metadata": metadata})).expect(200);
    let face = server.identify(&sample('a', 4));
    assert_eq!(
        (&face["person"], &face["person_id"], &face["metadata"]),
        (&json!("first"), &id, &metadata)
    );
    server.get("/people/a").error(404, "unknown_person");
    server.json("PATCH", "/people/first", json!({"name": "B"})).error(409, "name_taken");
    assert_eq!(
        server.json("PATCH", "/people/first", json!({"name": "First"})).expect(200)["metadata"],
        metadata
    );
    server
        .json("PATCH", "/people/b", json!({"metadata": "x".repeat(20_000)}))
        .error(413, "too_large");

    server.enrol("again", &sample('a', 4));
    server.json("POST", "/people/first/merge", json!({"into": "first"})).error(400, "bad_request");
    let merged = server.json("POST", "/people/first/merge", json!({"into": "again"})).expect(200);
    assert_eq!((&merged["faces"], &merged["metadata"]), (&json!(4), &metadata));
    assert_eq!(
        server.json("PATCH", "/people/again", json!({"metadata": null})).expect(200)["metadata"],
        Value::Null
    );
    let answers = server.answers();
    assert_eq!(each(&answers[0]["faces"][0]["candidates"], "person"), ["again", "b"]);
    server.crash_and_resume();
    assert_eq!(server.answers(), answers);
}

#[test]
fn people_are_listed_in_pages_and_searched() {
    let server = Server::start();
    assert_eq!(server.get("/people").expect(200), json!({"people": [], "total": 0, "next": null}));
    for name in ["d", "B&b", "a", "c b", "E"] {
        server.json("POST", "/people", json!({"name": name})).expect(201);
    }
    server.json("POST", "/people", json!({"name": "A"})).error(409, "name_taken");
    let (mut after, mut names) = (json!(""), Vec::new());
    while let Some(cursor) = after.as_str() {
        let mut page = server.get(&format!("/people?limit=2&after={cursor}")).expect(200);
        assert_eq!(page["total"], 5);
        names.extend(each(&page["people"], "name"));
        after = page["next"].take();
    }
    assert_eq!(names, ["a", "B&b", "c b", "d", "E"]);
    let found = server.get("/people?search=B&limit=1").expect(200);
    assert_eq!((each(&found["people"], "name"), &found["total"]), (vec![json!("B&b")], &json!(2)));
}

#[test]
fn single_faces_are_listed_viewed_and_deleted() {
    let server = Server::start();
    let ids = [1, 2, 3].map(|number| server.enrol("a", &sample('a', number)));
    let first = server.get("/faces?limit=2").expect(200);
    let rest = server.get(&format!("/faces?limit=2&after={}", text(&first["next"]))).expect(200);
    assert_eq!([each(&first["faces"], "id"), each(&rest["faces"], "id")].concat(), ids);
    assert_eq!((&rest["next"], &rest["total"]), (&Value::Null, &json!(3)));

    let picture = server.get(&format!("/faces/{}/picture", ids[0]));
    assert_eq!(
        (picture.header("content-type"), picture.header("cache-control")),
        ("image/jpeg", "no-store")
    );
    assert_eq!(server.identify(&picture.body)["person"], "a");

    for id in &ids {
        assert_eq!(server.get(&format!("/faces/{id}")).expect(200)["located"], "detected");
        server.delete(&format!("/faces/{id}")).expect(204);
        server.get(&format!("/faces/{id}/picture")).error(404, "unknown_face");
    }
    assert_eq!(server.get("/people/a").expect(200)["faces"], 0);
    assert_eq!(server.identify(&sample('a', 1))["reason"], "empty_collection");
}

#[test]
fn simultaneous_enrolments_under_one_new_name_make_one_person() {
    let server = Server::start();
    std::thread::scope(|scope| {
        for index in 0..12 {
            let server = &server;
            scope.spawn(move || server.enrol("new", &variation(index % 6 * 5)));
        }
    });
    assert_eq!(each(&server.get("/people").expect(200)["people"], "faces"), [6]);
}

#[test]
fn names_that_look_the_same_are_one_person() {
    let server = Server::start();
    let form = [("content-type", "application/x-www-form-urlencoded")];
    server.send("POST", "/people", &form, b"name=a+o%27b").expect(201);
    for name in ["a\u{a0}o'b", "a  o'b", "\u{feff}a o'b\u{200e}", "a o\u{2019}b"] {
        server.json("POST", "/people", json!({"name": name})).error(409, "name_taken");
    }
    server.json("POST", "/people", json!({"name": ["x"]})).error(400, "bad_request");
}

#[test]
fn metadata_comes_back_as_it_was_written() {
    let (server, metadata) = (Server::start(), r#"{"z":123456789012345678901234,"a":1.10}"#);
    server
        .post("/people", format!(r#"{{"name": "a", "metadata": {metadata}}}"#).as_bytes())
        .expect(201);
    assert!(String::from_utf8(server.get("/people/a").body).unwrap().contains(metadata));
}

#[test]
fn a_name_cut_short_by_a_question_mark_deletes_nothing() {
    let server = Server::start();
    server.post("/enroll?person=why&collection=why", &sample('a', 1)).expect(201);
    server.delete("/people/why?not&collection=why").error(400, "bad_request");
    server.delete("/collections/why?not").error(400, "bad_request");
}
