//! What training on a collection does to it.

use std::time::Instant;

use lineament::dataset::Role;
use lineament::model::{Method, builtin};
use lineament::progress::Progress;
use lineament::train::FaceSet;
use lineament::train::adapt::adapt;

use super::shots::{Finding, Shot, describe, face_set, shots};
use super::spoil::Spoil;
use super::tally::{Tally, by_person, rank_1_and_dir};
use super::{LFW, Misses, default};

fn lfw(role: Role) -> impl Iterator<Item = &'static Shot> {
    LFW.iter().filter(move |shot| shot.role == Some(role))
}

#[test]
fn adapting_to_lfw_reaches_its_targets() {
    let (faces, start) = (face_set(lfw(Role::Gallery)), Instant::now());
    let adapted = adapt(None, &default(), &faces, &Progress::default()).unwrap();
    println!("{:.1?}: {}", start.elapsed(), serde_json::json!(adapted.report));
    let (recognizer, mut misses) = (adapted.recognizer, Misses::default());
    let photos = describe(&recognizer, &*LFW);
    let (rank_1, dir) = rank_1_and_dir(&recognizer, &photos);
    let [all, three, one] =
        [None, Some(3), Some(1)].map(|few| Tally::by_roles(&recognizer, &photos, few));
    println!("LFW after training: rank-1 {rank_1:.1}, DIR {dir:.1} | {all} | {three} | {one} |");
    misses.at_least("rank-1", rank_1, 98.0);
    misses.at_least("DIR", dir, 85.0);
    misses.at_least("named", all.outcomes()[0], 65.0);

    let orl = describe(&recognizer, &shots("orl", Spoil::None, Finding::Detected));
    let later = Tally::left_out(&recognizer, &orl, None, 5);
    println!("ORL, enrolled after training on LFW: {later}");
    misses.at_least("enrolled later", later.outcomes()[0], 95.0);
    for tally in [all, three, one, later] {
        misses.at_most("strangers", tally.strangers_named(), 1.0);
    }
    misses.assert_none();
}

#[test]
fn swapped_labels_are_pointed_out() {
    let faces = face_set(lfw(Role::Gallery));
    let (mut people, swapped) = (faces.people().to_vec(), [3, 58, 120, 222, 301, 444]);
    swapped.chunks(2).for_each(|pair| people.swap(pair[0], pair[1]));
    let recipe = "default".parse::<Method>().unwrap().recipe().unwrap();
    let faces = FaceSet::new(people, |index| faces.face(index));
    let found =
        adapt(Some(&recipe), &default(), &faces, &Progress::default()).unwrap().report.mislabelled;
    println!("{swapped:?} were swapped, and {found:?} are suspected");
    assert!(swapped.iter().all(|face| found.contains(face)) && found.len() <= 30);
}

#[test]
fn very_small_and_very_thin_collections_come_to_no_harm() {
    let orl = shots("orl", Spoil::None, Finding::Detected);
    let adapted = adapt(None, &default(), &face_set(&orl[..30]), &Progress::default()).unwrap();
    let later = Tally::left_out(&adapted.recognizer, &describe(&adapted.recognizer, &orl), None, 5);
    println!("3 × 10: {} Then all of ORL: {later}", adapted.report.summary);
    assert!(later.strangers_named() <= 1.0 && later.outcomes()[0] >= 95.0);

    let singles = face_set(lfw(Role::Stranger).take(800));
    for (serving, switches) in [("default", false), ("dlbp", true)] {
        let serving = builtin::named(serving).unwrap();
        let adapted = adapt(None, &serving, &singles, &Progress::default()).unwrap();
        println!("800 × 1: {}", adapted.report.summary);
        assert_eq!(adapted.recognizer.model.id(), default().model.id());
        assert_eq!(adapted.report.better, switches);
    }
}

#[test]
fn other_methods_trained_on_a_collection_do_not_name_its_cameras_strangers() {
    let (orl, mut misses) = (shots("orl", Spoil::None, Finding::Detected), Misses::default());
    let enrolled = orl.chunk_by(|a, b| a.person == b.person).take(20).flat_map(|own| &own[..5]);
    let faces = face_set(enrolled);
    for method in ["lbp", "dlbp:restarts=1", "pca", "fda", "mdkfda", "default:seed=1"] {
        let recipe = method.parse::<Method>().unwrap().recipe().unwrap();
        let adapted = adapt(Some(&recipe), &default(), &faces, &Progress::default()).unwrap();
        let (recognizer, mut tally) = (adapted.recognizer, Tally::default());
        let photos = describe(&recognizer, &orl);
        let people = by_person(&photos);
        let gallery = tally.enrol(&recognizer, &Vec::from_iter(&people[..20]), 5);
        people[20..].iter().for_each(|own| tally.stranger(&recognizer, &gallery, own));
        println!("{method} on half of ORL: {tally}");
        misses.at_most(method, tally.strangers_named(), 1.0);
        // PCA, and the default method from so few faces, tell people apart too poorly to name many.
        misses.at_least(
            method,
            tally.outcomes()[0],
            if matches!(method, "pca" | "default:seed=1") { 10.0 } else { 50.0 },
        );
    }
    misses.assert_none();
}
