use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use image::imageops::{FilterType, resize};
use image::{ImageFormat, Rgb, RgbImage};
use lineament::seeded;
use rand::RngExt;

use crate::from_clients;
use crate::support::pictures::{blank, encode, pixels, project_file, sample, scene, variation};
use crate::support::server::Server;

/// A colour JPEG with the size and the grain of a phone's.
fn twelve_megapixels() -> Vec<u8> {
    let (face, mut rng) =
        (resize(&pixels(&sample('a', 4)), 1_400, 1_400, FilterType::Triangle), seeded::rng(0, 0));
    let grey = scene((4_000, 3_000), &[(&face, 1_300, 800)]);
    let grainy = |x, y| {
        Rgb([30, 10, 0].map(|tint| grey[(x, y)][0].saturating_add(tint + rng.random_range(0..48))))
    };
    encode(RgbImage::from_fn(4_000, 3_000, grainy), ImageFormat::Jpeg)
}

#[test]
fn sixty_four_large_uploads_at_once_fit_in_512_mb() {
    let (server, photo) = (Server::start(), twelve_megapixels());
    server.enrol_samples("ab");
    let (refusals, done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let upload = |index| loop {
        let reply = match index % 4 {
            0 => server.post("/enroll?person=a", &photo),
            1 => server.multipart("/identify", &[("image", &photo)]),
            _ => server.post("/identify", &photo),
        };
        if reply.status != 503 {
            return reply.status;
        }
        refusals.fetch_add(1, Relaxed);
        sleep(Duration::from_secs(reply.header("retry-after").parse().unwrap()));
    };
    let (statuses, slowest_health) = scope(|scope| {
        let watcher = scope.spawn(|| {
            let timed = || {
                sleep(Duration::from_millis(20));
                let start = Instant::now();
                server.get("/health").expect(200);
                start.elapsed()
            };
            std::iter::repeat_with(timed).take_while(|_| !done.load(Relaxed)).max()
        });
        let statuses = scope.spawn(|| from_clients(64, 64, upload)).join();
        done.store(true, Relaxed);
        (statuses.unwrap(), watcher.join().unwrap().unwrap())
    });
    let peak = server.memory("VmHWM");
    println!(
        "64 uploads of {} KB: {refusals:?} told to retry, peak {peak:.0} MB, slowest /health {slowest_health:.1?}",
        photo.len() / 1_000
    );
    assert!(statuses.iter().all(|status| [200, 201].contains(status)), "{statuses:?}");
    assert!(peak < 512.0);
}

#[test]
fn memory_stays_level_and_parallel_answers_equal_serial_ones() {
    let server = Server::start();
    server.enrol_samples("abc");
    let probes = [
        sample('a', 4),
        sample('d', 4),
        project_file("samples/group.jpg"),
        blank(),
        b"junk".to_vec(),
    ];
    let serial = probes.each_ref().map(|probe| server.post("/identify", probe).body);
    let request = |index: usize| match index % 10 {
        0 => {
            server
                .post(&format!("/enroll?person={index}&collection=busy"), &variation(index))
                .expect(201);
            server.delete(&format!("/people/{index}?collection=busy")).expect(204);
        }
        1 => _ = server.get("/people").expect(200),
        2 => _ = server.post("/verify?person=a", &probes[0]).expect(200),
        kind => assert!(server.post("/identify", &probes[kind % 5]).body == serial[kind % 5]),
    };
    from_clients(8, 500, request);
    let early = server.memory("VmRSS");
    from_clients(8, 19_500, request);
    let late = server.memory("VmRSS");
    println!("memory after 500 requests {early:.1} MB, after 20,000 {late:.1} MB");
    assert!(late < 1.1 * early);
}

#[test]
fn an_idle_service_is_small_and_a_face_adds_little() {
    const FACES: usize = 2_000;
    for model in ["default", "dlbp"] {
        let mut server = Server::with(&[("default_model", model)]);
        server.enrol_samples("ab");
        server.answers();
        let idle = server.memory("VmRSS");
        from_clients(4, FACES, |index| server.enrol(&(index / 5).to_string(), &variation(index)));
        let enrolled = server.memory("VmRSS");
        server.crash_and_resume();
        server.answers();
        let [enrolled, loaded] = [enrolled, server.memory("VmRSS")]
            .map(|memory| (memory - idle) * 1_024.0 / FACES as f64);
        println!(
            "{model}: idle {idle:.1} MB; a face adds {enrolled:.1} KB as it is enrolled, {loaded:.1} KB after a restart"
        );
        assert!(idle < 50.0 && enrolled < 15.0 && loaded < 15.0);
    }
}
