use serde_json::json;

use crate::QUICK;
use crate::support::api::{each, text};
use crate::support::server::Server;

#[test]
fn rolling_back_restores_the_very_same_answers() {
    let server = Server::start();
    server.enrol_samples("abc");
    server.post("/models/rollback", b"").error(404, "unknown_model");
    let (first, before) = (server.model(), server.answers());
    let trained = text(&server.train(json!({"method": QUICK, "activate": "always"}))["model"]);
    let listed = server.get("/models").expect(200)["models"].take();
    assert_eq!(
        (each(&listed, "id"), each(&listed, "active")),
        (vec![json!(trained), json!(first)], vec![json!(true), json!(false)])
    );
    server.delete(&format!("/models/{trained}")).error(409, "model_serving");

    server.succeed(server.post("/models/rollback", b""));
    assert_eq!(server.answers(), before);
    server.delete(&format!("/models/{trained}")).expect(204);
    server.post(&format!("/models/{trained}/activate"), b"").error(404, "unknown_model");
    server.succeed(server.post("/models/dlbp/activate", b""));
    assert_eq!(
        server.get(&format!("/models/{}", server.model())).expect(200)["recipe"]["method"],
        "dlbp"
    );
}

#[test]
fn a_downloaded_model_gives_the_same_answers_in_another_service() {
    let (home, away) = (Server::start(), Server::start());
    home.enrol_samples("abc");
    away.enrol_samples("abc");
    let id = text(&home.train(json!({"method": QUICK, "activate": "always"}))["model"]);
    let mut file = home.get(&format!("/models/{id}/file")).body;

    assert_eq!(away.post("/models", &file).expect(201)["active"], false);
    away.succeed(away.post(&format!("/models/{id}/activate"), b""));
    let scores = |server: &Server| {
        Vec::from_iter(
            server.answers().iter().map(|answer| each(&answer["faces"][0]["candidates"], "score")),
        )
    };
    assert_eq!(scores(&away), scores(&home));

    let middle = file.len() / 2;
    file[middle] ^= 1;
    assert!(away.post("/models", &file).error(400, "bad_model").contains("checksum"));
}
