//! What the model card says of the built-in models. Each test prints its table.

mod shots;
mod spoil;
mod strangers;
mod tally;
mod training;

use std::sync::LazyLock;

use lineament::dataset::Role;
use lineament::gallery::{Policy, compare};
use lineament::model::{Probe, Recognizer, builtin};
use lineament::vision::{Face, Locate, Quality, decode};

use crate::data;
use shots::{Described, Finding, Shot, describe, gallery, shots};
use spoil::Spoil;
use tally::{Tally, by_person, percent, rank_1_and_dir, with_role};

const CAMERAS: [&str; 3] = ["orl", "yale", "caltech"];

static LFW: LazyLock<Vec<Shot>> = LazyLock::new(|| shots("lfw", Spoil::None, Finding::Detected));

fn default() -> Recognizer {
    builtin::named("default").unwrap()
}

/// Collects the figures that miss their targets, so that a whole table is printed before a test fails.
#[derive(Default)]
struct Misses(Vec<String>);

impl Misses {
    fn at_least(&mut self, what: &str, got: f64, floor: f64) {
        self.0.extend((got < floor).then(|| format!("{what}: {got:.2} is under {floor}")));
    }

    fn at_most(&mut self, what: &str, got: f64, ceiling: f64) {
        self.0.extend((got > ceiling).then(|| format!("{what}: {got:.2} is over {ceiling}")));
    }

    fn assert_none(self) {
        assert!(self.0.is_empty(), "{}", self.0.join("\n"));
    }
}

#[test]
fn both_models_rank_lfw_from_whole_photos() {
    let mut misses = Misses::default();
    for (name, floors) in [("default", (97.5, 75.0)), ("dlbp", (82.0, 0.0))] {
        let recognizer = builtin::named(name).unwrap();
        let (rank_1, dir) = rank_1_and_dir(&recognizer, &describe(&recognizer, &*LFW));
        println!("{name} on LFW: rank-1 {rank_1:.1}, DIR {dir:.1}");
        misses.at_least(name, rank_1, floors.0);
        misses.at_least(name, dir, floors.1);
    }
    misses.assert_none();
}

#[test]
fn enrolment_refuses_next_to_no_ordinary_photo() {
    let mut misses = Misses::default();
    let mut check = |set: &str, shots: &[Shot], ceiling| {
        let ordinary =
            shots.iter().filter(|shot| shot.role.is_none_or(|role| role == Role::Gallery));
        let judged = Vec::from_iter(ordinary.filter_map(|shot| shot.seen.first()).map(Quality::of));
        let share =
            |test: fn(&&Quality) -> bool| percent(judged.iter().filter(test).count(), judged.len());
        let (refused, flawed) =
            (share(|one| one.is_hopeless()), share(|one| !one.flaws.is_empty()));
        println!("{set}: {refused:.1}% refused, {flawed:.1}% with a flaw");
        misses.at_most(set, refused, ceiling);
    };
    check("lfw", &LFW, 2.0);
    for set in CAMERAS {
        check(set, &shots(set, Spoil::None, Finding::Detected), 0.0);
    }
    for set in ["yaleb", "pie"] {
        check(set, &shots(set, Spoil::None, Finding::Whole), 0.0);
    }
    misses.assert_none();
}

