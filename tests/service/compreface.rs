//! CompreFace's wire format. `tests/clients` runs its real SDKs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::api::{Api, Reply, each, text};
use crate::support::pictures::{blank, project_file, sample};
use crate::support::server::Server;

const FACES: &str = "/api/v1/recognition/faces";
const SUBJECTS: &str = "/api/v1/recognition/subjects";
const RECOGNIZE: &str = "/api/v1/recognition/recognize";

/// A server, and a client with a manage key for its collection "home".
fn start() -> (Server, Api) {
    let server = Server::start();
    let key =
        server.json("POST", "/keys", json!({"scope": "manage", "collection": "home"})).expect(201);
    let client = server.as_key(&text(&key["key"]));
    (server, client)
}

fn upload(client: &Api, path: &str, picture: &[u8]) -> Reply {
    client.multipart(path, &[("file", picture)])
}

/// The status and the numeric code.
fn fault(reply: Reply) -> (u16, u64) {
    let body = reply.expect(reply.status);
    assert!(body["message"].is_string(), "{body}");
    (reply.status, body["code"].as_u64().unwrap())
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_named_face_scores_six_tenths_and_any_other_under_four() {
    let (server, client) = start();
    assert_eq!(
        upload(&client, RECOGNIZE, &sample('a', 4)).expect(200)["result"][0]["subjects"],
        json!([])
    );
    client.enrol_samples("ab");
    let query = "?&limit=0&prediction_count=5&face_plugins=undefined,age,landmarks&det_prob_threshold=0.8?status=True";
    let answer =
        upload(&client, &format!("{RECOGNIZE}{query}"), &project_file("samples/group.jpg"))
            .expect(200);
    let mut faces = answer["result"].as_array().unwrap().clone();
    faces.sort_by_key(|face| face["box"]["x_min"].as_u64());
    for (face, name) in faces.iter().zip([Some("a"), Some("b"), None]) {
        let (best, second) = (&face["subjects"][0], &face["subjects"][1]);
        assert!(
            if let Some(name) = name {
                best["subject"] == name && number(&best["similarity"]) >= 0.6
            } else {
                number(&best["similarity"]) < 0.4
            },
            "{face}"
        );
        assert!(number(&second["similarity"]) < 0.4 && face["subjects"][2].is_null());
        assert!(
            face["landmarks"].as_array().unwrap().len() == 5
                && face["execution_time"]["detector"].is_number()
                && face.get("age").is_none()
        );
    }
    assert!(faces.len() == 3 && answer["plugins_versions"]["calculator"].is_string());
    assert_eq!(
        each(
            &upload(&client, &format!("{RECOGNIZE}/?limit=1"), &project_file("samples/group.jpg"))
                .expect(200)["result"],
            "box"
        )
        .len(),
        1
    );

    let whole = client
        .json(
            "POST",
            &format!("{RECOGNIZE}?detect_faces=false"),
            json!({"file": BASE64_STANDARD.encode(sample('b', 4))}),
        )
        .expect(200);
    assert_eq!(
        whole["result"][0]["box"],
        json!({"probability": 1.0, "x_min": 0, "y_min": 0, "x_max": 176, "y_max": 176})
    );
    assert!(
        whole["result"][0]["subjects"][0]["subject"] == "b"
            && number(&whole["result"][0]["subjects"][0]["similarity"]) >= 0.6
    );
    assert!(
        number(
            &upload(&client, &format!("{RECOGNIZE}?detect_faces=false"), &blank()).expect(200)["result"]
                [0]["subjects"][0]["similarity"]
        ) < 0.4
    );

    let door = server
        .json("POST", "/keys", json!({"scope": "identify", "collection": "home"}))
        .expect(201);
    assert_eq!(
        upload(&server.as_key(&text(&door["key"])), RECOGNIZE, &sample('c', 4)).expect(200)["result"]
            [0]["subjects"][0]["subject"],
        "unknown"
    );
}

#[test]
fn faces_and_subjects_are_added_paged_renamed_and_deleted() {
    let (server, client) = start();
    let add = |query, picture: Vec<u8>| {
        upload(&client, &format!("{FACES}?{query}"), &picture).expect(201)
    };
    let first = add("subject=a+one?det_prob_threshold=0.8", sample('a', 1));
    let ids = [&first, &add("subject=a%20two", sample('a', 2)), &add("subject=b", sample('b', 1))]
        .map(|added| text(&added["image_id"]));
    assert_eq!(first["subject"], "a one");
    assert_eq!(
        client.get(&format!("{FACES}?page=1&size=2")).expect(200),
        json!({"faces": [{"image_id": ids[2], "subject": "b"}], "page_number": 1, "page_size": 2, "total_pages": 2, "total_elements": 3})
    );
    assert_eq!(client.get(&format!("{FACES}?subject=nobody&size=x")).expect(200)["page_size"], 20);

    let rename = |from, to| {
        client
            .json(
                "PUT",
                &format!("{SUBJECTS}/{from}"),
                json!({"subject": to, "api_endpoint": from}),
            )
            .expect(200)["updated"]
            .take()
    };
    assert_eq!(
        [rename("b", "b"), rename("a%20one", "a"), rename("a%20two", "A")],
        [false, true, true]
    );
    assert_eq!(client.get(&format!("{SUBJECTS}/")).expect(200), json!({"subjects": ["a", "b"]}));

    let picture = client.get(&format!("{FACES}/{}/img", ids[0])).body;
    assert!(
        server.as_key("").get(&format!("/api/v1/static/{}/images/{}", client.key, ids[0])).body
            == picture
            && picture.starts_with(b"\xFF\xD8")
    );
    assert!(!server.log().contains(&client.key));

    let verified = upload(&client, &format!("{FACES}/{}/verify", ids[0]), &sample('a', 2))
        .expect(200)["result"][0]
        .take();
    assert!(verified["subject"] == "a" && number(&verified["similarity"]) >= 0.6);
    let unknown = uuid::Uuid::new_v4().to_string();
    assert_eq!(
        client.json("POST", &format!("{FACES}/delete"), json!([unknown, ids[2]])).expect(200),
        json!([{"image_id": ids[2], "subject": "b"}])
    );
    assert_eq!(client.delete(&format!("{FACES}?subject=a")).expect(200), json!({"deleted": 2}));
    assert_eq!(client.delete(&format!("{FACES}?subject=a")).expect(200), json!({"deleted": 0}));
    assert_eq!(client.delete(&format!("{SUBJECTS}/B")).expect(200), json!({"subject": "b"}));
}

#[test]
fn errors_have_its_statuses_and_codes() {
    let (server, client) = start();
    client.enrol_samples("a");
    let (group, unknown) = (project_file("samples/group.jpg"), uuid::Uuid::new_v4().to_string());
    let no_face = upload(&client, RECOGNIZE, &blank()).expect(400);
    assert_eq!(no_face, json!({"message": "No face is found in the given image", "code": 28}));
    let cases = [
        (server.as_key("").get(SUBJECTS), (400, 20)),
        (server.as_key("short").get(SUBJECTS), (400, 26)),
        (server.as_key(&unknown).get(SUBJECTS), (404, 10)),
        (client.get(RECOGNIZE), (404, 0)),
        (client.json("POST", RECOGNIZE, json!({"file": null})), (400, 5)),
        (client.json("POST", RECOGNIZE, json!({"file": "#"})), (400, 21)),
        (client.multipart(RECOGNIZE, &[("limit", b"1")]), (400, 34)),
        (upload(&client, RECOGNIZE, b"\xFFjunk"), (400, 28)),
        (upload(&client, &format!("{RECOGNIZE}?limit=-1"), &group), (400, 26)),
        (upload(&client, &format!("{RECOGNIZE}?prediction_count=0"), &group), (400, 26)),
        (upload(&client, &format!("{RECOGNIZE}?det_prob_threshold=2"), &group), (400, 28)),
        (upload(&client, FACES, &group), (400, 33)),
        (upload(&client, &format!("{FACES}?subject=x"), &group), (400, 31)),
        (
            client.multipart(
                "/api/v1/verification/verify",
                &[("source_image", &group), ("target_image", &group)],
            ),
            (400, 31),
        ),
        (client.delete(&format!("{SUBJECTS}/nobody")), (404, 42)),
        (client.json("POST", SUBJECTS, json!({"subject": "A"})), (400, 43)),
        (client.delete(&format!("{FACES}/{unknown}")), (404, 44)),
    ];
    for (index, (reply, want)) in cases.into_iter().enumerate() {
        assert_eq!(fault(reply), want, "case {index}");
    }
}

#[test]
fn a_name_that_a_url_cuts_short_deletes_nobody_else() {
    let (_server, client) = start();
    let names = ["a", "a#2", "b", "b?2", "c", "c&d", "e f", "e+f", "g"];
    for name in names {
        client.json("POST", SUBJECTS, json!({"subject": name})).expect(201);
    }
    // What the SDKs send for "", for "a#2", and for names that are not enrolled or hold `+`.
    for path in ["", "/", "/a", "/g?2"].map(|rest| format!("{SUBJECTS}{rest}")) {
        assert!([400, 404].contains(&client.delete(&path).status), "{path}");
    }
    for query in ["", "?subject=", "?subject=a", "?subject=e+f", "?subject=g&h", "?subject=g?2"] {
        let reply = client.delete(&format!("{FACES}{query}"));
        assert!(reply.status == 400 || reply.expect(200)["deleted"] == 0);
    }
    assert_eq!(client.get(SUBJECTS).expect(200)["subjects"], json!(names));

    assert_eq!(client.delete(&format!("{SUBJECTS}/b?2")).expect(200)["subject"], "b?2");
    assert_eq!(client.delete(&format!("{SUBJECTS}/a%232")).expect(200)["subject"], "a#2");
    client.delete(&format!("{FACES}?subject=c&d")).expect(200);
    assert_eq!(
        client.get(SUBJECTS).expect(200)["subjects"],
        json!(["a", "b", "c", "e f", "e+f", "g"])
    );
    assert_eq!(
        client.delete(&format!("{SUBJECTS}?confirm=true")).expect(200),
        json!({"deleted": 6})
    );
}

#[test]
fn an_embedding_stands_for_its_picture_under_its_own_model_only() {
    let (server, client) = start();
    client.enrol_samples("abc");
    let stored = text(&client.get(FACES).expect(200)["faces"][0]["image_id"]);
    let mut earlier = Value::Null;
    for method in ["", "lbp", "fda"] {
        if !method.is_empty() {
            server.train(json!({"collection": "home", "method": method, "activate": "always"}));
            assert_eq!(
                fault(client.json(
                    "POST",
                    "/api/v1/recognition/embeddings/recognize",
                    json!({"embeddings": [earlier]})
                )),
                (400, 26)
            );
        }
        let face = |picture: Vec<u8>| {
            upload(&client, &format!("{RECOGNIZE}?face_plugins=calculator"), &picture).expect(200)["result"][0].take()
        };
        let (own, other) = (face(sample('a', 1)), face(sample('b', 1)));
        let both = json!([other["embedding"], own["embedding"]]);
        let named = client
            .json("POST", "/api/v1/recognition/embeddings/recognize", json!({"embeddings": both}))
            .expect(200);
        let (got, want) = (&named["result"][1]["similarities"][0], &own["subjects"][0]);
        assert!(
            got["subject"] == "a"
                && (number(&got["similarity"]) - number(&want["similarity"])).abs() < 1e-3,
            "{method}: {got} {want}"
        );
        for (path, body) in [
            (
                format!("/api/v1/recognition/embeddings/faces/{stored}/verify"),
                json!({"embeddings": both}),
            ),
            (
                "/api/v1/verification/embeddings/verify".into(),
                json!({"source": own["embedding"], "targets": both}),
            ),
        ] {
            let ranked = client.json("POST", &path, body).expect(200)["result"].take();
            assert!(
                ranked[0]["embedding"] == own["embedding"]
                    && number(&ranked[1]["similarity"]) < 0.4,
                "{method} {path}"
            );
        }
        earlier = own["embedding"].clone();
    }
    assert_eq!(
        fault(client.json(
            "POST",
            "/api/v1/verification/embeddings/verify",
            json!({"source": earlier, "targets": []})
        )),
        (400, 37)
    );
    assert_eq!(
        fault(client.json(
            "POST",
            "/api/v1/recognition/embeddings/recognize",
            json!({"embeddings": [vec![0.1; 512]]})
        )),
        (400, 26)
    );
}

#[test]
fn subjects_and_pictures_are_copied_from_a_running_service() {
    let ((old, client), new) = (start(), Server::start());
    client.enrol_samples("ab");
    client.json("POST", SUBJECTS, json!({"subject": "faceless"})).expect(201);
    let copy = || new.cli(&["import-compreface", &old.address, "--from-key", &client.key]);
    assert!(copy().contains("6 enrolled, 0 already"));
    assert!(copy().contains("0 enrolled, 6 already"));
    assert_eq!(each(&new.get("/people").expect(200)["people"], "faces"), [3, 3, 0]);
    assert_eq!(new.identify(&sample('b', 4))["person"], "b");
    assert!(
        new.cli_error(&["import-compreface", &old.address, "--from-key", "wrong"]).contains("UUID")
    );
}

#[test]
fn detection_gives_the_same_faces_whether_or_not_it_describes_them() {
    let ((_server, client), group) = (start(), project_file("samples/group.jpg"));
    let detect = |query: &str, picture: &[u8]| {
        upload(&client, &format!("/api/v1/detection/detect?face_plugins=landmarks{query}"), picture)
    };
    let [plain, described] =
        ["&limit=2", ",calculator&limit=2"].map(|query| detect(query, &group).expect(200));
    for field in ["box", "landmarks"] {
        assert_eq!(each(&plain["result"], field), each(&described["result"], field));
    }
    assert_eq!(each(&plain["result"], "embedding"), [Value::Null, Value::Null]);
    assert!(described["result"][1]["embedding"].is_array());
    assert_eq!(fault(detect("", &blank())), (400, 28));
}
