use serde_json::Value;

use crate::support::pictures::sample;
use crate::support::server::Server;

#[test]
fn every_reference_of_the_description_resolves_and_its_viewer_links_relatively() {
    let server = Server::start();
    let open = server.as_key("");
    let description = open.get("/openapi.json").expect(200);
    assert!(description["paths"]["/identify"]["post"]["responses"]["200"].is_object());
    for reference in description.to_string().split("\"$ref\":\"#").skip(1) {
        assert!(
            description.pointer(reference.split('"').next().unwrap()).is_some(),
            "{reference:.60}"
        );
    }
    assert_eq!(open.get("/docs").header("location"), "docs/");
    assert!(open.get("/docs/").header("content-type").starts_with("text/html"));
    assert!(
        String::from_utf8(open.get("/docs/swagger-initializer.js").body)
            .unwrap()
            .contains("\"../openapi.json\"")
    );
}

#[test]
fn a_request_is_logged_by_its_id_and_counted() {
    let server = Server::with(&[("log_format", "json")]);
    let reply =
        server.send("POST", "/enroll?person=a", &[("x-request-id", "trace-7")], &sample('a', 1));
    assert_eq!(reply.header("x-request-id"), "trace-7");
    assert_eq!(
        server
            .send("GET", "/ready", &[("x-request-id", "\" injected")], b"")
            .header("x-request-id")
            .len(),
        36
    );
    let lines = Vec::from_iter(
        server.log().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    let line = lines.iter().find(|line| line["span"]["id"] == "trace-7").unwrap();
    assert_eq!(
        (line["span"]["route"].as_str(), line["status"].as_u64()),
        (Some("/enroll"), Some(201))
    );

    let metrics = String::from_utf8(server.get("/metrics").body).unwrap();
    for wanted in [
        "lineament_requests_total{method=\"POST\",route=\"/enroll\",status=\"201\"} 1\n",
        "lineament_stage_seconds_count{stage=\"decode\"} 1\n",
        "lineament_queue_pictures 0\n",
    ] {
        assert!(metrics.contains(wanted), "{wanted}");
    }
    assert!(
        metrics.lines().any(|line| line.starts_with("lineament_faces{") && line.ends_with(" 1"))
    );
}
