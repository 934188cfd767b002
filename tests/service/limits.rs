use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;

use crate::support::pictures::sample;
use crate::support::server::Server;
use crate::support::wait_for;

/// Sends the head of an upload, and none of its body.
fn begin_upload(server: &Server, header: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let key = &server.key;
    write!(stream, "POST /enroll?person=a HTTP/1.1\r\nHost: x\r\nConnection: close\r\nx-api-key: {key}\r\n{header}\r\n\r\n").unwrap();
    stream
}

fn answer(mut stream: TcpStream) -> String {
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn wait_for_upload_in_flight(server: &Server) {
    let metrics = || String::from_utf8(server.get("/metrics").body).unwrap();
    wait_for("the upload to be admitted", || {
        (!metrics().contains("lineament_queue_upload_bytes 0\n")).then_some(())
    });
}

#[test]
fn a_body_over_the_limit_is_refused_however_it_is_sent() {
    let server = Server::with(&[("max_upload_mb", "1")]);
    assert!(
        server
            .post("/identify", &vec![0; 20 << 20])
            .error(413, "too_large")
            .contains("max_upload_mb")
    );
    assert!(
        answer(begin_upload(&server, "Expect: 100-continue\r\nContent-Length: 9999999999"))
            .starts_with("HTTP/1.1 413")
    );
    let mut chunked = begin_upload(&server, "Transfer-Encoding: chunked");
    chunked.write_all(&[b"200000\r\n", &vec![0; 2 << 20][..], b"\r\n0\r\n\r\n"].concat()).unwrap();
    assert!(answer(chunked).starts_with("HTTP/1.1 413"));
    server.as_key("wrong").post("/identify", &vec![0; 20 << 20]).error(401, "unauthorized");
}

#[test]
fn past_the_memory_budget_the_answer_is_busy_until_there_is_room() {
    let server = Server::with(&[("request_memory_mb", "2")]);
    let hog = begin_upload(&server, "Content-Length: 5000000");
    wait_for_upload_in_flight(&server);
    server.post("/identify", &sample('a', 1)).expect(200);
    let large = [sample('a', 1), vec![0; 500_000]].concat();
    let refused = server.post("/identify", &large);
    refused.error(503, "busy");
    assert_eq!(refused.header("retry-after"), "1");
    server.get("/health").expect(200);
    drop(hog);
    wait_for("room", || (server.post("/identify", &large).status == 200).then_some(()));
}

#[test]
fn a_stalled_client_is_cut_off() {
    let server = Server::with(&[("stall_seconds", "1")]);
    let silent = TcpStream::connect(&server.address).unwrap();
    let stalled = answer(begin_upload(&server, "Content-Length: 5000"));
    assert!(stalled.starts_with("HTTP/1.1 408") && stalled.contains("\"timeout\""), "{stalled}");
    assert!(!answer(silent).contains("200 OK"));
}

#[test]
fn a_shutdown_answers_the_request_in_flight() {
    let mut server = Server::start();
    let picture = sample('a', 1);
    let mut upload = begin_upload(&server, &format!("Content-Length: {}", picture.len()));
    wait_for_upload_in_flight(&server);
    server.signal(Signal::TERM);
    wait_for("the shutdown", || server.log().contains("shutting down").then_some(()));
    upload.write_all(&picture).unwrap();
    assert!(answer(upload).starts_with("HTTP/1.1 201"));
    assert!(server.wait().success());
    server.resume();
    assert_eq!(server.identify(&picture)["person"], "a");
}
