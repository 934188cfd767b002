//! `/identify` on all cores, with its clients on the same ones: throughput beside the library's, and
//! the spread of its latency at half that load.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{available_parallelism, scope, sleep};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::enrolled::Enrolled;
use crate::harness::row;
use crate::support::api::text;

const REQUESTS: usize = 4_000;
const CLIENTS: [usize; 3] = [1, 16, 256];

/// The least that a client can do, so that it takes little of the cores from the service.
struct Client(BufReader<TcpStream>);

impl Client {
    fn new(address: &str) -> Self {
        Self(BufReader::new(TcpStream::connect(address).unwrap()))
    }

    fn call(&mut self, request: &[u8]) {
        self.0.get_mut().write_all(request).unwrap();
        let head: Vec<String> = self
            .0
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        assert!(head[0].ends_with("200 OK"), "{}", head[0]);
        let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        self.0.read_exact(&mut vec![0; len.parse().unwrap()]).unwrap();
    }
}

/// Shares the numbers below [`REQUESTS`] among `threads`, each with a worker that `start` makes.
/// Returns the seconds for each number, and what the workers gave.
fn share<T: Send, W: FnMut(usize) -> T + Send>(
    threads: usize,
    start: impl Fn() -> W,
) -> (f64, Vec<T>) {
    let (next, workers) = (&AtomicUsize::new(0), Vec::from_iter((0..threads).map(|_| start())));
    let began = Instant::now();
    let results = scope(|scope| {
        let numbers = || {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&number| number < REQUESTS)
        };
        let running = Vec::from_iter(
            workers
                .into_iter()
                .map(|worker| scope.spawn(move || Vec::from_iter(numbers().map(worker)))),
        );
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    (began.elapsed().as_secs_f64() / REQUESTS as f64, results)
}

pub fn run() {
    let (enrolled, cores) = (&Enrolled::new(), available_parallelism().unwrap().get());
    let (server, probes) =
        (&enrolled.server, Vec::from_iter(enrolled.probes.iter().map(|(_, file)| &file[..])));
    let head = |len| {
        format!(
            "POST /identify HTTP/1.1\r\nHost: x\r\nx-api-key: {}\r\nContent-Length: {len}\r\n\r\n",
            enrolled.client.key
        )
    };
    let requests =
        &Vec::from_iter(probes.iter().map(|probe| [head(probe.len()).as_bytes(), *probe].concat()));
    let caller = || {
        let mut client = Client::new(&server.address);
        move |number: usize| client.call(&requests[number % requests.len()])
    };
    // They take turns, so that a slow spell of the machine falls on none of them alone.
    let (mut library, mut served) = (f64::INFINITY, [f64::INFINITY; CLIENTS.len()]);
    for _ in 0..4 {
        let identify = |number: usize| enrolled.identify(probes[number % probes.len()]);
        library = library.min(share(cores, || identify).0);
        for (seconds, clients) in served.iter_mut().zip(CLIENTS) {
            *seconds = seconds.min(share(clients, caller).0);
        }
    }
    for (seconds, clients) in served.into_iter().zip(CLIENTS) {
        let task =
            format!("HTTP on {cores} cores, clients: {clients}; {:.0} a second", 1.0 / seconds);
        row(&task, seconds, "the library", library);
    }
    let full = served.into_iter().fold(f64::INFINITY, f64::min);

    let latencies = |task: &str| {
        let began = Instant::now() + Duration::from_millis(100);
        let (_, mut waits) = share(16, || {
            let mut call = caller();
            move |number| {
                // Timed from when it was due, so that a stall cannot hide by holding requests back.
                let due = began + Duration::from_secs_f64(2.0 * full * number as f64);
                sleep(due.saturating_duration_since(Instant::now()));
                call(number);
                due.elapsed().as_secs_f64()
            }
        });
        waits.sort_by(f64::total_cmp);
        row(task, waits[REQUESTS / 2], "its 99th percentile", waits[REQUESTS * 99 / 100]);
    };
    latencies("Median latency at half load");
    let job = server.json("POST", "/train", json!({"method": "dlbp:restarts=50"})).expect(202);
    server.job_when(&job, |job| job["progress"]["stage"] == "learning patterns");
    latencies("Median latency at half load, while training");
    server.delete(&format!("/train/{}", text(&job["id"]))).expect(200);
}