#[test]
fn among_800_people_next_to_nobody_gets_a_wrong_name() {
    let (recognizer, mut misses) = (default(), Misses::default());
    let lfw = describe(&recognizer, &*LFW);
    let mut sets = Vec::from(
        CAMERAS
            .map(|set| (set, describe(&recognizer, &shots(set, Spoil::None, Finding::Detected)))),
    );
    sets.iter_mut().flat_map(|(_, photos)| photos).for_each(|photo| photo.person += 1_000_000);
    let own = by_person(with_role(&lfw, Role::Gallery).chain(with_role(&lfw, Role::Probe)));
    let cameras = sets.iter().map(|(set, photos)| (*set, by_person(photos)));
    println!("| Set | Photos each | Right % | Wrong % | Unnamed % |");
    for (set, people) in [("lfw", own)].into_iter().chain(cameras) {
        for photos in [1, 5] {
            let padding = with_role(&lfw, Role::Stranger).filter(|photo| photo.enrolled.is_some());
            let enrolled = people.iter().flat_map(|own| own.iter().take(photos).copied());
            let gallery = gallery(&recognizer, enrolled.chain(padding.take(800 - people.len())));
            let mut tally = Tally::default();
            for photo in people.iter().flat_map(|own| own.iter().skip(5)) {
                tally.enrolled(&recognizer, &gallery, photo);
            }
            let [right, wrong, unnamed] = tally.outcomes();
            println!("| {set} | {photos} | {right:.1} | {wrong:.1} | {unnamed:.1} |");
            misses.at_most(set, wrong, 0.5);
        }
    }
    misses.assert_none();
}

#[test]
fn no_background_is_named() {
    let recognizer = default();
    let lfw = describe(&recognizer, &*LFW);
    let galleries =
        [5, 500].map(|faces| gallery(&recognizer, with_role(&lfw, Role::Gallery).take(faces)));
    let mut files =
        Vec::from_iter(data("backgrounds").read_dir().unwrap().map(|file| file.unwrap().path()));
    files.sort();
    for path in &files[900..1_100] {
        let picture = decode::grey(&std::fs::read(path).unwrap()).unwrap();
        let found = Locate::default().all(&picture).unwrap();
        let probe = |place| recognizer.model.probe(&Face::cut(&picture, place));
        let probes = Vec::from_iter(found.iter().map(|found| probe(&found.place)));
        for gallery in &galleries {
            let verdicts = gallery.identify(&recognizer.calibration, &probes, &Policy::default());
            assert!(verdicts.iter().all(|verdict| verdict.person.is_err()), "{}", path.display());
        }
    }
}

#[test]
fn two_photos_of_different_people_rarely_match() {
    let (recognizer, mut misses) = (default(), Misses::default());
    let mut check = |set: &str, photos: &[Described]| {
        let faces = photos.iter().filter(|photo| photo.role != Some(Role::Stranger));
        let faces: Vec<(u32, &Probe)> =
            faces.filter_map(|photo| Some((photo.person, photo.seen.first()?))).collect();
        let (mut counts, policy) = ([(0, 0); 2], Policy::default());
        for (index, a) in faces.iter().enumerate() {
            let pairs =
                faces[..index].iter().zip(index..).filter(|(b, turn)| a.0 == b.0 || turn % 7 == 0);
            for (b, _) in pairs {
                let (matched, all) = &mut counts[usize::from(a.0 == b.0)];
                *matched +=
                    usize::from(compare(&recognizer, a.1, b.1, &policy) >= policy.threshold);
                *all += 1;
            }
        }
        let [different, same] = counts.map(|(matched, all)| percent(matched, all));
        println!("{set}: {different:.2}% of different pairs match, and {same:.1}% of same pairs");
        misses.at_most(set, different, 1.0);
    };
    check("lfw", &describe(&recognizer, &*LFW));
    for set in CAMERAS {
        check(set, &describe(&recognizer, &shots(set, Spoil::None, Finding::Detected)));
    }
    misses.assert_none();
}

#[test]
fn dlbp_keeps_its_light_and_pose_floors() {
    let recognizer = builtin::named("dlbp").unwrap();
    let yale_b = describe(&recognizer, &shots("yaleb", Spoil::None, Finding::Whole));
    let lfw = describe(&recognizer, &shots("lfw", Spoil::None, Finding::EyesGiven));
    let (yale_b, lfw) =
        (rank_1_and_dir(&recognizer, &yale_b).0, rank_1_and_dir(&recognizer, &lfw).0);
    println!("dlbp rank-1: Yale B {yale_b:.1}, LFW with eyes given {lfw:.1}");
    assert!(yale_b >= 96.0 && lfw >= 69.0);
}
