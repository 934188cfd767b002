//! The promised accuracy as a client of the service meets it.

use lineament::dataset::{Manifest, Photo, Role};
use lineament::seeded;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::data;
use crate::support::api::encoded;
use crate::support::server::Server;

/// How a photo's face is located: its options for the query string.
type Locating = fn(&Photo) -> String;

const BY_EYES: Locating = |photo| {
    let eyes = photo.eyes.map(|eyes| {
        format!("eyes={},{},{},{}", eyes.left.x, eyes.left.y, eyes.right.x, eyes.right.y)
    });
    eyes.unwrap_or_else(|| "face=center".into())
};
const CENTRE: Locating = |_| "face=center".into();
const WHOLE: Locating = |_| "face=whole".into();

struct Trial<'a> {
    server: &'a Server,
    collection: String,
    locating: Locating,
}

impl Trial<'_> {
    fn send(&self, call: &str, photo: &Photo) -> crate::support::api::Reply {
        let path = format!("{call}collection={}&{}", self.collection, (self.locating)(photo));
        self.server.post(&path, &std::fs::read(&photo.path).unwrap())
    }

    /// Returns how many photos were refused.
    fn enrol(&self, photos: &[&Photo]) -> usize {
        let status = |photo: &&Photo| {
            self.send(&format!("/enroll?person={}&", encoded(&photo.person)), photo).status
        };
        photos
            .iter()
            .map(status)
            .filter(|&status| status != 201)
            .inspect(|&status| assert_eq!(status, 422))
            .count()
    }

    /// The answer about each photo's face; null where none is found.
    fn identify(&self, photos: &[&Photo]) -> Vec<Value> {
        photos
            .par_iter()
            .map(|photo| self.send("/identify?", photo).expect(200)["faces"][0].clone())
            .collect()
    }

    fn rank_1(&self, probes: &[&Photo]) -> f64 {
        percent(
            probes
                .iter()
                .zip(self.identify(probes))
                .map(|(photo, face)| face["candidates"][0]["person"] == photo.person),
        )
    }

    /// Rank-1, DIR at 1% FPIR, probes rightly named and strangers named, each in percent.
    fn open_set(&self, title: &str, probes: &[&Photo], strangers: &[&Photo]) -> [f64; 4] {
        let (faces, outsiders) = (self.identify(probes), self.identify(strangers));
        let score = |face: &Value| face["score"].as_f64().unwrap_or_default();
        let mut levels = Vec::from_iter(outsiders.iter().map(score));
        levels.sort_by(|a, b| b.total_cmp(a));
        let share = |test: &dyn Fn(&Photo, &Value) -> bool| {
            percent(probes.iter().zip(&faces).map(|(photo, face)| test(photo, face)))
        };
        let is_first =
            |photo: &Photo, face: &Value| face["candidates"][0]["person"] == photo.person;
        let figures = [
            share(&is_first),
            share(&|photo, face| is_first(photo, face) && score(face) > levels[levels.len() / 100]),
            share(&|photo, face| face["person"] == photo.person),
            percent(outsiders.iter().map(|face| !face["person"].is_null())),
        ];
        println!("{title}: rank-1, DIR, named, strangers named: {figures:.1?}");
        figures
    }
}

fn percent(outcomes: impl ExactSizeIterator<Item = bool>) -> f64 {
    let count = outcomes.len();
    100.0 * outcomes.filter(|&outcome| outcome).count() as f64 / count as f64
}

fn roles(manifest: &Manifest) -> [Vec<&Photo>; 3] {
    [Role::Gallery, Role::Probe, Role::Stranger].map(|role| manifest.with_role(role).collect())
}

#[test]
fn dlbp_on_lfw() {
    let (server, manifest) =
        (Server::with(&[("default_model", "dlbp")]), Manifest::read(&data("lfw.csv")).unwrap());
    let [gallery, probes, strangers] = roles(&manifest);
    for (name, locating, floor) in [("eyes", BY_EYES, 69.0), ("center", CENTRE, 82.0)] {
        let trial = Trial { server: &server, collection: name.into(), locating };
        assert!(trial.enrol(&gallery) <= gallery.len() / 50);
        let [rank_1, _, _, strangers_named] =
            trial.open_set(&format!("dlbp, LFW by {name}"), &probes, &strangers);
        assert!(rank_1 >= floor && strangers_named <= 1.0);
    }
}

#[test]
fn dlbp_on_yale_b() {
    let (server, manifest) =
        (Server::with(&[("default_model", "dlbp")]), Manifest::read(&data("yaleb.csv")).unwrap());
    let ([gallery, probes, _], trial) =
        (roles(&manifest), Trial { server: &server, collection: "all".into(), locating: WHOLE });
    assert_eq!(trial.enrol(&gallery), 0);
    let rank_1 = trial.rank_1(&probes);
    println!("dlbp, Yale B: rank-1 {rank_1:.1}");
    assert!(rank_1 >= 96.0);
}

#[test]
fn dlbp_on_orl() {
    let (server, manifest) =
        (Server::with(&[("default_model", "dlbp")]), Manifest::read(&data("orl.csv")).unwrap());
    let one_trial = |number: u64| {
        let (mut rng, mut photos) = (seeded::rng(0, number), Vec::from_iter(&manifest.photos));
        photos.shuffle(&mut rng);
        photos.sort_by_key(|photo| &photo.person);
        let (gallery, probes): (Vec<_>, Vec<_>) =
            photos.chunks(10).map(|own| own.split_at(5)).unzip();
        let trial = Trial { server: &server, collection: number.to_string(), locating: BY_EYES };
        trial.enrol(&gallery.concat());
        trial.rank_1(&probes.concat())
    };
    let rank_1 = (0..10).map(one_trial).sum::<f64>() / 10.0;
    println!("dlbp, ORL: rank-1 {rank_1:.1}");
    assert!(rank_1 >= 99.0);
}

#[test]
fn the_default_model_on_lfw_before_and_after_training() {
    let (server, manifest) = (Server::start(), Manifest::read(&data("lfw.csv")).unwrap());
    let ([gallery, probes, strangers], trial) = (
        roles(&manifest),
        Trial { server: &server, collection: "default".into(), locating: CENTRE },
    );
    assert!(trial.enrol(&gallery) <= gallery.len() / 50);
    let before = trial.open_set("default, LFW", &probes, &strangers);
    let job = server.train(json!({}));
    let peak = server.memory("VmHWM");
    println!("{} Peak {peak:.0} MB.", job["report"]["summary"]);
    let after = trial.open_set("default, LFW after /train", &probes, &strangers);
    for ([rank_1, dir, named, strangers_named], floors) in
        [(before, [97.5, 75.0, 55.0]), (after, [98.0, 85.0, 65.0])]
    {
        assert!(
            rank_1 >= floors[0] && dir >= floors[1] && named >= floors[2] && strangers_named <= 1.0
        );
    }
    assert!(peak < 512.0);
}
