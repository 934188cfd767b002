use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::api::{Api, each, text};
use crate::support::contains;
use crate::support::pictures::sample;
use crate::support::server::Server;

fn key(server: &Server, fields: Value) -> Api {
    server.as_key(&text(&server.json("POST", "/keys", fields).expect(201)["key"]))
}

#[test]
fn every_call_but_the_open_ones_needs_a_key_of_its_scope() {
    let server = Server::start();
    let id = server.enrol("a", &sample('a', 1));
    let (identify, manage) =
        (key(&server, json!({"scope": "identify"})), key(&server, json!({"scope": "manage"})));
    let description = server.as_key("").get("/openapi.json").expect(200);
    for (pattern, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let (method, path) =
                (method.to_uppercase(), pattern.replace("{id}", &id).replace("{name}", "nobody"));
            let body = match (method.as_str(), pattern.as_str()) {
                ("PATCH", "/collections/{name}") => json!({"stranger_rate": 0.001}),
                ("POST", "/people" | "/collections") => json!({"name": "new"}),
                ("POST", "/keys") => json!({"scope": "admin"}),
                ("POST", "/people/{name}/merge") => json!({"into": "a"}),
                _ => json!({}),
            };
            let status = |api: &Api| api.json(&method, &path, body.clone()).status;
            if operation["security"] == json!([{}]) {
                assert!(
                    ["/health", "/ready", "/session"].contains(&pattern.as_str()),
                    "{pattern} is open"
                );
                continue;
            }
            assert_eq!(
                (status(&server.as_key("")), status(&server.as_key("wrong"))),
                (401, 401),
                "{method} {path}"
            );
            let area = pattern.split('/').nth(1).unwrap();
            let for_anyone =
                ["identify", "verify", "detect", "enroll", "metrics", "session"].contains(&area);
            let for_managers = ["people", "faces"].contains(&area)
                || ((area, method.as_str()) == ("collections", "GET")
                    && !path.ends_with("/scores"));
            assert!(for_anyone || status(&identify) == 403, "{method} {path} with an identify key");
            assert!(
                for_anyone || for_managers || status(&manage) == 403,
                "{method} {path} with a manage key"
            );
        }
    }
    identify.post("/enroll?person=a", &sample('a', 2)).error(403, "forbidden");
    manage.enrol("a", &sample('a', 2));
    manage.delete("/people/a").expect(204);
}

#[test]
fn an_identify_key_learns_no_name_but_a_match() {
    let server = Server::start();
    server.enrol_samples("ab");
    let door = key(&server, json!({"scope": "identify"}));
    assert_eq!(each(&door.identify(&sample('a', 4))["candidates"], "person"), ["a"]);
    assert_eq!(door.identify(&sample('c', 4))["candidates"], json!([]));
    door.post("/identify?threshold=0", &sample('c', 4)).error(403, "forbidden");
    door.post("/identify?threshold=0.7", &sample('c', 4)).expect(200);
}

#[test]
fn a_tied_key_opens_only_its_collection() {
    let server = Server::start();
    let face = server.enrol("a", &sample('a', 1));
    let tenant = key(&server, json!({"scope": "admin", "collection": "tenant"}));
    tenant.enrol("b", &sample('b', 1));
    assert_eq!(each(&server.get("/people?collection=tenant").expect(200)["people"], "name"), ["b"]);
    assert_eq!(each(&tenant.get("/collections").expect(200)["collections"], "name"), ["tenant"]);
    for path in [
        "/people?collection=default",
        "/people?collection=none",
        "/collections/default",
        "/keys",
        "/backup",
        "/audit",
        "/metrics",
    ] {
        tenant.get(path).error(403, "forbidden");
    }
    tenant.post("/enroll?person=x&collection=new", &sample('c', 1)).error(403, "forbidden");
    tenant.get(&format!("/faces/{face}/picture")).error(404, "unknown_face");
    tenant.delete(&format!("/faces/{face}")).error(404, "unknown_face");
    let job = server.post("/models/dlbp/activate", b"").expect(202);
    tenant.get(&format!("/train/{}", text(&job["id"]))).error(404, "unknown_job");

    server.delete("/collections/tenant").expect(204);
    tenant.get("/people").error(401, "unauthorized");
}

#[test]
fn keys_are_stored_hashed_never_logged_and_can_be_revoked() {
    let server = Server::with(&[("api_key", "chosen by me"), ("log_level", "debug")]);
    let bearer =
        server.as_key("").send("GET", "/people", &[("authorization", "bearer chosen by me")], b"");
    assert_eq!(bearer.status, 200);
    let app = key(&server, json!({"scope": "manage", "label": "door"}));
    let face = app.enrol("Secret Name", &sample('a', 1));
    let listed = server.get("/keys").expect(200)["keys"][0].take();
    assert_eq!((&listed["label"], &listed["key"]), (&json!("door"), &Value::Null));

    let trail = server.get("/audit").expect(200)["events"].take();
    assert_eq!(
        each(&trail, "action"),
        ["key_created", "collection_created", "person_created", "face_enrolled"]
    );
    assert_eq!((&trail[3]["key_id"], &trail[3]["subject"]), (&listed["id"], &json!(face)));

    server.delete(&format!("/keys/{}", text(&listed["id"]))).expect(204);
    app.get("/people").error(401, "unauthorized");
    let kept =
        [server.stored_bytes(), server.log().into_bytes(), trail.to_string().into_bytes()].concat();
    for secret in [&app.key, "chosen by me", "Secret Name"] {
        assert!(!contains(&kept, secret.as_bytes()), "{secret}");
    }
}

#[test]
fn the_data_is_readable_by_its_owner_only() {
    let server = Server::on_sqlite(&[]);
    server.enrol_samples("a");
    let files = lineament::dataset::folder::files_under(&server.data()).unwrap();
    assert!(files.len() >= 4 && !server.log().contains(&server.key));
    for path in files.into_iter().chain([server.data()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn only_configured_origins_may_call_from_a_browser() {
    let allowed = |server: &Server, origin| {
        let headers = [("origin", origin), ("access-control-request-method", "POST")];
        server
            .as_key("")
            .send("OPTIONS", "/identify", &headers, b"")
            .header("access-control-allow-origin")
            .to_owned()
    };
    assert_eq!(allowed(&Server::start(), "https://app.example"), "");
    let open = Server::with(&[("cors_origins", "https://app.example/")]);
    assert_eq!(
        (
            allowed(&open, "https://app.example").as_str(),
            allowed(&open, "https://other.example").as_str()
        ),
        ("https://app.example", "")
    );
}

#[test]
fn a_key_in_use_stops_working_however_it_is_taken_away() {
    let server = Server::start();
    let backup = server.get("/backup").body;
    let take_away: [&dyn Fn(&Value); 3] = [
        &|key| _ = server.delete(&format!("/keys/{}", text(&key["id"]))).expect(204),
        &|_| _ = server.delete("/collections/door").expect(204),
        &|_| _ = server.post("/restore?overwrite=true", &backup).expect(204),
    ];
    for take_away in take_away {
        let key = server.json("POST", "/keys", json!({"scope": "manage", "collection": "door"}));
        let key = key.expect(201);
        let client = server.as_key(&text(&key["key"]));
        client.post("/detect", &sample('a', 1)).expect(200);
        take_away(&key);
        client.post("/detect", &sample('a', 1)).error(401, "unauthorized");
    }
}
