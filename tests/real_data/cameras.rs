//! Double Take's and Viseron's own requests and default rules, on frames from one camera.

use lineament::dataset::Manifest;
use serde_json::Value;

use crate::data;
use crate::support::api::text;
use crate::support::server::Server;

const RECOGNITION: &str = "/api/v1/recognition";

/// The least similarity and box area at which a program takes a face for its first subject.
struct Rule {
    program: &'static str,
    query: &'static str,
    similarity: f64,
    area: i64,
}

const RULES: [Rule; 2] = [
    Rule {
        program: "Double Take",
        query: "face_plugins=undefined&det_prob_threshold=0.8",
        similarity: 0.6,
        area: 10_000,
    },
    Rule {
        program: "Viseron",
        query: "&limit=0&det_prob_threshold=0.8&prediction_count=1&status=False",
        similarity: 0.5,
        area: 0,
    },
];

impl Rule {
    fn names(&self, server: &Server, frame: &[u8]) -> Vec<String> {
        let reply = server
            .multipart(&format!("{RECOGNITION}/recognize?{}", self.query), &[("file", frame)]);
        let answer = reply.expect(reply.status);
        assert!(answer["result"].is_array() || answer["code"] == 28, "{answer}");
        let accepts = |face: &&Value| {
            let side = |axis| {
                face["box"][format!("{axis}_max")].as_i64().unwrap()
                    - face["box"][format!("{axis}_min")].as_i64().unwrap()
            };
            face["subjects"][0]["similarity"].as_f64().unwrap() >= self.similarity
                && side("x") * side("y") >= self.area
        };
        answer["result"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(accepts)
            .map(|face| text(&face["subjects"][0]["subject"]))
            .collect()
    }
}

#[test]
fn camera_programs_name_the_enrolled_and_not_the_strangers() {
    let (server, manifest) = (Server::start(), Manifest::read(&data("caltech.csv")).unwrap());
    let people = Vec::from_iter(manifest.photos.chunk_by(|a, b| a.person == b.person));
    let frame = |photo: &lineament::dataset::Photo| std::fs::read(&photo.path).unwrap();
    let mut counts = [[0; 4]; 2];
    // Each half of the people is enrolled in turn, and the other half are its strangers.
    for half in 0..2 {
        server.delete(&format!("{RECOGNITION}/subjects?confirm=true")).expect(200);
        for photo in people.iter().skip(half).step_by(2).flat_map(|photos| &photos[..5]) {
            let status = server
                .multipart(
                    &format!("{RECOGNITION}/faces?subject={}", photo.person),
                    &[("file", &frame(photo))],
                )
                .status;
            assert!(status == 201 || status == 400);
        }
        for (rule, [known, named, strangers, mistaken]) in RULES.iter().zip(&mut counts) {
            for (index, photos) in people.iter().enumerate() {
                let is_enrolled = index % 2 == half;
                for photo in &photos[if is_enrolled { 5 } else { 0 }..] {
                    let names = rule.names(&server, &frame(photo));
                    *if is_enrolled { &mut *known } else { &mut *strangers } += 1;
                    *named += usize::from(names.contains(&photo.person));
                    *mistaken += usize::from(names.iter().any(|name| *name != photo.person));
                }
            }
        }
    }
    for (rule, [known, named, strangers, mistaken]) in RULES.iter().zip(counts) {
        println!(
            "{}: {named} of {known} frames of the enrolled named; {mistaken} wrong names, with {strangers} frames of strangers",
            rule.program
        );
        assert!(100 * named >= 95 * known && 100 * mistaken <= strangers);
    }
}
