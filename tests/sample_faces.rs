//! The made-up people under `samples/` are plainly five different people to every built-in model.

use std::path::Path;

use lineament::gallery::{Gallery, Owner, Policy, compare};
use lineament::model::builtin;
use lineament::train::finder::sample_faces::NAMES;
use lineament::vision::{Face, Locate, decode};

fn face(name: &str, number: u32) -> Face {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("samples/{name}/{number}.jpg"));
    let photo = decode::grey(&std::fs::read(path).unwrap()).unwrap();
    Face::cut(&photo, &Locate::default().one(&photo).unwrap().place)
}

#[test]
fn each_person_matches_only_themselves() {
    let policy = Policy::default();
    for model in builtin::NAMES {
        let recognizer = builtin::named(model).unwrap();
        let people = NAMES.map(|name| [1, 2, 3, 4].map(|n| recognizer.model.probe(&face(name, n))));
        for (name, own) in NAMES.iter().zip(&people) {
            let galleries = [1, 3].map(|photos| {
                let mut gallery = Gallery::new(recognizer.model.clone());
                gallery.extend(
                    (0..photos).map(|at| (Owner::numbered(at, 0), own[at].template.clone())),
                );
                gallery
            });
            for (other, probes) in NAMES.iter().zip(&people) {
                for probe in probes {
                    let identified = galleries.iter().map(|gallery| {
                        let probes = std::slice::from_ref(probe);
                        gallery.identify(&recognizer.calibration, probes, &policy)[0].candidates[0]
                            .score
                    });
                    let compared = own.iter().map(|one| compare(&recognizer, one, probe, &policy));
                    for score in identified.chain(compared) {
                        let right = if other == name { score.0 > 0.9 } else { score.0 < 0.25 };
                        assert!(right, "{model}: {other} scores {} as {name}", score.0);
                    }
                }
            }
        }
    }
}
