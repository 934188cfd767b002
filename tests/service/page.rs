//! What the web page needs from the service. `tests/clients/page.test.js` drives the page itself.

use serde_json::json;

use crate::support::api::text;
use crate::support::pictures::project_path;
use crate::support::server::Server;
use crate::support::wait_for;

#[test]
fn every_file_of_the_page_is_served_without_a_key_under_a_strict_policy() {
    let server = Server::start();
    for file in std::fs::read_dir(project_path("web")).unwrap().map(|entry| entry.unwrap()) {
        let path = if file.file_name() == "index.html" {
            "/".into()
        } else {
            format!("/page/{}", file.file_name().display())
        };
        let reply = server.as_key("").get(&path);
        assert!(reply.body == std::fs::read(file.path()).unwrap(), "{path}");
        assert!(
            reply
                .header("content-security-policy")
                .starts_with("default-src 'none'; script-src 'self';")
        );
    }
}

#[test]
fn the_printed_link_signs_in_once_and_only_until_someone_is_enrolled() {
    let mut server = Server::start();
    let printed =
        |server: &Server| std::fs::read_to_string(server.folder.path().join("out")).unwrap();
    let token = wait_for("the link", || {
        Some(printed(&server).split_once("/#token=")?.1.strip_suffix('\n')?.to_owned())
    });
    assert!(!printed(&server).contains(&server.key) && !server.log().contains(&token));
    server.as_key(&token).get("/people").error(401, "unauthorized");

    let redeem = || server.as_key("").json("POST", "/session", json!({"token": token}));
    let page = server.as_key(&text(&redeem().expect(201)["key"]));
    redeem().error(401, "unauthorized");
    assert_eq!(page.get("/session").expect(200), json!({"scope": "admin", "collection": null}));
    page.enrol_samples("a");
    page.delete("/session").expect(204);
    page.get("/people").error(401, "unauthorized");

    server.crash_and_resume();
    server.get("/health").expect(200);
    assert_eq!(printed(&server).matches("#token=").count(), 1);
}

#[test]
fn a_threshold_is_chosen_against_the_collections_own_scores() {
    let server = Server::start();
    assert_eq!(
        server.get("/collections/default/scores").expect(200),
        json!({"matches": [], "strangers": []})
    );
    server.enrol_samples("abc");
    let scores = server.get("/collections/default/scores").expect(200);
    let list = |kind: &str| {
        Vec::from_iter(scores[kind].as_array().unwrap().iter().map(|score| score.as_f64().unwrap()))
    };
    assert_eq!((list("matches").len(), list("strangers").len()), (9, 9));
    assert!(
        list("matches").iter().all(|&score| score >= 0.5)
            && list("strangers").iter().all(|&score| score < 0.5),
        "{scores}"
    );

    server.json("PATCH", "/collections/default", json!({"threshold": 0})).expect(200);
    let answer = &server.answers()[4];
    assert!(answer["threshold"] == 0.0 && answer["faces"][0]["reason"] != "stranger", "{answer}");
    let figures =
        String::from_utf8(server.get(&format!("/models/{}/patterns", server.model())).body)
            .unwrap();
    assert!(figures.contains("<figure") && figures.contains("<path d="));
}
